"""The lines that reproduce a case."""

import shlex
from collections.abc import Sequence
from functools import lru_cache

from kernsweep.harness.model.axes import Value
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.flags import pin_words, repro_words
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.params import param_words
from kernsweep.harness.model.registry import op_target
from kernsweep.harness.model.settings import Settings


class Repro:
    def __init__(self, op: Op, impl: str, settings: Settings, space_words: Sequence[str] = ()) -> None:
        """`space_words` are the dataset's name and the flags that number its cases."""
        self.impl, self.settings, self.space_words = impl, settings, space_words
        self._op, self._target = op, shlex.quote(op_target(op))
        # `run OP` starts from the example, so a default that the example changes has to be spelled out.
        self._undoing_the_example = {
            axis.name: axis.default
            for axis in op.axes
            if not axis.required and op.example.get(axis.name, axis.default) != axis.default
        }
        named = [f"--impl={impl}"] if impl.startswith("-") else ["--impl", impl]
        # A function's own file is where its kernel is looked for.
        self._impl = [] if impl == op._file and op.bound_method else [shlex.join(named)]
        # Timing calls a kernel many more times, and any of those calls may be the one that goes wrong.
        words = repro_words(settings, "verdict") + repro_words(settings, "timing") * settings.time
        self._ending = "".join(f" {shlex.quote(word)}" for word in words)

    def alone(self, case: Case) -> str:
        values = {**self._undoing_the_example, **case.values}
        flags = [_quoted_flag(name, value, repr(value)) for name, value in values.items()]
        params = map(shlex.quote, param_words(self._op, case.params))
        return " ".join(["kernsweep run", self._target, *self._impl, *flags, *params]) + self._ending

    def by_index(self, case: Case) -> str | None:
        return self._in_space(shlex.join(["--index", str(case.index), *param_words(self._op, case.params)]))

    def from_index(self, first: int, last: int) -> str | None:
        pins = shlex.join(word for pin in self.settings.params for word in ("--set", "=".join(pin)))
        return self._in_space(
            f"--config-iter-start {first} --config-iter-end {last + 1} --jobs 1 {pins}".strip()
        )

    def _in_space(self, which: str) -> str | None:
        if not self.space_words:
            return None
        return " ".join(["kernsweep run", shlex.join(self.space_words), *self._impl, which]) + self._ending


@lru_cache(maxsize=1024)
def _quoted_flag(name: str, value: Value, _spelling: str) -> str:
    """The spelling keeps apart values that Python holds equal, such as 0.0 and -0.0."""
    return shlex.join(pin_words(name, value))
