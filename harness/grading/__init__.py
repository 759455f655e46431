"""`kernsweep grade`: a KernelBench task as an op, and the grade that a solution earns."""
