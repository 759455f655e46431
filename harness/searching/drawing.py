"""The cases that `fuzz` runs: drawn from the op's Hypothesis strategy, each from the seed and its number."""

import itertools
import random
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from hypothesis import given, settings
from hypothesis import strategies as st

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.model.axes import Axis, Choice, Pin, Several, Value, format_value
from kernsweep.harness.model.case import Case, make_case
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.params import combinations
from kernsweep.harness.model.tensors import LAYOUTS, parse_layout
from kernsweep.harness.searching.reductions import is_legal

Values = Mapping[str, Value]

_BYTES_FOR_A_DRAW = 4096
_MOST_WORK = 2**22
_MOST_MISSES = 500
_MOST_REMEMBERED = 10**6


def drawn_cases(op: Op, asked: Mapping[str, Pin], seed: int) -> Iterator[Case]:
    """Distinct cases that a kernel could run, numbered from 0. They end only if the pins leave few."""
    strategy = getattr(op.part("fuzzing"), "strategy", None)
    choices = {name: pin.values if isinstance(pin, Several) else (pin,) for name, pin in asked.items()}
    turns = [
        (pins, _drawer(strategy(dict(pins)) if strategy else _strategy_from_axes(op)))
        for pins in combinations(choices)
    ]
    plainest = make_case(op, {**op.example, **turns[0][0]})
    most_work = max(_MOST_WORK, 0 if plainest.config is None else 16 * op.work(plainest.config))
    seen: set[str] = set()
    index, misses, obstacle = 0, 0, "every draw is too large"
    for number, (pins, draw) in enumerate(itertools.cycle(turns)):
        values = draw(random.Random(f"{seed} {number}").randbytes(_BYTES_FOR_A_DRAW))
        case = None if values is None else make_case(op, {**values, **pins}, index)
        if case and not case.skip_reason and case.id not in seen and op.work(case.config) <= most_work:
            if len(seen) < _MOST_REMEMBERED:
                seen.add(case.id)
            index, misses = index + 1, 0
            yield case
            continue
        misses, obstacle = misses + 1, (case and case.skip_reason) or obstacle
        if misses == _MOST_MISSES:
            break
    if not index:
        pinned = ", ".join(f"{name} {format_value(value)}" for name, value in asked.items()) or "no pins"
        raise UsageError(f"no {op.name} case could be drawn with {pinned}: {obstacle}")


def _drawer(strategy: st.SearchStrategy[Values]) -> Callable[[bytes], Values | None]:
    """Hypothesis's own generator mixes in constants from whatever modules are loaded, so a seed would not
    repeat; its door for external fuzzers draws from the given bytes alone."""
    drawn: list[Values] = []

    @settings(database=None, deadline=None)
    @given(strategy)
    def keep(values: Values) -> None:
        drawn.append(values)

    fuzz_one_input = keep.hypothesis.fuzz_one_input  # type: ignore[attr-defined]

    def draw(data: bytes) -> Values | None:
        fuzz_one_input(data)
        return drawn.pop() if drawn else None

    return draw


def _strategy_from_axes(op: Op) -> st.SearchStrategy[Values]:
    """For an op with no `fuzzing` module: variations on its example and its defaults."""
    usual = {**op.defaults, **op.example}
    return st.fixed_dictionaries({axis.name: _variations(axis, usual[axis.name]) for axis in op.axes})


def _variations(axis: Axis, usual: Value) -> st.SearchStrategy[Any]:
    sizes = st.sampled_from((0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 16, 17, 31, 32, 33, 64, 65))
    others: st.SearchStrategy[Any]
    if isinstance(axis.parse, Choice) or axis.parse is parse_layout:
        others = st.sampled_from(axis.parse.names if isinstance(axis.parse, Choice) else LAYOUTS)
    elif isinstance(usual, bool):
        others = st.booleans()
    elif isinstance(usual, tuple):
        others = st.tuples(*[sizes] * len(usual))
    elif isinstance(usual, int | float):
        near = st.sampled_from((-2, -1, usual - 1, usual + 1, 2 * usual + 1))
        others = st.one_of(sizes, near).map(type(usual))
    else:
        return st.just(usual)
    others = others.map(lambda value: value if is_legal(axis, value) else usual)
    return others if axis.required else st.one_of(st.just(usual), others)
