"""Which declarations a summary suggests, and how it writes them."""

import itertools
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from kernsweep.harness.api.failure_text import sweep_text
from kernsweep.harness.reporting.groups import FailureGroups

DECLARED = {"forward": {"arrays": '"torch"'}, "backward": {}}
STORED = list(
    itertools.product(("float32", "float16", "float64"), ("channels_first", "padded"), range(8, 14))
)
CONFIGS = [{"input": [4, width], "dtype": dtype, "layout": layout} for dtype, layout, width in STORED]


def fix(convention, value, widens=1, **fields):
    return {"convention": convention, "value": value, "widens": widens, "precision": True, **fields}


FLUSH, AFFINE = fix("flush_subnormals", True), fix("affine", "input", 3)
ACCUMULATE = fix("accumulate", "input", 900, gives_up="sums may be narrow")


def advice(make, cases, **run):
    return FailureGroups(cases).findings().advice(make.run(**{"declarations": DECLARED, **run}))


def added(make, cases):
    """The keywords that forward's decorator gains."""
    found = advice(make, cases)
    return found and found["decorators"][0].removeprefix('@ks.kernel("toy.forward", arrays="torch", ')[:-1]


def raising(make, index, config, message="no"):
    return make.case(index, "error", step="forward", kind="exception", reason=message, config=config)


@pytest.mark.parametrize(
    ("offers", "expected"),
    [
        ([[AFFINE, ACCUMULATE]] * 2, 'affine="input"'),
        ([[FLUSH, ACCUMULATE]] * 2 + [[ACCUMULATE]], 'accumulate="input"'),
        ([[FLUSH, ACCUMULATE], [AFFINE, ACCUMULATE]], 'accumulate="input"'),
        ([[ACCUMULATE, {**FLUSH, "widens": 1e6}]], "flush_subnormals=True"),
        ([[FLUSH], [AFFINE]], 'flush_subnormals=True, affine="input"'),
        ([[fix("mode", one, 9), fix("mode", ["a", "b"], 9)] for one in "ab"], "mode=('a', 'b')"),
        ([[fix("mode", one)] for one in "ab"], None),
        ([[{**ACCUMULATE, "blind": True}]] * 2, None),
        ([[{**ACCUMULATE, "blind": True}], [ACCUMULATE]], 'accumulate="input"'),
    ],
)
def test_the_narrowest_that_explains_all_of_a_tensors_failures(make, offers, expected):
    assert added(make, [make.wrong(n, {}, fixes=fixes) for n, fixes in enumerate(offers)]) == expected


@pytest.mark.parametrize(("imprecise", "expected"), [(False, None), (True, 'accumulate="input"')])
@pytest.mark.parametrize("others", [["float32"], []])
def test_a_bug_that_a_wide_bound_excuses_stays_with_the_bug(make, imprecise, expected, others):
    cases = []
    for dtype, width in itertools.product([*others, "float16"], range(8, 108)):
        config, is_half = {"dtype": dtype, "width": width}, dtype == "float16"
        if width % 4 or (imprecise and is_half):
            is_excused = is_half and (width > 90 or not width % 4)
            cases.append(make.wrong(len(cases), config, fixes=[ACCUMULATE] * is_excused))
        else:
            cases.append(make.case(len(cases), config=config))
    first, *rest = FailureGroups(cases).findings().groups
    assert (first["nature"], first["count"]) == ("wrong", 75 * len([*others, "float16"]))
    assert [(group["nature"], group["count"]) for group in rest] == [("precision", 25)] * imprecise
    assert added(make, cases) == expected


@pytest.mark.parametrize("short_rows", [[], [AFFINE, ACCUMULATE]])
def test_a_wide_bound_that_few_cases_need_is_not_advised(make, short_rows):
    def case(width):
        config, fixes = {"dtype": "bfloat16", "width": width}, [ACCUMULATE] if width > 64 else short_rows
        return make.wrong(width, config, fixes=fixes) if fixes else make.case(width, config=config)

    cases = [case(width) for width in range(1, 80)]
    first = FailureGroups(cases).findings().groups[0]
    assert (first["nature"], first["count"], first["shared"][-1]) == ("suspect", 15, "width above 64")
    assert first["explained_by"] == {"accumulate": "input"}
    assert added(make, cases) == ('affine="input"' if short_rows else None)


def test_a_wide_bound_is_advised_if_a_whole_type_and_mode_needs_it(make):
    cases = []
    for dtype, mode, width in itertools.product(("float32", "float16"), ("max", "min", "sum"), range(9)):
        config = {"dtype": dtype, "mode": mode, "width": width}
        is_imprecise = (dtype, mode) == ("float16", "sum") and width > 1
        cases.append(make.wrong(0, config, fixes=[ACCUMULATE]) if is_imprecise else make.case(config=config))
    assert added(make, cases) == 'accumulate="input"'


