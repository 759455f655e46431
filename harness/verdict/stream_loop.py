"""The compiled loop behind `streaming.py`: it makes, computes and compares one piece after another."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from kernsweep.harness.base.compiled import compiled
from kernsweep.harness.data.generate import PATTERN_FIELDS, fill_stretch
from kernsweep.harness.data.widening import BYTES, decode
from kernsweep.harness.verdict.elements import RULE, Rule, compare

MOST_TENSORS, _WORK_ROWS = 4, 4
OP_LOOP = "int64(int64[::1], out1, int64[:, ::1], int64, out2, out2)"

# A row of the table of tensors. SIZE is that of one problem; the last three are a fill's.
ENCODING, SIZE, KEY, RUN, LAST_RUN = range(5)
FILLED, ABSENT = -1, -2

# A piece's float64 arrays together stay in a core's second-level cache.
_PIECE_ELEMENTS = 2**13


@intrinsic
def _call(_: Any, address: Any, arguments: Any) -> Any:
    """Calls a `callback` that returns an int64. The arguments must have exactly the types that it takes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        from llvmlite import ir

        passed = [builder.extract_value(values[1], number) for number in range(len(arguments))]
        function = ir.FunctionType(ir.IntType(64), [value.type for value in passed])
        return builder.call(builder.inttoptr(values[0], function.as_pointer()), passed)

    return types.int64(address, arguments), emit


@compiled(
    "boolean(intp, int64[::1], out1, int64[:, :, ::1], int64, int64, "
    f"int64, int64[:, ::1], UniTuple({BYTES}, {MOST_TENSORS}), UniTuple({RULE}, 2), out2)"
)
def all_pieces_pass(
    op_loop: int,
    integers: np.ndarray,
    reals: np.ndarray,
    bands: np.ndarray,
    first_problem: int,
    problems: int,
    inputs: int,
    tensors: np.ndarray,
    contents: tuple[np.ndarray, ...],
    rules: tuple[Rule, Rule],
    totals: np.ndarray,
) -> bool:
    """Stops at the first wrong element. The first `inputs` tensors are inputs, and the rest outputs.

    A content is a fill's patterns, or these problems' elements. Each output's row of `totals` gets the count
    of elements compared, and then what `compare` gives after its count of wrong ones.
    """
    longest, are_whole = 1, True
    for band in bands:
        for t in range(len(tensors)):
            longest = max(longest, band[t, 1] - band[t, 0])
            are_whole &= tensors[t, ENCODING] == ABSENT or band[t, 1] - band[t, 0] == tensors[t, SIZE]
    # Only whole problems lie end to end.
    at_once = min(max(_PIECE_ELEMENTS // longest, 1), problems) if are_whole else 1
    values, work = np.empty((len(tensors), at_once * longest)), np.empty((_WORK_ROWS, at_once * longest))
    wrong = np.empty(at_once * longest, np.bool_)
    for problem in range(0, problems, at_once):
        count = min(at_once, problems - problem)
        for number in range(len(bands)):
            band = bands[number]
            for t in range(len(tensors)):
                # An exception cannot leave a callback: it is printed, and the result is 0.
                if t == inputs and _call(op_loop, (integers, reals, band, count, values, work)) != 1:
                    return False
                row = tensors[t]
                first = problem * row[SIZE] + band[t, 0]
                length = (count - 1) * row[SIZE] + band[t, 1] - band[t, 0]
                if row[ENCODING] == ABSENT:
                    continue
                made = values[t, :length] if t < inputs else work[-1, :length]
                if row[ENCODING] == FILLED:
                    patterns = contents[t].view(np.float64).reshape(-1, PATTERN_FIELDS)
                    first += first_problem * row[SIZE]
                    fill_stretch(made, first, row[KEY], row[RUN], row[LAST_RUN], patterns)
                else:
                    decode(made, first, contents[t], row[ENCODING])
                if t < inputs:
                    continue
                rule, total, bounds = rules[t - inputs], totals[t - inputs], work[t - inputs, :length]
                found = compare(made, values[t, :length], bounds, rule, total[1] > 0, wrong[:length])
                # Each piece must start where the last ended, so that no element goes unseen.
                if found[0] or first != total[0]:
                    return False
                total[0], total[1], total[2] = first + length, total[1] + found[1], max(total[2], found[2])
                total[3], total[4] = total[3] + found[3], total[4] + found[4]
    return True
