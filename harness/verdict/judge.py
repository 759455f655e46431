"""Judges one step on one fill. The reference is computed ahead, while the kernel works."""

import threading
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from kernsweep.harness.base.threads import core_count, finish, map_on_all_cores, thread_pool
from kernsweep.harness.data.sources import Source, TileArrays
from kernsweep.harness.data.tiles import Tile, largest_tile, tile_bytes
from kernsweep.harness.memory.footprint import host_memory
from kernsweep.harness.model.op import Expected
from kernsweep.harness.model.tensors import TensorSpec
from kernsweep.harness.verdict.references import Answer, Question, References
from kernsweep.harness.verdict.streaming import stream_for, streamed_tallies
from kernsweep.harness.verdict.tally import Criteria, Tally, judge_output, tally_tile

# Below this, handing the reference to a thread costs more than computing it.
_WORK_FOR_A_THREAD = 2**17
# A tile cannot be cut finer than the op allows; where that leaves it huge, fewer run at a time.
_TILES_SHARE_OF_MEMORY, _TILES_SHARE_OF_TENSORS, _USUAL_TILE_BYTES = 1 / 8, 2, 2**27
_LEAST_BYTES_AHEAD, _MOST_BYTES_AHEAD = 2**26, 2**29
# A patient judge computes ahead only if the kernel outlasts a quick one and its download.
_QUICK_SECONDS, _QUICK_BYTES_PER_SECOND = 2e-3, 3e10


Tallies = dict[str, Tally]


@dataclass(slots=True)
class Judgement:
    checks: dict[str, dict[str, Any]]
    telling: set[str]
    """The outputs that would have failed had they been all zeros, or been left as they came in."""
    wrong_tiles: list[Tile]

    @property
    def passed(self) -> bool:
        return all(check["passed"] for check in self.checks.values())