def test_a_stray_failure_does_not_claim_a_difference_of_precision(make):
    cases = [make.case(n, config={"dtype": "float32"}) for n in range(30)]
    cases += [make.wrong(30, {"dtype": "float32"})]
    cases += [make.wrong(n, {"dtype": "float16"}, fixes=[AFFINE]) for n in range(31, 60)]
    groups = FailureGroups(cases).findings().groups
    assert [(group["nature"], group["count"]) for group in groups] == [("wrong", 1), ("precision", 29)]
    assert groups[1]["shared"][-1] == "float16"


@pytest.mark.parametrize(
    ("errors", "float32_is_right", "is_advised"),
    [
        ([2e-8] * 6, True, True),
        ([2e-8] * 4 + [None, "later"], True, True),
        ([2e-8] * 6, False, False),
        ([2e-8] * 5 + [0.1], True, False),
        ([2e-8] * 2 + [None] * 4, True, False),
        ([1e-3] * 6, True, False),
        (["nan"] * 6, True, False),
    ],
)
def test_float64_that_is_computed_in_float32_is_left_out(make, errors, float32_is_right, is_advised):
    def case(dtype, rms):
        config = {"dtype": dtype}
        if rms is None:
            return make.case(config=config)
        wrong = make.wrong(0, config, fill="tiny" if rms == "later" else "signed")
        return replace(wrong, checks=[{**wrong.checks[0], "rms": "inf" if rms == "later" else rms}])

    cases = [case("float32", None if float32_is_right else 0.1), *(case("float64", rms) for rms in errors)]
    assert added(make, cases) == ('takes={"dtype": ["float32"]}' if is_advised else None)
    natures = {group["nature"] for group in FailureGroups(cases).findings().groups}
    assert natures == {"precision" if is_advised else "wrong"}


@pytest.mark.parametrize(
    ("raises", "is_wrong", "expected"),
    [
        (lambda c: c["dtype"] == "float64", None, 'takes={"dtype": ["float16", "float32"]}'),
        (lambda c: c["layout"] == "padded", None, 'takes={"layout": ["contiguous"]}'),
        (lambda c: c["dtype"] == "float64" and c["input"][1] > 8, None, None),
        (lambda c: c["layout"] == "padded" and c["input"][1] > 8, None, None),
        (lambda c: c["dtype"] == "float64" or c["input"][1] == 8, None, None),
        (lambda c: c["dtype"] == "float64" and c["input"][1] > 8, lambda c: c["dtype"] == "float64", None),
        (lambda c: c["dtype"] == "float64", lambda c: True, None),
    ],
)
def test_takes_is_only_for_values_that_are_always_refused(make, raises, is_wrong, expected):
    def case(index, config):
        if raises(config):
            return raising(make, index, config)
        return make.wrong(index, config) if is_wrong and is_wrong(config) else make.case(index, config=config)

    assert added(make, itertools.starmap(case, enumerate(CONFIGS))) == expected


def test_takes_hides_no_bug_in_a_layout_that_would_follow(make):
    dense = {"input": [4, 8], "layout": "channels_first", "dy_layout": "channels_first"}
    cases = [
        make.case(0, config=dense),
        raising(make, 1, {**dense, "layout": "padded", "dy_layout": "padded"}),
    ]
    cases.append(make.case(2, config={**dense, "input": [1, 8], "layout": "padded", "dy_layout": "padded"}))
    assert added(make, cases) == 'takes={"layout": ["contiguous"]}'
    assert added(make, [*cases, make.wrong(3, {**dense, "dy_layout": "padded"})]) is None


@pytest.fixture
def mixed(make):
    """Forward refuses float64, and backward overwrites dy."""
    overwrites = {"step": "backward", "kind": "input_changed", "explained_by": {"overwrites": ["dy"]}}
    return [
        raising(make, 0, {"dtype": "float64"}),
        make.case(1, "failed", config={"dtype": "float32"}, **overwrites),
    ]


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (
            {"declarations": {"forward": {"where": "lambda c: c.ok"}, "backward": {"overwrites": '"y"'}}},
            [
                '@ks.kernel("toy.forward", where=lambda c: c.ok, takes={"dtype": ["float32"]})',
                '@ks.kernel("toy.backward", overwrites=["y", "dy"])',
            ],
        ),
        (
            {"declarations": {"forward": {"takes": '{"rms": True}', "backward": '"autograd"'}}},
            [
                '@ks.kernel("toy.forward", takes={"rms": True, "dtype": ["float32"]}, backward="autograd", '
                'overwrites=["dy"])'
            ],
        ),
        (
            {"declarations": {"forward": {"takes": '{"a": A}'}}, "extra": {"bound": "propagated"}},
            ['@toy.kernel(takes={**{"a": A}, "dtype": ["float32"]}, overwrites=["dy"])'],
        ),
    ],
)
def test_a_decorator_keeps_what_it_says_already(make, mixed, run, expected):
    found = advice(make, mixed, **run)
    assert (found["decorators"], found["settles"]) == (expected, 2)


