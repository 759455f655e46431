"""Each library passes ordinary cases, and the shipped dataset and known failures agree on its bugs."""

import itertools
import re
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pytest

import kernsweep as ks
from kernsweep.ops.pooling import OP

EDGES = Path(__file__).parents[3] / "datasets" / "pooling-edges.yaml"
FINITE = ("signed", "negative", "ties", "offset", "integer", "impulse", "huge", "tiny")
gpu = pytest.mark.gpu

ORDINARY = """
op: pooling
axes:
  mode: [max, avg, avg_in]
cases:
  - {input: 2x3x9x11, window: 3x4, stride: 2x3, pad: 1x2}
  - {input: 2x8x13, window: 3, stride: 2, pad_mode: same, dtype: float16}
  - {input: 2x3x4x5x6, window: 2x3x2, stride: 1x2x2, layout: channels_last, with_indices: false}
"""


def sweep(cli, tmp_path, dataset, impl, *flags):
    path = tmp_path / "cases.yaml"
    path.write_text(dataset)
    return cli("run", path, "--all", "--impl", impl, "--jobs", 1, *flags, records=True)


@pytest.mark.parametrize(
    ("impl", "library", "steps"),
    [
        ("torch-cpu", "torch", {"forward", "backward"}),
        ("onnxruntime", "onnxruntime", {"forward"}),
        ("jax", "jax", {"forward", "backward"}),
        pytest.param("torch-cuda", "torch", {"forward", "backward"}, marks=gpu),
        pytest.param("torch-compile", "torch", {"forward", "backward"}, marks=gpu),
        pytest.param("cudnn", "cupy", {"forward", "backward"}, marks=gpu),
    ],
)
def test_ordinary_cases_pass(cli, tmp_path, impl, library, steps):
    pytest.importorskip(library)
    result = sweep(cli, tmp_path, ORDINARY, impl, "--fill", *FINITE)
    assert [case["status"] for case in result.cases] == ["passed"] * 9, result.out + result.err
    assert all({check["step"] for check in case["checks"]} == steps for case in result.cases)
    has_indices = any(check["tensor"] == "indices" for check in result.cases[0]["checks"])
    assert has_indices == (impl not in ("jax", "cudnn"))


# Rows of pooling-edges, with the pins that narrow them to one case, and the step and fill that fail.
BUGS = {
    ("torch-cpu", "torch", "2.13.*"): [
        ("3-D overlapping and padded", "mode: max, layout: channels_last", "forward", "*inf"),
        ("77361 taps", "mode: avg, dtype: float16", "backward", "signed"),
        ("int8 tiling with 32 channels", "mode: max, layout: channels_last", "forward", "signed"),
        ("taps straddle the only row", "mode: max", "backward", "signed"),
    ],
    ("onnxruntime", "onnxruntime", "1.32.*"): [
        ("dilated with same", "mode: max", "forward", "signed"),
        ("inference with padding", "dtype: float32", "forward", "*inf"),
        ("inference with no output", "layout: channels_first", "forward", "signed"),
    ],
    ("torch-cuda", "torch", "2.11.*"): [
        ("size-keeping", "mode: avg, layout: channels_last", "backward", "signed"),
        ("dense", "mode: max, layout: channels_last", "forward", "*inf"),
    ],
    ("cudnn", "cupy", "9.19.*"): [("dense", "mode: max", "forward", "*inf")],
}


def row_of_edges(name, pins):
    row = re.search(rf"\{{name: {re.escape(name)},.*(?=\}})", EDGES.read_text())
    assert row, f"pooling-edges has lost the row {name!r}, which shows a real bug"
    return f"  - {row[0]}, {pins}}}\n"


@pytest.mark.parametrize(
    ("impl", "library", "version"),
    [pytest.param(*key, marks=[gpu] * (key[0] in ("torch-cuda", "cudnn"))) for key in BUGS],
)
def test_the_shipped_dataset_finds_known_bugs(cli, tmp_path, impl, library, version):
    pytest.importorskip(library)
    bugs = BUGS[impl, library, version]
    rows = "".join(row_of_edges(name, pins) for name, pins, _, _ in bugs)
    result = sweep(cli, tmp_path, f"op: pooling\ncases:\n{rows}", impl, "--known", "shipped")
    if not fnmatch(result.records[0]["versions"][impl.partition("-")[0]], version):
        pytest.skip(f"these bugs are those of {impl} {version}")
    for case, (name, _, step, fill) in zip(result.cases, bugs, strict=True):
        assert (case["name"], case["status"], case["step"]) == (name, "xfailed", step)
        assert fnmatch(case["fill"], fill)
    assert result.status == 5  # Known failures alone verify nothing.


