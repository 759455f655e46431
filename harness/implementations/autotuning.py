"""`--each-config`: the configurations of Triton's autotuned kernels, as the values of one parameter.

The choice is made in `early_config_prune`: an autotuner that is left one configuration launches that.
"""

import contextlib
import gc
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from kernsweep.harness.base.errors import Unsupported, UsageError, describe
from kernsweep.harness.model.axes import word_for

# Triton's autotuner passes over a configuration that raises one of these.
_UNFIT = ("OutOfResources", "CompileTimeAssertionFailure", "PTXASError")


@dataclass(eq=False)
class Choice:
    """One case's configuration, and what became of it."""

    name: str
    why_unused: str | None
    """None once it has been launched."""

    @classmethod
    def of(cls, name: str) -> "Choice":
        return cls(name, f"the case does not launch {name.partition(':')[0]}")


class Autotuners:
    """Those of this process. Each launches the chosen configuration if it has that, and else its first."""

    def __init__(self, impl: str) -> None:
        self._choice: Choice | None = None
        self._tuners, self._late, self._modules = _existing(), list[str](), 0
        if not self._tuners:
            raise UsageError(
                f"--each-config: once {impl} has loaded, no kernel under triton.autotune has several "
                "configurations; import yours at the top of the file"
            )
        self.names = tuple(dict.fromkeys(name for tuner in self._tuners for name in _names(tuner)))
        for tuner in self._tuners:
            configs = dict(zip(map(id, tuner.configs), _names(tuner), strict=True))
            tuner.early_config_prune = partial(self._pruned, configs, tuner.early_config_prune)
            tuner.perf_model = None  # Which ones it keeps differs by machine.
            tuner.do_bench = lambda *_, **__: [0.0] * 3  # An older Triton times even a single one.

    @contextlib.contextmanager
    def using(self, choice: Choice) -> Iterator[None]:
        if choice is not self._choice:
            self._choice = choice
            for tuner in self._tuners:
                tuner.cache = {}
        try:
            yield
        except Exception as error:
            if type(error).__name__ not in _UNFIT or not type(error).__module__.startswith("triton."):
                raise
            choice.why_unused = f"Triton cannot build or launch under {choice.name}: {describe(error)}"
            raise Unsupported(choice.why_unused) from None

    def warnings(self) -> list[str]:
        """Of autotuners that were made later. Searching is slow, so it is done once, and after imports."""
        if self._modules != len(sys.modules):
            self._modules = len(sys.modules)
            self._late = [one.base_fn.__name__ for one in _existing() if one not in self._tuners]
        return [
            f"--each-config missed {name}, which was made after the file had loaded; import it at the top"
            for name in dict.fromkeys(self._late)
        ]

    def _pruned(
        self, names: dict[int, str], own: Any, configs: Sequence[Any], *args: Any, **kwargs: Any
    ) -> Sequence[Any]:
        """The kernel's own pruning still holds, since what it leaves out may be wrong for these arguments."""
        kept, choice = list(own(configs, *args, **kwargs)) if own else configs, self._choice
        if choice is None or not kept:
            return kept
        if choice.name not in names.values():
            return kept[:1]
        if chosen := [config for config in kept if names.get(id(config)) == choice.name]:
            choice.why_unused = None
        elif choice.why_unused:
            choice.why_unused = f"early_config_prune leaves out {choice.name}"
        # The case goes on, since a later launch may have arguments that suit it.
        return (chosen or kept)[:1]


def _existing() -> list[Any]:
    """Wherever they are held: in a library's module, a class or another decorator."""
    if "triton" not in sys.modules:
        return []
    kind = sys.modules["triton"].runtime.Autotuner
    gc.unfreeze()  # Or it would not list what the fork server imported.
    found = [one for one in gc.get_objects() if issubclass(type(one), kind) and len(one.configs) > 1]
    return sorted(found, key=_names)


def _names(tuner: Any) -> list[str]:
    """Such as `matmul:BLOCK=64:num_warps=4`, with only the keywords in which the configurations differ."""
    settings = [{key: word_for(one) for key, one in config.all_kwargs().items()} for config in tuner.configs]
    varying = {
        key for own in settings for key in own if any(own[key] != other.get(key) for other in settings)
    }
    return [
        ":".join([tuner.base_fn.__name__, *(f"{key}={own[key]}" for key in own if key in varying)])
        for own in settings
    ]
