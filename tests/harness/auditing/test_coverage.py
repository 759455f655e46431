import textwrap

import pytest

import kernsweep as ks
from kernsweep.harness.model.features import class_of, tail_of

OPS = [
    "activation",
    "attention",
    "batchnorm",
    "convolution",
    "layernorm",
    "matmul",
    "pooling",
    "reduce",
    "softmax",
]

OWN_OP = """
    import kernsweep as ks

    @ks.reference({"x": "rows width", "twice": [False, True]})
    def scale(x, twice):
        return x * (1 + twice)
"""


def unmet(result):
    return [set(map(tuple, record["features"])) for record in result.records if record["type"] == "unmet"]


@pytest.fixture
def thin(tmp_path):
    path = tmp_path / "thin.yaml"
    path.write_text("op: softmax\ncases:\n  - {input: 1x70000}\n  - {input: 4x8, log: true}\n")
    return path


@pytest.mark.parametrize("op", OPS)
def test_each_shipped_edges_dataset_meets_every_pair(cli, op):
    result = cli("audit", f"{op}-edges", "--coverage", records=True)
    assert (result.status, unmet(result)) == (0, [])


@pytest.mark.parametrize(
    ("size", "size_class", "tail"),
    [
        (1, "1", None),
        (32, "2 to 32", None),
        (33, "past 32", "with a tail of one"),
        (49, "past 32", "with a long tail"),
        (128, "past 32", "with no tail"),
        (160, "past 128", None),
        (65536, "past 8192", "with no tail"),
        (65663, "past 65536", "with a long tail"),
    ],
)
def test_classes_and_tails(size, size_class, tail):
    assert (class_of(size), tail_of(size)) == (size_class, tail)


def test_two_features_that_each_occur_need_not_meet(cli, thin):
    result = cli("audit", thin, "--coverage", records=True)
    assert result.status == 1
    assert {("log", "true"), ("length", "past 65536")} in unmet(result)
    assert {("log", "false"), ("length", "past 65536")} not in unmet(result)
    assert "log true never meets:" in result.out


def test_a_pin_leaves_out_the_pairs_that_it_rules_out(cli, thin):
    pairs = unmet(cli("audit", thin, "--coverage", "--dtype", "bfloat16", records=True))
    assert {value for pair in pairs for name, value in pair if name == "dtype"} == {"bfloat16"}


def test_the_saved_rows_meet_the_rest(cli, thin):
    pins = "--dtype", "float32", *(f"--{name}layout=channels_first" for name in ("", "y-", "dy-", "dx-"))
    assert cli("audit", thin, "--coverage", *pins, "--save", thin).status == 1
    assert cli("audit", thin, "--coverage", *pins).status == 0
    assert [case.config.input for case in ks.load_dataset(thin)][:2] == [(1, 70000), (4, 8)]


def test_a_dy_that_repeats_along_no_real_dimension_is_not_broadcast(cli, tmp_path):
    pair = {("dy_layout", "broadcast"), ("length", "2 to 32")}
    for rows, is_met in ((1, False), (2, True)):
        (tmp_path / "one.yaml").write_text(f'op: softmax\ncases: [{{input: {rows}x8, dy_layout: "0x1"}}]\n')
        assert (pair not in unmet(cli("audit", tmp_path / "one.yaml", "--coverage", records=True))) == is_met


def test_an_op_that_declares_no_features_is_measured_by_its_axes(cli, tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "scale.py").write_text(textwrap.dedent(OWN_OP))
    pairs = unmet(cli("audit", tmp_path / "scale.py", "--coverage", "--layout", "contiguous", records=True))
    assert {("rows", "past 65536"), ("width", "past 128")} in pairs
    assert {("twice", "true"), ("dtype", "float16")} not in pairs


def test_a_pair_is_found_even_if_each_of_its_features_needs_another(cli, tmp_path):
    (tmp_path / "one.yaml").write_text("op: reduce\ncases: [{input: 2x40}]\n")
    result = cli("audit", tmp_path / "one.yaml", "--coverage", "--dtype", "float32", records=True)
    assert {("with_indices", "false"), ("layout", "channels_last")} in unmet(result)
    assert f"not counted: {result.records[-1]['counts']['unreached']} pairs" in result.out


@pytest.mark.parametrize(("flags", "status"), [(["--dry-run"], 1), (["-n", 4], 2), (["--axis", "0,1"], 2)])
def test_nothing_is_saved_in_a_dry_run_or_where_the_rows_would_change(cli, thin, flags, status):
    before = thin.read_text()
    assert cli("audit", thin, "--coverage", "--save", thin, *flags).status == status
    assert thin.read_text() == before
