"""The table of options. Flags, keywords, matrix keys, repro lines and the run's record all come from it."""

from collections.abc import Mapping
from dataclasses import dataclass

from kernsweep.harness.base.byte_sizes import parse_bytes
from kernsweep.harness.model import option_values as values
from kernsweep.harness.model.axes import Choice, Pin, real, whole
from kernsweep.harness.model.option import Place, option

DEFAULT_TOLERANCE = 80.0
CHECKS = ("bound", "rms", "eps", "equal")
SANITIZERS = ("memcheck", "racecheck", "initcheck", "synccheck")

SHRINK, FUZZ, AUDIT, MIOPEN = Place.SHRINK, Place.FUZZ, Place.AUDIT, Place.MIOPEN
MATRIX, CELL, PYTHON, MARK = Place.MATRIX, Place.CELL, Place.PYTHON, Place.MARK
GRADE, _SEARCHES = Place.GRADE, SHRINK | FUZZ | AUDIT


# Stored results are matched on a digest of `Selection` and of the `verdict` options: keep their order.
# fmt: off
@dataclass(frozen=True)
class Selection:
    """Which cases run."""

    all: bool = option(
        False, "the whole product, not just each axis's first value", section="which cases", without=FUZZ)
    limit: int = option(
        2, "keep N x per_limit values of limited axes; 0 keeps all (default: 2)", whole(),
        without=FUZZ | GRADE, repro="space")
    variant: str = option(
        "0", "a variant, by number or name (default: 0)", str, "V", "dataset", without=FUZZ | GRADE,
        repro="space")
    pins: Mapping[str, Pin] = option(
        {}, "pin any axis, or a parameter of the kernel; repeatable", values.parse_pin, "AXIS=VALUE",
        "set", repeats=True)
    batch_factor: int = option(
        0, "divide each batch size by N, down to 1", whole(0), aliases=["-n"], without=FUZZ | GRADE,
        repro="space")
    index: int | None = option(None, "case N of the product, from 0", values.position(0), without=FUZZ)
    start: int = option(
        0, "the first index to run", values.position(0), "N", "config_iter_start", ["-i"], without=FUZZ)
    end: int | None = option(
        None, "the index to stop before", values.position(None), "N", "config_iter_end", ["-e"], without=FUZZ)
    cover: int | None = option(
        None, "meet every combination of T axis values (2 or 3)", whole(), "T", without=FUZZ)
    sample: int | None = option(None, "a seeded sample of N cases", whole(1), without=FUZZ)
    seed: int = 0
    shard: tuple[int, int] | None = option(
        None, "part K of N, from 1, balanced by cost", values.parse_shard, "K/N",
        without=FUZZ | CELL, also=MATRIX, joiner="/")

    @property
    def is_sweep(self) -> bool:
        """False for the one case of each axis's first value."""
        narrowed = (self.index, self.end, self.cover, self.sample, self.shard)
        return self.all or self.start != 0 or any(one is not None for one in narrowed)


