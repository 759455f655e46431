import pytest

from kernsweep.harness.base.errors import BadValue, UsageError
from kernsweep.harness.importing.basic_regex import compile_basic
from kernsweep.harness.importing.descriptors import deduce, format_descriptor, split_descriptor
from kernsweep.harness.importing.mappings import BenchdnnDriver

WINDOWS = BenchdnnDriver("windows", {"mb": 2, "ic": None}, {}, dict)
GROUPED = BenchdnnDriver("grouped", {"g": 1, "mb": 2, "ic": None, "oc": None}, {}, dict, True)


def problem(word, driver=WINDOWS):
    return deduce(driver, *split_descriptor(word))


@pytest.mark.parametrize(
    ("word", "output", "pad", "pad_end"),
    [
        ("ic1iw10kw3", (8,), (0,), (0,)),
        ("ic1iw10kw3sw2", (4,), (0,), (-1,)),
        ("ic1iw2kw3sw2", (1,), (0,), (1,)),  # The division truncates towards zero.
        ("ic1iw10ow5kw3sw2", (5,), (0,), (1,)),
        ("ic1iw10ow4kw3sw2", (4,), (0,), (-1,)),
        ("ic1iw10ow10kw3dw1", (10,), (2,), (2,)),
        ("ic1iw10ow3kw3pw4", (3,), (4,), (-9,)),
        ("ic1_ih8kh3sh2ph1", (4, 4), (1, 1), (0, 0)),
        ("ic1ih8kh3sh2_iw8kw3", (3, 6), (0, 0), (-1, 0)),
        ("ic1id4kd2_", (3, 3, 3), (0, 0, 0), (0, 0, 0)),
        ("ic1iw4kw2iw6dh3", (5,), (0,), (0,)),
    ],
)
def test_deduction(word, output, pad, pad_end):
    found = problem(word)
    assert (found.output, found.pad, found.pad_end) == (output, pad, pad_end)
    assert problem(format_descriptor(WINDOWS, found)) == found


@pytest.mark.parametrize(
    "word",
    [
        *("iw4kw2", "ic0iw4kw2", "ic1", "ic1iw4", "ic1iw4kw", "ic1iw4kw2sw0", "ic1iw4kw2pw-1", "ic1iw1kw9"),
        *("_ic1iw4kw2", "ic1__iw4kw2", "ic1iw4kw2zz1", "ic1ih8kh3iw8", "ic1id4kd2iw4kw2", 'ic1iw4kw2n"cu'),
    ],
)
def test_bad_descriptors(word):
    with pytest.raises(BadValue):
        problem(word)


def test_a_driver_with_more_keys():
    word = 'g4mb1ic8ih6oc12oh4kh3ph0n"a_b*2"'
    assert problem(word, GROUPED).numbers == {"g": 4, "mb": 1, "ic": 8, "oc": 12}
    assert format_descriptor(GROUPED, problem(word, GROUPED)) == word
    with pytest.raises(BadValue, match="ih is missing"):
        problem("ic1oc1iw4kw2dh1", GROUPED)


def test_options_multiply_in_order_until_reset(imported):
    result = imported(
        '--mb=1,0 --alg=max,AVG_P --dt=f16, \\\n  bf16 # x\nmb7ic3iw8kw2 --reset\nic3iw8kw2n"b"'
    )
    assert result.column("dtype") == ["float16"] * 4 + ["bfloat16"] * 4 + ["float32"]
    assert result.column("mode") == ["max", "max", "avg_in", "avg_in"] * 2 + ["max"]
    assert [input[0] for input in result.column("input")] == [1, 7] * 4 + [2]
    assert result.names[-2:] == ["file:3", "b"]


def test_state_flows_into_and_out_of_includes(imported, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "outer").write_text("--batch=inner --dt=f64")
    (tmp_path / "sub" / "inner").write_text("\nic1iw4kw2", encoding="utf-16")
    result = imported("--alg=avg_np --batch=sub/outer --batch=inner")
    assert result.column("dtype") == ["float32", "float64"]
    assert result.column("mode") == ["avg", "avg"]
    assert result.names == ["inner:2", "inner:2"]


