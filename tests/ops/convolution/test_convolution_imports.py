import re

import pytest

import kernsweep as ks

LOGGED = "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver "
SIZES = "-n 2 -c 6 -H 9 -W 11 -k 4 -y 3 -x 2 -p 1 -q 0 -u 2 -v 3 -l 1 -j 2"


@pytest.fixture
def configs_of(cli, tmp_path):
    def read(text, name="workload.txt"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        result = cli("run", path, "--all", "--dry-run", "--op", "convolution", records=True)
        return [case["config"] for case in result.cases], result.out + result.err

    return read


def assert_has(config, **fields):
    assert {name: config[name] for name in fields} == fields


def test_a_logged_layers_three_directions_are_one_case(configs_of):
    layouts = "--in_layout NHWC --fil_layout NHWC --out_layout NHWC"
    lines = [f"{LOGGED}convfp16 {SIZES} {layouts} -m conv -g 2 -F {step} -t 1 -M 0\n" for step in (1, 2, 4)]
    (config,), _ = configs_of("".join(lines))
    assert_has(config, input=[2, 6, 9, 11], output=[2, 4, 5, 3], groups=2, dtype="float16")
    assert_has(
        config, window=[3, 2], pad=[1, 0], stride=[2, 3], dilation=[1, 2], weight_layout="channels_last"
    )


def test_the_current_drivers_flags(configs_of):
    flags = "--tuning_policy 3 -M 1 -N 1 -J 1 -~ 2 -S ConvDirect -b 1 -_ 3 -! 5 -@ 1 -$ 2 -# 2 -^ 1 -% 0"
    (config,), account = configs_of(f"MIOpenDriver: convfp32 {SIZES} {flags}")
    assert_has(config, input=[2, 6, 5, 9, 11], output=[2, 4, 5, 5, 3], dtype="float32")
    assert "1 --math_type (-M): workload.txt:1" in account
    assert "1 a bias from --bias (-b): workload.txt:1" in account


@pytest.mark.parametrize(
    ("flags", "fields"),
    [
        ("-z same", {"output": [1, 1, 8, 8], "pad_mode": "same"}),
        # The driver halves the padding, and drops the odd one.
        ("-z same -y 2 -v 2", {"output": [1, 1, 7, 3], "pad": [0, 0], "pad_end": [0, 0]}),
        ("-z same -l 2 -p 1", {"output": [1, 1, 6, 6], "pad": [1, 0]}),
        ("-z valid -l 2 -p 1", {"output": [1, 1, 6, 6], "pad": [1, 0]}),
        ("-z valid -p 1", {"output": [1, 1, 6, 6], "pad": [0, 0]}),
        # No size comes out below 1.
        ("-y 11 -p 1", {"output": [1, 1, 1, 6], "pad": [1, 0], "pad_end": [2, 0]}),
        ("-y 11 -z valid", {"output": [1, 1, 1, 6], "pad": [0, 0], "pad_end": [3, 0]}),
        ("-m trans -y 1 -p 4 -q 7", {"input": [1, 1, 1, 1], "output": [1, 1, 8, 8], "pad": [4, 7]}),
    ],
)
def test_output_sizes_are_miopens(configs_of, flags, fields):
    (config,), _ = configs_of(f"MIOpenDriver conv -n 1 -c 1 -k 1 -H 8 -W 8 {flags}")
    assert_has(config, **fields)


PRINTED = "bin/test_conv2d --half --cmode conv --pmode default --group-count 2 --disable-forward"
SEPARATE = (
    "--batch_size 1 --input_channels 32 --output_channels 64 --spatial_dim_elements 28 27 --filter_dims 3 1"
)
SHAPES = "--input 3, 4, 9, 8 --weights 6, 2, 3, 2"
STEPS = "--pads_strides_dilations 1 0 2 1 1 3 --trans_output_pads 0 0"
REST = "--deterministic 0 --tensor_vect 0 --vector_length 1 --output_type int32 --int8_vectorize 0"


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        (
            f"{PRINTED} {SHAPES} {SEPARATE} {STEPS} "
            f"--in_layout NHWC --fil_layout NCHW --out_layout NHWC {REST}",
            {"input": [3, 4, 9, 8], "output": [3, 6, 5, 5], "groups": 2, "dtype": "float16"}
            | {"pad": [1, 0], "stride": [2, 1], "dilation": [1, 3], "window": [3, 2]}
            | {"layout": "channels_last", "weight_layout": "channels_first", "y_layout": "channels_last"},
        ),
        (f"{PRINTED} {SEPARATE} {STEPS}", {"input": [1, 32, 28, 27], "output": [1, 64, 14, 27]}),
        (
            "test_conv3d --verbose --input 1 2 5 6 7 --weights 3 2 2 3 4 --pmode SAME",
            {"output": [1, 3, 5, 6, 7], "pad": [0, 1, 1], "pad_end": [1, 1, 2], "dtype": "float32"},
        ),
        (
            "test_immed_conv2d --float --cmode trans --input 1 4 5 5 --weights 4 3 3 3 --group-count 2 "
            "--pads_strides_dilations 0 0 2 1 1 1 --trans_output_pads 1 0",
            {"input": [1, 6, 10, 7], "output": [1, 4, 5, 5], "pad": [1, 0]},
        ),
    ],
)
def test_test_drivers_lines(configs_of, line, fields):
    (config,), _ = configs_of(f"{line} \nFAILED: 0.25\nForward convolution: \n")
    assert_has(config, **fields)


