"""Matmul and attention are in nearly every model, and must leave the import of its other ops as it was."""

import os
import warnings

import pytest

import kernsweep as ks

SOFTMAX = "MIOpenDriver softmax -n 2\n"
GEMM = "hipblaslt-bench -m 5 -n 3 -k 7\n"


@pytest.fixture
def log(tmp_path):
    (tmp_path / "run.log").write_text(GEMM + SOFTMAX)
    return tmp_path / "run.log"


def test_an_earlier_op_keeps_the_named_file(cli, log, tmp_path):
    result = cli("import", log, "-o", tmp_path / "out.yaml")
    assert "(MIOpen commands): 2 of 2" in result.out
    assert "op: softmax" in (tmp_path / "out.yaml").read_text()
    assert "op: matmul" in (tmp_path / "out-matmul.yaml").read_text()


def test_no_room_for_a_late_op_is_no_error(cli, log, tmp_path):
    (tmp_path / "out-matmul.yaml").write_text("mine")
    for output in (tmp_path / "out.yaml", os.devnull):
        result = cli("import", log, "-o", output)
        assert result.status == 0
        assert "1 another op (matmul; --op matmul takes it): run.log:1" in result.out
    assert (tmp_path / "out-matmul.yaml").read_text() == "mine"


def test_a_batch_file_keeps_its_op(imported):
    result = imported("--matmul 3x7:7x5\n--conv ic2oc4ih5kh3\n")
    assert result.column("filters") == [4]


def test_a_model_keeps_its_op(imported):
    onnx = pytest.importorskip("onnx")
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 23]>
        net (float[1, 2, 3, 3] x) => (y) { p = MatMul(x, x) a = Attention(p, p, p) y = Softmax(a) }""")
    result = imported(model.SerializeToString())
    assert result.column("log") == [False]
    assert "--op matmul takes it" in result.report
    assert "--op attention takes it" in result.report


def test_a_module_keeps_its_op_and_gains_no_warning():
    torch = pytest.importorskip("torch")

    def net(x):
        # On the meta device this is made of two products and a softmax.
        return x[0] @ torch.nn.functional.scaled_dot_product_attention(x, x, x)

    x = torch.empty(2, 1, 4, 4, device="meta")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        dataset = ks.dataset_from_module(net, x)
    assert (dataset.op, [case.config.input for case in dataset]) == ("softmax", [(2, 1, 4, 4)])
    assert "1 an operand that is broadcast" in dataset.description
    assert "op=matmul" not in dataset.description
    with pytest.warns(UserWarning, match="broadcast"):
        assert len(ks.dataset_from_module(lambda x: net(x) @ x, x, op="matmul")) == 1
