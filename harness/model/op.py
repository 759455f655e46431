"""What the harness needs to know of an op."""

from __future__ import annotations

import importlib
import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

from kernsweep.harness.model.axes import Axis, Value, normal_name
from kernsweep.harness.model.declaration import Declaration
from kernsweep.harness.model.dtypes import DTYPES, DType
from kernsweep.harness.model.fills import Fill
from kernsweep.harness.model.tensors import TensorSpec

if TYPE_CHECKING:
    import numpy as np

    Arrays = Mapping[str, np.ndarray]

Conventions = Mapping[str, Any]
"""A kernel's conventions, each with its declared or default value."""


@dataclass(frozen=True)
class Step:
    """One kernel of an op, registered as `@kernsweep.kernel("OP.NAME")`."""

    name: str
    direction: str
    """`forward` or `backward`: what `--direction` selects."""
    inputs: tuple[str, ...]
    """Tensors that the fill provides. One that is also an output is changed in place."""
    outputs: tuple[str, ...]
    """In the order in which a kernel may return them."""
    carried: tuple[str, ...] = ()
    """Outputs of the op's first step that this one may ask for."""
    optional: tuple[str, ...] = ()
    """Outputs that a kernel may leave out."""
    index_outputs: tuple[str, ...] = ()
    """Outputs that hold positions: returned in any integer type, and always compared exactly."""
    added: tuple[str, ...] = ()
    """Tensors that a right kernel may not know of. Where a case has them, the kernel must name them."""

    @property
    def in_place(self) -> tuple[str, ...]:
        """The tensors that are both inputs and outputs: filled before the call, and judged after it."""
        return tuple(name for name in self.outputs if name in self.inputs)


@dataclass(frozen=True)
class Convention:
    """A keyword of `@kernsweep.kernel` by which right kernels differ. The first choice is the default."""

    name: str
    choices: tuple[Any, ...]
    shared: bool = False
    """Declared by one kernel of an implementation, it holds for the others unless they declare their own."""
    must_agree: bool = False
    """Its kernels may not declare different values, since one reads what another wrote."""
    precision: bool = False
    """It changes only how much error is allowed, so `--conventions default` ignores it."""
    gives_up: str = ""
    """What is no longer required of a kernel that declares it, for the summary that suggests it."""


@dataclass(frozen=True)
class Implementation:
    """A built-in set of kernels: the module that holds them, and what it needs."""

    module: str
    """Or `MODULE:NAME`, as `--impl` takes it."""
    help: str
    device: str | None = None
    """`cpu` or `cuda`; None takes the GPU if the kernel's array library can."""
    requires: tuple[str, ...] = ()
    """Modules that must import."""


@dataclass(frozen=True)
class Expected:
    """The reference's answer for one output: in float64, or for an integer output in any integer type."""

    value: np.ndarray
    bound: np.ndarray | float = 0.0
    """The error that a right kernel may have before it rounds to the output's type; the harness adds half
    an ulp for that. 0 means exact, with nothing added. Infinity means that anything passes, NaN too.
    Where `value` is NaN or infinite and the bound is not infinite, the output must be of the same kind."""
    objection: str | None = None
    """From `settle`: why the output is wrong as a whole, even if each element is within its bound."""
    unjudged: int = 0
    """From `settle`, for the record: how many elements have an infinite bound."""