def test_three_dimensions(configs_of):
    line = "MIOpenDriver conv -n 1 -c 2 --in_d 7 -H 5 -W 6 -k 3 --fil_d 2 --conv_stride_d 3 --pad_d 1 -_ 3"
    (config,), _ = configs_of(line)
    assert_has(config, input=[1, 2, 7, 5, 6], window=[2, 3, 3], output=[1, 3, 3, 3, 4])


def test_a_transposed_line_becomes_the_convolution_that_it_is_the_gradient_of(configs_of):
    (config,), _ = configs_of(f"MIOpenDriver conv {SIZES} -m trans -Y 1")
    assert_has(config, input=[2, 4, 18, 33], output=[2, 6, 9, 11])


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (f"{LOGGED}conv {SIZES} -m conv", "cut off: the logger goes on with -g"),
        (f"{LOGGED}conv {SIZES} --fil_layout NHWC", "cut off"),
        (f"{PRINTED} {SHAPES}", "no --pads_strides_dilations"),
        (f"{PRINTED} {SHAPES} {STEPS[:-2]}", "--trans_output_pads is '0'; give 2"),
        (f"{PRINTED} {SHAPES} {STEPS} --in_layout", "--in_layout has no value"),
        (f"{PRINTED} {SHAPES} {STEPS} --in_layout NH", "--in_layout is 'NH'"),
        (f"{PRINTED} {SHAPES} {STEPS} --group-count 1", "weights do not fit an input of 4 channels"),
        (f"{PRINTED} {SHAPES} {STEPS} --tensor_vect 1", "vectorised layouts"),
        (f"{PRINTED} {SHAPES} {STEPS} --bias 1", "test_conv2d has no flag --bias"),
        (f"{PRINTED} {SHAPES} --pads_strides_dilations 0 0 0 1 1 1", "strides and dilations start at 1"),
        (f"{PRINTED} {SHAPES} {STEPS}".replace("half", "int8"), "a type that convolution does not have"),
        ("test_conv3d --float", "no --input"),
        (f"MIOpenDriver conv {SIZES} -U fp8", "cast to another type"),
        (f"MIOpenDriver conv {SIZES} -L 4", "vectorised layouts"),
        (f"MIOpenDriver conv {SIZES} -F 9", "-F is '9'"),
        (f"MIOpenDriver conv {SIZES} -g 4", "groups must divide"),
    ],
)
def test_a_line_that_cannot_be_a_case_is_accounted_for(configs_of, line, reason):
    configs, text = configs_of(f"MIOpenDriver conv -n 1\n{line}\n")
    assert len(configs) == 1
    assert reason in text


def test_every_real_conv_line_without_a_variable_is_read(configs_of, shared):
    lines = (shared / "miopen" / "commands.txt").read_text().splitlines()
    lines = [line for line in lines if "MIOpenDriver conv" in line and "$" not in line]
    _, text = configs_of("\n".join(lines))
    assert f"{len(lines)} of {len(lines)} commands became" in text


