"""Batched matrix products, with an epilogue and scales for 8-bit operands."""

from kernsweep.ops.matmul.op import Matmul

OP = Matmul()
