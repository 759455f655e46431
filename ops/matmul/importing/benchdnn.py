"""benchdnn's matmul driver."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from kernsweep.harness.opkit import (
    BadValue,
    BenchdnnDriver,
    LeftOut,
    Operand,
    Problem,
    Sizes,
    Values,
    real,
    whole,
)
from kernsweep.ops.matmul.config import Shape
from kernsweep.ops.matmul.importing.product import OTHER_SCALES, output_shape, product

T = TypeVar("T")

_MOST_DIMENSIONS = 12
_SCALE = re.compile(
    r"(\w+):(\w+)(?::[-+.\deE]+\*?)?(?::([a-z]\w*))?(?::([1-9]\d{0,18})x([1-9]\d{0,18}))?(?::\w+)*"
)


def _convert(problem: Problem) -> Values:
    options, shapes = problem.options, problem.shapes
    if options["encoding"] or options["grouped"]:
        raise LeftOut("sparse or grouped tensors")
    if len(shapes) > 3 or len(set(map(len, shapes))) > 1 or not 2 <= len(shapes[0]) <= _MOST_DIMENSIONS:
        raise BadValue(f"give src:weights, with the same 2 to {_MOST_DIMENSIONS} dimensions in each")
    output = output_shape(Operand(shapes[0], ""), Operand(shapes[1], ""))
    if shapes[2:] not in ((), (output,)):
        raise BadValue(f"the third shape should be {'x'.join(map(str, output))}")
    a, b, y = (
        _operand(problem, *parts)
        for parts in zip(
            (*shapes[:2], output),
            _for_each_tensor(problem, "dt"),
            ("stag", "wtag", "dtag"),
            _for_each_tensor(problem, "strides"),
            strict=True,
        )
    )
    bias = None
    if options["bia-dt"] != "undef":
        mask = _read("bia_mask", options["bia_mask"], whole(0))
        bias = Operand(_masked(output, mask), _dtype(problem, options["bia-dt"]))
    (scales, groups), beta = _scales(problem), _beta(options["attr-post-ops"])
    block = groups[1] if groups else 1
    values = product(a, b, y, beta=beta, c=y, bias=bias, scales=scales, block=block)
    if values.get("scaling") == "block" and groups != [1, block, block, block]:
        raise LeftOut(OTHER_SCALES)
    return values


def _for_each_tensor(problem: Problem, option: str) -> list[str]:
    parts = problem.options[option].split(":")
    if len(parts) not in (1, 3):
        raise BadValue(f"--{option} is {problem.options[option][:80]!r}; write it as SRC:WEIGHTS:DST")
    return parts * (3 // len(parts))


def _operand(problem: Problem, shape: Shape, dtype: str, tag: str, strides: str) -> Operand:
    layout = (
        _read("strides", strides, Sizes(most=_MOST_DIMENSIONS)) if strides else problem.layout(tag, shape)
    )
    return Operand(shape, _dtype(problem, dtype), layout)


def _dtype(problem: Problem, word: str) -> str:
    return "int32" if word == "s32" else replace(problem, options={"dt": word}).dtype()


def _beta(post_ops: str) -> float:
    """The post-op `sum` adds a multiple of what the output held."""
    if not post_ops:
        return 0
    if not (found := re.fullmatch(r"sum(?::([^:+]+)(?::0)?)?", post_ops, re.IGNORECASE)):
        raise LeftOut("post-ops other than a plain sum")
    return _read("attr-post-ops", found[1] or "1", real())


def _scales(problem: Problem) -> tuple[list[Operand], list[int]]:
    """Those of src and weights, and the rows and columns that share a scale in each."""
    text, rank = problem.options["attr-scales"], len(problem.shapes[0])
    if not text:
        return [], []
    given = {}
    for entry in re.split(r"\+(?=[a-z])", text.lower()):
        if not (found := _SCALE.fullmatch(entry)):
            raise BadValue(f"--attr-scales has {entry[:80]!r}; write ARG:POLICY[:SCALE][:TYPE[:GROUPS]]")
        given[found[1].removesuffix("0")] = found
    if "dst" in given:
        raise LeftOut("a scale for the output")
    if given.keys() != {"src", "wei"}:
        raise LeftOut(OTHER_SCALES)
    last = 1 << (rank - 1)
    masks = {
        "common": 0,
        "host_scalar": 0,
        "per_dim_0": 1,
        "per_dim_1": last,
        "per_dim_01": 3,
        "per_dim_2": 4,
    }
    masks |= {"per_dim_3": 8, "per_oc": last, "per_ocic": last + last // 2, "per_tensor": 2 * last - 1}
    scales, groups = [], []
    for found, shape in zip((given["src"], given["wei"]), problem.shapes, strict=False):
        if found[2] not in masks and not found[2].isdecimal():
            raise BadValue(f"--attr-scales has {found[2][:80]!r}; use a mask or one of {', '.join(masks)}")
        *outer, rows, columns = _masked(shape, masks[found[2]] if found[2] in masks else int(found[2][:9]))
        groups += [int(found[4] or 1), int(found[5] or 1)]
        counts = (*outer, -(-rows // groups[-2]), -(-columns // groups[-1]))
        scales.append(Operand(counts, _dtype(problem, found[3] or "f32")))
    return scales, groups


def _masked(shape: Shape, mask: int) -> Shape:
    """Bit 0 of a mask is the outermost dimension."""
    return tuple(size if mask >> dimension & 1 else 1 for dimension, size in enumerate(shape))


def _read(option: str, text: str, parse: Callable[[str], T]) -> T:
    try:
        return parse(text)
    except BadValue as error:
        raise BadValue(f"--{option} has {text[:80]!r}; {error}") from None


DRIVER = BenchdnnDriver(
    "matmul",
    keys={},
    options={
        "dt": "f32",
        **dict.fromkeys(("stag", "wtag", "dtag"), "any"),
        # Sizes that oneDNN learns only when it runs are the same sizes, so their masks are not read.
        **dict.fromkeys(("encoding", "grouped", "strides", "runtime_dims_masks"), ""),
        **dict.fromkeys(("attr-scales", "attr-post-ops"), ""),
        "bia-dt": "undef",
        "bia_mask": "2",
    },
    convert=_convert,
    first_miss_ends_problem=True,
)
