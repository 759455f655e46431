import random

import pytest

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.importing.files import import_dataset
from kernsweep.harness.model.case import make_case
from kernsweep.harness.space.dataset import load_dataset
from kernsweep.ops.pooling import OP


def configs(dataset):
    return {row.name: make_case(OP, row.values).config for row in dataset.rows}


def fields(config, *names):
    return tuple(getattr(config, name) for name in names)


NETWORK = """
<ir_version: 9, opset_import: ["": 19, "local": 1]>
net (float16[N, 3, 17, 12] x, float16[8, 3, 1, 1] w, bool flag) => (float16[?, ?, ?, ?] out) {
    c = Conv(x, w)
    [stem] a = MaxPool <kernel_shape=[3, 2], strides=[2, 1], pads=[1, 0, 0, 1], dilations=[1, 2]> (c)
    [again] a2 = MaxPool <kernel_shape=[3, 2], strides=[2, 1], pads=[1, 0, 0, 1], dilations=[1, 2]> (c)
    [where] b, i = MaxPool <kernel_shape=[3, 3], strides=[2, 3], ceil_mode=1> (a)
    [lower] d = AveragePool <kernel_shape=[2, 2], auto_pad="SAME_LOWER", count_include_pad=1> (b)
    [norm] e = LpPool <kernel_shape=[1, 1]> (d)
    f = local.Head(e)
    out = If(flag) <
        then_branch = yes () => (float16[?, ?, ?, ?] p) { [inner] p = GlobalMaxPool(a) },
        else_branch = no () => (float16[?, ?, ?, ?] q) { q = Identity(f) }
    >
}
<domain: "local", opset_import: ["": 19]>
Head (x) => (y) { y = GlobalAveragePool(x) }
"""


@pytest.fixture
def saved(tmp_path):
    parser = pytest.importorskip("onnx.parser")

    def save(text):
        (tmp_path / "model").write_bytes(parser.parse_model(text).SerializeToString())
        return tmp_path / "model"

    return save


def one_node(shape, node):
    return (
        f'<ir_version: 9, opset_import: ["": 19]> net (float[{shape}] x) => (float[] y) {{ y = {node}(x) }}'
    )


def test_an_onnx_network(saved):
    dataset, report = import_dataset(saved(NETWORK), batch=5)
    stem, where, lower, head, inner = configs(dataset).values()
    assert [row.name for row in dataset.rows[:3]] == ["stem", "where", "lower"]
    assert fields(stem, "input", "output", "dtype") == ((5, 8, 17, 12), (5, 8, 8, 11), "float16")
    assert fields(stem, "pad", "pad_end", "dilation", "with_indices") == ((1, 0), (0, 1), (1, 2), False)
    assert fields(where, "output", "with_indices", "index_mode") == ((5, 8, 4, 4), True, "image")
    assert fields(lower, "input", "mode", "pad", "pad_end") == (where.output, "avg_in", (1, 1), (0, 0))
    assert fields(head, "window", "mode", "output") == ((4, 4), "avg", (5, 8, 1, 1))
    assert fields(inner, "window", "mode") == ((8, 11), "max")
    assert "6 of 10 nodes became 5 cases" in report[0]
    assert "  1 another op (LpPool): norm" in report


def test_a_last_window_that_runtimes_drop_is_dropped_for_later_nodes(saved):
    pool = "MaxPool <kernel_shape=[3], strides=[3], pads=[1, 1], ceil_mode=1>"
    nodes = f"a = {pool}(x) b = Relu(a) c = {pool}(b) y = GlobalMaxPool(c)"
    path = saved(
        f'<ir_version: 9, opset_import: ["": 17]> net (float[1, 1, 14] x) => (float[] y) {{ {nodes} }}'
    )
    assert [row.values["input"][2] for row in import_dataset(path)[0].rows] == [14, 5, 2]


def test_dynamic_sizes(saved):
    path = saved(one_node("?, 2, height", "GlobalMaxPool"))
    with pytest.raises(UsageError, match="height; --dim NAME=SIZE"):
        import_dataset(path)
    with pytest.raises(UsageError, match="dynamic sizes are: height"):
        import_dataset(path, dims={"width": 7})
    dataset, report = import_dataset(path, dims={"height": 7})
    assert dataset.rows[0].values["input"] == (1, 2, 7)
    assert "taken as 1; --batch N" in report[-1]
    dataset, report = import_dataset(saved(one_node("3, 2, 7", "GlobalMaxPool")), batch=8)
    assert dataset.rows[0].values["input"] == (3, 2, 7)
    assert "batch size is fixed" in report[-1]