def test_a_driver_line_runs_the_directions_that_it_names(cli):
    result = cli("miopen", "conv", *SIZES.split(), "-F", "4", "--impl", "numpy", records=True)
    assert result.status == 0
    assert {check["step"] for check in result.cases[0]["checks"]} == {"backward_data", "backward_weight"}
    assert re.findall(r"^(.*) Verifies OK", result.out, re.M) == ["Backward Convolution Weights"]


def test_a_dropped_bias_is_not_verified(cli):
    result = cli("miopen", "conv", *SIZES.split(), "-b", "1", "-F", "1", "--impl", "numpy")
    assert result.status == 5
    assert "Forward Convolution was not verified: it ran without a bias" in result.out
    assert "Verifies" not in result.out


def test_a_transposed_forward_is_the_data_gradient(cli, tmp_path):
    line = "conv -n 2 -m trans -W 4 -H 4 -c 6 -k 4 -x 1 -y 1 -p 2 -q 2 -F 1"
    result = cli("miopen", *line.split(), "--impl", "numpy")
    assert result.status == 0
    assert re.findall(r"^(.*) Verifies OK.*, (\d+)\)$", result.out, re.M) == [("Forward Convolution", "8")]
    (tmp_path / "weights_alone.py").write_text(
        "import numpy as np\nimport kernsweep as ks\n"
        "@ks.kernel('convolution.backward_weight')\n"
        "def gradient(config, x, dy):\n"
        "    return np.einsum('nk,nc->kc', dy[:, :, 2, 2], x[:, :, 0, 0])[:, :, None, None]\n"
    )
    result = cli(
        "miopen", *line.split(), "--impl", tmp_path / "weights_alone.py", "--fill", "signed", records=True
    )
    assert (result.status, result.cases[0]["status"]) == (5, "passed")
    assert "Forward Convolution was not verified" in result.out


def test_benchdnn(configs_of):
    text = '--conv --dir=FWD_B,BWD_W --dt=bf16 --stag=axb g2mb3ic4ih9oc6oh4kh3sh2ph0dh1n"layer"\n'
    (config,), account = configs_of(f"{text}--wtag=OIhw16i16o ic16iw5oc16kw1\n")
    assert_has(config, input=[3, 4, 9, 9], output=[3, 6, 4, 4], groups=2, dilation=[2, 2], pad_end=[2, 2])
    assert_has(config, dtype="bfloat16", layout="channels_last", y_layout="channels_last")
    assert "blocked or reordered weights" in account


def test_onnx(configs_of):
    onnx = pytest.importorskip("onnx")
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["" : 17]>
        net (float[1, 4, 9, 8] x, float[6, 2, 3, 2] w, float[6] b) => (float[?, ?, ?, ?] y) {
            y = Conv <group = 2, strides = [2, 1], pads = [0, 1, 2, 0]> (x, w, b)
        }
    """)
    (config,), _ = configs_of(model.SerializeToString(), "net.onnx")
    assert_has(config, output=[1, 6, 5, 8], groups=2, window=[3, 2], pad=[0, 1], pad_end=[2, 0])


@pytest.mark.filterwarnings("ignore:Using padding='same'")
def test_pytorch_modules():
    torch = pytest.importorskip("torch")
    layers = torch.nn.Sequential(
        torch.nn.Conv2d(4, 6, (3, 2), stride=2, padding=(1, 0), groups=2),
        torch.nn.Conv2d(6, 3, 2, padding="same"),
        torch.nn.ConvTranspose2d(3, 5, 3, stride=(2, 1), padding=1, output_padding=1, dilation=(1, 2)),
    ).to(memory_format=torch.channels_last)
    x = torch.zeros(2, 4, 9, 8)
    dataset = ks.dataset_from_module(layers, x, op="convolution")
    first, same, transposed = (case.config for case in dataset)
    assert (first.output, first.groups, first.weight_layout) == ((2, 6, 5, 4), 2, "channels_last")
    assert (same.pad, same.pad_end, same.layout) == ((0, 0), (1, 1), "channels_last")
    assert (transposed.input, transposed.output) == (tuple(layers(x).shape), same.output)
