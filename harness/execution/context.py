"""All that a worker sets up once and every case then uses."""

import math
import os
import sys
from collections.abc import Generator, Mapping
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property, lru_cache

from kernsweep.harness.base import opened_files
from kernsweep.harness.base.errors import Unavailable
from kernsweep.harness.execution.float_mode import FloatMode
from kernsweep.harness.execution.progress import Progress
from kernsweep.harness.execution.timing import GpuStopwatch, HostStopwatch
from kernsweep.harness.implementations.arrays import ARRAYS
from kernsweep.harness.implementations.loading import load_implementation
from kernsweep.harness.isolation.link import Link
from kernsweep.harness.memory.base import Memory
from kernsweep.harness.memory.driver import Driver, gpu_problem
from kernsweep.harness.memory.footprint import host_memory
from kernsweep.harness.memory.gpu import GpuMemory
from kernsweep.harness.memory.host import HostMemory
from kernsweep.harness.model.dtypes import DTYPES
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.verdict.on_gpu import Gpu
from kernsweep.harness.verdict.references import References
from kernsweep.harness.verdict.tally import Criteria, criteria_for

# Launching a reference takes a millisecond or two, and compiling it the first time some seconds.
_WORK_FOR_THE_GPU = 2**20


class Wait(Enum):
    """What a case awaits. One wait for the GPU serves all the cases that are running together."""

    FOR_BUFFERS = auto()
    """The harness's own work: filling, inspecting, downloading."""
    FOR_KERNEL = auto()
    """This counts toward `--timeout`."""

    def __await__(self) -> Generator["Wait", None, None]:
        yield self


class WorkerContext:
    def __init__(self, op: Op, settings: Settings, progress: Progress, link: Link | None = None) -> None:
        # Before the kernel's file is imported, since that may change the current folder.
        folders = {name: getattr(settings, name) for name in ("dump", "load")}
        settings = replace(
            settings, **{name: path and os.path.abspath(path) for name, path in folders.items()}
        )
        self.op, self.settings, self.progress, self.link = op, settings, progress, link
        self._pid = os.getpid()
        # Bytecode of a user's modules would hide an edit of equal length made within a second.
        sys.dont_write_bytecode |= op._home is not None
        self.references = References(op, settings)
        opened_files.ignore(settings.dump, str(self.references.store.folder / "references"))
        self.criteria = lru_cache(maxsize=256)(self._criteria)
        self.positions = {name for step in op.steps for name in step.index_outputs}
        self.float_mode = FloatMode()
        try:
            with self.float_mode:
                self.implementation = link.load(op) if link else load_implementation(op, settings)
        finally:
            self.end_a_forked_child()
        self.kernels = self.implementation.kernels
        devices = {str(kernel.device) for kernel in self.kernels.values()}
        if settings.sanitize and "cuda" not in devices:
            raise Unavailable(
                f"--sanitize checks GPU kernels, and {self.implementation.name} runs on the CPU"
            )
        self.driver = Driver() if "cuda" in devices and gpu_problem() is None else None
        if self.driver and settings.sanitize:
            self.driver.stop_pooling()
        self.device_name = self.driver.name if self.driver else "gpu" if "cuda" in devices else "cpu"
        memories = {device: self._memory(device) for device in devices}
        if settings.judge == "gpu" and settings.validate and not self.driver:
            if problem := gpu_problem():
                raise Unavailable(f"--judge gpu needs a GPU, and {problem}")
            memories["judge"] = GpuMemory(Driver())
        self.memories = list(memories.values())
        self._gpu_memory = next((one for one in self.memories if isinstance(one, GpuMemory)), None)
        self.arrays = {
            step: ARRAYS["numpy" if link else kernel.arrays](memories[str(kernel.device)], str(kernel.device))
            for step, kernel in self.kernels.items()
        }
        self.capacity: Mapping[str, int] = {
            "host": host_memory(),
            "GPU": self._gpu_memory.driver.memory if self._gpu_memory else 0,
        }

    def wait(self, what: Wait) -> None:
        if self.driver and what is Wait.FOR_KERNEL:
            self.progress.keep_waiting()
        for memory in self.memories:
            memory.flush()
        self.progress.leave_kernel()

    def end_a_forked_child(self) -> None:
        """One that comes back from the kernel's code would go on as a second worker."""
        if os.getpid() != self._pid:
            os._exit(0)

    def _criteria(
        self, dtype: str, positions: bool, flushes: bool, rms_fill: bool, rms_scale: float
    ) -> Criteria:
        return criteria_for(
            self.settings,
            DTYPES[dtype],
            positions=positions,
            flushes=flushes,
            rms_fill=rms_fill,
            rms_scale=rms_scale,
        )

    def _memory(self, device: str) -> Memory:
        if device == "cpu" or self.driver is None:
            return HostMemory()
        return GpuMemory(self.driver, guarded=self.settings.sanitize != "memcheck")

    @cached_property
    def gpu(self) -> Gpu:
        assert self._gpu_memory
        return Gpu(self._gpu_memory)

    def judges_on_gpu(self, work: float = math.inf) -> bool:
        settings = self.settings
        if not (self._gpu_memory and self.op.judges_on_gpu and settings.validate) or settings.judge == "cpu":
            return False
        # The sanitizer would watch the judge's kernels too, and slow them a hundredfold.
        is_quicker = work >= _WORK_FOR_THE_GPU and not settings.sanitize
        return settings.judge == "gpu" or (is_quicker and self.memories == [self._gpu_memory])

    @cached_property
    def stopwatches(self) -> Mapping[str | None, HostStopwatch]:
        # With no CuPy, the GPU's own copy bandwidth is not known.
        on_gpu = GpuStopwatch(self.driver) if self.driver else HostStopwatch(beside_a_copy=False)
        return {"cpu": HostStopwatch(), "cuda": on_gpu}

    @property
    def interleaves(self) -> bool:
        """Mixing several cases' calls saves waits for the GPU, but blurs whose fault or time is whose."""
        alone = self.settings.sanitize or self.settings.time or not self.driver
        return not alone and all(kernel.interleave for kernel in self.kernels.values())
