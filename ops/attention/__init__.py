"""Scaled dot-product attention, with its gradients."""

from kernsweep.ops.attention.op import Attention

OP = Attention()
