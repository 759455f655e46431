"""MIOpenDriver, test_driver and benchdnn spell a pooling case, and it is read back."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.importing.files import import_dataset
from kernsweep.harness.model.case import make_case
from kernsweep.harness.space.writing import write_cases
from kernsweep.ops.pooling import OP

quick = settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)


def cases_in(path):
    return [make_case(OP, row.values) for row in import_dataset(path, "pooling")[0].rows]


@pytest.fixture
def read(tmp_path):
    def run(text):
        (tmp_path / "in").write_text(text)
        return cases_in(tmp_path / "in")

    return run


@st.composite
def problems(draw, ranks):
    rank = draw(st.sampled_from(ranks))

    def sizes(low, high, count=rank):
        return draw(st.tuples(*[st.integers(low, high)] * count))

    return {
        "input": sizes(1, 9, 2) + sizes(9, 40),
        "window": sizes(1, 5),
        "stride": sizes(1, 4),
        "pad": sizes(0, 3),
        "mode": draw(st.sampled_from(["max", "avg", "avg_in"])),
        "dtype": draw(st.sampled_from(["float32", "float16", "bfloat16"])),
        "layout": draw(st.sampled_from(["channels_first", "channels_last"])),
        "index_mode": "image" if rank == 3 else draw(st.sampled_from(["mask", "image"])),
    }


@quick
@given(problems([2, 3]), st.sampled_from(["short", "long", "older"]), st.randoms(use_true_random=False))
def test_a_driver_line_reads_back(read, values, form, random):
    rank = len(values["window"])
    flags = [("-m", values["mode"]), ("-M", int(values["index_mode"] == "image"))]
    for axis, letters, stem in (
        ("window", "Zyx", "win"),
        ("stride", "svu", "pool_stride"),
        ("pad", "opq", "pad"),
    ):
        names = [f"--{stem}_{d}" for d in "dhw"] if form == "long" else [f"-{letter}" for letter in letters]
        flags += zip(names[-rank:], values[axis], strict=True)
    if form == "older":
        values["layout"] = "channels_first"
        flags += [("-d", rank), *zip(["-n", "-c", *["-D", "-H", "-W"][-rank:]], values["input"], strict=True)]
    else:
        letters = f",N{'DHW'[-rank:]}C" if values["layout"] == "channels_last" else ""
        flags.append(("--input" if form == "long" else "-W", "x".join(map(str, values["input"])) + letters))
    random.shuffle(flags)
    name = {"float32": "pool", "float16": "poolfp16", "bfloat16": "poolbfp16"}[values["dtype"]]
    (case,) = read(f"MIOpenDriver {name} " + " ".join(f"{flag} {value}" for flag, value in flags))
    assert case.config == make_case(OP, values).config


@quick
@given(problems([2, 3]))
def test_a_test_driver_line_reads_back(read, values):
    values |= {"layout": "channels_first", "index_type": "uint32"}
    dtype = {"float32": "float", "float16": "half"}.get(values["dtype"], "bfloat16")
    mode = {"max": "Max", "avg": "Average", "avg_in": "AverageInclusive"}[values["mode"]]
    lens, strides, pads = (" ".join(map(str, values[axis])) for axis in ("window", "stride", "pad"))
    (case,) = read(
        f"12: /b/test_pooling{len(values['pad'])}d --{dtype} --index_type miopenIndexUint32 "
        f"--mode miopenPooling{mode} --verify_indices 1 --input {str(values['input'])[1:-1]} --lens {lens} "
        f"--strides {strides} --pads {pads} --wsidx {int(values['index_mode'] == 'image')} \nFAILED: 0.1\n"
    )
    assert case.config == make_case(OP, values).config


@quick
@given(problems([1, 2, 3]), st.integers(1, 2), st.integers(0, 3))
def test_a_descriptor_reads_back(read, values, dilation, extra_outputs):
    config = make_case(OP, {**values, "dilation": (dilation,), "index_mode": "mask"}).config
    output = tuple(size + extra_outputs for size in config.output[2:])
    columns = (config.input[2:], output, config.window, config.stride, config.pad)
    axes = zip("dhw"[-len(output) :], *columns, strict=True)
    spatial = "_".join(f"i{a}{i}o{a}{o}k{a}{k}s{a}{s}p{a}{p}d{a}{dilation - 1}" for a, i, o, k, s, p in axes)
    (case,) = read(
        f"--dt={config.dtype.replace('loat', '')} "
        f"--tag={'axb' if config.layout == 'channels_last' else 'abx'} "
        f"--alg={ {'avg': 'avg_np', 'avg_in': 'avg_p'}.get(config.mode, 'max') } "
        f"mb{config.input[0]}ic{config.input[1]}_{spatial}"
    )
    assert case.config.output[2:] == output
    assert vars(case.config) == vars(config) | {"output": case.config.output, "pad_end": case.config.pad_end}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", {"input": (100, 3, 32, 32), "window": (3, 3), "stride": (1, 1), "index_type": "uint8"}),
        ("-W 8", {"input": (100, 3, 32, 8)}),
        ("-d 3", {"input": (100, 3, 32, 32, 32), "index_mode": "image", "index_type": "uint16"}),
        ("-D 8 -Z 9", {"input": (100, 3, 32, 32)}),
        ("-y 2 -y 4 -F 2", {"window": (4, 3), "with_indices": True}),
        ("-F 1", {"with_indices": False}),
        ("-W 1x1x7x7 -v 2 -u 3 -p 2 -z same", {"output": (1, 1, 4, 3), "pad": (1, 1)}),
        ("-W 1x1x7x7 -v 2 -p 2 -z valid", {"output": (1, 1, 3, 5), "pad": (0, 0)}),
        ("-W 1x1x4x9 -y 8 -p 1", {"output": (1, 1, 1, 7), "pad_end": (3, 0)}),
        ("-W 2x3x4x4,48x1x12x3", {"layout": "channels_last", "y_layout": "channels_first"}),
        ("-W 2x3x4x4,99x32x8x1", {"layout": (99, 32, 8, 1), "dx_layout": (99, 32, 8, 1)}),
        ("-W 2x3x4x4,CHWN", {"layout": (1, 32, 8, 2), "y_layout": (1, 8, 4, 2), "dy_layout": (1, 8, 4, 2)}),
        ("-W 2x3x4x4 -O 2x3x2x2,NHWC", {"dy_layout": "channels_last", "dx_layout": "channels_first"}),
        (
            "-W 2x3x4x4 -D 2x3x4x4,NHWC -H 2x3x2x2,20x6x3x1",
            {"dx_layout": "channels_last", "dy_layout": (20, 6, 3, 1)},
        ),
    ],
)
def test_driver_flags(read, flags, expected):
    (case,) = read(f"MIOpenDriver pool {flags}")
    assert {axis: getattr(case.config, axis) for axis in expected} == expected


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("MIOpenDriver pool -W 1x1x4x4 -n 2", "older form"),
        ("MIOpenDriver pool --input 32", "4 or 5 sizes"),
        ("MIOpenDriver pool -W 1x1x4x4,NCDHW", "no layout for 4 dimensions"),
        ("MIOpenDriver pool -W 1x1x4x4,16x16x4", "give 4 strides"),
        ("MIOpenDriver pool -W 1x1x4x4,1x1x1x1", "overlap"),
        ("MIOpenDriver pool -W 1x1x4x4 -O 1x1x3x3", "other sizes than 1x1x2x2"),
        ("MIOpenDriver pool -r 1", "cannot be honoured"),
        ("MIOpenDriver pool -u 0", "-u is '0'"),
        ("MIOpenDriver pool -F 3", "-F is '3'"),
        ("test_pooling2d --float --all --limit 2", "a whole sweep"),
        ("test_pooling2d --float --input 1 1 4 4 --lens 2 2 --strides 2 2 --pads 0", "give 2 sizes"),
        ("test_pooling2d --float --input 1 1 4 4 --lens 2 2", "no --strides"),
    ],
)
def test_refusals(read, line, complaint):
    with pytest.raises(UsageError, match=complaint):
        read(line)


def test_a_layers_forward_and_backward_lines_are_one_case(read):
    lines = [
        f"MIOpenDriver pool -n {n} -F {forw}" for n, forw in [(1, 1), (2, 1), (1, 2), (1, 1), (3, 0), (3, 1)]
    ]
    found = [(case.config.input[0], case.config.with_indices) for case in read("\n".join(lines))]
    assert found == [(1, True), (2, False), (3, True)]


def test_a_logged_call_has_one_order_for_all_tensors(read):
    flags = "-M 0 --input 2x3x4x4,48x1x12x3 -y 2 -x 2 -p 0 -q 0 -v 2 -u 2 -m max -F 0 -t 1"
    (case,) = read(f"MIOpen(HIP): Command [Pooling_logging_cmd] ./bin/MIOpenDriver ??? {flags}")
    assert (case.config.dtype, case.config.y_layout) == ("bfloat16", "channels_last")


def test_benchdnn_directions_and_orders(read):
    assert [c.config.with_indices for c in read("--dir=FWD_D,FWD_I,BWD_D ic1iw4kw2")] == [True, False]
    (case,) = read("--tag=cab mb2ic3iw5kw2")
    assert (case.config.layout, case.config.y_layout) == ((3, 1, 6), (3, 1, 6))


def test_every_pooling_command_of_miopens_samples_runs(shared):
    path = shared / "miopen" / "commands.txt"
    assert [case.skip_reason for case in cases_in(path)] == [None] * 21
    assert "26 of 76 commands" in import_dataset(path, "pooling")[1][0]


def shapes(shared):
    return [case for path in sorted(shared.glob("benchdnn/pool/shapes_*")) for case in cases_in(path)]


def has_window_of_padding(config):
    def is_empty(start, size, window, dilation):
        return not any(0 <= start + tap * dilation < size for tap in range(window))

    columns = (config.input[2:], config.output[2:], config.window, config.stride, config.pad, config.dilation)
    return any(
        is_empty(place * stride - pad, size, window, dilation)
        for size, outputs, window, stride, pad, dilation in zip(*columns, strict=True)
        for place in {*range(min(outputs, 300)), outputs - 1}
    )


def test_benchdnns_shapes_agree_with_an_independent_count(shared):
    configs = [case.config for case in shapes(shared)]
    assert len(configs) == 257
    symmetric = [make_case(OP, {**case.values, "pad_end": None}).config for case in shapes(shared)]
    assert sum(a.output != b.output for a, b in zip(configs, symmetric, strict=True)) == 147
    assert sum(min(config.pad_end) < 0 for config in configs) == 34
    assert sum(max(config.dilation) > 1 for config in configs) == 25
    assert sum(map(has_window_of_padding, configs)) == 36


@pytest.mark.gpu
def test_benchdnns_shapes_pass_on_cuda(shared, cli, tmp_path):
    paths = sorted(shared.glob("benchdnn/pool/shapes_*"))
    write_cases(tmp_path / "all.yaml", OP, [row for path in paths for row in import_dataset(path)[0].rows])
    result = cli("run", tmp_path / "all.yaml", "--all", "--impl", "cuda", records=True)
    assert (result.status, len(result.cases)) == (0, 257)
    assert all("memory" in case["reason"] for case in result.cases if case["status"] != "passed")
