"""Nightly matrices: their files, their cells and a night's verdict."""
