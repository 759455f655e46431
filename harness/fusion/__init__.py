"""Runs an op's NumPy code on the GPU: it is recorded as a graph, and compiled into a few fused kernels."""
