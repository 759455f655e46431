"""Writes the CUDA source of one fused kernel."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from kernsweep.harness.fusion.geometry import Walk
from kernsweep.harness.fusion.nodes import REAL, TRUTH, WHOLE
from kernsweep.harness.fusion.translating import definitions_for

COMBINES = {
    "add": ("{0} + {1}", "0"),
    "multiply": ("{0} * {1}", "1"),
    "maximum": ("maximum({0}, {1})", "LOWEST"),
    "minimum": ("minimum({0}, {1})", "HIGHEST"),
    "fmax": ("fmax({0}, {1})", "NOT_A_NUMBER"),
    "logical_or": ("{0} | {1}", "false"),
    "logical_and": ("{0} & {1}", "true"),
}
"""For each NumPy reduction, how two values join, and what it starts from."""

VIEW = "view"

_ENDS = {
    REAL: {"LOWEST": "-INF", "HIGHEST": "INF"},
    WHOLE: {"LOWEST": "(-0x7FFFFFFFFFFFFFFFLL - 1)", "HIGHEST": "0x7FFFFFFFFFFFFFFFLL"},
    TRUTH: {"LOWEST": "false", "HIGHEST": "true"},
}
_STORED_AS = {"float64": "double", "uint8": "u8", "uint16": "unsigned short", "uint32": "unsigned"}
_HEAD_WORDS = 4
# A short body waits for memory unless several of its loads are under way at once.
_SHORT_BODY = 24


class Recipe(NamedTuple):
    """All that a kernel's source depends on. What does not change the source comes in words, at launch.

    The words are the geometry's, then an address and an encoding for each view, then the numbers.
    """

    steps: tuple[tuple[object, ...], ...]
    """A form, a kind, and earlier steps or numbers' `struct` codes; or VIEW, a kind and an encoding."""
    results: tuple[tuple[int, str, str], ...]
    """Each one's step, way to combine, and encoding. Their views follow those of the steps."""
    ranks: tuple[int, int]
    walks: tuple[Walk, ...]
    walk_of_view: tuple[int, ...]


def source_of(recipe: Recipe) -> str:
    return _Source(recipe).text()


class _Source:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe, self._rank = recipe, sum(recipe.ranks)
        self._views_at = _HEAD_WORDS + self._rank * (1 + len(recipe.walks))
        self._numbers_at = self._views_at + 2 * len(recipe.walk_of_view)
        self._first_result = len(recipe.walk_of_view) - len(recipe.results)

    def text(self) -> str:
        steps, (kept, reduced) = self._recipe.steps, self._recipe.ranks
        words = self._numbers_at + sum(isinstance(part, str) for step in steps for part in step[2:])
        lines = [
            *definitions_for(str(step[0]) for step in steps),
            f"struct Words {{ Word at[{words}]; }};",
            'extern "C" __global__ void __launch_bounds__(THREADS) fused(const Words w, void*) {',
            "const int lanes = w.at[2].i, apart = w.at[3].i, slots = THREADS / lanes;",
            "const int lane = threadIdx.x / apart % lanes;",
            "const int slot = apart == 1 ? threadIdx.x / lanes : threadIdx.x % slots;",
            "const i64 kept = (i64)blockIdx.x * slots + slot;",
            "const bool busy = kept < w.at[0].i;",
            "if (!busy) return;" * (not reduced),
            *self._places("kept", range(kept), "base"),
            *(self._reducing() if reduced else self._mapping()),
            "}",
        ]
        return "\n".join(lines)

    def _mapping(self) -> Iterator[str]:
        yield from self._body("base")
        for number, (step, _, _) in enumerate(self._recipe.results):
            yield f"{self._result(number, '')} = v{step};"

    def _reducing(self) -> Iterator[str]:
        results, kinds = self._recipe.results, [str(step[1]) for step in self._recipe.steps]
        is_specialised = any(stride is not None for walk in self._recipe.walks for stride in walk)

        def joined(number: int, other: str) -> str:
            return f"total{number} = {COMBINES[results[number][1]][0].format(f'total{number}', other)};"

        for number, (step, combine, _) in enumerate(results):
            start = COMBINES[combine][1]
            yield f"{kinds[step]} total{number} = {_ENDS[kinds[step]].get(start, start)};"
            yield f"__shared__ {kinds[step]} shared{number}[THREADS];"
        yield "const i64 end = busy ? w.at[1].i : 0, leap = (i64)lanes * gridDim.y;"
        yield f"#pragma unroll {4 if is_specialised and len(kinds) <= _SHORT_BODY else 1}"
        yield "for (i64 reduced = (i64)blockIdx.y * lanes + lane; reduced < end; reduced += leap) {"
        yield from self._places("reduced", range(self._recipe.ranks[0], self._rank), "place")
        yield from self._body("place")
        yield from (joined(number, f"v{step}") for number, (step, _, _) in enumerate(results))
        yield "}\nfor (int half = lanes / 2; half; half /= 2) {"
        yield from (f"if (lane >= half) shared{n}[threadIdx.x] = total{n};" for n in range(len(results)))
        yield "__syncthreads();\nif (lane < half) {"
        yield from (joined(n, f"shared{n}[threadIdx.x + half * apart]") for n in range(len(results)))
        yield "}\n__syncthreads();\n}\nif (!busy || lane) return;"
        yield from (
            f"{self._result(n, ' + blockIdx.y * w.at[0].i')} = total{n};" for n in range(len(results))
        )

    def _places(self, number: str, dims: range, name: str) -> Iterator[str]:
        """Each walk's offset for this row-major number along `dims`."""
        yield f"i64 rest_{name} = {number};"
        for dim in reversed(dims):
            coordinate = (
                f"peel(rest_{name}, w.at[{_HEAD_WORDS + dim}].i)" if dim > dims[0] else f"rest_{name}"
            )
            yield f"const i64 at{dim} = {coordinate};"
        for n, walk in enumerate(self._recipe.walks):
            words = _HEAD_WORDS + self._rank * (1 + n)
            strides = {dim: f"w.at[{words + dim}].i" if walk[dim] is None else walk[dim] for dim in dims}
            terms = [f"base{n}" if name == "place" else "0", *(f"at{d} * {s}" for d, s in strides.items())]
            yield f"const i64 {name}{n} = {' + '.join(terms)};"

    def _body(self, place: str) -> Iterator[str]:
        views, numbers = 0, itertools.count(self._numbers_at)

        def operand(part: object) -> str:
            return (
                f"w.at[{next(numbers)}].{'f' if part == 'd' else 'i'}"
                if isinstance(part, str)
                else f"v{part}"
            )

        for n, (form, kind, *rest) in enumerate(self._recipe.steps):
            if form == VIEW:
                word = self._views_at + 2 * views
                where = f"w.at[{word}].i, {place}{self._recipe.walk_of_view[views]}"
                load, encoding = ("load_any", f"w.at[{word + 1}].i") if rest[0] is None else ("load", rest[0])
                value, views = f"{load}<{kind}>({where}, {encoding})", views + 1
            else:
                value = str(form).format(*map(operand, rest), T=kind)
            yield f"const {kind} v{n} = {value};"

    def _result(self, number: int, further: str) -> str:
        view, stored = self._first_result + number, _STORED_AS.get(self._recipe.results[number][2], "i64")
        walk = self._recipe.walk_of_view[view]
        return f"(({stored}*)w.at[{self._views_at + 2 * view}].i)[base{walk}{further}]"
