"""The worker's end of a guest. It sends pickles, and reads nothing back but JSON and tensors."""

import contextlib
import json
import os
import signal
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from multiprocessing import Pipe
from typing import Any, NamedTuple

from kernsweep.harness.base.errors import Unsupported
from kernsweep.harness.base.processes import describe_exit
from kernsweep.harness.implementations.checking import Kernel
from kernsweep.harness.implementations.loading import Loaded
from kernsweep.harness.implementations.results import BadResult
from kernsweep.harness.isolation import guest
from kernsweep.harness.isolation.describing import stand_ins
from kernsweep.harness.isolation.sharing import SharedMemory, Slot
from kernsweep.harness.memory.base import Memory
from kernsweep.harness.memory.buffer import Buffer
from kernsweep.harness.memory.driver import DeviceFailure
from kernsweep.harness.memory.gpu import GpuMemory
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.model.tensors import TensorSpec, tensor

_LONGEST_ANSWER = 2**22
# Handing outputs over takes two copies and a message. What it takes beyond this may be the kernel's work.
_COPIES_ALLOWED, _MS_ALLOWED = 2.5, 0.5


class GuestRaised(Exception):
    """The kernel did, and this is the guest's account of it."""

    traceback = ""


class Lap(NamedTuple):
    ms: float
    """Until the guest said that the device was idle, plus any undue delay in handing the outputs over."""
    wall_ms: float
    """Until the worker held the outputs."""