class Op(ABC):
    """Subclass this, and put an instance in a file or a package as `OP`."""

    name: ClassVar[str]
    summary: ClassVar[str]
    axes: ClassVar[tuple[Axis, ...]]
    steps: ClassVar[tuple[Step, ...]]
    conventions: ClassVar[tuple[Convention, ...]] = ()
    """Beyond `accumulate`, `flush_subnormals` and `zeroed`, which every op has."""
    implementations: ClassVar[Mapping[str, Implementation]] = {}
    example: ClassVar[Mapping[str, Value]]
    """Values of the required axes, for `kernsweep run OP` with no dataset."""
    fill_names: ClassVar[tuple[str, ...]]
    """Every name that `fills` can give."""
    judges_on_gpu: ClassVar[bool] = False
    """`reference` and `settle` also take the GPU's stand-ins for NumPy arrays."""
    settle_only_widens: ClassVar[bool] = False
    """`settle` accepts all that is within the bounds of `reference`, so it is called only for what is not."""
    safe_to_preload: ClassVar[tuple[str, ...]] = ()
    """Modules to import once, before the workers are forked. None may start a thread or touch the GPU."""
    gpu_pieces: ClassVar[int] = 1
    """How many times more pieces the GPU judges it in, since its reference holds that many more arrays."""
    bound_method: ClassVar[str | None] = None
    """For the run's record, where the bound is not the op's own."""
    timed_beside: ClassVar[str | None] = None
    """The implementation that `--time` sets beside a kernel, unless `--against` names another."""
    _file: str | None = None
    """Of an op in a plain file, as the user named it."""
    _member: str = ""
    """`:NAME`, where that file has several ops."""
    _home: str | None = None
    """The absolute path of the module that made an outside op's instance."""
    _target: str | None = None
    """What `find_op` takes for it, if that is neither its name nor its file."""
    _held: tuple[str, ...] = ()
    """Inputs that a guest gets through `_take_in` before the call, as a module gets its weights."""

    @abstractmethod
    def configure(self, values: Mapping[str, Any]) -> Any:
        """The config: a frozen dataclass with every axis resolved.

        `values` has every axis, None for a derived default that was not given. Raises Mismatch.
        """

    def own_cases(self, pins: Mapping[str, Value]) -> tuple[Sequence[Mapping[str, Value]], Sequence[str]]:
        """What `kernsweep run OP --all` sweeps in place of the example, which comes first; and any notes."""
        return (), ()

    def kernels_of(self, function: Any, declaration: Declaration | None) -> Sequence[Callable[..., Any]]:
        """For an op that is made from a function: kernels that call another as that one is called."""
        return ()

    def skip_reason(self, config: Any) -> str | None:
        """Why no kernel could run this config. Keep sizes out of it: the summary counts equal reasons."""
        return None

    @abstractmethod
    def tensors(self, config: Any) -> Mapping[str, TensorSpec]:
        """Every tensor of every step. A kernel that names one that is left out gets None."""

    def steps_for(self, config: Any) -> Sequence[Step]:
        return self.steps

    def outputs_for(self, config: Any, step: Step) -> Sequence[str]:
        """The outputs that this config asks for, if `tensors` has them."""
        return step.outputs

    def adapt(self, config: Any, conventions: Conventions) -> Any:
        """The config as kernels with these conventions get it."""
        return config

    @abstractmethod
    def fills(self, config: Any) -> Mapping[str, Fill]:
        """The fills that make sense for this config, by name, in the order in which they run.

        Put finite ones first, and later additions last: known failures name the first fill that fails.
        """

    def default_fills(self, config: Any) -> Sequence[str]:
        """Those that run unless `--fill` says otherwise."""
        return tuple(self.fills(config))

    def blind_spot(self, config: Any) -> str | None:
        """A kind of fault that this case's fills cannot show, for the record of a case that passed."""
        return None

    def work(self, config: Any) -> float:
        """About how many inner-loop iterations one step's reference takes, for shards and tiles."""
        return sum(spec.size for spec in self.tensors(config).values())

    def flops(self, config: Any, step: Step) -> float:
        """The floating-point operations that a kernel is credited with, for `--time`. 0 gives no TFLOP/s."""
        return 0

    def independent_dims(self, config: Any, step: Step) -> Mapping[str, tuple[int | None, ...]]:
        """The dimensions along which the step falls into separate problems, outermost first.

        For each tensor, which of its own dimensions each one is, or None where the tensor is needed whole
        (never so for an output). Large cases are cut into tiles along them, and judged on all cores.
        """
        return {}

    def sample_dims(self, config: Any, step: Step) -> Mapping[str, tuple[int | None, ...]]:
        """As `independent_dims`, for the small sample that the CPU checks when the GPU judges.

        An output that is left out is not sampled. With no dimensions, the sample is one of the step's tiles.
        """
        return self.independent_dims(config, step)

    def split_into_tiles(
        self, config: Any, step: Step, inputs: Arrays, count: int
    ) -> Sequence[Mapping[str, tuple[slice, ...]]] | None:
        """In place of `independent_dims`, where a tile is not the same slice of every tensor.

        About `count` tiles, each with slices of some tensors; one that is left out is needed whole. Together
        they hold each output element once. `inputs` are whole, so read only small ones, such as lengths.
        """
        return None

    def rms_scale(self, config: Any, conventions: Conventions) -> float | Mapping[str, float]:
        """What multiplies the RMS limit, of all outputs or of those named, where a convention rounds more."""
        return 1.0

    @abstractmethod
    def reference(
        self, step: Step, config: Any, inputs: Arrays, conventions: Conventions
    ) -> Mapping[str, Expected]:
        """What each output should be, for one tile: take sizes from the arrays, and never write to them.

        `inputs` are C-contiguous float64, made when first read. They include the carried tensors that the
        kernel names. `inputs.exact(name)` is the same in the tensor's own type, and `inputs.region(name)`
        says where the tile lies. Further entries in the result are cached with it and handed to `settle`. A
        step that cannot be tiled can bound its memory with `inputs.read(name, slices)`, which keeps nothing.
        """

    def settle(
        self,
        step: Step,
        config: Any,
        inputs: Arrays,
        conventions: Conventions,
        expected: Mapping[str, Expected],
        got: Arrays,
    ) -> Mapping[str, Expected]:
        """Where the op leaves a choice, such as among ties: the legal answer nearest to the one given."""
        return expected

    def describe_failure(
        self,
        step: Step,
        config: Any,
        inputs: Arrays,
        conventions: Conventions,
        expected: Mapping[str, Expected],
        got: Arrays,
    ) -> str | None:
        """A note on one tile of a step that failed, such as how far off it is."""
        return None

    def marking(self, step: str = "") -> str:
        """How a function is marked as its kernel, for messages."""
        return "@kernsweep.kernel" + f'("{self.name}.{step}")' * bool(step)

    def part(self, name: str) -> ModuleType | None:
        """An optional module of the op's package, such as `faults`. A plain file is all its own parts."""
        package, module = importlib.import_module(self.package), f"{self.package}.{name}"
        if not hasattr(package, "__path__"):
            return package
        return importlib.import_module(module) if importlib.util.find_spec(module) else None

    def _module_for(self, impl: str, load: Callable[[], ModuleType]) -> ModuleType:
        """The module in which an implementation's kernels are looked for."""
        return load()

    def _take_in(self, config: Any, held: Mapping[str, Any], device: str) -> None:
        """In a guest, before each call of the first step. It is not timed."""
        return

    def _remarks(self) -> Mapping[str, str]:
        """In a guest: what it has seen of the kernel, for the `extra` of the case's record."""
        return {}

    def _observe(
        self, config: Any, fill: str, tensors: Callable[[], Mapping[str, Any]], extra: dict[str, Any]
    ) -> None:
        """After the first step: may add to `extra`. `tensors` gives its inputs and outputs, for PyTorch."""
        return

    def _largest_intermediate(self, config: Any) -> float:
        """In elements, if it may far exceed the tensors."""
        return 0

    @cached_property
    def package(self) -> str:
        return importlib.import_module(type(self).__module__).__package__ or type(self).__module__

    def find_axis(self, word: str) -> Axis | None:
        return self._axes_by_spelling.get(normal_name(word))

    @cached_property
    def _axes_by_spelling(self) -> dict[str, Axis]:
        return {normal_name(word): axis for axis in self.axes for word in (axis.name, *axis.aliases)}

    @cached_property
    def defaults(self) -> dict[str, Value]:
        return {axis.name: axis.default for axis in self.axes}


class MakesAnOp(ABC):
    """It may stand wherever an op is looked for. The op is made only then."""

    name: str
    summary: str
    axis_names: Sequence[str]
    implementations: Mapping[str, Implementation]

    @property
    @abstractmethod
    def op(self) -> Op: ...

    @abstractmethod
    def part(self, name: str) -> ModuleType | None: ...

    @abstractmethod
    def kernel(self, function: Any = None, /, **keywords: Any) -> Any: ...


def accumulator(conventions: Conventions, dtype: str) -> DType:
    """The type in which a kernel says that it does its arithmetic on tensors of `dtype`."""
    declared = conventions["accumulate"]
    if declared == "input":
        return DTYPES[dtype] if DTYPES[dtype].is_float else DTYPES["float32"]
    return DTYPES["float64" if declared == "float32" and dtype == "float64" else declared]