def config_of(**values):
    return OP.configure({**OP.defaults, "input": (1, 2, 8, 8), **values})


@pytest.mark.parametrize(
    ("library", "values", "reason"),
    [
        ("torch", {"pad_end": (1,)}, "both ends alike"),
        ("torch", {"pad": (2,)}, "half the window"),
        ("torch", {"mode": "avg", "dilation": (2,)}, "no dilation"),
        ("torch", {"mode": "avg", "dtype": "int8"}, "8-bit"),
        ("torch", {"window": (9,)}, "only the batch"),
        ("torch", {"mode": "avg", "input": (1, 2, 1, 8, 8), "pad": (1,)}, "before padding"),
        ("onnxruntime", {"window": (9,), "stride": (2,)}, "does not fit"),
        ("onnxruntime", {"pad_end": (-1,)}, "negative pads"),
        ("onnxruntime", {"pad": (3,)}, "smaller than the window"),
        ("onnxruntime", {"pad_mode": "same", "window": (2,), "stride": (4,)}, "crops"),
        ("onnxruntime", {"mode": "avg", "dtype": "int8"}, "does not take int8"),
        ("jax", {"ceil_mode": True}, "ceil mode"),
    ],
)
def test_what_a_library_lacks_is_a_skip(library, values, reason):
    pytest.importorskip(library)
    adapter = pytest.importorskip(f"kernsweep.ops.pooling.kernels.with_{library}")
    config = config_of(**values)
    with pytest.raises(ks.Unsupported, match=reason):
        adapter.forward(config, np.zeros(config.input, config.dtype))


def test_the_size_limits_skip_just_the_cases_that_the_libraries_rule_out():
    torch, onnx = pytest.importorskip("torch"), pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    from kernsweep.ops.pooling.kernels import with_onnxruntime, with_torch

    def raises(error, function, *arguments):
        try:
            function(*arguments)
        except error:
            return True
        return False

    for size, stride, pad in itertools.product((2, 3, 4, 5), (1, 2, 3), (0, 1)):
        geometry = {"window": (5,), "stride": (stride,), "pad": (pad,), "mode": "avg"}
        if size + 2 * pad + stride < 5:
            continue
        config = config_of(input=(1, 1, size, 5, 5), **geometry)
        x = torch.ones(config.input)
        refused = raises(RuntimeError, with_torch.pool, config, x)
        assert raises(ks.Unsupported, with_torch.forward, config, x) == refused
        model = onnx.parser.parse_model(
            f'<opset_import: ["": 22]> g (float[1,1,{size}] x) => (float[?,?,?] y)'
            f"{{ y = AveragePool<kernel_shape=[5], strides=[{stride}], pads=[{pad},{pad}]>(x) }}"
        )
        inferred = onnx.shape_inference.infer_shapes(model).graph.output[0].type.tensor_type.shape.dim[2]
        disagrees = inferred.dim_value != config.output[2]
        assert raises(ks.Unsupported, with_onnxruntime.forward, config, x.numpy()) == disagrees


def test_backward_uses_the_graph_of_its_own_forward_among_interleaved_cases():
    torch = pytest.importorskip("torch")
    from kernsweep.ops._shared.libraries.torch_autograd import gradients, recorded

    calls = []

    def power(exponent, x):
        calls.append(exponent)
        return x**exponent

    x, other, dy = torch.tensor([3.0]), torch.tensor([5.0]), torch.ones(1)
    recorded(power, 2, x), recorded(power, 3, x), recorded(power, 2, other)
    assert [gradients(power, *case)[0].item() for case in [(2, dy, x), (3, dy, x), (2, dy, other)]] == [
        6,
        27,
        10,
    ]
    assert gradients(power, 2, dy, x)[0].item() == 6
    assert calls == [2, 3, 2]
    assert gradients(power, 4, dy, x)[0].item() == 108


def test_torch_compile_never_falls_back_to_eager(monkeypatch):
    torch = pytest.importorskip("torch")
    from kernsweep.ops._shared.libraries import torch_compiling

    graphs = []

    def counting_backend(graph, inputs):
        graphs.append(graph)
        return graph

    real = torch.compile
    monkeypatch.setattr(
        torch, "compile", lambda *args, **flags: real(*args, backend=counting_backend, **flags)
    )
    # Past PyTorch's usual limit of 8 graphs for a function, and past a reset.
    monkeypatch.setattr(torch_compiling, "_MOST_CONFIGS", 10)
    scale = torch_compiling.compiled(lambda factor, x: x * factor)
    assert [scale(factor, torch.ones(factor)).sum().item() for factor in range(2, 14)] == [
        factor**2 for factor in range(2, 14)
    ]
    assert len(graphs) == 12