class Link:
    def __init__(self, op_name: str, settings: Settings, private: Sequence[int]) -> None:
        """Forks, so make it before CUDA or a thread has started. `private` are descriptors to withhold."""
        self._connection, theirs = Pipe()
        self._pid, self._settings = os.fork(), settings
        if not self._pid:
            for descriptor in (*private, self._connection.fileno()):
                os.close(descriptor)
            guest.serve(theirs, op_name, settings)
        theirs.close()
        self._shared: dict[Memory, SharedMemory] = {}
        self._slots: dict[object, Slot] = {}
        self._buffers: dict[Buffer, SharedMemory] = {}
        self._owner: object = None
        self.files: dict[str, str] = {}
        self.packages: list[str] = []
        self.laps: dict[str, Lap] = {}
        """Of each step's last call."""

    def load(self, op: Op) -> Loaded:
        self._held = op._held
        with self._turn():
            loaded = stand_ins(op, self._settings, self._answer(), self._where)
        self.remarks()
        return loaded

    def remarks(self) -> dict[str, str]:
        """What the guest's copy of the op has to say of the kernel."""
        with self._turn():
            told = self._ask("remarks")
            self.files |= {str(path): str(digest) for path, digest in told["files"].items()}
            self.packages += map(str, told["packages"])
            return {name: str(told["extra"][name]) for name in ("launched", "unset") if name in told["extra"]}

    def lay_out(
        self, owner: object, memory: Memory, buffers: Mapping[str, Buffer], returned: Mapping[str, TensorSpec]
    ) -> None:
        """Finds a place for each tensor, which stays the same while `owner` does. Raises MemoryError."""
        if owner is not self._owner:
            self._owner, self._slots, self._buffers = owner, {}, {}
            for shared in self._shared.values():
                shared.reset()
        if memory not in self._shared:
            self._shared[memory] = SharedMemory(memory.driver if isinstance(memory, GpuMemory) else None)
        self._memory, self._own, self._given = memory, self._shared[memory], buffers
        for one in buffers.values():
            guard = (one.first - one.spec.offset) * one.itemsize
            self._place(one, one.spec, one.total * one.itemsize, guard)
            self._buffers[one] = self._own
        # Positions may come in any integer type.
        self._rooms = {
            name: self._place(
                (name, memory), spec, spec.size * (spec.dtype.itemsize if spec.dtype.is_float else 8)
            )
            for name, spec in returned.items()
        }
        self._copies = {name: self._own.private(slot.size) for name, slot in self._rooms.items()}

    def stage(self, kernel: Kernel, config: Any, params: Mapping[str, Any], wanted: Sequence[str]) -> None:
        """The guest gets ready before the data is there, so that it cannot begin early."""
        given = {name: self._slots[buffer] for name, buffer in self._given.items()}
        self._order = guest.Order(kernel.step.name, config, params, given, self._rooms, wanted)
        self._put([name for name in given if name in self._held])
        with self._turn():
            self._connection.send(("stage", self._order))
            self._own.offer(self._connection)
            self._answer()
        self._put(list(given))
        if self._settings.time and isinstance(self._memory, GpuMemory):
            self._eraser.data.memset_async(0, self._eraser.size)
            self._own.wait()

    def call(self) -> dict[str, Any] | None:
        """The outputs that the kernel returned, as copies. What it wrote is in the worker's buffers."""
        filled = [self._given[name] for name in self._order.wanted if name in self._given]
        outputs = [(self._slots[one], one.block.address) for one in filled]
        with self._turn():
            started = time.perf_counter()
            self._ask("call")
            called = time.perf_counter()
            told = self._ask("hand_over")
            slots = {name: self._as_told(name, *layout) for name, layout in told["layouts"].items()}
            has_result = bool(told["has_result"])
        outputs += [(slot, self._copies[name].address) for name, slot in slots.items()]
        for pair in outputs:
            self._own.get(*pair)
        self._own.wait()
        self._note_lap(1e3 * (called - started), 1e3 * (time.perf_counter() - called), outputs)
        # Earlier steps' inputs too: a kernel may have kept them.
        for buffer, shared in self._buffers.items():
            if buffer not in filled and (buffer.contents or buffer in self._given.values()):
                shared.get(self._slots[buffer], buffer.block.address)
        copies, self._copies = self._copies, {}
        natives = {
            name: self._memory.view(Buffer(name, slot.spec, copies[name], 0, False))
            for name, slot in slots.items()
        }
        return natives if has_result else None

    def _note_lap(self, call_ms: float, hand_over_ms: float, outputs: Sequence[tuple[Slot, int]]) -> None:
        if self._settings.time:
            started = time.perf_counter()
            for pair in outputs:
                self._own.put(*pair)
            self._own.wait()
            allowed = _COPIES_ALLOWED * 1e3 * (time.perf_counter() - started) + _MS_ALLOWED
            self.laps[self._order.step] = Lap(
                call_ms + max(hand_over_ms - allowed, 0), call_ms + hand_over_ms
            )

    @cached_property
    def _eraser(self) -> Any:
        assert isinstance(self._memory, GpuMemory)
        return self._memory.driver.allocate(4 * self._memory.driver.cache_bytes)[0]

    def _place(self, key: object, spec: TensorSpec, size: int, guard: int = 0) -> Slot:
        if key not in self._slots:
            self._slots[key] = self._own.take(spec, size, guard)
        return self._slots[key]

    def _put(self, names: Sequence[str]) -> None:
        for name in names:
            self._own.put(self._slots[self._given[name]], self._given[name].block.address)
        self._own.wait()

    def _as_told(self, name: str, dtype: str, strides: Sequence[int]) -> Slot:
        room = self._rooms[name]
        if len(strides) != len(room.spec.shape) or not all(type(one) is int and one >= 0 for one in strides):
            raise ValueError(f"the strides {strides}")
        spec = tensor(room.spec.shape, dtype, tuple(strides))
        if spec.nbytes > room.size:
            raise ValueError(f"{name} is larger than its place")
        return room._replace(spec=spec, size=spec.nbytes)

    def _where(self, step: str, config: Any) -> bool:
        with self._turn():
            return bool(self._ask("where", step, config))

    def _ask(self, *request: Any) -> Any:
        self._connection.send(request)
        return self._answer()

    def _answer(self) -> Any:
        answer = json.loads(self._connection.recv_bytes(_LONGEST_ANSWER))
        if "result" in answer:
            return answer["result"]
        kind, message = answer["kind"], str(answer["message"])
        if kind == BadResult.__name__:
            raise BadResult(message, "failed" if answer["is_a_failure"] else "error")
        if kind == Unsupported.__name__:  # Marked, or it could pass for a skip of the harness's own.
            raise Unsupported(f"declined: {message}".removesuffix(": "))
        if known := next((one for one in guest.ERRORS if one.__name__ == kind), None):
            raise known(message)
        error = GuestRaised(message)
        error.traceback = str(answer["traceback"])
        raise error

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        """At other times the guest is stopped: its threads can neither work ahead nor slow a rival."""
        os.kill(self._pid, signal.SIGCONT)
        try:
            yield
        except (EOFError, ConnectionError):
            raise DeviceFailure(self._end()) from None
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise DeviceFailure(f"the kernel's process answered nonsense ({error!r:.200})") from None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGSTOP)

    def _end(self) -> str:
        """One that has only closed its end runs into `--timeout`."""
        return describe_exit(os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1]))
