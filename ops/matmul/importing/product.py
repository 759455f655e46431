"""A product of two tensors, broadcast as NumPy's matmul does it, as axis values. Every format ends here."""

import math
from collections.abc import Iterable, Sequence

from kernsweep.harness.opkit import BadValue, Layout, LeftOut, Mismatch, Operand, Value, Values, tensor
from kernsweep.ops.matmul.config import AXES, INPUT_TYPES, OUTPUT_TYPES, Shape, configure

BROADCAST = "an operand that is broadcast"
OTHER_SCALES = "scales other than one kind (tensor, row or square block) for both operands"


def product(
    a: Operand,
    b: Operand,
    y: Operand,
    *,
    alpha: float = 1,
    beta: float = 0,
    c: Operand | None = None,
    bias: Operand | None = None,
    scales: Sequence[Operand] = (),
    block: int = 128,
    passed_over: Iterable[str] = (),
) -> Values:
    """Only the type and layout of `y` are read. `scales` are none, or those of a and b."""
    _check_types(a, b, y)
    output = output_shape(a, b)
    a, b = _as_matrices(a, b)
    (*outer, rows, n), k = output, _shape(a)[-1]
    folded = _folded_dimensions(_shape(a), _shape(b), output)
    kept = outer[: len(outer) - folded]
    batch = math.prod(kept) if kept else 0
    if kept and not batch:
        raise LeftOut("an empty batch")
    m = math.prod(output[len(kept) : -1])
    tensors = {"a": (_shape(a), a.layout), "b": (_shape(b), b.layout), "y": (output, y.layout)}
    if beta and c:
        if _padded(_shape(c), len(output)) != output or c.dtype != y.dtype:
            raise LeftOut("a c that is broadcast, or of another type than the output")
        tensors["c"] = (_shape(c), c.layout)
    values: dict[str, Value] = {
        "m": m,
        "n": n,
        "k": k,
        "batch": batch,
        "alpha": alpha,
        "beta": beta if c else 0,
    }
    notes = list(passed_over)
    for name, (shape, layout) in tensors.items():
        nearest, is_exact = _layout(shape, layout, is_folded=m != rows and name != "b")
        taken = values.setdefault("y_layout" if name == "c" else f"{name}_layout", nearest)
        if not is_exact or taken != nearest:
            notes.append(f"the exact strides of {name}, taken as {taken}")
    if bias:
        if not is_row_of(bias, n):
            raise LeftOut("a bias that is not one value for each column")
        if bias.dtype != y.dtype:
            notes.append(f"the type of the bias ({bias.dtype}), taken as the output's")
    values |= {"dtype": a.dtype, "out_dtype": y.dtype, "bias": bias is not None}
    if scales:
        values |= _scaling(scales, max(batch, 1), m, rows, n, k, block)
    try:
        configure({axis.name: axis.default for axis in AXES} | values)
    except Mismatch as error:
        raise LeftOut(f"what matmul refuses ({error})") from None
    return {**values, "passed over": "\n".join(notes)}


def output_shape(a: Operand, b: Operand) -> Shape:
    """A vector counts as a matrix of one row or column."""
    left, right = map(_shape, _as_matrices(a, b))
    rank = max(len(left), len(right))
    pairs = list(zip(_padded(left, rank)[:-2], _padded(right, rank)[:-2], strict=True))
    if left[-1] != right[-2] or any(len({*pair} - {1}) > 1 for pair in pairs):
        raise BadValue(f"shapes {list(_shape(a))} and {list(_shape(b))} cannot be multiplied")
    return (*(other if size == 1 else size for size, other in pairs), left[-2], right[-1])


def is_row_of(operand: Operand, n: int) -> bool:
    return _padded(_shape(operand), 1)[-1] == math.prod(_shape(operand)) == n


def transposed(operand: Operand) -> Operand:
    shape = _shape(operand)
    if len(shape) < 2:
        return operand
    strides = _strides(shape, operand.layout)
    return Operand(_swapped(shape), operand.dtype, _swapped(strides))


