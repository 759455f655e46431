"""The guest: loads the kernels and calls them when its worker asks. Nothing that it says is believed."""

import contextlib
import json
import os
import resource
import traceback
from collections.abc import Mapping, Sequence
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, NoReturn

from kernsweep.harness.base import opened_files
from kernsweep.harness.base.errors import NotHere, Unavailable, Unsupported, UsageError, describe, message_of
from kernsweep.harness.base.processes import end_with_parent
from kernsweep.harness.data.widening import BITS
from kernsweep.harness.implementations.arrays import ARRAYS, poison_returned, to_native
from kernsweep.harness.implementations.loading import load_implementation
from kernsweep.harness.implementations.results import BadResult, checked_spec, returned_outputs
from kernsweep.harness.isolation.describing import described
from kernsweep.harness.isolation.sharing import Slot, attach
from kernsweep.harness.memory.buffer import Block, Buffer
from kernsweep.harness.memory.driver import DeviceFailure, Driver, gpu_problem
from kernsweep.harness.memory.footprint import host_memory
from kernsweep.harness.memory.gpu import GpuMemory
from kernsweep.harness.memory.host import HostMemory
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.model.tensors import tensor

ERRORS = (NotHere, UsageError, Unavailable, Unsupported, DeviceFailure)
"""Those that the worker raises again as they are."""

_USUAL_SHARE_OF_MEMORY = 0.5
_LONGEST_TEXT = 2**14


class Order(NamedTuple):
    """One call."""

    step: str
    config: Any
    params: Mapping[str, Any]
    given: Mapping[str, Slot]
    returned: Mapping[str, Slot]
    """Room for the outputs that the kernel makes for itself."""
    wanted: Sequence[str]


def serve(connection: Connection, op_name: str, settings: Settings) -> NoReturn:
    try:
        end_with_parent()
        # Not the address space, of which CUDA reserves terabytes.
        limit = settings.memory_limit or int(_USUAL_SHARE_OF_MEMORY * host_memory())
        with contextlib.suppress(ValueError):  # It is lower already.
            resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
        _Server(connection, op_name, settings).run()
    except EOFError:
        pass
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


class _Server:
    def __init__(self, connection: Connection, op_name: str, settings: Settings) -> None:
        self._connection, self._op_name, self._settings, self._pid = (
            connection,
            op_name,
            settings,
            os.getpid(),
        )
        self._driver: Driver | None = None
        self._chunks: dict[bool, dict[int, Block]] = {False: {}, True: {}}
        self._made: list[tuple[str, Any, Any]] = []

    def run(self) -> None:
        request: tuple[Any, ...] = ("load",)
        while True:
            try:
                try:
                    answer = {"result": getattr(self, f"_{request[0]}")(*request[1:])}
                finally:
                    if os.getpid() != self._pid:  # A child that the kernel forked has come back.
                        os._exit(0)
                    if self._driver:
                        self._driver.synchronize()
            except BaseException as error:
                answer = _complaint(error)
            self._connection.send_bytes(json.dumps(answer).encode())
            request = self._connection.recv()

    def _load(self) -> dict[str, Any]:
        self._op = find_op(self._op_name)
        loaded = load_implementation(self._op, self._settings)
        self._kernels, memories = loaded.kernels, {"cpu": HostMemory(), "cuda": HostMemory()}
        if any(one.device == "cuda" for one in self._kernels.values()) and gpu_problem() is None:
            self._driver = Driver()
            memories = {**memories, "cuda": GpuMemory(self._driver)}  # type: ignore[dict-item]
        self._arrays = {
            step: ARRAYS[one.arrays](memories[str(one.device)], str(one.device))
            for step, one in self._kernels.items()
        }
        return described(loaded)

    def _where(self, step: str, config: Any) -> bool:
        where = self._kernels[step].terms.where
        return bool(where and where(config))

    def _stage(self, order: Order) -> None:
        """Of the inputs, only those that the op has its kernels hold are there yet."""
        self._order, self._kernel, self._own = order, self._kernels[order.step], self._arrays[order.step]
        on_gpu, self._result = isinstance(self._own.memory, GpuMemory), None
        earlier = [step.name for step in self._op.steps[: self._op.steps.index(self._kernel.step)]]
        for step, *pair in self._made:
            if step not in earlier:  # A later step may still need what an earlier one returned.
                poison_returned(*pair)
        self._made = [one for one in self._made if one[0] in earlier]
        self._place = attach(self._connection, self._chunks[on_gpu], self._driver if on_gpu else None)
        self._chunks[on_gpu] = self._place
        self._buffers = {slot: self._buffer(slot) for slot in order.given.values()}
        self._own.before_call(list(self._buffers.values()))
        if not earlier:
            held = {name: self._own.give(self._buffers[order.given[name]]) for name in self._op._held}
            self._op._take_in(order.config, held, self._own.device)
        # Where the library takes a copy, that has to wait for the values.
        self._arguments = None if self._own.copies else self._given()

    def _given(self) -> dict[str, Any]:
        order, kernel = self._order, self._kernel
        views = {slot: self._own.give(buffer) for slot, buffer in self._buffers.items()}
        given = {"config": order.config} | {name: views[slot] for name, slot in order.given.items()}
        return {name: given.get(name) for name in kernel.parameters} | {
            name: order.params[name] for name in kernel.params
        }

    def _call(self) -> None:
        kernel, order, arguments = self._kernel, self._order, self._arguments or self._given()
        self._result = result = kernel.function(**arguments)
        self._own.after_call(result)
        self._own.bring_home()
        returned = returned_outputs(kernel.label, kernel.step, kernel.filled, result, order.wanted, arguments)
        on_gpu = isinstance(self._own.memory, GpuMemory)
        self._returned = {name: (value, to_native(value, on_gpu)) for name, value in returned.items()}

    def _hand_over(self) -> dict[str, Any]:
        layouts = {}
        for name, (value, native) in self._returned.items():
            slot = self._order.returned[name]
            spec = checked_spec(self._kernel, name, value, native, slot.spec)
            self._made.append((self._order.step, value, native))
            if spec.span != spec.size or spec.stored_shape != spec.shape or spec.offset or spec.is_reversed:
                spec = tensor(spec.shape, spec.dtype.name)
            layouts[name] = spec.dtype.name, spec.strides
            if spec.size:
                bits = BITS[spec.dtype.itemsize]
                room = self._own.memory.view(self._buffer(slot._replace(spec=spec))).view(bits)
                is_cupy = isinstance(self._own.memory, GpuMemory) and self._driver
                room[...] = is_cupy.arrays.asarray(native.view(bits)) if is_cupy else native.view(bits)
        self._returned = {}
        return {"layouts": layouts, "has_result": self._result is not None}

    def _remarks(self) -> dict[str, Any]:
        files, packages = opened_files.news()
        return {"extra": self._op._remarks(), "files": files, "packages": packages}

    def _buffer(self, slot: Slot) -> Buffer:
        return slot.buffer(self._place[slot.chunk])


def _complaint(error: BaseException) -> dict[str, Any]:
    kind = next((kind.__name__ for kind in (*ERRORS, BadResult) if isinstance(error, kind)), "")
    message = message_of(error) if kind else describe(error)
    if len(message) > _LONGEST_TEXT:
        message = f"{message[: _LONGEST_TEXT // 2]}\n...\n{message[-_LONGEST_TEXT // 2 :]}"
    return {
        "kind": kind,
        "message": message,
        "is_a_failure": getattr(error, "status", None) == "failed",
        "traceback": "".join(traceback.format_exception(error))[-_LONGEST_TEXT:],
    }
