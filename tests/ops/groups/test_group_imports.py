"""Other tools' softmax, layer norm and batch norm problems."""

import pytest

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.importing.files import import_dataset
from kernsweep.harness.model.case import make_case


def cases_of(dataset):
    return [dict(make_case(dataset.op, row.values).values) for row in dataset.rows]


@pytest.mark.parametrize(
    "line, values",
    [
        (
            "softmaxfp16 -n 2 -c 5 -H 3 -W 4 -a 2",
            {"input": (2, 5, 3, 4), "axis": 1, "log": True, "dtype": "float16"},
        ),
        ("softmax -n 2 -c 5 -H 3 -W 4 -m 0", {"input": (2, 60)}),
        ("layernorm -X 2x3x4 -o 1 -e 0.01 -m 1", {"input": (2, 3, 4), "axis": 1, "epsilon": 0.01}),
        ("layernormfp32 -n 2 -c 3 -W 4 -F 1 -m 0", {"input": (2, 3, 4), "parameters": "none"}),
        ("layernormfp16 -n 64 -c 768 -F 1 -m 1", {"input": (64, 768), "dtype": "float16"}),
        ("layernorm -n 2 -c 3 -W 4 -F 2 -m 1 -o 1", {"input": (2, 3, 4), "axis": 1}),
        ("layernorm -n 2 -c 3 -D 4 -H 5 -W 6 -F 1 -m 1", {"input": (2, 3, 4, 5, 6)}),
        # Not the logger's lines, so the driver's defaults hold.
        ("layernorm -m 1 -n 2 -c 3 -W 4", {"input": (2, 3, 32, 4)}),
        ("layernorm -N 2 -D 4 -H 5 -W 6 -m 1", {"input": (2, 3, 4, 5, 6), "axis": 3}),
        ("layernorm -N 64 -C 0 -H 0 -W 768 -o 1 -L NW -m 1 -u 1", {"input": (64, 768)}),
        (
            "layernorm --in_n 2 --in_c 5 -L NHWC -o 1 -m 1",
            {"input": (2, 5, 32, 32), "axis": 1, "layout": "channels_last"},
        ),
        ("bnorm -n 2 -c 4 -H 8 -W 8 -M 1 --forw 1 -b 0 -s 1 -r 1", {"input": (2, 4, 8, 8)}),
        ("bnorm -n 2 -m 1 -I 0 -f 0 -Q 1 -r 1 --tuning_policy 3", {"input": (2, 3, 32, 32)}),
        ("bnorm -n 2 -c 3 -H 4 -W 5 -m 1 -b 1 -L NHWC", {"input": (2, 3, 4, 5), "layout": "channels_last"}),
        (
            "bnorm -n 2 -D 6 -H 4 -W 5 -F 2",
            {"input": (2, 3, 6, 4, 5), "mode": "per_activation", "training": False},
        ),
    ],
)
def test_driver_lines(tmp_path, line, values):
    (tmp_path / "log.txt").write_text(f"./bin/MIOpenDriver {line}\n")
    assert cases_of(import_dataset(str(tmp_path / "log.txt"))[0]) == [values]


LOGGED = "MIOpen(HIP): Command [LogCmd] ./bin/MIOpenDriver "


@pytest.mark.parametrize(
    "line, reason",
    [
        ("bnorm -n 2 -c 4 -H 8 -W 8 -m 1 -I 1 --forw 2 -b 0 --layout NCHW", "an inverse variance"),
        ("bnorm -n 2 -c 4 -H 8 -W 8 -f 3 -x 0 -y 0 -z 0 -m 1 -I 0 --forw 1 -b 0 --layout NCHW", "fused"),
    ],
)
def test_a_batch_norm_of_another_formula_is_left_out(tmp_path, line, reason):
    (tmp_path / "log.txt").write_text(LOGGED + line)
    with pytest.raises(UsageError, match=f"left out, 1:\n.*{reason}"):
        import_dataset(tmp_path / "log.txt")


@pytest.mark.parametrize(
    "line",
    [
        "bnorm -n 2 -c 4 -D 3 -H 8 -W 16 -m 1 -I 0 --forw 1 -b 0 -r 1 -s 1 --layout NDHWC",
        "bnormfp16 -n 2 -c 4 -H 8 -W 16 -M 1 --forw 2 -b 0",
        "layernormfp16 -n 2 -c 4 -H 8 -W 16 -F 1 -m 1",
    ],
)
def test_a_logged_line_cut_anywhere_is_no_case(tmp_path, line):
    (tmp_path / "log.txt").write_text("".join(f"{LOGGED}{line[:end]}\n" for end in range(1, len(line) + 1)))
    dataset, account = import_dataset(tmp_path / "log.txt")
    assert [row.name for row in dataset.rows] == [f"log.txt:{len(line)}"]
    assert f"malformed or cut off, {len(line) - 1}:" in account


@pytest.mark.parametrize(
    "opset, node, values",
    [
        (11, "y = Softmax(x)", {"input": (2, 12)}),
        (13, "y = LogSoftmax <axis=-2> (x)", {"input": (2, 3, 4), "axis": 1, "log": True}),
        (17, "y = LayerNormalization(x, w)", {"input": (2, 3, 4), "parameters": "weight"}),
        (
            23,
            "y = RMSNormalization <epsilon=1e-6> (x, w)",
            {"input": (2, 3, 4), "epsilon": 1e-6, "rms": True},
        ),
        (15, "y = BatchNormalization(x, c, c, c, c)", {"input": (2, 3, 4), "training": False}),
        (
            15,
            "y, m, v = BatchNormalization <training_mode=1, momentum=0.99> (x, c, c, c, c)",
            {"input": (2, 3, 4), "momentum": 0.01},
        ),
    ],
)
def test_onnx_nodes(tmp_path, opset, node, values):
    parser = pytest.importorskip("onnx.parser")
    graph = f"g (float[2, 3, 4] x, float[4] w, float[3] c) => (float[2, 3, 4] y) {{ {node} }}"
    model = parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}]> {graph}')
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    assert cases_of(import_dataset(str(tmp_path / "model.onnx"))[0]) == [values]


def test_pytorch_modules():
    torch = pytest.importorskip("torch")
    from kernsweep.harness.importing.torch_modules import dataset_from_module

    nn, shape = torch.nn, {"input": (2, 3, 4)}
    module = nn.Sequential(
        nn.BatchNorm1d(3, momentum=0.3), nn.LayerNorm((3, 4)), nn.RMSNorm(4, 1e-6), nn.LogSoftmax(1)
    )
    for op, values in {
        "batchnorm": [{**shape, "momentum": 0.3}],
        "layernorm": [{**shape, "axis": 1}, {**shape, "epsilon": 1e-6, "rms": True}],
        "softmax": [{**shape, "axis": 1, "log": True}],
    }.items():
        assert cases_of(dataset_from_module(module, torch.ones(2, 3, 4), op)) == values
