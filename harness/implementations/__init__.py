"""Loads an implementation, and calls its kernels with the arrays that they want."""
