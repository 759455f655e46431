"""The parts of one call of a kernel: guarded buffers before it, and what it wrote after it."""

import contextlib
import traceback
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from kernsweep.harness.base.errors import Unavailable, Unsupported, describe, message_of
from kernsweep.harness.data.sources import Source, Stored
from kernsweep.harness.execution.context import Wait, WorkerContext
from kernsweep.harness.implementations.arrays import address_of, poison_returned, to_native
from kernsweep.harness.implementations.autotuning import Choice
from kernsweep.harness.implementations.checking import Kernel
from kernsweep.harness.implementations.results import BadResult, checked_spec, returned_outputs
from kernsweep.harness.isolation.link import GuestRaised
from kernsweep.harness.memory.buffer import ZEROED, Buffer, Damage
from kernsweep.harness.memory.driver import DeviceFailure
from kernsweep.harness.memory.host import HostMemory
from kernsweep.harness.model.fills import MIXED_FILL
from kernsweep.harness.model.outcome import Outcome
from kernsweep.harness.model.params import TRITON_CONFIG
from kernsweep.harness.model.takes import refusal
from kernsweep.harness.model.tensors import TensorSpec


class KernelRaised(Exception):
    def __init__(self, error: BaseException, absent: Sequence[str]) -> None:
        is_told = isinstance(error, GuestRaised)
        super().__init__(str(error) if is_told else describe(error))
        self.traceback = vars(error)["traceback"] if is_told else "".join(traceback.format_exception(error))
        self.absent = absent if "NoneType" in message_of(error) else ()


@dataclass(slots=True)
class Call:
    kernel: Kernel
    fill: str
    specs: Mapping[str, TensorSpec]
    sources: Mapping[str, Source]
    wanted: Sequence[str]
    """The outputs that the case asks for."""
    zeroed: Sequence[str]
    aliases: Mapping[str, str] = field(default_factory=dict)
    """The outputs that lie in an input's buffer, each with that input."""
    spare: bool = False
    """It has output buffers of its own, with the poisons in the other order."""
    buffers: dict[str, Buffer] = field(default_factory=dict)
    arguments: dict[str, Any] = field(default_factory=dict)
    result: Any = None
    returned: list[tuple[Any, Any]] = field(default_factory=list)
    """Each array that the kernel made for itself: as it was returned, and as NumPy or CuPy."""

    def again(self, *, spare: bool) -> "Call":
        return Call(
            self.kernel, self.fill, self.specs, self.sources, self.wanted, self.zeroed, self.aliases, spare
        )


@dataclass(slots=True)
class Written:
    outputs: dict[str, Stored] = field(default_factory=dict)
    specs: dict[str, TensorSpec] = field(default_factory=dict)
    damage: list[Damage] = field(default_factory=list)
    ignored_result: bool = False
    inputs_on_gpu: dict[Any, Buffer] = field(default_factory=dict)
    """By their sources."""

    def holders(self) -> dict[Source, Buffer]:
        """The buffers from which the GPU's judge may read inputs: those that the kernel left alone."""
        damaged = [damage.buffer for damage in self.damage]
        return {source: buffer for source, buffer in self.inputs_on_gpu.items() if buffer not in damaged}


