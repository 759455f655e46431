"""A rule for a known failure: where it holds, which cases it covers, and which failures it excuses."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from kernsweep.harness.model.axes import format_value, normal_name
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.records import CaseRecord, RunRecord
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.space.rules import Matcher

STATUS_OF_KIND = {
    **dict.fromkeys(("value", "unwritten", "shape", "stray_write", "input_changed", "sanitizer"), "failed"),
    "exception": "error",
    "crash": "crashed",
    "timeout": "timeout",
}
MEMORY_KINDS = frozenset({"stray_write", "input_changed", "sanitizer"})
"""Damage to memory is excused only by a rule that names its kind."""


@dataclass(frozen=True, kw_only=True)
class KnownRule:
    """An empty collection stands for any."""

    place: str
    """`FILE:LINE`, by which records name the rule."""
    reason: str
    link: str
    strict: bool
    matcher: Matcher
    ids: Collection[str]
    impls: Sequence[str]
    devices: Sequence[str]
    datasets: Sequence[str]
    versions: Mapping[str, Callable[[str], bool]]
    """By library; the empty name is the implementation's own."""
    statuses: Collection[str]
    kinds: Collection[str]
    steps: Collection[str]
    fills: Collection[str]
    params: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Names and values, as `normal_name` spells them."""

    def holds_for(self, run: RunRecord) -> bool:
        versions = {normal_name(name): version for name, version in run.versions.items()}
        versions[""] = versions.get(run.impl.partition("-")[0], "")
        return (
            self.names(run.dataset, [run.impl])
            and _any(self.devices, lambda pattern: _is_device(pattern, run.device))
            and all(versions.get(name) and test(versions[name]) for name, test in self.versions.items())
        )

    def names(self, dataset: str, impls: Sequence[str]) -> bool:
        """Whether the rule is for this dataset and one of these implementations."""
        return _any(self.datasets, lambda pattern: _is_named(pattern, dataset)) and _any(
            self.impls, lambda pattern: any(_is_impl(pattern, impl) for impl in impls)
        )

    def covers(self, case: CaseRecord) -> bool:
        params = {normal_name(name): normal_name(format_value(one)) for name, one in case.params.items()}
        has_params = all(params.get(name) in values for name, values in self.params.items())
        return (not self.ids or case.id in self.ids) and has_params and self.matcher.matches(case.config)

    def excuses(self, case: CaseRecord) -> bool:
        return (
            case.status in self.statuses
            and (case.kind in self.kinds if self.kinds else case.kind not in MEMORY_KINDS)
            and (not self.steps or case.step in self.steps)
            and (not self.fills or case.fill in self.fills)
        )

    def was_tried_on(self, case: CaseRecord) -> bool:
        """Whether a passing case got to the step and the fill at which the rule expects it to fail."""
        steps = {check["step"] for check in case.checks}
        return _any(self.steps, steps.__contains__) and _any(self.fills, case.fills.__contains__)

    def is_fully_tried_by(self, op: Op, settings: Settings) -> bool:
        """False if `--direction`, `--fill` or the like leave out some way in which the rule could fail."""
        steps = [step for step in op.steps if not self.steps or step.name in self.steps]
        return (
            all(settings.direction in ("both", step.direction) for step in steps)
            and (not settings.fills or set(self.fills or op.fill_names) <= set(settings.fills))
            and ("sanitizer" not in self.kinds or bool(settings.sanitize))
            and not (settings.load or settings.params)
        )


def _any(patterns: Collection[str], test: Callable[[str], bool]) -> bool:
    return not patterns or any(map(test, patterns))


def _is_named(pattern: str, name: str) -> bool:
    """A file also answers to the end of its path, with or without its suffix."""
    path, wanted = Path(os.path.abspath(name)), normal_name(os.path.normpath(pattern))
    spellings = [normal_name(text) for text in (name, str(path), str(path.with_suffix("")))]
    return any(
        text == wanted or text.endswith(f"/{wanted}") or fnmatchcase(text.rpartition("/")[2], wanted)
        for text in spellings
    )


def _is_impl(pattern: str, impl: str) -> bool:
    return _is_named(pattern, impl) or impl in (f"{pattern.lower()}-cpu", f"{pattern.lower()}-cuda")


def _is_device(pattern: str, device: str) -> bool:
    pattern, device = pattern.lower(), device.lower()
    if pattern in ("cuda", "gpu"):
        return device != "cpu"
    # As a whole word, so that A10 is not taken for A100.
    return fnmatchcase(device, pattern) or f"_{normal_name(pattern)}_" in f"_{normal_name(device)}_"