def _check_types(a: Operand, b: Operand, y: Operand) -> None:
    if a.dtype != b.dtype:
        raise LeftOut("operands of two types")
    if a.dtype not in INPUT_TYPES:
        raise LeftOut(f"a type that matmul does not have ({a.dtype[:40]})")
    if y.dtype not in OUTPUT_TYPES:
        raise LeftOut(f"an output type that matmul does not have ({y.dtype[:40]})")


def _as_matrices(a: Operand, b: Operand) -> tuple[Operand, Operand]:
    def one_row(vector: Operand) -> Operand:
        shape = _shape(vector)
        if not shape:
            raise BadValue("an operand is a scalar; give it 1 or more dimensions")
        return Operand((1, *shape), vector.dtype, (1, *_strides(shape, vector.layout)))

    return a if len(_shape(a)) > 1 else one_row(a), b if len(_shape(b)) > 1 else transposed(one_row(b))


def _folded_dimensions(a: Shape, b: Shape, output: Shape) -> int:
    """The innermost batch dimensions that share one b: their matrices are only further rows of a."""
    outer, of_b = output[:-2], _padded(b, len(output))[:-2]
    kept = max((position + 1 for position, size in enumerate(of_b) if size != 1), default=0)
    if _padded(a, len(output))[:-2] != outer or of_b[:kept] != outer[:kept]:
        raise LeftOut(BROADCAST)
    return 0 if of_b == outer and len(b) > 2 else len(outer) - kept


def _layout(shape: Shape, layout: Layout, is_folded: bool) -> tuple[str, bool]:
    """The nearest of the op's layouts, and whether it has these very strides."""
    strides = _strides(shape, layout)

    def equals(others: Shape) -> bool:
        return all(size == 1 or one == other for size, one, other in zip(shape, strides, others, strict=True))

    if 0 in shape or equals(_strides(shape)):
        return "row", True
    if any(size > 1 and not stride for size, stride in zip(shape, strides, strict=True)):
        raise LeftOut(BROADCAST)
    if not is_folded and len(shape) > 1 and equals(_swapped(_strides(_swapped(shape)))):
        return "column", True
    has_gaps = tensor(shape, "float32", strides).span > math.prod(shape)
    if is_folded and not has_gaps:
        return "row", False
    return "column" if not is_folded and strides[-1] != 1 and strides[-2:-1] == (1,) else "padded", False


def _scaling(scales: Sequence[Operand], count: int, m: int, rows: int, n: int, k: int, block: int) -> Values:
    """`count` products of m rows each, which came as matrices of `rows` rows."""
    if any(scale.dtype != "float32" for scale in scales):
        raise LeftOut("scales that are not float32")
    of_a, of_b = (_padded(_shape(scale), 2) for scale in scales)
    kinds = {"tensor": (1, 1), "row": (1, n), "block": (-(-k // block), -(-n // block))}
    for kind, (k_blocks, n_blocks) in kinds.items():
        given, wanted = (1, 1) if kind == "tensor" else (rows, m)
        if (of_a[-2:], of_b[-2:]) == ((given, k_blocks), (k_blocks, n_blocks)):
            if (math.prod(of_a), math.prod(of_b[:-2])) != (count * wanted * k_blocks, count):
                raise LeftOut("scales that are not one set for each product of the batch")
            return {"scaling": kind, "block": block} if kind == "block" else {"scaling": kind}
    raise LeftOut(OTHER_SCALES)


def _shape(operand: Operand) -> Shape:
    if operand.shape is None:
        raise LeftOut("a shape that could not be inferred")
    return operand.shape


def _strides(shape: Shape, layout: Layout = "channels_first") -> Shape:
    if isinstance(layout, tuple) and len(layout) != len(shape):
        raise BadValue(f"a tensor of {len(shape)} dimensions has {len(layout)} strides; give one for each")
    return tensor(shape, "float32", layout).strides


def _padded(shape: Shape, rank: int) -> Shape:
    return (1,) * (rank - len(shape)) + shape


def _swapped(sizes: Shape) -> Shape:
    return (*sizes[:-2], sizes[-1], sizes[-2])
