import textwrap

import numpy as np
import pytest

from kernsweep.ops._shared import aimed


def test_the_last_place_and_the_first_of_each_tail_are_risky():
    places = aimed.Grouping((3, 65663), (1,)).risky()
    assert places[0] == 65662
    assert {0, 65660, 65656, 65632, 65536, 65535, 8192} <= set(places)
    assert len(places) < 32


def test_a_group_of_two_dimensions_has_the_tail_of_its_inner_loop():
    assert 4 * 1027 + 1024 in aimed.Grouping((5, 2, 1027), (0, 2)).risky()


def test_each_group_has_one_peak_at_a_place_of_its_own():
    grouping = aimed.Grouping((1027, 3), (0,))
    x = aimed.peaks(grouping, "float32", 4).make(np.random.default_rng(0), {})
    assert x.argmax(0).tolist() == grouping.risky()[:3]
    assert (np.abs(x) > 1).sum() == 3


@pytest.mark.parametrize(
    ("op", "fault", "flags", "fill"),
    [
        (
            "reduce",
            "maximum_skips_scalar_tail",
            ("--input", "1x65603", "--axes", 1, "--mode", "max"),
            "aimed",
        ),
        ("layernorm", "long_dweight_loses_tail", ("--input", "65663x4"), "aimed"),
        ("layernorm", "long_mean_of_squares", ("--input", "4x12289"), "level"),
        ("batchnorm", "merge_without_delta", ("--input", "1x2x257x257"), "drift"),
    ],
)
def test_placed_data_shows_what_random_data_hides(cli, op, fault, flags, fill):
    command = "run", op, *flags, "--impl", f"kernsweep.ops.{op}.faults:{fault}", "--fill"
    assert (cli(*command, "signed").status, cli(*command, fill).status) == (0, 1)


@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_integer_pooling_runs_on_a_large_window(cli, dtype):
    assert cli("run", "pooling", "--input", "1x2x13x13", "--window", 13, "--dtype", dtype).status == 0


@pytest.mark.parametrize(("length", "is_blind"), [(2**20, False), (2**22, True)])
def test_a_case_that_cannot_show_a_lost_term_says_so(cli, length, is_blind):
    flags = "--input", length, "--mode", "max", "--fill", "signed"
    (case,) = cli("run", "reduce", *flags, records=True).cases
    assert case["status"] == "passed"
    assert any("too large to show a few elements lost" in note for note in case["notes"]) == is_blind


def test_deviations_from_a_first_element_that_stands_alone_are_right(cli):
    impl = "kernsweep.ops.batchnorm.faults:shifted_and_recomputed"
    assert cli("run", "batchnorm", "--input", "1031x6", "--impl", impl, "--fill", "aimed").status == 0


MERGING_WITH_EMPTY_LANES = """
    import numpy as np
    import kernsweep as ks

    @ks.kernel("layernorm.forward")
    def forward(config, x, weight, bias):
        means = np.pad(x, ((0, 0), (0, 8192 - x.shape[1])))
        counts, squares = np.float32(np.arange(8192) < x.shape[1]), np.zeros_like(means)
        while len(counts) > 1:
            left, right, delta = counts[::2], counts[1::2], means[:, 1::2] - means[:, ::2]
            share = right / np.maximum(left + right, 1)
            squares = squares[:, ::2] + squares[:, 1::2] + delta * delta * left * share
            means, counts = means[:, ::2] + delta * share, left + right
        return (x - means) / np.sqrt(squares / counts + np.float32(config.epsilon)) * weight + bias
"""


def test_welfords_merge_with_empty_lanes_is_right(cli, tmp_path):
    (tmp_path / "merging.py").write_text(textwrap.dedent(MERGING_WITH_EMPTY_LANES))
    assert cli("run", "layernorm", "--input", "4x3072", "--impl", tmp_path / "merging.py").status == 0


def test_a_nan_in_a_rows_tail_must_be_kept(cli, tmp_path):
    (tmp_path / "tail.py").write_text(
        "import numpy as np, kernsweep as ks\n"
        "@ks.kernel('reduce.forward')\n"
        "def forward(x): return np.maximum(x[:, :-1].max(1), np.fmax(x[:, -1], -np.inf))[:, None]\n"
    )
    flags = "--input", "2x4099", "--axes", 1, "--mode", "max", "--with-indices", "false"
    (case,) = cli("run", "reduce", *flags, "--impl", tmp_path / "tail.py", records=True).cases
    assert (case["status"], case["fill"]) == ("failed", "aimed_nan")
