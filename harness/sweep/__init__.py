"""A sweep from its request to its summary, with known failures, resuming, retries and time limits."""
