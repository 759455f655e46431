"""Judges one step on one fill. The reference is computed ahead, while the kernel works."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from kernsweep.harness.base.threads import core_count, finish, map_on_all_cores, thread_pool
from kernsweep.harness.data.sources import Source, TileArrays
from kernsweep.harness.data.tiles import Tile, largest_tile, tile_bytes
from kernsweep.harness.data.widening import narrow
from kernsweep.harness.memory.footprint import host_memory
from kernsweep.harness.model.op import Expected, Op
from kernsweep.harness.model.tensors import TensorSpec
from kernsweep.harness.verdict.references import Answer, Question, References
from kernsweep.harness.verdict.tally import Criteria, Tally, judge_output, tally_tile

# Below this, handing the reference to a thread costs more than computing it.
_WORK_FOR_A_THREAD = 2**17
# A tile cannot be cut finer than the op allows; where that leaves it huge, fewer run at a time.
_TILES_SHARE_OF_MEMORY, _TILES_SHARE_OF_TENSORS, _USUAL_TILE_BYTES = 1 / 8, 2, 2**27
_LEAST_BYTES_AHEAD, _MOST_BYTES_AHEAD = 2**26, 2**29

Tallies = dict[str, Tally]
Report = Callable[[float], None]
"""Is told what share of a step has been judged."""


@dataclass(slots=True)
class Judgement:
    checks: dict[str, dict[str, Any]]
    telling: set[str]
    """The outputs that would have failed had they been all zeros, or been left as they came in."""
    wrong_tiles: list[Tile]
    judged_on: str
    notes: list[str] = field(default_factory=list)
    warning: str = ""

    @property
    def passed(self) -> bool:
        return all(check["passed"] for check in self.checks.values())


class Judge:
    def __init__(
        self,
        references: References,
        question: Question,
        tiles: Sequence[Tile],
        cache: bool = True,
        report: Report = lambda _: None,
    ) -> None:
        self.question, self.tiles, self.cache_hit = question, tiles, False
        self._references, self._report = references, report
        self._read = self._write = cache and references.worth_caching(question)
        self._waiting = deque(range(len(tiles)))
        self._ready: dict[int, Answer] = {}
        self._threads: list[Future[None]] = []
        self._room = 0
        self._at_once = _tiles_at_once(question, tiles)

    def start(self) -> None:
        """Sets threads to work on the reference, if it is large enough to be worth them."""
        if self._threads or self._references.op.work(self.question.config) < _WORK_FOR_A_THREAD:
            return
        own_bytes = sum(spec.nbytes for spec in self.question.specs.values())
        self._room = min(max(own_bytes // 4, _LEAST_BYTES_AHEAD), _MOST_BYTES_AHEAD)
        self._threads += [thread_pool().submit(self._work_ahead) for _ in self.tiles[: self._at_once]]

    def while_waiting(self) -> None:
        """Computes a small reference here and now: the GPU has its work, and this thread has none."""
        begun = self._threads or self._ready
        if not (begun or len(self.tiles) > 1):
            self._ready[0] = self._answer(0)

    def stop(self) -> None:
        self._waiting.clear()

    def judge(
        self, outputs: Mapping[str, Source], criteria: Mapping[str, Criteria], _: object = None
    ) -> Judgement:
        """A mismatch against a cached reference is computed again before it counts."""
        self.stop()
        judgement = judgement_of(self.tiles, self.tallies(outputs, criteria), criteria)
        if self.cache_hit and not judgement.passed:
            self._read = self.cache_hit = False
            return self.judge(outputs, criteria)
        return judgement

    def tallies(self, outputs: Mapping[str, Source], criteria: Mapping[str, Criteria]) -> list[Tallies]:
        finish(self._threads)
        return map_on_all_cores(
            partial(self._tally, outputs, criteria), range(len(self.tiles)), self._at_once
        )

    def whole_reference(
        self, specs: Mapping[str, TensorSpec], outputs: Mapping[str, Source], *, rounded: bool = False
    ) -> dict[str, np.ndarray]:
        """The reference for these outputs in one piece, settled on the kernel's choices if it made any.

        It is `rounded` to their types tile by tile, since in float64 a huge one would not fit.
        """
        whole: dict[str, np.ndarray] = {}

        def compute(number: int) -> None:
            tile, answer = self.tiles[number], self._answer(number)
            expected, asked = answer.expected, self.question
            if outputs:
                got, settle = TileArrays(outputs, tile), self._references.op.settle
                expected = settle(asked.step, asked.config, answer.inputs, asked.conventions, expected, got)
            for name, spec in specs.items():
                value = narrow(expected[name].value, spec.dtype) if rounded else expected[name].value
                whole.setdefault(name, np.empty(spec.shape, value.dtype))[tile.get(name, ...)] = value
            self._report(number / len(self.tiles))

        map_on_all_cores(compute, range(len(self.tiles)), self._at_once)
        return whole

    def _work_ahead(self) -> None:
        while self._room > 0:
            try:
                number = self._waiting.popleft()
            except IndexError:
                return
            self._ready[number] = answer = self._answer(number)
            self._room -= answer.nbytes + answer.inputs.nbytes

    def _answer(self, number: int) -> Answer:
        answer = self._references.answer(
            self.question, self.tiles[number], read=self._read, write=self._write
        )
        self.cache_hit |= answer.cached
        return answer

    def _tally(self, outputs: Mapping[str, Source], criteria: Mapping[str, Criteria], number: int) -> Tallies:
        self._report(number / len(self.tiles))
        tile, asked = self.tiles[number], self.question
        answer, got = self._ready.pop(number, None) or self._answer(number), TileArrays(outputs, tile)

        def tally(expected: Mapping[str, Expected]) -> Tallies:
            def of(name: str, wide: np.ndarray, exact: TileArrays) -> Tally:
                place = asked.specs[name].shape, tile.get(name)
                return tally_tile(wide, expected[name], criteria[name], *place, partial(exact.exact, name))

            tallies = {name: of(name, got[name], got) for name in outputs}
            for name in filter(outputs.__contains__, asked.step.in_place):
                tallies[name].untouched = of(name, answer.inputs.exact(name).astype(float), answer.inputs)
            return tallies

        return settled_tallies(
            self._references.op, asked, answer.inputs, answer.expected, got, criteria, tally
        )


def settled_tallies(
    op: Op,
    asked: Question,
    inputs: TileArrays,
    expected: Mapping[str, Expected],
    got: TileArrays,
    criteria: Mapping[str, Criteria],
    tally: Callable[[Mapping[str, Expected]], Tallies],
) -> Tallies:
    """Of one tile, against the legal answer that is nearest to the kernel's."""
    tallies = None
    if op.settle_only_widens and all(criteria[name].holds_to_the_bound for name in got):
        tallies = tally(expected)
        if not any(one.wrong for one in tallies.values()):
            return tallies
    settled = op.settle(asked.step, asked.config, inputs, asked.conventions, expected, got)
    tallies = tallies if tallies and settled is expected else tally(settled)
    for name, one in tallies.items():
        one.unjudged = settled[name].unjudged
        one.objection = settled[name].objection if criteria[name].holds_to_the_bound else None
    return tallies


def judgement_of(
    tiles: Sequence[Tile],
    tallies: Sequence[Tallies],
    criteria: Mapping[str, Criteria],
    judged_on: str = "cpu",
) -> Judgement:
    wrong_tiles = [
        tile for tile, own in zip(tiles, tallies, strict=False) if any(t.wrong for t in own.values())
    ]
    judgement = Judgement({}, set(), wrong_tiles, judged_on)
    for name in tallies[0]:
        judgement.checks[name], zero_would_fail = judge_output([t[name] for t in tallies], criteria[name])
        untouched = [one for t in tallies if (one := t[name].untouched)]
        if zero_would_fail and not (untouched and judge_output(untouched, criteria[name])[0]["passed"]):
            judgement.telling.add(name)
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
