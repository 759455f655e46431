"""Calls one kernel on guarded buffers, and collects what it wrote.

The generators here yield wherever they must wait for the device. Whoever drives them flushes the memories
before going on, and may give other cases a turn first, so that one wait serves many.
"""

import contextlib
import traceback
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from kernsweep.harness.base.errors import Unavailable, Unsupported, UsageError
from kernsweep.harness.data.sources import Source, Stored
from kernsweep.harness.execution.context import WorkerContext
from kernsweep.harness.implementations.arrays import poison_returned, to_native
from kernsweep.harness.implementations.checking import Kernel
from kernsweep.harness.implementations.finding import describe
from kernsweep.harness.implementations.results import checked_spec, returned_outputs
from kernsweep.harness.memory.buffer import ZEROED, Buffer, Damage
from kernsweep.harness.memory.host import HostMemory
from kernsweep.harness.model.fills import MIXED_FILL
from kernsweep.harness.model.tensors import TensorSpec

KERNEL_AT_WORK = True
"""Yielded when the wait is for the kernel, and so counts toward its timeout."""


class KernelRaised(Exception):
    def __init__(self, error: BaseException, absent: Sequence[str]) -> None:
        super().__init__(describe(error))
        self.traceback = "".join(traceback.format_exception(error))
        self.absent = absent if "NoneType" in str(error) else ()


@dataclass(slots=True)
class Written:
    outputs: dict[str, Stored] = field(default_factory=dict)
    specs: dict[str, TensorSpec] = field(default_factory=dict)
    damage: list[Damage] = field(default_factory=list)
    ignored_result: bool = False


