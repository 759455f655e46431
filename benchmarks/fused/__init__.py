"""Fused functions, each with right kernels and planted faults, for `derived_audit.py`."""

from fused import activations, norms, products, selections  # noqa: F401  Importing them fills the table.
from fused.kit import SUBJECTS

__all__ = ["SUBJECTS"]
