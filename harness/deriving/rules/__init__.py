"""How each of PyTorch's operations hands on its inputs' errors, and what it adds."""

from kernsweep.harness.deriving.rules import (  # noqa: F401  Importing them fills the tables.
    bags,
    complex_numbers,
    constants,
    decompositions,
    elementary,
    exponentials,
    moves,
    orderings,
    pointwise,
    products,
    sums,
    ties,
    windows,
)
from kernsweep.harness.deriving.rules.table import DECOMPOSITIONS, RULES

__all__ = ["DECOMPOSITIONS", "RULES"]
