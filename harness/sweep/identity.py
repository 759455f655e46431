"""Digests that tell whether two runs are of the same sweep, the same kernel and the same rules."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from kernsweep.harness.implementations.finding import Target
from kernsweep.harness.implementations.kernel_files import implementation_files
from kernsweep.harness.model.flags import repro_words
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.space.space import Space
from kernsweep.harness.space.values import Range
from kernsweep.harness.sweep.known_rules import KnownRule

_DATA_SUFFIXES = (".json", ".npy")  # A kernel may write these itself, as an autotuner does.
_BUILT_SUFFIXES = (".so", ".cubin", ".ptx", ".onnx")  # Each shard's job may build its own, with other bytes.


def sweep_digest(space: Space, settings: Settings, only: Collection[int] | None = None) -> str:
    """Of the cases, their order and the verdict's options; not of the shard, flag order or comments."""
    asked = replace(space.selection, all=space.is_sweep, shard=None, pins={}, variant="", limit=0)
    pins = sorted(space.selection.pins.items())
    parts = space.op.name, asked, pins, space.shape, repro_words(settings, "verdict")
    digest = hashlib.sha256(repr((parts, settings.time, None if only is None else sorted(only))).encode())
    for part in _contents(space):
        digest.update(repr(part).encode())
    return digest.hexdigest()[:16]


def _contents(space: Space) -> Iterator[object]:
    for row in space.rows:
        yield sorted(row.values.items())
    for name, values in space.axes.items():
        yield name, [[p.first, p.step, p.size] if isinstance(p, Range) else p for p in values.parts]
    for rule in space.dataset.skip:
        yield sorted(rule.matcher.wanted.items()), rule.repeats_over


def input_digests(target: Target | None, rules: Sequence[KnownRule]) -> dict[str, str]:
    """Of what may be edited between a run and its resumption without a change to the command line."""
    digests = {}
    files = (
        [path for path in implementation_files(target) if path.suffix not in _DATA_SUFFIXES] if target else []
    )
    for key, is_built in (("sources", False), ("built", True)):
        if contents := [path.read_bytes() for path in files if (path.suffix in _BUILT_SUFFIXES) == is_built]:
            digests[key] = hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]
    if rules:
        # Versions are left out: they have already decided which rules are here.
        text = repr([replace(rule, versions={}) for rule in rules])
        digests["known"] = hashlib.sha256(text.encode()).hexdigest()[:16]
    return digests