def test_cycles_missing_files_and_floods_are_errors(imported, tmp_path):
    (tmp_path / "b").write_text("ic1iw4kw2\n--batch=./file")
    with pytest.raises(UsageError, match=r"b:2: --batch makes a cycle \(file -> b -> file\)"):
        imported("--batch=b")
    with pytest.raises(UsageError, match="file:2: --batch names 'nowhere'"):
        imported("ic1iw4kw2\n--batch=nowhere")
    for level in range(70):
        (tmp_path / f"level{level}").write_text(f"--batch=level{level + 1}")
    with pytest.raises(UsageError, match="past the limits"):
        imported("--batch=level0")
    with pytest.raises(UsageError, match="past the limit"):
        imported(" ".join(f"--{option}={',' * 200}" for option in ("mb", "dt", "tag")) + " ic1iw4kw2")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--attr-post-ops=relu", "1 post-ops: file:2"),
        ("--tag=aBx16b", "1 blocked layouts: file:2"),
        ("--dt=s8:f32", "1 mixed types: file:2"),
        ("--dt=s32", "a type that pooling does not have (s32)"),
        ("--match=nothing", "not matched by --match"),
        ("--lrn", "another op (lrn)"),
        ("--alg=mean", "file:2: --alg is 'mean'"),
        ("--tag=abcd", "file:2: --tag is 'abcd'"),
        ("--mb=x", "--mb is 'x'"),
        ("--algo=avg_p", "--algo (file:2), which is not known"),
        ("--match=\\(", "no regular expression"),
    ],
)
def test_what_is_left_out(imported, options, reason):
    result = imported(f"--engine=gpu -v1 ic1iw4kw2\n{options} ic2iw4kw2")
    assert result.names == ["file:1"]
    assert reason in result.report


def test_match_sees_the_repro_line(imported):
    result = imported('--match=avg_p.*ih8oh7.*"a --alg=avg_p ic1ih8kh2n"a" ic2ih8kh2n"b" ic3ih9kh2n"a"')
    assert result.column("input") == [(2, 1, 8, 8)]
    assert imported("--match=avg --alg=avg_p,max,avg_np ic1iw4kw2").column("mode") == ["avg_in"]


@pytest.mark.parametrize(
    ("pattern", "hit", "miss"),
    [
        ("a+b|c?", "a+b|c?", "aab"),
        (r"\(ab\)\{2,3\}c", "ababc", "abc"),
        ("(a){2}", "(a){2}", "aa"),
        ("*a", "*a", "a"),
        ("^a^$b$", "a^$b", "xa^$b"),
        ("ic[[:digit:]x]*[^a-c]z", "ic1x2dz", "icbz"),
        (r"[]\]\.", "\\.", "]x"),
    ],
)
def test_basic_regular_expressions(pattern, hit, miss):
    assert compile_basic(pattern).search(hit)
    assert not compile_basic(pattern).search(miss)


def test_benchdnns_own_output(imported):
    result = imported(
        "0:PASSED (1 ms) __REPRO: --pool --dt=f16 ic1iw4kw2\n"
        "[  0][0:0:0] exp: 1 got: 2\n"
        "$ ./benchdnn --pool --alg=avg_p \\\n ic1iw4kw2 | tail\ntests:2 passed:1\n"
    )
    assert result.column("dtype") == ["float16", "float32"]
    assert result.column("mode") == ["max", "avg_in"]
    assert "2 of 2 problems" in result.report


def test_one_driver_s_options_do_not_reach_the_next(imported):
    found = imported("--bnorm --flags=CH --dt=f16 mb2ic4ih4\n--pool mb1ic1ih4kh2\n")
    assert found.column("dtype") == ["float32"]