def test_every_format_has_the_groups_and_the_decorator(make, mixed, cli, tmp_path):
    cases = [*mixed, *(make.wrong(n, {"dtype": "float16"}, fixes=[ACCUMULATE]) for n in (2, 3, 4))]
    cases.append(make.wrong(5, {"dtype": "float32"}, "mean"))
    records = make.whole(cases, declarations=DECLARED)
    paths = {name: tmp_path / name for name in ("markdown", "html", "junit", "jsonl")}
    texts = [cli("report", make.file(records), *(f"--{name}={path}" for name, path in paths.items())).out]
    texts += [paths[name].read_text().replace("&quot;", '"') for name in ("markdown", "html")]
    texts.append(ElementTree.parse(paths["junit"]).find("testsuite/system-out").text)
    found = FailureGroups(cases).findings()
    summary = make.summary(cases, groups=found.groups, advice=found.advice(records[0]))
    for text in (*texts, sweep_text("toys", cases, summary)):
        assert text.index("Wrong results") < text.index("Differences of precision") < text.index("@ks.kernel")
        assert '@ks.kernel("toy.backward", overwrites=["dy"])' in text
        assert "(3 cases): sums may be narrow; the allowed error of these cases grows about 900 times" in text
    assert "toy.backward" in paths["jsonl"].read_text().splitlines()[-1]


def test_results_without_declarations_get_only_the_keywords_to_add(make, mixed, cli):
    assert (
        "add these keywords to its decorators to settle 2" in cli("report", make.file(make.whole(mixed))).out
    )


def test_a_bug_is_not_excused_behind_a_real_difference_of_precision(make):
    cases = [make.wrong(n, {"dtype": "float32", "rms": False}, fill="offset") for n in range(9)]
    cases += [make.case(n, config={"dtype": "float32", "rms": True}) for n in range(9)]
    later = {"step": "forward", "tensor": "y", "fill": "offset", "fixes": [ACCUMULATE]}
    for rms in (False, True) * 4:
        case = make.wrong(0, {"dtype": "float16", "rms": rms}, fixes=[AFFINE, ACCUMULATE])
        cases.append(case if rms else replace(case, needs=[*case.needs, later]))
    assert added(make, cases) == 'affine="input"'


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (None, "lambda c: 0 not in c.input"),
        ("lambda c: c.rms or c.width < 9", "lambda c: 0 not in c.input and (c.rms or c.width < 9)"),
        ("lambda config: config.rms", "lambda c: 0 not in c.input and (lambda config: config.rms)(c)"),
        ("fits", "lambda c: 0 not in c.input and (fits)(c)"),
        ("<a partial>", "lambda c: 0 not in c.input and (<a partial>)(c)"),
    ],
)
def test_an_exception_that_only_empty_inputs_get_is_settled_by_where(make, where, expected):
    cases = [make.case(n, config=config) for n, config in enumerate([*CONFIGS, {"input": [0, 3]}])]
    cases.append(raising(make, 99, {"input": [3, 0]}))
    found = advice(make, cases, declarations={"forward": {"where": where} if where else {}})
    assert found["decorators"] == [f'@ks.kernel("toy.forward", where={expected})']
    assert (found["settles"], "(2 cases)" in found["gives_up"][0]) == (1, True)


@pytest.mark.parametrize(
    "other",
    [
        lambda make: raising(make, 99, {"input": [3, 1]}),
        lambda make: make.wrong(99, {"input": [0, 3]}),
        lambda make: make.wrong(99, {"input": [0, 3]}, fixes=[fix("zeroed", ["y"], precision=False)]),
    ],
    ids=["the same exception", "a wrong empty case", "an empty case that a keyword explains"],
)
def test_where_hides_nothing(make, other):
    cases = [make.case(n, config=config) for n, config in enumerate(CONFIGS)]
    cases += [raising(make, 98, {"input": [3, 0]}), other(make)]
    assert "where" not in (added(make, cases) or "")
