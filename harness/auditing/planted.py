"""What an op's `faults` module holds: kernels that are known to be wrong, or known to be right."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from kernsweep.harness.base.errors import Unsupported, UsageError
from kernsweep.harness.model.declaration import kernel
from kernsweep.harness.model.op import MakesAnOp


@dataclass(frozen=True)
class Planted:
    """Ordinary kernels with a label that only the audit reads. The module attribute's name is its name."""

    summary: str
    kernels: tuple[Callable[..., Any], ...]
    kind: str | None
    """The kind of fault, such as `tail`; None for a correct variant."""
    applies: Callable[[Any], bool]
    """Whether a config is worth running. The kernels skip the others."""
    status: str = "failed"
    """What a case that catches this fault ends as. Any other bad end is a bug in the fault itself."""

    def __iter__(self) -> Iterator[Callable[..., Any]]:
        return iter(self.kernels)


Where = Callable[[Any], bool]


def everywhere(config: Any) -> bool:
    return True


@dataclass(frozen=True)
class Planter:
    """Class decorators that turn a model into kernels of `op`.

    A model is made anew for each call, as `Model(config)`. It has a method for each step, which names its
    tensors as a kernel does. The first line of its docstring says what is special about it.

    Where `op` is a function marked with `kernsweep.reference`, a model is a function that is called as it is.
    """

    op: str | MakesAnOp
    steps: Sequence[str] = ("forward", "backward")

    def fault(
        self,
        kind: str,
        where: Where = everywhere,
        *,
        step: str | None = None,
        status: str = "failed",
        **conventions: Any,
    ) -> Callable[[Any], Planted]:
        """A wrong kernel for the configs that `where` accepts. With `step`, the other steps are left out."""
        return lambda model: self._plant(model, kind, where, step, status, conventions)

    def variant(
        self, where: Where = everywhere, *, step: str | None = None, **conventions: Any
    ) -> Callable[[Any], Planted]:
        """A right kernel, which no case may fail."""
        return lambda model: self._plant(model, None, where, step, "failed", conventions)

    def _plant(
        self,
        model: Any,
        kind: str | None,
        where: Where,
        only: str | None,
        status: str,
        conventions: dict[str, Any],
    ) -> Planted:
        if isinstance(self.op, MakesAnOp):
            if only not in (None, "forward"):
                raise UsageError(f"{model.__name__}: a function's {only} needs its forward; leave out step")
            alone = {"backward": False} if only else {}
            kernels: tuple[Any, ...] = (self.op.kernel(model, where=where, **alone, **conventions),)
        else:
            kernels = tuple(
                kernel(f"{self.op}.{step}", **conventions)(_as_function(model, step, where))
                for step in ([only] if only else self.steps)
                if only or hasattr(model, step)
            )
        return Planted(
            (model.__doc__ or model.__name__).strip().splitlines()[0], kernels, kind, where, status
        )


def collect(*modules: ModuleType) -> dict[str, Planted]:
    """What the modules of a `faults` package have planted, for its `globals().update`."""
    found: dict[str, Planted] = {}
    for module in modules:
        for name, value in vars(module).items():
            if isinstance(value, Planted) and found.setdefault(name, value) is not value:
                raise ValueError(f"two planted kernels are named {name}; rename the one in {module.__name__}")
    return found


def _as_function(model: type, step: str, where: Where) -> Callable[..., Any]:
    import numpy as np

    def function(config: Any, *tensors: Any, **named: Any) -> Any:
        if not where(config):
            raise Unsupported("outside the configs that this planted kernel is for")
        with np.errstate(all="ignore"):
            return getattr(model(config), step)(*tensors, **named)

    itself, *tensors = inspect.signature(getattr(model, step)).parameters.values()
    vars(function)["__signature__"] = inspect.Signature([itself.replace(name="config"), *tensors])
    function.__name__ = function.__qualname__ = f"{model.__name__}.{step}"
    return function
