"""What a case takes of this machine, and how the graders on it share it."""

import contextlib
import fcntl
import math
import os
import time
from collections.abc import Iterator
from typing import IO

import torch

from kernsweep.cache.store import user_folder
from kernsweep.harness.base import interrupts
from kernsweep.harness.grading.numbers import Numbers
from kernsweep.harness.grading.op import TaskOp
from kernsweep.harness.memory.footprint import host_memory
from kernsweep.harness.model.settings import Settings

SEATS = 16

# On the CPU it is time that runs out: a reference takes seconds for each fill of this cost.
_MOST_ON_THE_CPU = 2**24
# The CPU confirms what the GPU finds, and of a case that cannot be cut up it has to compute the whole.
_MOST_UNCUT_ELEMENTS, _MOST_UNCUT_COST = 2**27, 2**31
_USABLE_SHARE, _POLL_SECONDS = 0.75, 0.05
# In bytes for each element of float32: the worker's, the guest's, those in between, and the judge's.
_FOR_AN_INPUT, _FOR_A_PARAMETER, _FOR_AN_OUTPUT, _FOR_THE_LARGEST, _FOR_A_PIECE = 8, 20, 20, 8, 160
_PIECE = 2**24


class Machine:
    def __init__(self, op: TaskOp, settings: Settings) -> None:
        self._op, self.has_gpu = op, settings.device != "cpu" and torch.cuda.is_available()
        device = next(iter(settings.devices), 0)
        gpu = torch.cuda.get_device_properties(device) if self.has_gpu else None
        self._memory = _USABLE_SHARE * (gpu.total_memory if gpu else host_memory())
        self._folder = user_folder() / "seats" / (str(gpu.uuid) if gpu else os.uname().nodename)

    def fits(self, numbers: Numbers) -> bool:
        outline = self._op.task.outline(numbers)
        if not self.has_gpu:
            return outline.cost <= _MOST_ON_THE_CPU
        is_slight = outline.largest <= _MOST_UNCUT_ELEMENTS and outline.cost <= _MOST_UNCUT_COST
        return self._bytes(numbers) <= self._memory and (is_slight or self._can_be_cut(numbers))

    def seats_for(self, numbers: Numbers) -> int:
        return min(math.ceil(SEATS * self._bytes(numbers) / self._memory), SEATS)

    @contextlib.contextmanager
    def seated(self, count: int) -> Iterator[None]:
        """Waits until that many seats are free. Where the files cannot be made, it waits for nobody."""
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):
                self._folder.mkdir(parents=True, exist_ok=True)
                # One gathers seats at a time, so that none waits for ever.
                with open(self._folder / "gate", "ab") as gate:
                    _lock([gate], 1)
                    _lock(
                        [stack.enter_context(open(self._folder / str(at), "ab")) for at in range(SEATS)],
                        count,
                    )
            yield

    def _bytes(self, numbers: Numbers) -> int:
        outline = self._op.task.outline(numbers)
        given = sum(
            one.size * (_FOR_AN_INPUT if one.role == "input" else _FOR_A_PARAMETER)
            for one in outline.tensors.values()
        )
        made = _FOR_AN_OUTPUT * outline.returned + _FOR_THE_LARGEST * outline.largest
        piece = _PIECE if outline.largest > _PIECE and self._can_be_cut(numbers) else outline.largest
        return len(self._op.steps) * (given + made + _FOR_A_PIECE * piece)

    def _can_be_cut(self, numbers: Numbers) -> bool:
        op = self._op
        config = op.configure({**op.defaults, **numbers})
        return all(op.independent_dims(config, step) for step in op.steps)


def _lock(files: list[IO[bytes]], count: int) -> None:
    while True:
        for file in [*files]:
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                files.remove(file)
                if not (count := count - 1):
                    return
        interrupts.check()
        time.sleep(_POLL_SECONDS)
