import pytest

import kernsweep as ks

SIZES = {"batch": 2, "heads": 4, "q_len": 3, "head_dim": 8}


def test_pytorch_calls():
    torch = pytest.importorskip("torch")
    attend = torch.nn.functional.scaled_dot_product_attention

    def calls(q):
        attend(q, q, q, is_causal=True, scale=0.5)
        attend(*[q.new_zeros(2, 3, 4, 8).transpose(1, 2)] * 3)
        attend(*q.new_zeros(2, 3, 3, 4, 8).permute(2, 0, 3, 1, 4))
        attend(q, *[q.new_zeros(2, 2, 5, 8)] * 2, torch.ones(3, 5, dtype=torch.bool), enable_gqa=True)
        attend(q, q, q, dropout_p=0.5)

    with pytest.warns(UserWarning, match="1 dropout"):
        dataset = ks.dataset_from_module(calls, torch.zeros(2, 4, 3, 8).half(), op="attention")
    assert [case.values for case in dataset] == [
        {**SIZES, "causal": "top_left", "scale": 0.5},
        {**SIZES, "layout": "bshd"},
        {**SIZES, "layout": "fused_qkv"},
        {**SIZES, "kv_heads": 2, "kv_len": 5, "bias": "dense"},
    ]
    assert "1 a mask's type and shape" in dataset.description


def test_onnx_nodes(imported):
    onnx = pytest.importorskip("onnx")
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["" : 23]>
        net (float[2, 3, 32] q, float[2, 3, 16] k, float[2, 5, 16] long, float[2, 2, 6, 8] past) => (y) {
            a = Attention<q_num_heads=4, kv_num_heads=2, is_causal=1, softcap=0.3>(q, long, long)
            y = Attention<q_num_heads=4, kv_num_heads=2, is_causal=1>(q, k, k, , past, past)
            b = Attention<q_num_heads=4, kv_num_heads=2, is_causal=1>(q, long, long, , past, past)
        }""")
    result = imported(model.SerializeToString())
    assert [
        ((c.batch, c.kv_heads, c.kv_len, c.head_dim), c.output, c.causal, c.softcap, c.layout)
        for c in result.configs
    ] == [
        ((2, 2, 5, 8), (2, 4, 3, 8), "top_left", 0.3, "bshd"),
        ((2, 2, 9, 8), (2, 4, 3, 8), "bottom_right", 0, "bshd"),
    ]
    assert "1 a diagonal that the op's corners do not give" in result.report
