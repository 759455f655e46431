"""Everything that one sweep is asked to do."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kernsweep.harness.model.axes import format_value
from kernsweep.harness.model.settings import Selection, Settings
from kernsweep.harness.space.dataset import Dataset
from kernsweep.harness.sweep.known_rules import KnownRule


@dataclass(frozen=True)
class Request:
    dataset: Dataset
    selection: Selection = field(default_factory=Selection)
    settings: Settings = field(default_factory=Settings)
    arguments: Sequence[str] = ()
    dry_run: bool = False
    maxfail: int | None = None
    max_skipped: float | None = None
    against: str | None = None
    dataset_flags: Sequence[str] = ()
    """Flags that say how the dataset's file is read, for the repro line by index."""
    notes: Sequence[str] = ()
    cell: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)
    known: Sequence[KnownRule] = ()
    judged_elsewhere: Collection[str] = ()
    """The places of the rules that other cells of a matrix may meet too."""
    retries: int = 0
    resume: str | None = None
    rerun_failed: str | None = None
    time_limit: float | None = None
    """In seconds."""
    scheduler: str | None = None

    def space_words(self) -> list[str]:
        """The dataset and the flags that decide which case has which index."""
        asked, plain = self.selection, Selection()
        words = [self.dataset.name, *self.dataset_flags]
        for flag, name in (
            ("--dataset", "variant"),
            ("--limit", "limit"),
            ("--batch-factor", "batch_factor"),
        ):
            if getattr(asked, name) != getattr(plain, name):
                words += [flag, str(getattr(asked, name))]
        for name, value in asked.pins.items():
            words += ["--" + name.replace("_", "-"), format_value(value)]
        return words

    def impl_names(self) -> list[str]:
        """What the implementation may be called once it has loaded."""
        impl = self.settings.impl
        resolved = ("numpy", "cuda") if impl == "auto" else (f"{impl}-cpu", f"{impl}-cuda")
        return [impl, *(name for name in resolved if name in self.dataset.op.implementations)]