class Caller:
    """Makes one case's calls. Its buffers keep their addresses from fill to fill, as a real caller's do."""

    def __init__(self, context: WorkerContext, config: Any) -> None:
        self._context, self._config = context, config
        self._buffers: dict[tuple[object, ...], Buffer] = {}
        self._last: dict[str, dict[str, Buffer]] = {}
        self._returned: list[tuple[Any, Any]] = []

    def call(
        self,
        kernel: Kernel,
        fill: str,
        specs: Mapping[str, TensorSpec],
        sources: Mapping[str, Source],
        wanted: Sequence[str],
        meanwhile: contextlib.AbstractContextManager[None] | None = None,
        zeroed: Sequence[str] = (),
    ) -> Generator[bool, None, Written]:
        memory, written = self._context.arrays[kernel.step.name].memory, Written()
        buffers = self._stage(kernel, fill, specs, sources, wanted, zeroed, attempt=0)
        yield not KERNEL_AT_WORK
        arguments = self._arguments(kernel, buffers)
        with meanwhile or contextlib.nullcontext():
            result = self._invoke(kernel, fill, arguments)
        yield KERNEL_AT_WORK
        returned = returned_outputs(kernel, result, wanted, arguments)
        written.ignored_result = result is not None and not returned
        # Earlier steps' inputs too: a kernel may have kept them, as autograd does.
        kept = [
            buffer for key, buffer in self._buffers.items() if key[0] == kernel.device and buffer.contents
        ]
        for buffer in dict.fromkeys((*buffers.values(), *kept)):
            memory.inspect(buffer, written.damage)
        for name in wanted:
            if name in buffers:
                written.specs[name], written.outputs[name] = specs[name], memory.read_output(buffers[name])
            elif name in returned:
                native = to_native(returned[name], on_gpu=not isinstance(memory, HostMemory))
                written.specs[name] = checked_spec(kernel, name, returned[name], native, specs[name])
                written.outputs[name] = memory.adopt(
                    partial(self._buffer, kernel, name, written.specs[name], "adopted"), native
                )
                self._returned.append((returned[name], native))
        yield not KERNEL_AT_WORK
        if doubtful := [damage for damage in written.damage if damage.kind == "unwritten"]:
            # Any number can be right. Only one that follows the poison when it changes is unwritten.
            again = self._stage(kernel, fill, specs, sources, wanted, zeroed, attempt=1)
            yield not KERNEL_AT_WORK
            self._keep(self._invoke_again(kernel, fill, again))
            yield KERNEL_AT_WORK
            written.damage = [damage for damage in written.damage if damage not in doubtful]
            for damage in doubtful:
                memory.inspect(again[damage.buffer.name], written.damage, earlier=damage.buffer)
            yield not KERNEL_AT_WORK
        return written

    def launcher(self, kernel: Kernel, fill: str, primer: Kernel | None) -> Callable[[], object]:
        """The kernel's last call again, for timing. `primer` is called now."""
        if primer:
            self._prime(primer, fill)
        arguments = self._arguments(kernel, self._last[kernel.step.name])

        def launch() -> None:
            self._invoke(kernel, fill, arguments)
            self._context.progress.keep_waiting()

        return launch

    def release_returned(self) -> None:
        """After a fill's last step, since a backward kernel may still use what forward returned."""
        for value, native in self._returned:
            poison_returned(value, native)
        self._returned.clear()
        for buffer in self._buffers.values():
            buffer.contents = None  # What was returned may have been a view of an input.

    def _invoke_again(self, kernel: Kernel, fill: str, buffers: Mapping[str, Buffer]) -> Any:
        try:
            return self._invoke(kernel, fill, self._arguments(kernel, buffers))
        except KernelRaised:
            first = self._context.kernels.get(self._context.op.steps[0].name)
            if first is None or first is kernel:
                raise
            self._prime(first, fill)
            return self._invoke(kernel, fill, self._arguments(kernel, buffers))

    def _prime(self, first: Kernel, fill: str) -> None:
        """Calls the first step again, for a later one that uses up its state, as autograd does."""
        self._invoke(first, fill, self._arguments(first, self._last[first.step.name]))

    def _keep(self, result: Any) -> None:
        values = (
            result.values()
            if isinstance(result, Mapping)
            else result
            if isinstance(result, tuple | list)
            else [result]
        )
        on_gpu = self._context.driver is not None
        self._returned += [
            (value, native) for value in values if (native := to_native(value, on_gpu)) is not None
        ]

    def _buffer(self, kernel: Kernel, name: str, spec: TensorSpec, role: object) -> Buffer:
        key = kernel.device, name, spec.dtype.name, role
        if key not in self._buffers:
            memory = self._context.arrays[kernel.step.name].memory
            self._buffers[key] = memory.allocate(name, spec, name in self._context.positions)
        return self._buffers[key]

    def _stage(
        self,
        kernel: Kernel,
        fill: str,
        specs: Mapping[str, TensorSpec],
        sources: Mapping[str, Source],
        wanted: Sequence[str],
        zeroed: Sequence[str],
        attempt: int,
    ) -> dict[str, Buffer]:
        memory, buffers = self._context.arrays[kernel.step.name].memory, {}
        # Marks come in pairs, which change places between fills, so that any one place holds both in turn.
        order = _order(self._context, fill)
        for name in kernel.parameters:
            if name in wanted:
                buffers[name] = buffer = self._buffer(kernel, name, specs[name], attempt)
                buffer.is_output, buffer.guards = True, (buffer.marks.around_output,) * 2
                adds_into = name in (zeroed or kernel.conventions["zeroed"])
                buffer.poisons = (
                    ZEROED if adds_into else buffer.marks.poisons[:: -order if attempt else order]
                )
                memory.poison_output(buffer)
            elif name in sources:
                buffers[name] = buffer = self._buffer(kernel, name, specs[name], "input")
                if buffer.contents is not sources[name]:
                    buffer.contents, buffer.guards = (
                        sources[name],
                        buffer.marks.around_input[::order],
                    )
                    memory.write_input(buffer, sources[name])
        if attempt == 0:
            self._last[kernel.step.name] = buffers
        return buffers

    def _arguments(self, kernel: Kernel, buffers: Mapping[str, Buffer]) -> dict[str, Any]:
        arrays = self._context.arrays[kernel.step.name]
        arrays.before_call(list(buffers.values()))
        return {
            name: arrays.give(buffers[name])
            if name in buffers
            else self._config
            if name == "config"
            else None
            for name in kernel.parameters
        }

    def _invoke(self, kernel: Kernel, fill: str, arguments: Mapping[str, Any]) -> Any:
        context = self._context
        context.progress.enter_kernel(kernel.step.name, fill)
        try:
            with context.float_mode:
                result = kernel.function(**arguments)
                context.arrays[kernel.step.name].after_call(result)
            return result
        except (Unsupported, Unavailable, UsageError):
            raise
        except BaseException as error:
            raise KernelRaised(error, [name for name, value in arguments.items() if value is None]) from None
        finally:
            context.progress.leave_kernel()


def _order(context: WorkerContext, fill: str) -> int:
    names = context.op.fill_names
    # The mixed fill may run alone, so it gets infinity next to its inputs, which more results feel than NaN.
    return -1 if fill not in names or fill == MIXED_FILL or names.index(fill) % 2 else 1
