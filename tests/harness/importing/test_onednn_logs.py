import os
import subprocess
import sys

import pytest

PREFIX = "onednn_verbose,v1,primitive,exec,cpu"
SIZES = "g2mb3_ic4oc6_ih9oh4kh3sh2dh1ph1_iw8ow7kw2sw1dw0pw0"
TENSORS = "src:f32::blocked:acdb::f0 wei:f32::blocked:abdec::f0 bia:undef::undef::: dst:f32::blocked:abcd::f0"
CONV = (
    f"{PREFIX},convolution,jit:avx2,forward_training,{TENSORS},attr-scratchpad:user,"
    f"alg:convolution_direct,{SIZES},0.5"
)
POOL = (
    f"{PREFIX},pooling,simple:any,forward_inference,src:bf16::blocked:acb::f0 dst:bf16:a:blocked:acb::f0,,"
    "alg:pooling_max,mb2ic3_iw9ow5kw3sw2dw0pw1,0.5"
)


@pytest.mark.parametrize(
    "line",
    [
        CONV,
        f"[rank 0] {CONV}\r",
        CONV.replace("v1,primitive,exec", "v0,1693533460193.34,primitive,create:cache_miss"),
        CONV.replace(":f32", "_f32")
        .replace("::f0", ":f0")
        .replace("onednn_verbose,v1,primitive", "dnnl_verbose"),
        CONV.replace("attr-scratchpad:user", "scratchpad_mode:user;").replace(
            "forward_training", "backward_data"
        ),
    ],
)
def test_a_convolution_in_each_releases_form(imported, line):
    header = "onednn_verbose,v1,primitive,info,template:operation,engine,primitive"
    declined = CONV.replace("exec", "create:dispatch").replace("mb3", "mb5")
    result = imported(f"{header}\n{line}\n{declined}\n")
    (config,) = result.configs
    assert (config.input, config.output, config.groups) == ((3, 4, 9, 8), (3, 6, 4, 7), 2)
    assert (config.window, config.stride, config.dilation, config.pad) == ((3, 2), (2, 1), (2, 1), (1, 0))
    assert (config.layout, config.weight_layout) == ("channels_last", "channels_last")
    assert config.y_layout == "channels_first"
    assert "(oneDNN verbose): 1 of 1 call became" in result.report


def test_pooling(imported):
    backward = POOL.replace("forward_inference", "backward_data").replace("bf16:a:", "bf16::")
    result = imported(f"{POOL}\n{backward.replace('src:bf16::', 'src:bf16:a:')}\n")
    assert result.column("with_indices") == [False, True]
    for config in result.configs:
        assert (config.output, config.dtype, config.layout) == ((2, 3, 5), "bfloat16", "channels_last")


def test_a_layout_that_is_blocked_or_onednns_own_choice_becomes_plain(imported):
    chosen = CONV.replace("f32::blocked", "f32:a:blocked")
    result = imported(f"{chosen}\n{CONV.replace('acdb', 'aBcd8b').replace('abdec', 'aBCde8c8b')}\n")
    assert result.column("layout") == result.column("weight_layout") == ["channels_first"]
    assert "passed over, in what was taken:\n  1 a blocked layout: file:2" in result.report


def test_a_deconvolution_is_the_convolution_with_its_sides_exchanged(imported):
    line = CONV.replace("convolution", "deconvolution").replace("abdec", "acbde")
    (config,) = imported(line.replace(SIZES, "g2mb3_ic6oc4_ih4oh9kh3sh2dh1ph1_iw7ow8kw2sw1dw0pw0")).configs
    assert (config.input, config.output) == ((3, 4, 9, 8), (3, 6, 4, 7))
    assert config.layout == config.weight_layout == "channels_first"
    assert config.y_layout == "channels_last"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (CONV.replace(":user", ":user attr-post-ops:eltwise_relu"), "an attribute (attr-post-ops)"),
        (CONV.replace("attr-scratchpad:user", "post_ops:'sum;';"), "an attribute (post_ops)"),
        (CONV.replace("src:f32", "src:u8"), "mixed types"),
        (CONV.replace("acdb::", "acdb:999x1x64x4:"), "not packed"),
        (CONV.replace("abdec", "decab"), "reordered weights"),
        (CONV.replace(TENSORS, "fsrc:nchw fdst:nchw"), "oneDNN 1.0 and later"),
        (CONV.replace("forward_training", "sideways"), "'sideways' is not one of"),
        (POOL.replace("bf16:a:blocked:acb", "bf16::blocked:abc"), "different layouts"),
        (f"{PREFIX},reorder,jit:uni,undef,{TENSORS},,,2x3,0.1", "another op (reorder)"),
        ("onednn_verbose,v1,graph,exec,cpu,100002,conv", "another op (graph)"),
    ],
)
def test_the_rest_is_accounted_for(imported, line, reason):
    result = imported(f"{POOL}\n{line}\n")
    assert result.names == ["file:1"]
    assert reason in result.report


def test_a_line_cut_before_its_time_is_no_case(imported):
    ends = range(len(PREFIX), CONV.rindex(",") + 1)
    result = imported("".join(f"{CONV[:end]}\n" for end in ends) + CONV[:-9] + POOL)
    assert f"malformed or cut off, {len(ends) + 1}:" in result.report
    assert result.column("input") == [(2, 3, 9)]


def test_the_log_of_a_real_run(imported):
    torch = pytest.importorskip("torch")
    if not torch.backends.mkldnn.is_available():
        pytest.skip("this PyTorch has no oneDNN")
    program = (
        "import torch; from torch import nn\n"
        "net = nn.Sequential(nn.Conv2d(16, 32, (3, 2), 2, (1, 0), groups=2), "
        "nn.ConvTranspose2d(32, 8, 3, 2, 1))\n"
        "net(torch.ones(2, 16, 20, 22)).sum().backward()"
    )
    environment = {**os.environ, "ONEDNN_VERBOSE": "1"}
    log = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, check=True
    ).stdout
    result = imported(log)
    assert result.column("input") == [(2, 16, 20, 22), (2, 8, 19, 21)]
    assert result.column("output") == [(2, 32, 10, 11)] * 2
    assert "malformed" not in result.report
