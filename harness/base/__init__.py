"""What every layer needs and that knows nothing of ops: errors, locks, threads, compiling."""
