"""Reads the options of a run from flags, keywords and matrix keys."""