class Caller:
    """Makes one case's calls. Its buffers keep their addresses from fill to fill, as a real caller's do.

    `stage` and `collect` only queue work for the device: wait for it before the next part.
    """

    def __init__(self, context: WorkerContext, config: Any, params: Mapping[str, Any]) -> None:
        self.calls: list[Call] = []
        """Those of this fill. They hold all that the kernel made, so that only `release` can destroy it."""
        self._context, self._config, self._params = context, config, params
        self._buffers: dict[tuple[object, ...], Buffer] = {}
        self._autotuners = context.implementation.autotuners
        self._choice = Choice.of(params.get(TRITON_CONFIG, "") if self._autotuners else "")

    def require_launched(self, outcome: Outcome) -> None:
        """Under `--each-config`, a pass counts only if the case's configuration ran. Raises Unsupported."""
        if self._autotuners:
            outcome.warnings += (missed := self._autotuners.warnings())
            if (reason := self._choice.why_unused) and outcome.status == "passed":
                raise Unsupported("; ".join([reason, *missed]))
            outcome.notes += [f"{self._choice.name} had not been launched when it failed"] * bool(reason)

    def require_taken(self, kernel: Kernel, fill: str) -> None:
        """Raises Unsupported if the kernel has said that it does not take this case."""
        context, terms, step = self._context, kernel.terms, kernel.step.name
        if reason := refusal(context.op, step, terms.takes, self._config, context.settings.pinned):
            raise Unsupported(reason)
        if terms.where:
            with self._kernels_turn(Call(kernel, fill, {}, {}, (), ())):
                if not terms.where(self._config):
                    raise Unsupported(f"{step}'s `where` is false")

    def stage(self, call: Call) -> Call:
        """Writes the inputs, poisons the outputs, and lays guards around both."""
        kernel, memory = call.kernel, self._context.arrays[call.kernel.step.name].memory
        # Marks come in pairs, which change places between fills, so that any one place holds both in turn.
        order = _order(self._context, call.fill)
        for name in kernel.parameters:
            is_output = name in call.wanted and name in kernel.filled
            if name in call.aliases or (not is_output and name not in call.sources):
                continue
            role: object = call.spare if is_output else "input"
            if name in kernel.terms.overwrites or name in call.aliases.values():
                # It is guarded as a tensor that is changed in place is, and no other step reads it there.
                is_output, role = True, (kernel.step.name, call.spare)
            call.buffers[name] = buffer = self._buffer(kernel, name, call.specs[name], role)
            buffer.is_output = is_output
            if name not in call.sources:
                buffer.guards = (buffer.marks.around_output,) * 2
                poisons = buffer.marks.poisons[:: -order if call.spare else order]
                buffer.poisons = ZEROED if name in call.zeroed else poisons
                memory.poison_output(buffer)
            elif buffer.contents is not call.sources[name]:
                buffer.contents = None if is_output else call.sources[name]
                buffer.guards = buffer.guards_around(call.sources[name])[::order]
                memory.write_input(buffer, call.sources[name])
        call.buffers |= {output: call.buffers[name] for output, name in call.aliases.items()}
        for buffer in self._buffers.values():
            if buffer.name in kernel.terms.overwrites:  # An earlier step may have kept it for this one.
                buffer.contents = None
        self.calls.append(call)
        return call

    def hand_over(self, call: Call) -> None:
        """Makes the arguments, as arrays of the kernel's library."""
        arrays = self._context.arrays[call.kernel.step.name]
        arrays.before_call(list(call.buffers.values()))
        views = {buffer: arrays.give(buffer) for buffer in dict.fromkeys(call.buffers.values())}
        given = {"config": self._config} | {name: views[buffer] for name, buffer in call.buffers.items()}
        call.arguments = {name: given.get(name) for name in call.kernel.parameters}
        call.arguments |= {name: self._params[name] for name in call.kernel.params}
        if link := self._context.link:
            returned = {name: call.specs[name] for name in call.wanted if name not in call.kernel.filled}
            link.lay_out(self, arrays.memory, call.buffers, returned)
            with self._kernels_turn(call):
                link.stage(call.kernel, self._config, self._params, call.wanted)

    def invoke(self, call: Call) -> None:
        if link := self._context.link:
            with self._kernels_turn(call):
                call.result = link.call()
            return
        tuning = self._autotuners.using(self._choice) if self._autotuners else contextlib.nullcontext()
        with self._kernels_turn(call), self._context.float_mode, tuning:
            call.result = call.kernel.function(**call.arguments)
            self._context.end_a_forked_child()
            self._context.arrays[call.kernel.step.name].after_call(call.result)

    def collect(self, call: Call) -> Written:
        """Inspects every buffer for damage, and reads the outputs."""
        kernel, written = call.kernel, Written()
        memory = self._context.arrays[kernel.step.name].memory
        natives = self.take_back(call)
        written.ignored_result = call.result is not None and not natives
        # Earlier steps' inputs too: a kernel may have kept them, as autograd does.
        kept = [one for key, one in self._buffers.items() if key[0] == kernel.device and one.contents]
        for buffer in dict.fromkeys((*call.buffers.values(), *kept)):
            memory.inspect(buffer, written.damage)
        if not isinstance(memory, HostMemory):
            written.inputs_on_gpu = {buffer.contents: buffer for buffer in kept}
        for name in call.wanted:
            if name in kernel.filled:
                written.specs[name] = call.specs[name]
                written.outputs[name] = memory.read_output(call.buffers[name])
            elif name in natives:
                written.specs[name], native = natives[name]
                make_buffer = partial(self._buffer, kernel, name, written.specs[name], "adopted")
                written.outputs[name] = memory.adopt(make_buffer, native)
        return written

    def take_back(self, call: Call) -> dict[str, tuple[TensorSpec, Any]]:
        """The outputs that the kernel returned, as NumPy or CuPy."""
        kernel, arrays, natives = call.kernel, self._context.arrays[call.kernel.step.name], {}
        with self._kernels_turn(call):  # What it returned may run its code.
            arrays.bring_home()
            for name, value in returned_outputs(
                kernel.label, kernel.step, kernel.filled, call.result, call.wanted, call.arguments
            ).items():
                native = to_native(value, on_gpu=not isinstance(arrays.memory, HostMemory))
                natives[name] = checked_spec(kernel, name, value, native, call.specs[name]), native
                call.returned.append((value, native))
        return natives

    async def confirm_unwritten(self, call: Call, written: Written) -> None:
        """Any number can be right, poison too. Only one that follows a change of poison is unwritten."""
        doubtful = [damage for damage in written.damage if damage.kind == "unwritten"]
        if not doubtful:
            return
        try:
            again = await self.call_aside(call)
        except KernelRaised:
            if self.calls[0].kernel is call.kernel:
                raise
            await self.call_aside(self.calls[0])  # This step uses up the first one's state, as autograd does.
            again = await self.call_aside(call)
        written.damage = [damage for damage in written.damage if damage not in doubtful]
        memory = self._context.arrays[call.kernel.step.name].memory
        for damage in doubtful:
            memory.inspect(again.buffers[damage.buffer.name], written.damage, earlier=damage.buffer)
        await Wait.FOR_BUFFERS

    async def call_aside(self, call: Call) -> Call:
        """The same call once more, which leaves the first one's outputs as they are."""
        again = self.stage(call.again(spare=True))
        await Wait.FOR_BUFFERS
        self.hand_over(again)
        self.invoke(again)
        await Wait.FOR_KERNEL
        self.take_back(again)
        return again

    def remarks(self) -> Mapping[str, str]:
        """The verdict is in, and an exception from the guest must not replace it."""
        if self._context.link and self.calls:
            ignored = BadResult, KernelRaised, Unsupported, Unavailable
            with contextlib.suppress(*ignored), self._kernels_turn(self.calls[-1]):
                return self._context.link.remarks()
        return {}

    def release(self, keep: int = 0) -> None:
        """Spoils and frees what the kernel made, but in the first `keep` calls. Its destructors run here."""
        self._context.progress.keep_waiting()
        addresses = [_spoil(*pair) for call in self.calls[keep:] for pair in call.returned]
        for buffer in self._buffers.values():
            if not keep or any(map(buffer.holds, addresses)):  # It may have returned a view of an input.
                buffer.contents = None
        for call in self.calls[keep:]:
            call.arguments, call.result, call.returned = {}, None, []
        del self.calls[keep:]
        self._context.end_a_forked_child()
        self._context.progress.leave_kernel()

    def _buffer(self, kernel: Kernel, name: str, spec: TensorSpec, role: object) -> Buffer:
        key = kernel.device, name, spec, role
        if key not in self._buffers:
            memory = self._context.arrays[kernel.step.name].memory
            self._buffers[key] = memory.allocate(name, spec, name in self._context.positions)
        return self._buffers[key]

    @contextlib.contextmanager
    def _kernels_turn(self, call: Call) -> Iterator[None]:
        """Here `--timeout` counts, and what goes wrong is the kernel's fault."""
        self._context.progress.enter_kernel(call.kernel.step.name, call.fill)
        try:
            yield
        except BadResult:
            self._context.progress.leave_kernel()
            raise
        except DeviceFailure:
            raise  # The worker ends here, with the clock showing that it was the kernel's turn.
        except BaseException as error:
            self._context.end_a_forked_child()
            ours = next((kind for kind in (Unsupported, Unavailable) if isinstance(error, kind)), None)
            absent = [name for name, value in call.arguments.items() if value is None]
            who = f"the {call.kernel.step.name} kernel cannot run here: " * (ours is Unavailable)
            told = ours(who + message_of(error)) if ours else KernelRaised(error, absent)
            traceback.clear_frames(error.__traceback__)  # Its variables' destructors run now, on the clock.
            self._context.progress.leave_kernel()
            raise told from None
        self._context.progress.leave_kernel()


def _spoil(value: Any, native: Any) -> int:
    poison_returned(value, native)
    return address_of(native)


def _order(context: WorkerContext, fill: str) -> int:
    names = context.op.fill_names
    # The mixed fill may run alone, so it gets infinity next to its inputs, which more results feel than NaN.
    return -1 if fill not in names or fill == MIXED_FILL or names.index(fill) % 2 else 1
