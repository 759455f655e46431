"""Everything that one sweep is asked to do."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kernsweep.harness.model.flags import changed, pin_words, repro_words
from kernsweep.harness.model.settings import Conduct, Importing, Selection, Settings
from kernsweep.harness.space.dataset import Dataset
from kernsweep.harness.sweep.known_rules import KnownRule


@dataclass(frozen=True)
class Request(Conduct):
    dataset: Dataset
    selection: Selection = field(default_factory=Selection)
    settings: Settings = field(default_factory=Settings)
    importing: Importing = field(default_factory=Importing)
    arguments: Sequence[str] = ()
    notes: Sequence[str] = ()
    cell: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    known: Sequence[KnownRule] = ()
    judged_elsewhere: Collection[str] = ()
    """The places of the rules that other cells of a matrix may meet too."""

    def space_words(self) -> list[str]:
        """The dataset and the flags that decide which case has which index."""
        words = [
            self.dataset.name,
            *repro_words(self.importing, "space"),
            *repro_words(self.selection, "space"),
        ]
        return words + [word for pin in self.selection.pins.items() for word in pin_words(*pin)]

    def options(self) -> dict[str, Any]:
        """For the run's record."""
        holders = self.selection, self.importing, self.settings, self
        pairs = [pair for holder in holders for pair in changed(holder)]
        return {option.name: list(value) if isinstance(value, tuple) else value for option, value in pairs}

    def impl_names(self) -> list[str]:
        """What the implementation may be called once it has loaded."""
        impl = self.settings.impl
        resolved = ("numpy", "cuda") if impl == "auto" else (f"{impl}-cpu", f"{impl}-cuda")
        return [impl, *(name for name in resolved if name in self.dataset.op.implementations)]
