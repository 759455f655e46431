"""A small case's tensors as text, with what the kernel gave beside what was expected."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from kernsweep.harness.model.axes import format_value
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.records import CaseRecord

_MOST_READ = 2**22
_MOST_ROWS, _MOST_COLUMNS, _WIDTH = 16, 12, 100


def is_showable(op: Op, case: Case) -> bool:
    return all(spec.size <= _MOST_READ for spec in op.tensors(case.config).values())


def tensor_lines(op: Op, record: CaseRecord, folder: Path) -> list[str]:
    """From a dump: the failing step's inputs, and its wrong outputs, or all of them if none is wrong."""
    import numpy as np

    step = next((step for step in op.steps if step.name == record.step), op.steps[0])
    wrong = {c["tensor"]: c for c in record.checks if c["step"] == step.name and not c["passed"]}
    focus = next((check["first"]["at"] for check in wrong.values() if check.get("first")), ())
    lines: list[str] = []
    shown = [(name, {"": name}) for name in (*step.inputs, *step.carried)]
    for name in wrong or step.outputs:
        shown.append((name, {"got": "got_" * (name in step.inputs) + name, "expected": f"expected_{name}"}))
    for name, files in shown:
        paths = {label: folder / f"{file}.npy" for label, file in files.items()}
        if arrays := {label: np.load(path) for label, path in paths.items() if path.exists()}:
            lines += _table(name, arrays, (wrong.get(name, {}).get("first") or {}).get("at", focus))
    return [f"  {line}" for line in lines]


def _table(name: str, arrays: Mapping[str, Any], focus: Sequence[int]) -> Iterator[str]:
    """Rows run along the last dimension that is longer than 1. A large tensor is shown around `focus`."""
    import numpy as np

    shape = next(iter(arrays.values())).shape or (1,)
    title = f"{name} {format_value(shape)}"
    if 0 in shape:
        yield f"{title}: empty"
        return
    along = max((dim for dim, size in enumerate(shape) if size > 1), default=len(shape) - 1)
    at = np.ravel_multi_index(tuple(focus), shape, mode="clip") if len(focus) == len(shape) else 0
    flat = [array.reshape(-1, shape[along]) for array in arrays.values()]
    height, width = flat[0].shape
    rows, columns = (
        _around(int(at) // width, height, _MOST_ROWS),
        _around(int(at) % width, width, _MOST_COLUMNS),
    )
    yield title if (len(rows), len(columns)) == (height, width) else f"{title}, in part"
    places = []
    for row in rows:
        place = list(map(str, np.unravel_index(row * width, shape)))
        place[along] = ":" if len(columns) == width else f"{columns.start}:{columns.stop}"
        places.append(f"[{', '.join(place)}]")
    blocks = _aligned(
        [array[rows.start : rows.stop, columns.start : columns.stop].tolist() for array in flat]
    )
    yield from _rows(places, dict(zip(arrays, blocks, strict=True)))


def _rows(places: Sequence[str], blocks: Mapping[str, Sequence[str]]) -> Iterator[str]:
    margin, longest = max(map(len, places)), max(map(len, blocks))
    for row, place in enumerate(places):
        beside = "  |  ".join(
            f"{label} {lines[row]}" if label else lines[row] for label, lines in blocks.items()
        )
        if len(blocks) == 1 or margin + len(beside) <= _WIDTH:
            yield f"  {place:{margin}}  {beside}"
            continue
        for number, (label, lines) in enumerate(blocks.items()):
            yield f"  {'' if number else place:{margin}}  {label:{longest}} {lines[row]}"


def _around(position: int, size: int, most: int) -> range:
    start = max(min(position - most // 2, size - most), 0)
    return range(start, min(start + most, size))


def _aligned(blocks: list[list[list[Any]]]) -> list[list[str]]:
    """With few digits, unless those would make all of what was got look as expected."""
    for digits in (5, 9, 17):
        cells = [[[_number(value, digits) for value in line] for line in block] for block in blocks]
        if cells[0] != cells[-1] or repr(blocks[0]) == repr(blocks[-1]):
            break
    width = max(len(cell) for block in cells for line in block for cell in line)
    return [["  ".join(cell.rjust(width) for cell in line) for line in block] for block in cells]


def _number(value: float, digits: int) -> str:
    if isinstance(value, int):
        return f"{value:d}"
    return f"{value:.0f}" if abs(value) < 1e9 and value == int(value) else f"{value:.{digits}g}"
