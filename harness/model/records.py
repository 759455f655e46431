"""The records of a run, as JSON Lines: one `run`, a `case` each, one `summary`. Reporters read only these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

FORMAT_VERSION = 1

STATUSES = ("passed", "failed", "crashed", "timeout", "error", "skipped", "xfailed", "xpassed", "listed")
FAILING = frozenset({"failed", "crashed", "timeout", "error"})
RED = FAILING | {"xpassed"}
GRADES = ("right", "narrow", "imprecise", "wrong", "unbuilt", "ungraded")
NO_KERNEL = "the implementation has no kernel for it"
"""In `skipped_steps`; any other reason there is a kernel's own, for declining."""

FAILURE_FIELDS = ("status", "reason", "step", "fill", "kind", "checks")

Need = Mapping[str, Any]
"""A `step`'s `tensor` that fails on a `fill`, and its `fixes`, the narrowest first. Any one would do."""


@dataclass(frozen=True, kw_only=True)
class RunRecord:
    type: ClassVar[str] = "run"

    format: int = FORMAT_VERSION
    op: str
    dataset: str
    impl: str
    """As resolved: `numpy` for `auto` with no GPU, `torch-cpu` for `torch`."""
    device: str
    """`cpu`, or the GPU's name."""
    seed: int
    arguments: Sequence[str]
    """What followed `kernsweep` on the command line."""
    versions: Mapping[str, str]
    """Of kernsweep, Python and each library that the kernels loaded, by module name."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Each option that is not at its default, by its keyword."""
    conventions: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """For each step's kernel, the conventions that it declared and that are not defaults."""
    declarations: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For each step with a decorator of its own, that decorator's keywords as Python source."""
    read_files: Mapping[str, str] = field(default_factory=dict)
    """For `--resume`: a digest of each file and package that was read while the kernels loaded."""
    started: str = ""
    axes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Each axis as it was read. A long one is cut short, and its last entry says by how many."""
    space: int = 0
    """Cases in the whole space."""
    selected: int | None = None
    """Cases that this run is to list, skipped ones included; None if not known ahead."""
    shard: Sequence[int] | None = None
    sweep: str = ""
    """A digest of the cases and verdict options, the shard aside: equal in all shards of one sweep."""
    cell: str | None = None
    """The matrix cell."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """What a command other than `run` adds, under that command's name."""


@dataclass(frozen=True, kw_only=True)
class CaseRecord:
    type: ClassVar[str] = "case"

    index: int
    id: str
    op: str
    impl: str
    status: str
    reason: str = ""
    name: str | None = None
    config: Mapping[str, Any]
    """As it ran, which under `takes` may be with another type or layout than the dataset's."""
    params: Mapping[str, Any] = field(default_factory=dict)
    """The kernel's own axes. Records are matched on `id` and these."""
    repro: str
    """A shell line that needs no dataset."""
    repro_index: str | None = None
    """A shell line by index, on a case that did not pass."""
    step: str | None = None
    fill: str | None = None
    kind: str | None = None
    """`step`, `fill` and `kind` say where and how it went wrong. Kinds: value, unwritten, stray_write,
    input_changed, shape, sanitizer, exception, crash, timeout."""
    explained_by: Mapping[str, Any] | None = None
    """The conventions under which the failing step passed when it was run again."""
    needs: Sequence[Need] = ()
    """If it is explained: what that step needs, and then the steps and fills that the failure cut short."""
    next_failure: Mapping[str, Any] | None = None
    """How it fails with its needs met, if it does: the `FAILURE_FIELDS`."""
    checks: Sequence[Mapping[str, Any]] = ()
    """One for each output: `step`, `tensor`, `fill` (the failing one, else one where RMS decides), `passed`,
    `elements`, `rms`, `rms_limit`. A failing one adds `rules` (those broken), `wrong` (a count), `shape`,
    `first` and `worst` (`at`, `got`, `expected`, `allowed`; None if only RMS failed), `non_finite` (a count
    of unexpected ones), `all_zero`, and `where`: for each dimension, the count of wrong elements in each
    of up to 32 equal slices, with `map`, the same over the last two dimensions together.
    JSON has no NaN, so such numbers are the strings "nan", "inf" and "-inf"."""
    fills: Sequence[str] = ()
    """The fills that ran."""
    skipped_steps: Mapping[str, str] = field(default_factory=dict)
    """Steps that were declined, or have no kernel, while others ran, each with its reason."""
    memory_checks: Sequence[str] = ()
    compared: float = 1.0
    """The share of the output that was compared with the reference."""
    judged_on: str | None = None
    """`cpu` or `gpu`; None if nothing was judged."""
    weak: bool = False
    flaky: bool = False
    notes: Sequence[str] = ()
    """What helps to explain a failure: a convention that would pass, a crash that did not repeat."""
    warnings: Sequence[str] = ()
    output: str = ""
    """The end of what the kernel printed."""
    traceback: str = ""
    cache_hits: int = 0
    seconds: float = 0.0
    time_ms: Mapping[str, float] = field(default_factory=dict)
    """The median of each step under `--time`, if every timed call was judged and passed."""
    timing: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """For each step: `median_ms`, `spread_ms` (the interquartile range), `min_ms`, `wall_ms` (by the
    host's clock), `iterations`, `gb_per_s`, `copy_share`, and `tflop_per_s` if the op counts them."""
    against: Mapping[str, Any] | None = None
    """Under `--against`: the other implementation's `impl`, `status`, `reason`, `time_ms` and `timing`."""
    known: Mapping[str, Any] | None = None
    """On a case that known-failure rules cover: its own `status`, the `rules`, and if it is xfailed or
    xpassed the `reason` and `link`."""
    read_files: Mapping[str, str] = field(default_factory=dict)
    """As in the run's record: those that have been read since the record before."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """What `grade` saw in this case."""


@dataclass(frozen=True, kw_only=True)
class SummaryRecord:
    type: ClassVar[str] = "summary"

    counts: Mapping[str, int]
    """By status; a status that no case has is left out."""
    cache_hits: int
    seconds: float
    exit_status: int
    impl: str = ""
    device: str = ""
    weak: int = 0
    flaky: int = 0
    skip_reasons: Mapping[str, int] = field(default_factory=dict)
    groups: Sequence[Mapping[str, Any]] = ()
    """Failures by likely cause, wrong results first. docs/results.md has the fields."""
    advice: Mapping[str, Any] | None = None
    """The `decorators` that would settle the explained groups, how many failures that `settles`, and a
    sentence for each thing that it `gives_up`."""
    left_out: Sequence[str] = ()
    """What `--limit` cut, a sentence an axis."""
    stopped: str | None = None
    """Why the run ended early: an interrupt, `--maxfail`, a time limit."""
    notes: Sequence[str] = ()
    grade: str | None = None
    """From `grade`: one of `GRADES`."""
    speedup: float | None = None
    """From `grade --time`: over the task's own module in eager PyTorch."""
    grading: Mapping[str, Any] = field(default_factory=dict)
    """What else `grade` found. docs/grading.md has the fields."""


Record = RunRecord | CaseRecord | SummaryRecord


def to_json(record: Record) -> dict[str, Any]:
    return {"type": record.type, **vars(record)}