@dataclass(frozen=True)
class Importing:
    """How a file that is no dataset is read."""

    op: str | None = option(
        None, "take this op's cases alone", str, "OP", section="a log, benchdnn file or ONNX model",
        without=FUZZ | GRADE, repro="space")
    batch: int | None = option(
        None, "a model's dynamic batch size", whole(1), without=FUZZ | GRADE, repro="space")
    dim: tuple[str, ...] = option(
        (), "another of a model's dynamic sizes; repeatable", values.parse_named_size, "NAME=SIZE",
        without=FUZZ | GRADE, repro="space", repeats=True)

    def sizes(self) -> dict[str, int]:
        return {name: int(size) for name, _, size in (text.rpartition("=") for text in self.dim)}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How each case is run and judged. Workers get these."""

    impl: str = option(
        "auto", "an implementation, a Python file or a module (default: auto)", str, "NAME|FILE",
        section="the kernel and the verdict", without=AUDIT | GRADE, also=MIOPEN, is_path=True)
    device: str | None = option(
        None, "cpu or cuda, for kernels that can run on either",
        Choice(("cpu", "cuda"), {"gpu": "cuda", "cuda-host": "cpu"}), "D",
        without=AUDIT, also=MIOPEN, repro="verdict")
    direction: str = option(
        "both", "forward, backward or both (default)", Choice(("forward", "backward", "both")), "D",
        repro="verdict")
    seed: int = option(
        0, "of the fills, of --sample and of fuzz's draws (default: 0)", whole(0),
        also=MIOPEN | MATRIX, repro="verdict")
    tolerance: float = option(
        DEFAULT_TOLERANCE, "RMS may be T x epsilon, and the bound is scaled by T/80 (default: 80)", real(0),
        "T", aliases=["-t"], also=MIOPEN, repro="verdict")
    epsilon: float | None = option(
        None, "in place of the type's, for the rule eps", real(0), "E", "rms_epsilon", ["--epsilon"],
        repro="verdict")
    rtol: float | None = option(
        None, "with --atol, replaces the bound by atol + rtol x |expected|", real(0), "R",
        also=MIOPEN, repro="verdict")
    atol: float | None = option(None, "see --rtol", real(0), "A", also=MIOPEN, repro="verdict")
    repeat: int = option(
        1, "judge each case N times, and warn of bits that differ", whole(1), also=MIOPEN, repro="verdict")
    fills: tuple[str, ...] = option(
        (), "run these fills alone", lambda text: text.split(","), "F", "fill",
        also=MIOPEN, repro="verdict", repeats=True, joiner=",")
    checks: tuple[str, ...] = option(
        (), f"the rules that decide, on every fill: {', '.join(CHECKS)}", values.names(CHECKS), "RULE",
        "check", also=MIOPEN, repro="verdict", repeats=True, joiner=",")
    timeout: float = option(
        300.0, "for one call of a kernel; 0 for none (default: 300)", real(0), "SECONDS",
        also=MIOPEN | MATRIX, repro="verdict", names_cells=False)
    sanitize: str | None = option(
        None, f"run under compute-sanitizer: {', '.join(SANITIZERS)}", Choice(SANITIZERS), "TOOL",
        without=AUDIT | GRADE, also=MIOPEN, repro="verdict")
    sampled: bool = option(
        False, "on the CPU, compare only regions of each output, for huge tensors", without=FUZZ,
        repro="verdict")
    load: str | None = option(
        None, "take the inputs from .npy files", str, "DIR", without=SHRINK | FUZZ, repro="verdict",
        is_path=True)
    validate: bool = option(
        True, "run the kernels and judge nothing", name="disable_validation", without=FUZZ, repro="verdict")
    conventions: str = option(
        "declared", "`default` ignores what kernels declare about precision (default: declared)",
        Choice(("declared", "default")), "WHICH", without=GRADE, also=MIOPEN | MATRIX, repro="verdict")
    judge: str = option(
        "auto", "where cases are judged: auto (default), cpu or gpu", Choice(("auto", "cpu", "gpu")), "WHERE",
        also=MIOPEN | MATRIX, repro="verdict")
    each_config: bool = option(
        False, "check every configuration of the kernels under triton.autotune", without=AUDIT | GRADE,
        repro="verdict")
    isolate: bool = option(
        False, "run the kernel in a process of its own, apart from the reference, the verdict and the clock",
        without=AUDIT, also=MATRIX, repro="verdict")
    memory_limit: int | None = option(
        None, "under --isolate, of the host's memory for that process (default: half)", parse_bytes, "SIZE",
        without=AUDIT, also=MATRIX, repro="verdict")

    time: bool = option(
        False, "time each kernel that passed", section="running", without=_SEARCHES | MARK, repro="timing")
    time_iter: int = option(
        20, "timed calls (default: 20)", whole(1), without=_SEARCHES | MARK, repro="timing")
    warmup_iter: int = option(
        3, "calls before those (default: 3)", whole(0), without=_SEARCHES | MARK, also=MIOPEN, repro="timing")
    jobs: int | None = option(
        None, "worker processes (default: by the number of cores)", whole(1), aliases=["-j"],
        without=MARK, also=MIOPEN | MATRIX, names_cells=False)
    devices: tuple[int, ...] = option(
        (), "spread the cases over these GPUs", values.parse_devices, "0,1",
        without=AUDIT | MARK, also=MATRIX, joiner=",")
    rethrow: bool = option(False, "stop at a kernel's first exception, with its traceback", without=AUDIT)
    cache: str = option(
        "auto", "keep references: auto (default), always or off", Choice(("auto", "always", "off")), "WHEN",
        also=MIOPEN | MATRIX, names_cells=False)
    cache_dir: str | None = option(
        None, "the cache's folder", str, "DIR", "verification_cache", ["-C"], also=MATRIX)
    dump: str | None = option(
        None, "save each failing case's tensors as .npy files", str, "DIR", without=AUDIT)
    dump_all: bool = False
    """Dump a passing case too, and not only a failing one."""
    pinned: tuple[str, ...] = ()
    """The axes that keep their value, whatever the kernel takes."""
    params: tuple[tuple[str, str], ...] = ()
    """What `--set` gave that is no axis, and so must be a parameter of the kernel."""


@dataclass(frozen=True, kw_only=True)
class Conduct:
    """What concerns the sweep as a whole."""

    against: str | None = option(
        None, "time this implementation beside it", str, "IMPL", without=_SEARCHES | MARK | GRADE,
        is_path=True)
    dry_run: bool = option(
        False, "list the cases and run none", section="the sweep as a whole",
        without=SHRINK | FUZZ | CELL | MARK, also=MIOPEN | MATRIX)
    maxfail: int | None = option(
        None, "stop after N failures", whole(0), without=SHRINK | AUDIT | MARK, also=MATRIX)
    max_skipped: float | None = option(
        None, "fail if more cases than this are skipped, whole or in part", values.parse_percent, "PERCENT",
        without=AUDIT | MARK, also=MATRIX, names_cells=False)
    max_weak: float | None = option(
        None, "fail if more than this of the cases that ran are weak", values.parse_percent, "PERCENT",
        without=AUDIT | MARK, also=MATRIX, names_cells=False)
    allow_weak: bool = option(
        False, "pass even if every case that ran is weak or a known failure",
        without=AUDIT | MARK, also=MIOPEN | MATRIX, names_cells=False)
    known_files: tuple[str, ...] = option(
        (), "a list of known failures, a shipped one by name, or `shipped` for all those; repeatable", str,
        "FILE", "known", ["--known-failures"], without=FUZZ | AUDIT | GRADE, also=MATRIX, repeats=True,
        is_path=True, names_cells=False)
    retries: int = option(
        0, "try a failing case N more times; a pass is flaky", whole(0),
        without=FUZZ | AUDIT, also=MATRIX, names_cells=False)
    resume: str | None = option(
        None, "run the cases that this results file lacks, and add them to it", str, "FILE",
        without=_SEARCHES | CELL | PYTHON | MARK, also=MATRIX)
    rerun_failed: str | None = option(
        None, "run only the cases that are red in this results file", str, "FILE",
        without=FUZZ | AUDIT | MARK, is_path=True)
    time_limit: float | None = option(
        None, "stop and fail after 90s, 20m or 1h30m", values.parse_duration, "T",
        without=_SEARCHES | MARK, also=MATRIX, names_cells=False)
    scheduler: str | None = option(
        None, "run on a Dask cluster: its address or its scheduler file", str, "ADDRESS",
        without=_SEARCHES | MARK, also=MATRIX)

    verbose: bool = option(
        False, "print every case", aliases=["-v"], section="output",
        without=CELL | PYTHON | MARK, also=MIOPEN | MATRIX)
    jsonl: str | None = option(
        None, "write the records; - is standard output, and the text then goes to standard error", str,
        "FILE", without=CELL | MARK, also=MIOPEN | MATRIX)
    junit: str | None = option(
        None, "write JUnit XML", str, "FILE", without=AUDIT | CELL | MARK, also=MIOPEN | MATRIX)
# fmt: on