@pytest.mark.parametrize(
    ("node", "complaint"),
    [
        ("MaxPool", "kernel_shape is"),
        ("MaxPool <kernel_shape=[2], pads=[1]>", "pads is"),
        ("MaxPool <kernel_shape=[2], strides=[0]>", "stride is '0'"),
        ('MaxPool <kernel_shape=[2], auto_pad="SAME">', "auto_pad is"),
    ],
)
def test_a_malformed_node(saved, node, complaint):
    with pytest.raises(UsageError, match=complaint):
        import_dataset(saved(one_node("1, 1, 4", node)))


def test_a_damaged_model_gives_no_traceback(saved):
    path, draw, refused = saved(NETWORK), random.Random(0), 0
    whole = path.read_bytes()
    for _ in range(200):
        at = draw.randrange(3, len(whole))
        path.write_bytes(
            whole[:at] + (bytes([draw.randrange(256)]) + whole[at + 1 :]) * (draw.random() < 0.9)
        )
        try:
            import_dataset(path)
        except UsageError:
            refused += 1
    assert 0 < refused < 200


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def from_module(torch):
    from kernsweep.harness.importing.torch_modules import dataset_from_module

    return dataset_from_module


def test_a_torch_module(torch, from_module, tmp_path):
    nn = torch.nn

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.stem = nn.Sequential(
                nn.Conv2d(3, 4, 1), nn.BatchNorm2d(4), nn.MaxPool2d(3, 2, 1), nn.Dropout()
            )
            self.head = nn.AdaptiveAvgPool2d((1, None))

        def forward(self, x):
            x = nn.functional.avg_pool2d(self.stem(x), (3, 2), ceil_mode=True, count_include_pad=False)
            return self.head(x)

    net, x = Net(), torch.ones(2, 3, 15, 12).to(memory_format=torch.channels_last)
    state = torch.get_rng_state()
    dataset = from_module(net, x, path=tmp_path / "net.yaml")
    assert net.stem[1].num_batches_tracked == 0
    assert torch.equal(state, torch.get_rng_state())
    found = configs(dataset)
    assert list(found) == ["stem.2", "avg_pool2d", "head"]
    assert fields(found["stem.2"], "input", "pad", "layout") == ((2, 4, 15, 12), (1, 1), "channels_last")
    assert fields(found["avg_pool2d"], "stride", "mode", "output") == ((3, 2), "avg", (2, 4, 3, 3))
    assert found["head"].output == tuple(net(x).shape)
    assert configs(load_dataset(str(tmp_path / "net.yaml"))) == found


@pytest.mark.parametrize(
    ("layer", "arguments", "shape"),
    [
        ("MaxPool1d", (3, 2, 1, 2), (2, 3, 11)),
        ("MaxPool1d", (2,), (3, 11)),
        ("MaxPool2d", (2, None, 0, 1, True), (3, 6, 7)),
        ("MaxPool3d", ((1, 2, 3), 2, 0, 1, False, True), (1, 2, 4, 5, 6)),
        ("AvgPool1d", (3, 2, 1), (2, 3, 10)),
        ("AvgPool3d", (2, 1, 1, False, False), (1, 2, 3, 4, 5)),
        ("AdaptiveAvgPool2d", ((3, 2),), (1, 2, 7, 8)),
        ("AdaptiveMaxPool1d", (1,), (2, 2, 9)),
    ],
)
def test_a_torch_layers_case_computes_what_the_layer_does(torch, from_module, layer, arguments, shape):
    module, x = getattr(torch.nn, layer)(*arguments), torch.rand(shape, dtype=torch.float64)
    (config,) = configs(from_module(module, x)).values()
    conventions = {entry.name: entry.choices[0] for entry in OP.conventions}
    conventions |= {"accumulate": "float64", "flush_subnormals": False}
    expected = OP.reference(OP.steps[0], config, {"x": x.numpy().reshape(config.input)}, conventions)
    y = module(x)[0] if getattr(module, "return_indices", False) else module(x)
    assert config.dtype == "float64"
    assert expected["y"].value == pytest.approx(y.numpy().reshape(config.output))


def test_torch_calls_that_no_case_stands_for(torch, from_module):
    functional = torch.nn.functional

    def net(a, b):
        return functional.max_pool1d(a, 2), functional.adaptive_avg_pool1d(b, 3)

    inputs = (torch.empty(1, 1, 4, device="meta"), torch.ones(1, 1, 5))
    with pytest.warns(UserWarning, match="1 adaptive pooling with uneven windows"):
        assert len(from_module(net, inputs).rows) == 1
    with pytest.raises(UsageError, match="divisor_override"):
        from_module(torch.nn.AvgPool2d(2, divisor_override=3), torch.ones(1, 1, 4, 4))


def test_run_takes_a_models_dynamic_sizes(saved, cli):
    path = saved(one_node("?, 2, height", "GlobalMaxPool"))
    result = cli("run", path, "--all", "--dim", "height=7", "--batch", 3, "--dry-run", records=True)
    assert result.cases[0]["config"]["input"] == [3, 2, 7]
