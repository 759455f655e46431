"""What a run is asked to do: which cases (`Selection`), and how each is run and judged (`Settings`)."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from kernsweep.harness.model.axes import Value

DEFAULT_TOLERANCE = 80.0
CHECKS = ("bound", "rms", "eps", "equal")


@dataclass(frozen=True)
class Selection:
    all: bool = False
    limit: int = 2
    variant: str = "0"
    """`--dataset`: a variant's number or name."""
    pins: Mapping[str, Value] = field(default_factory=dict)
    batch_factor: int = 0
    index: int | None = None
    start: int = 0
    end: int | None = None
    """`--config-iter-end`, exclusive."""
    cover: int | None = None
    sample: int | None = None
    seed: int = 0
    shard: tuple[int, int] | None = None
    """K of N, counted from 1."""


@dataclass(frozen=True)
class Settings:
    impl: str = "auto"
    """A built-in or registered name, a file, a module, or MODULE:NAME for some of a module's kernels."""
    device: str | None = None
    direction: str = "both"
    fills: tuple[str, ...] = ()
    """Empty for the op's default fills."""
    seed: int = 0
    checks: tuple[str, ...] = ()
    """Empty for the default: the bound, and RMS on the integer fill."""
    tolerance: float = DEFAULT_TOLERANCE
    epsilon: float | None = None
    rtol: float | None = None
    atol: float | None = None
    validate: bool = True
    sampled: bool = False
    """Compare regions of each output, not all of it."""
    repeat: int = 1
    rethrow: bool = False
    time: bool = False
    time_iter: int = 20
    warmup_iter: int = 3
    cache: str = "auto"
    cache_dir: str | None = None
    jobs: int | None = None
    devices: tuple[int, ...] = ()
    """Local GPUs to spread the workers over; empty for the current one."""
    timeout: float = 300.0
    """Seconds for one call of a kernel; 0 for no limit."""
    sanitize: str | None = None
    dump: str | None = None
    dump_all: bool = False
    """Dump a passing case too, and not only a failing one."""
    load: str | None = None

    def verdict_flags(self) -> list[str]:
        """The flags that bear on the verdict and differ from their defaults, `--impl` aside."""
        plain = Settings()
        words = []
        for name in ("device", "direction", "seed", "tolerance", "epsilon", "rtol", "atol", "repeat"):
            if getattr(self, name) != getattr(plain, name):
                # An op may have an axis named epsilon.
                flag = "--rms-epsilon" if name == "epsilon" else f"--{name}"
                words += [flag, str(getattr(self, name)).removesuffix(".0")]
        for flag, names in (("--fill", self.fills), ("--check", self.checks)):
            words += [flag, ",".join(names)] if names else []
        words += ["--timeout", f"{self.timeout:g}"] if self.timeout != plain.timeout else []
        words += ["--sanitize", self.sanitize] if self.sanitize else []
        words += ["--sampled"] if self.sampled else []
        words += ["--load", self.load] if self.load else []
        return words + ([] if self.validate else ["--disable-validation"])