class Judge:
    def __init__(self, references: References, question: Question, tiles: Sequence[Tile], cache: bool = True):
        self.question, self.tiles, self.cache_hit = question, tiles, False
        self._references = references
        self._read = self._write = cache and references.worth_caching(question)
        self._stream = None if self._read else stream_for(references.op, question)
        self._stopped: threading.Event | None = None
        self._waiting = deque(range(len(tiles)))
        self._ready: dict[int, Answer] = {}
        self._threads: list[Future[None]] = []
        self._room = 0
        self._at_once = _tiles_at_once(question, tiles)

    @property
    def is_patient(self) -> bool:
        """Streaming a light step costs about as much as comparing a reference that was computed ahead."""
        return self._stream is not None and not self._references.is_heavy(self.question)

    def start(self) -> None:
        """Sets threads to work on the reference, if it is large enough to be worth them."""
        if self._threads or self._references.op.work(self.question.config) < _WORK_FOR_A_THREAD:
            return
        own_bytes = sum(spec.nbytes for spec in self.question.specs.values())
        self._room = min(max(own_bytes // 4, _LEAST_BYTES_AHEAD), _MOST_BYTES_AHEAD)
        if self.is_patient:
            self._stopped, patience = threading.Event(), _QUICK_SECONDS + own_bytes / _QUICK_BYTES_PER_SECOND
            self._threads.insert(0, thread_pool().submit(self._start_unless, self._stopped, patience))
        else:
            self._start_threads()

    def while_waiting(self) -> None:
        """Computes a small reference here and now: the GPU has its work, and this thread has none."""
        begun = self._threads or self._ready
        if not (begun or self._stream or len(self.tiles) > 1):
            self._ready[0] = self._answer(0)

    def stop(self) -> None:
        self._waiting.clear()
        if self._stopped:
            self._stopped.set()

    def judge(self, outputs: Mapping[str, Source], criteria: Mapping[str, Criteria]) -> Judgement:
        """A mismatch against a cached reference is computed again before it counts."""
        self.stop()
        judgement = self._judge(outputs, criteria)
        if self.cache_hit and not judgement.passed:
            self._read = self.cache_hit = False
            judgement = self._judge(outputs, criteria)
        return judgement

    def whole_reference(
        self, specs: Mapping[str, TensorSpec], outputs: Mapping[str, Source]
    ) -> dict[str, np.ndarray]:
        """The reference for these outputs in one piece, settled on the kernel's choices if it made any."""
        whole: dict[str, np.ndarray] = {}

        def compute(number: int) -> None:
            tile, answer = self.tiles[number], self._answer(number)
            expected = self._settle(answer, TileArrays(outputs, tile)) if outputs else answer.expected
            for name, spec in specs.items():
                value = expected[name].value
                whole.setdefault(name, np.empty(spec.shape, value.dtype))[tile.get(name, ...)] = value

        map_on_all_cores(compute, range(len(self.tiles)), self._at_once)
        return whole

    def _start_unless(self, stopped: threading.Event, within: float) -> None:
        if not stopped.wait(within):
            self._start_threads()

    def _start_threads(self) -> None:
        self._threads += [thread_pool().submit(self._work_ahead) for _ in self.tiles[: self._at_once]]

    def _work_ahead(self) -> None:
        while self._room > 0:
            try:
                number = self._waiting.popleft()
            except IndexError:
                return
            self._ready[number] = answer = self._answer(number)
            if self._stream:  # Then only an output in doubt needs them again.
                answer.inputs = TileArrays(self.question.sources, self.tiles[number])
            self._room -= answer.nbytes + answer.inputs.nbytes

    def _answer(self, number: int) -> Answer:
        answer = self._references.answer(
            self.question, self.tiles[number], read=self._read, write=self._write
        )
        self.cache_hit |= answer.cached
        return answer

    def _settle(self, answer: Answer, got: TileArrays) -> Mapping[str, Expected]:
        asked = self.question
        settle = self._references.op.settle
        return settle(asked.step, asked.config, answer.inputs, asked.conventions, answer.expected, got)

    def _tally(self, outputs: Mapping[str, Source], criteria: Mapping[str, Criteria], number: int) -> Tallies:
        tile, specs = self.tiles[number], self.question.specs
        answer, got = self._ready.pop(number, None) or self._answer(number), TileArrays(outputs, tile)
        expected = self._settle(answer, got)

        def tally(name: str, wide: np.ndarray, exact: TileArrays) -> Tally:
            place = specs[name].shape, tile.get(name)
            return tally_tile(wide, expected[name], criteria[name], *place, partial(exact.exact, name))

        tallies = {name: tally(name, got[name], got) for name in outputs}
        for name in filter(outputs.__contains__, self.question.step.in_place):
            tallies[name].untouched = tally(name, answer.inputs.exact(name).astype(float), answer.inputs)
        return tallies

    def _tally_all(self, outputs: Mapping[str, Source], criteria: Mapping[str, Criteria]) -> list[Tallies]:
        finish(self._threads)
        numbers = range(len(self.tiles))
        done: dict[int, Tallies] = {}
        if stream := self._stream:

            def try_streaming(number: int) -> None:
                if number in self._ready:
                    return
                if tallies := streamed_tallies(stream, self.question, self.tiles[number], outputs, criteria):
                    done[number] = tallies

            map_on_all_cores(try_streaming, numbers)
        if rest := [number for number in numbers if number not in done]:
            tallied = map_on_all_cores(partial(self._tally, outputs, criteria), rest, self._at_once)
            done |= zip(rest, tallied, strict=True)
        return [done[number] for number in numbers]

    def _judge(self, outputs: Mapping[str, Source], criteria: Mapping[str, Criteria]) -> Judgement:
        tallies = self._tally_all(outputs, criteria)
        judgement = Judgement({}, set(), [])
        for name in outputs:
            judgement.checks[name], zero_would_fail = judge_output([t[name] for t in tallies], criteria[name])
            untouched = [one for t in tallies if (one := t[name].untouched)]
            if zero_would_fail and not (untouched and judge_output(untouched, criteria[name])[0]["passed"]):
                judgement.telling.add(name)
        if not judgement.passed:
            pairs = zip(self.tiles, tallies, strict=True)
            judgement.wrong_tiles = [tile for tile, own in pairs if any(t.wrong for t in own.values())]
        return judgement


def _tiles_at_once(question: Question, tiles: Sequence[Tile]) -> int:
    if len(tiles) == 1:
        return 1
    specs, step = question.specs, question.step
    largest = largest_tile(tiles, step, specs)
    each = tile_bytes(largest, step, specs)
    # A tensor that is needed whole is made once for all tiles.
    own = tile_bytes(largest, step, {name: spec for name, spec in specs.items() if name in largest})
    by_machine = int(_TILES_SHARE_OF_MEMORY * host_memory()) // max(each, 1)
    room = _TILES_SHARE_OF_TENSORS * sum(spec.nbytes for spec in specs.values())
    by_case = max(room, _USUAL_TILE_BYTES * core_count()) // max(own, 1)
    return max(1, min(by_machine, by_case, core_count()))
