"""Compiled functions that take NumPy's arrays on the CPU, and run as CUDA when they get the GPU's."""

import functools
import inspect
import math
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from kernsweep.harness.base.compiled import compiled
from kernsweep.harness.fusion.device import CODES, Device, known_encoding
from kernsweep.harness.fusion.geometry import SPECIALISED_FROM, THREADS
from kernsweep.harness.fusion.lazy import Lazy, applied, as_lazy
from kernsweep.harness.fusion.nodes import REAL, WHOLE
from kernsweep.harness.fusion.translating import Translation, translated


def perhaps(marks: Any) -> bool:
    """False only if none is set: for leaving out work. The GPU does it, which is quicker than asking."""
    return isinstance(marks, Lazy) or bool(marks if isinstance(marks, bool) else marks.any())


def parallel_loop(signature: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """As `compiled`, for a function that fills arrays inside nested `numba.prange` loops.

    On the GPU each innermost pass is a thread, so no pass may depend on another, but for `array[...] += x`.
    """

    def for_both(function: Callable[..., None]) -> Callable[..., None]:
        on_cpu, names = compiled(signature)(function), list(inspect.signature(function).parameters)

        @functools.wraps(function)
        def run(*arguments: Any) -> None:
            for argument in arguments:
                if type(argument) is Lazy:
                    return _launch(
                        argument.device, translated(function), dict(zip(names, arguments, strict=True))
                    )
            return on_cpu(*arguments)

        return run

    return for_both


def for_each(function: Any, kind: str, *arguments: Any) -> Lazy:
    """A compiled function of numbers, for each element of the GPU's arrays. Tuples hold floats."""
    operands: list[Any] = []
    places = []
    for argument in arguments:
        items = argument if isinstance(argument, tuple) else (argument,)
        listed = ", ".join(f"(double){{{len(operands) + n}}}" for n in range(len(items)))
        places.append(f"tuple({listed})" if items is argument else listed)
        operands += items
    device = next(one.device for one in operands if isinstance(one, Lazy))
    return applied(device, f"{translated(function).name}({', '.join(places)})", kind, operands)


class _Recipe(NamedTuple):
    translation: Translation
    types: tuple[str, ...]


def _launch(device: Device, translation: Translation, arguments: dict[str, Any]) -> None:
    extents = tuple(eval(code, {}, arguments) for code in translation.extents)
    threads = math.prod(extents)
    values = [as_lazy(device, one) if isinstance(one, np.ndarray) else one for one in arguments.values()]
    device.evaluate([one.stored() for one in values if isinstance(one, Lazy)])
    types, words = zip(
        *(_packed(one, threads >= SPECIALISED_FROM) for one in (extents, *values)), strict=True
    )
    device.launch(
        _Recipe(translation, types), _source, (math.ceil(threads / THREADS), 1), b"".join(words), values
    )
    device.drain()
    for name, value in zip(arguments, values, strict=True):
        if name in translation.written and isinstance(value, Lazy):
            device.note_assignment(value)


def _packed(value: Any, is_specialised: bool) -> tuple[str, bytes]:
    """Its type in CUDA, and its bytes."""
    if isinstance(value, tuple):
        types, words = zip(*(_packed(one, is_specialised) for one in value), strict=True)
        return f"Tuple<{types[0]}, {len(value)}>", b"".join(words)
    if isinstance(value, Lazy):
        fields = value.device.address_of(value), CODES[value.encoding], *value.shape, *value.strides
        known = known_encoding(value, is_specialised)
        kind = f"Array<{value.kind}, {value.ndim}, {-1 if known is None else known}>"
        return kind, struct.pack(f"{len(fields)}q", *fields)
    return (REAL, struct.pack("d", value)) if isinstance(value, float) else (WHOLE, struct.pack("q", value))


def _source(recipe: _Recipe) -> str:
    translation, types = recipe
    return "\n".join(
        [
            *translation.definitions,
            f"struct Words {{ {' '.join(f'{kind} at{number};' for number, kind in enumerate(types))} }};",
            'extern "C" __global__ void __launch_bounds__(THREADS) fused(const Words w, void*) {',
            "i64 rest = (i64)blockIdx.x * THREADS + threadIdx.x;\nauto thread = w.at0;",
            *(
                f"thread.at[{n}] = peel(rest, w.at0.at[{n}]);"
                for n in reversed(range(len(translation.extents)))
            ),
            f"if (!rest) {translation.name}(thread{''.join(f', w.at{n}' for n in range(1, len(types)))});",
            "}",
        ]
    )
