"""The built-in implementations of matmul."""
