"""`--dump` and `--load`: a case's tensors as .npy files, in a folder named by its id."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from kernsweep.harness.base.errors import BadValue, UsageError
from kernsweep.harness.model.axes import Value, format_value
from kernsweep.harness.model.case import Case, identity
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.tensors import TensorSpec

if TYPE_CHECKING:
    import numpy as np

CASE_FILE = "case.json"
_CASE_FORMAT = 1


def dump_case(root: str, case: Case, fill: str, tensors: Mapping[str, np.ndarray], known: list[str]) -> Path:
    """`known` names every file that a dump of this op can hold, so that none of an earlier dump stays."""
    import numpy as np

    from kernsweep.harness.data.widening import for_npy

    folder = Path(root) / identity(case)
    folder.mkdir(parents=True, exist_ok=True)
    for name in known:
        (folder / f"{name}.npy").unlink(missing_ok=True)
    for name, array in tensors.items():
        np.save(folder / f"{name}.npy", for_npy(array))
    axes = {name: format_value(value) for name, value in case.values.items()}
    description = {"format": _CASE_FORMAT, "op": case.op, "fill": fill, "axes": axes}
    (folder / CASE_FILE).write_text(json.dumps(description, indent=2) + "\n")
    return folder


def input_folder(root: str, case: Case) -> Path | None:
    """The folder that holds this case's inputs: its own below `root`, or else `root` itself."""
    for own in (Path(root) / identity(case), Path(root) / case.id):
        if own.is_dir():
            return own
    return Path(root) if any(Path(root).glob("*.npy")) else None


def saved_fill(folder: Path) -> str | None:
    try:
        return str(json.loads((folder / CASE_FILE).read_bytes())["fill"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def saved_axes(root: str, op: Op) -> dict[str, Value]:
    """The axes of the one case that `root` holds, as far as its files tell."""
    folder = Path(root)
    dumps = [folder / CASE_FILE] if any(folder.glob("*.npy")) else sorted(folder.glob(f"*/{CASE_FILE}"))
    if len(dumps) > 1:
        raise UsageError(
            f"--load {root} holds {len(dumps)} cases; "
            f"give their dataset with --all, or one, such as {dumps[0].parent}"
        )
    if len(dumps) == 1 and dumps[0].exists():
        return _described_axes(dumps[0], op)
    first_input = folder / f"{next(iter(op.steps[0].inputs), '')}.npy"
    shape_axis = next((axis for axis in op.axes if axis.required and axis.is_shape), None)
    if shape_axis is None or not first_input.exists():
        return {}
    shape = format_value(_read(first_input).shape)
    try:
        return {shape_axis.name: shape_axis.parse(shape)}
    except BadValue as error:
        raise UsageError(f"{first_input}: its shape is {shape or 'a scalar'}; {error}") from None


def _described_axes(path: Path, op: Op) -> dict[str, Value]:
    try:
        description = json.loads(path.read_bytes())
        if description["format"] > _CASE_FORMAT:
            raise UsageError(f"{path}: format {description['format']} is from a later kernsweep; upgrade")
        if description["op"] != op.name:
            raise UsageError(f"{path}: these tensors are for {description['op']}, not {op.name}")
        parsers = {axis.name: axis.parse for axis in op.axes}
        return {name: parsers[name](text) for name, text in description["axes"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UsageError(f"{path}: not as --dump wrote it ({error!r}); dump again, or delete it") from None


def load_tensor(path: Path, spec: TensorSpec) -> tuple[np.ndarray, list[str]]:
    """The file's values in the tensor's type, and warnings about them."""
    import numpy as np

    from kernsweep.harness.data.widening import fitted

    saved = _read(path)
    if saved.shape != spec.shape:
        shapes = f"its shape is {format_value(saved.shape)}, and the case needs {format_value(spec.shape)}"
        raise UsageError(f"{path}: {shapes}; give the axes that it was made for")
    wide, array = saved.astype(np.float64), fitted(np.asarray(saved), spec)
    held = array.astype(np.float64)
    warnings = []
    if count := np.count_nonzero(~np.isfinite(held)):
        warnings.append(f"{path} holds non-finite values: {count} of {held.size} are NaN or infinite")
    if not np.array_equal(held, wide, equal_nan=True):
        warnings.append(f"{path} was changed to fit the case's {spec.dtype.name} and layout")
    return array, warnings


def _read(path: Path) -> np.ndarray:
    import numpy as np

    try:
        saved = np.load(path, mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError, SyntaxError) as error:
        raise UsageError(f"{path}: not a .npy file of numbers ({str(error).split('. ')[0]})") from None
    if not isinstance(saved, np.ndarray) or saved.dtype.kind not in "fiub":
        raise UsageError(f"{path}: it holds no real numbers; save one array, and bfloat16 as float32")
    return saved
