"""The first release's manual had outside ops import these from here. Their home is `opkit`."""

from kernsweep.harness.opkit import Planter, collect

__all__ = ["Planter", "collect"]
