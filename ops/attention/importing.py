"""How the attention of ONNX models and PyTorch modules becomes cases."""

from typing import Any

from kernsweep.harness.opkit import BadValue, Layer, LeftOut, OnnxNodes, TorchCalls, Values, tensor
from kernsweep.ops._shared.importing_floats import as_written

# After the ops that a model's import gave before.
COMES_LATE = True

Shape = tuple[int, ...]


def _values(layer: Layer, q: Shape, k: Shape, v: Shape, layout: str | None) -> dict[str, Any]:
    """The shapes are batch x heads x length x size. `layout` is None where no layout has the strides."""
    if {len(q), len(k), len(v)} != {4} or k[:3] != v[:3] or (q[0], q[3]) != (k[0], k[3]):
        raise LeftOut("q, k and v that are broadcast, or are not batch x heads x length x size")
    if len({operand.dtype for operand in layer.inputs[:3] if operand}) > 1:
        raise LeftOut("q, k and v of different types")
    notes = [] if layout else ["the exact strides of q, k and v, taken as bhsd"]
    mask = layer.operand(3)
    if mask and (mask.shape, mask.dtype) != ((*q[:3], k[2]), layer.dtype):
        notes.append("a mask's type and shape, taken as a dense bias")
    return {
        **dict(zip(("batch", "heads", "q_len", "head_dim"), q, strict=True)),
        **dict(zip(("kv_heads", "kv_len", "v_dim"), v[1:], strict=True)),
        "bias": "dense" if mask else "none",
        "layout": layout,
        "passed over": "\n".join(notes),
    }


def _from_torch(layer: Layer) -> Values:
    given = layer.attributes
    if given["dropout_p"]:
        raise LeftOut("dropout")
    q, k, v = ((1,) * (4 - len(shape)) + shape for shape in map(layer.shape, range(3)))
    fused = sum(shape[1] * shape[3] for shape in (q, k, v))

    def lies(operand: Any, shape: Shape, layout: str) -> bool:
        _, heads, length, size = shape[-4:]
        token = {"bhsd": size, "bshd": heads * size, "fused_qkv": fused}[layout]
        head = length * size if layout == "bhsd" else size
        wanted = (length * max(token, heads * size), head, token, 1)
        strides = tensor(operand.shape, "float32", operand.layout).strides
        return all(
            n == 1 or a == b for n, a, b in zip(shape[::-1], strides[::-1], wanted[::-1], strict=False)
        )

    pairs = list(zip(layer.inputs, (q, k, v), strict=False))
    layouts = (name for name in ("bhsd", "bshd", "fused_qkv") if all(lies(*pair, name) for pair in pairs))
    causal = "top_left" if given["is_causal"] else "none"
    return {**_values(layer, q, k, v, next(layouts, None)), "causal": causal, "scale": given["scale"]}


def _from_onnx(layer: Layer) -> Values:
    given = layer.attributes
    if layer.operand(6):
        raise LeftOut("lengths that come as data (nonpad_kv_seqlen)")
    if not all(isinstance(value, int | float) for value in given.values()):
        raise BadValue("an attribute is not a number")
    past = sum(layer.shape(4)[2:3]) if layer.operand(4) else 0

    def by_heads(position: int) -> Shape:
        shape, name = layer.shape(position), "kv_num_heads" if position else "q_num_heads"
        if len(shape) == 3:
            heads = given.get(name, 0)
            if heads < 1 or shape[2] % heads:
                raise BadValue(f"{name} is {given.get(name, 'missing')}; give a divisor of {shape[2]}")
            shape = (shape[0], heads, shape[1], shape[2] // heads)
        return tuple(size + past if position and dim == 2 else size for dim, size in enumerate(shape))

    values = _values(
        layer, by_heads(0), by_heads(1), by_heads(2), "bshd" if len(layer.shape()) == 3 else "bhsd"
    )
    windows = {f"window_{side}": given.get(f"{side}_window_size", -1) for side in ("left", "right")}
    # ONNX's diagonal starts after the past keys.
    causal = "none" if not given.get("is_causal") else "bottom_right" if past else "top_left"
    has_diagonal = causal != "none" or max(windows.values()) >= 0
    if has_diagonal and causal != "top_left" and past != values["kv_len"] - values["q_len"]:
        raise LeftOut("a diagonal that the op's corners do not give")
    numbers = {name: as_written(given[name]) for name in ("scale", "softcap") if name in given}
    return {**values, **windows, **numbers, "causal": causal}


MAPPINGS = (OnnxNodes(["Attention"], _from_onnx), TorchCalls(["scaled_dot_product_attention"], _from_torch))
