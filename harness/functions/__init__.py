"""Makes an ordinary op from a plain function."""
