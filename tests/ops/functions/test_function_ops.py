"""The shipped ops that are written as functions: their faults, variants, coverage and datasets."""

import functools
import itertools

import pytest
from in_process import records

import kernsweep as ks
from kernsweep.harness.auditing.audit import implementation_of, judge, planted_in
from kernsweep.harness.auditing.pairs import Pairs, features_of
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.registry import find_op

torch = pytest.importorskip("torch")

OPS = ["rope", "glu", "add_rmsnorm", "cross_entropy", "quantize", "adaptive_pooling", "lp_pooling"]
every_op = pytest.mark.parametrize("name", OPS)


@functools.cache
def edges(name):
    return list(ks.load_dataset(f"{name}-edges"))


def audited(name, is_fault, choose):
    op = find_op(name)
    for label, planted in planted_in(op).items():
        if bool(planted.kind) == is_fault:
            cases = choose(case for case in edges(name) if planted.applies(case.config))
            yield judge(label, planted, records(op, implementation_of(op, label), cases))


@every_op
def test_every_fault_is_caught(name):
    findings = list(audited(name, True, iter))
    assert [(one.name, one.outcome) for one in findings if one.outcome != "caught"] == []
    assert sum("common_faults" not in one.case.impl for one in findings) >= 8


@every_op
def test_the_variants_pass_a_slice_of_the_small_cases(name):
    """The nightly gives them all."""

    def choose(cases):
        small = (case for case in cases if find_op(name).work(case.config) < 2**18)
        return itertools.islice(small, 0, None, 5)

    findings = list(audited(name, False, choose))
    assert [(one.outcome, one.case) for one in findings] == [("passed", None)] * 2


@every_op
def test_the_edges_meet_every_pair_and_none_is_skipped(name):
    op = find_op(name)
    met, unmet, unreached = Pairs(op, features_of(op), {}).unmet(edges(name))
    assert not unmet and met > 10 * unreached
    assert [case.name for case in edges(name) if case.skip_reason] == []


@every_op
def test_every_network_can_run_and_every_huge_case_can_be_cut_up(name):
    op, huge = find_op(name), ks.load_dataset(f"{name}-huge")
    assert {case.skip_reason for case in (*ks.load_dataset(f"{name}-networks"), *huge)} == {None}
    for case in huge:
        assert max(spec.span for spec in op.tensors(case.config).values()) > 2**31
        assert op.default_fills(case.config) == ("signed", "positive")
    assert all(op.independent_dims(huge[0].config, step) for step in op.steps_for(huge[0].config))


@every_op
def test_the_file_that_new_writes_passes(name, cli, tmp_path):
    op, file = find_op(name), tmp_path / f"my_{name}.py"
    assert cli("new", name, "-o", file).out.endswith(f"run {name}-edges --all --impl {file}\n")
    (record,) = records(op, str(file), edges(name)[:1], fills=("signed",))
    assert (record.status, {check["step"] for check in record.checks}) == (
        "passed",
        {step.name for step in op.steps},
    )


@pytest.mark.parametrize("style", ["halves", "pairs"])
def test_rope_multiplies_by_a_complex_number(style):
    from kernsweep.ops.rope import rope

    x, angles = torch.randn(1, 2, 1, 6), torch.randn(3, 2)
    places = ([0, 1], [2, 3]) if style == "halves" else ([0, 2], [1, 3])
    y, _ = rope(x, x, angles.cos(), angles.sin(), torch.tensor([[2, 0]]), style, False)
    before, after = (torch.complex(*(one[0, :, 0, part] for part in places)) for one in (x, y))
    torch.testing.assert_close(after, before * torch.exp(1j * angles[[2, 0]]))
    assert torch.equal(y[..., 4:], x[..., 4:])


def test_quantize_on_values_worked_out_on_paper():
    from kernsweep.ops.quantize import quantize

    x, how = torch.tensor([[896.0, -35.0, 3.0]]), ("float8_e4m3fn", 2, False, 1e-4)
    values, scales = quantize(x, None, "group", *how)
    assert values.float().tolist() == [[448, -18, 448]]
    torch.testing.assert_close(scales, torch.tensor([[2, 3 / 448]]))
    assert quantize(x, torch.tensor([0.5]), "static", *how)[0].float().tolist() == [[448, -72, 6]]


def test_lp_pooling_is_pytorchs_on_positive_values():
    from kernsweep.ops.lp_pooling import lp_pooling

    x = torch.rand(1, 2, 7, 6)
    expected = torch.nn.functional.lp_pool2d(x, 3, (3, 2), (2, 1))
    torch.testing.assert_close(lp_pooling(-x, 3, (3, 2), (2, 1), (0, 0), False), expected)


def test_a_tuple_that_was_not_listed_is_taken_if_it_has_as_many_sizes():
    op = find_op("adaptive_pooling")
    parse = op.find_axis("output").parse
    assert op.tensors(make_case(op, {"output": parse("04x9")}).config)["out"].shape[2:] == (4, 9)
    with pytest.raises(Exception, match="use one of 3x5"):
        parse("4x9x2")


@pytest.mark.parametrize(
    ("inputs", "options", "message"),
    [
        ({"x": ks.Input("n", grad=[True])}, {}, r"use True, False or \[True, False\]"),
        ({"x": ks.Input("n", grad=[True, False]), "x_grad": [1]}, {}, "rename that argument"),
        ({"x": "n"}, {"extra_fills": ["nan"]}, "give any of nan, .* a test"),
        ({"x": "n"}, {"extra_fills": {"tiny": bool}}, "give any of nan, .* a test"),
    ],
)
def test_bad_declarations(inputs, options, message):
    with pytest.raises(ks.UsageError, match=message):
        ks.reference(inputs, **options)(lambda x, x_grad=None: x)


@pytest.mark.parametrize("name", ["rope", "glu", "quantize", "adaptive_pooling", "lp_pooling"])
def test_pytorchs_kernel_passes_in_the_parts_that_a_huge_tensor_takes(name, monkeypatch):
    monkeypatch.setattr("kernsweep.ops._shared.functions._MOST_AT_ONCE", 0)
    case = next(
        one for one in edges(name) if vars(one.config).get("batch", 0) > 1 or "rows" in vars(one.config)
    )
    (record,) = records(find_op(name), "torch-cpu", [case], fills=("signed",))
    assert record.status == "passed", record.reason


@pytest.mark.gpu
def test_the_gpus_judge_takes_a_nan_of_either_sign_for_a_long_windows_maximum():
    pins = {"channels": 64, "height": 1, "width": 195, "output": (1, 1), "mode": "max"}
    ks.assert_passes("adaptive_pooling", impl="torch-cuda", judge="gpu", fill="nan", x_grad=False, **pins)
