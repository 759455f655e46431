"""The GPU's judge says what the CPU's does. With no GPU, its kernels run on the CPU."""

import threading
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest

from kernsweep.harness.base.errors import HarnessError
from kernsweep.harness.data import tiles
from kernsweep.harness.data.inputs import sources_of
from kernsweep.harness.data.sources import Stored, TileArrays
from kernsweep.harness.data.widening import narrow
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.op import Expected
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.opkit import allowed_error
from kernsweep.harness.verdict.gpu_judge import GpuJudge
from kernsweep.harness.verdict.judge import Judge
from kernsweep.harness.verdict.references import Question, References
from kernsweep.harness.verdict.tally import criteria_for
from kernsweep.ops.pooling import bands

CASES = [
    "pooling input=4x3x9x11 window=3 stride=2 pad=1 index_mode=image",
    "pooling input=4x3x9x11 window=3 dilation=2 pad=2 mode=avg dtype=float16",
    "softmax input=12x70",
    "layernorm input=4x3x50 dtype=bfloat16",
    "batchnorm input=5x6x4x3",
    "activation input=12x70 mode=gelu dtype=float64",
    "reduce input=12x5x14 axes=0x2 mode=max",
    "reduce input=12x70 axes=1 mode=norm2",
    "convolution input=4x3x7x6 filters=5 window=3 pad=1",
    "matmul m=9 n=11 k=7 batch=2 dtype=bfloat16 b_layout=column alpha=0.3 beta=2 bias=true",
    "matmul m=9 n=21 k=19 dtype=float8_e4m3fn scaling=block block=8",
]


class Trial:
    """One step, with outputs that are the reference's own."""

    def __init__(self, gpu, case, step=0, fill="signed", declared=(), **settings):
        name, *words = case.split()
        self.gpu, self.op = gpu, find_op(name)
        op, pairs = self.op, dict(word.split("=") for word in words)
        self.config = config = make_case(
            op, {key: op.find_axis(key).parse(text) for key, text in pairs.items()}
        ).config
        self.step, self.specs = op.steps[step], op.tensors(config)
        conventions = {"accumulate": "float32", "flush_subnormals": False}
        conventions |= {one.name: one.choices[0] for one in op.conventions} | dict(declared)
        inputs = sources_of(op.fills(config)[fill], self.specs, "a test", {})
        inputs = {key: inputs[key] for key in self.step.inputs if key in self.specs}
        names = [key for key in op.outputs_for(config, self.step) if key in self.specs]
        specs = {key: self.specs[key] for key in (*inputs, *names)}
        self.question, self.references = (
            Question(config, self.step, conventions, specs, inputs),
            References(op, Settings(cache="off")),
        )
        with np.errstate(all="ignore"):
            self.expected = op.reference(self.step, config, TileArrays(inputs, {}), conventions)
            self.outputs = {key: narrow(self.expected[key].value, specs[key].dtype) for key in names}
        self.criteria = {
            key: criteria_for(
                Settings(**settings),
                specs[key].dtype,
                positions=key in self.step.index_outputs,
                flushes=False,
                rms_fill=False,
            )
            for key in names
        }

    def split(self, count):
        return tiles.split(self.op, self.config, self.step, self.specs, None, count)

    def written(self):
        return {key: Stored.of(values) for key, values in self.outputs.items()}

    def on_cpu(self, count=4):
        with np.errstate(all="ignore"):
            return Judge(self.references, self.question, self.split(count)).judge(
                self.written(), self.criteria
            )

    def on_gpu(self, pieces=1):
        with mock.patch.object(tiles, "_SMALL_ELEMENTS", 64):
            self.sample = tiles.small_tile(self.op, self.config, self.step, self.specs, None, "a seed")
        on_cpu = Judge(self.references, self.question, self.split(4))
        judge = GpuJudge(
            self.gpu, self.references, self.question, self.split(pieces), self.sample, lambda _: on_cpu, print
        )
        with np.errstate(all="ignore"):
            return judge.judge(self.written(), self.criteria, {})


def trials(gpu, case):
    op = find_op(case.split()[0])
    return [Trial(gpu, case, step, fill) for step in range(len(op.steps)) for fill in ("signed", "nan")]


def assert_alike(on_gpu, on_cpu):
    assert (on_gpu.judged_on, on_cpu.judged_on, on_gpu.telling) == ("gpu", "cpu", on_cpu.telling)
    for name, check in on_cpu.checks.items():
        assert on_gpu.checks[name] == {**check, "rms": pytest.approx(check["rms"], rel=1e-6, abs=1e-15)}


@pytest.mark.parametrize("case", CASES)
def test_right_outputs_get_the_same_record_whole_and_in_pieces(gpu, case):
    for trial in trials(gpu, case):
        assert trial.on_cpu().passed
        for pieces in (1, 2):
            assert_alike(trial.on_gpu(pieces), trial.on_cpu())


@pytest.mark.parametrize("case", CASES)
def test_both_judges_allow_the_same_error(gpu, case):
    """Each output's last element is moved to just within its bound, and then to just beyond."""
    for step in range(len(find_op(case.split()[0]).steps)):
        trial = Trial(gpu, case.replace("float64", "float32"), step)
        for name, right in list(trial.outputs.items()):
            expected, dtype = trial.expected[name], trial.specs[name].dtype
            if trial.op.name == "softmax":
                expected = trial.op.settle(
                    trial.step,
                    trial.config,
                    TileArrays(trial.question.sources, {}),
                    trial.question.conventions,
                    {},
                    {},
                )[name]
            allowed = np.broadcast_to(allowed_error(expected, dtype.name), right.shape).flat[-1]
            for factor, least in ((0.99, 0), (1.01, 1)):
                trial.outputs[name] = moved = right.astype(float)
                moved.flat[-1] = expected.value.flat[-1] + (factor * allowed or least)
                judgement = trial.on_gpu()
                assert judgement.passed == (factor < 1), (name, factor)
                assert_alike(judgement, trial.on_cpu())
            trial.outputs[name] = right


@pytest.mark.parametrize(
    ("case", "step", "fill", "declared"),
    [
        ("layernorm input=4x3x50 dtype=bfloat16", 1, "signed", {"affine": "input"}),
        ("layernorm input=4x3x50 dtype=bfloat16 parameters=bias", 1, "signed", {}),
        ("batchnorm input=5x6x4x3", 1, "whole", {}),
        ("reduce input=12x70 axes=1", 0, "integer", {"scales_terms": True}),
        ("softmax input=12x70", 0, "equal", {"folds_scale": True}),
        ("softmax input=12x70 log=true", 0, "mixed", {"folds_scale": True, "logsumexp": True}),
        ("convolution input=4x3x7x6 filters=5 window=3 pad=1", 0, "tiny", {"tf32": "x3"}),
        ("convolution input=4x3x7x6 filters=5 bias=true dtype=float16", 0, "signed", {"affine": "input"}),
        ("convolution input=4x3x7x6 filters=5 window=3 pad=1 bias=true", 2, "signed", {}),
        ("matmul m=9 n=7 k=300 dtype=bfloat16 beta=1", 0, "signed_integer", {"narrow_splits": 4}),
    ],
    ids=str,
)
def test_conventions_and_whole_numbers_get_the_same_bound_from_both_judges(gpu, case, step, fill, declared):
    trial, bounds = Trial(gpu, case, step, fill, declared), []
    with spoiling_on_gpu(trial, lambda one: bounds.append(np.array(one.bound.tolist())) or one):
        assert_alike(trial.on_gpu(), trial.on_cpu())
    for on_gpu, on_cpu in zip(bounds, trial.expected.values(), strict=True):
        np.testing.assert_allclose(on_gpu, on_cpu.bound, rtol=1e-9)


def test_of_many_wrong_pieces_all_are_counted_and_the_first_is_described(gpu):
    trial = Trial(gpu, "softmax input=12x70")
    trial.outputs["y"][[2, 11], 5] += 1
    judgement = trial.on_gpu(pieces=2)
    check = judgement.checks["y"]
    assert (check["wrong"], check["first"]["at"], sum(check["where"][0])) == (2, [2, 5], 1)
    assert "first piece" in judgement.notes[0]


def test_a_gradient_may_go_to_any_tie_but_may_not_be_lost(gpu):
    trial = Trial(gpu, "pooling input=2x2x8 window=2 stride=2", 1)
    trial.question.sources["x"] = Stored.of(np.ones((2, 2, 8), np.float32))
    trial.outputs["dx"] = np.zeros((2, 2, 8), np.float32)
    assert not trial.on_gpu().passed
    trial.outputs["dx"][..., 1::2] = trial.question.sources["dy"].fetch(None)
    assert_alike(trial.on_gpu(), trial.on_cpu())
    assert trial.on_gpu().passed


@pytest.mark.parametrize(
    "settings", [{"checks": ("equal",)}, {"checks": ("rms",)}, {"rtol": 1e-3}, {"tolerance": 8e4}], ids=str
)
def test_other_rules_decide_alike(gpu, settings):
    trial, verdicts = Trial(gpu, "softmax input=12x70", **settings), set()
    right = trial.outputs["y"]
    for factor in (1, 1 + 1e-6, 1 + 2e-4, 1.5):
        trial.outputs["y"] = right * np.float32(factor)
        assert_alike(judgement := trial.on_gpu(), trial.on_cpu())
        verdicts.add(judgement.passed)
    assert verdicts == {True, False}


def test_values_whose_squares_overflow_get_their_rms(gpu):
    trial = Trial(gpu, "activation input=12x70 dtype=float64", fill="huge", checks=("rms",))
    trial.outputs["y"] *= 1 + 2e-15
    assert trial.on_gpu().checks["y"]["rms"] == pytest.approx(
        trial.on_cpu().checks["y"]["rms"], rel=1e-6, abs=0
    )


def spoiling_on_gpu(trial, spoil):
    reference = trial.op.reference

    def spoiled(step, config, inputs, conventions):
        found = reference(step, config, inputs, conventions)
        return {name: spoil(one) for name, one in found.items()} if inputs.on_gpu else found

    return mock.patch.object(trial.op, "reference", spoiled)


def test_the_cpu_does_not_confirm_a_false_alarm(gpu):
    trial = Trial(gpu, "batchnorm input=5x6x4x3")
    with (
        spoiling_on_gpu(trial, lambda one: replace(one, value=one.value + 1)),
        pytest.raises(HarnessError, match="the GPU failed"),
    ):
        trial.on_gpu()


def test_the_sample_shows_a_false_pass(gpu):
    trial = Trial(gpu, "layernorm input=12x70", step=1)
    trial.outputs["dx"] += 1
    with (
        spoiling_on_gpu(trial, lambda one: Expected(one.value, 9.0)),
        pytest.raises(HarnessError, match="the GPU passed dx"),
    ):
        trial.on_gpu()
    assert tiles.region_shape((12, 70), trial.sample["dx"]) == (1, 70)


@pytest.mark.parametrize(
    ("error", "warning"),
    [(NotImplementedError, ""), (MemoryError("no room"), "no room"), (AttributeError("cumsum"), "cumsum")],
)
def test_what_the_gpu_cannot_do_is_judged_on_the_cpu(gpu, error, warning):
    trial = Trial(gpu, "softmax input=12x70")
    with spoiling_on_gpu(trial, mock.Mock(side_effect=error)):
        right = trial.on_gpu()
        trial.outputs["y"][7, 7] += 1
        assert (right.passed, right.judged_on, trial.on_gpu().passed) == (True, "cpu", False)
    assert warning in right.warning and bool(warning) == bool(right.warning)


def test_a_nan_frees_no_more_of_a_convolution_than_on_the_cpu(gpu):
    trial = Trial(gpu, "convolution input=4x3x7x6 filters=5 window=3 pad=1")
    x = trial.question.sources["x"].fetch(None)
    x[0, 0, 0, 0], trial.question.conventions["nan"] = np.nan, "any"
    trial.question.sources["x"], trial.outputs["y"][0] = Stored.of(x), np.nan
    assert trial.on_gpu().passed
    trial.outputs["y"][3] += 9
    assert not trial.on_gpu().passed


@pytest.mark.parametrize("settings", [{"checks": ("equal",)}, {"rtol": 1e-18}], ids=str)
def test_a_rule_that_is_tighter_than_the_references_rounding_gets_the_cpus_verdict(gpu, settings):
    trial = Trial(gpu, "softmax input=12x70 dtype=float64", **settings)
    with spoiling_on_gpu(trial, lambda one: replace(one, value=one.value * (1 + 1e-15))):
        assert trial.on_gpu().passed


@pytest.mark.parametrize("mode", ["max", "avg", "avg_in"])
@pytest.mark.parametrize(
    "geometry",
    [
        "window=3 stride=2 pad=1 index_mode=image",
        "window=2 stride=5 pad=3 ceil_mode=true",
        "window=3 dilation=4 pad=2 pad_end=9",
        "window=4 stride=3 ceil_mode=true index_mode=image",
    ],
)
def test_bands_of_a_large_plane_have_the_reference_of_the_whole(gpu, monkeypatch, mode, geometry):
    for limit in ("_LARGEST_PLANE", "_LARGEST_PLANE_WITH_TIES"):
        monkeypatch.setattr(bands, limit, 10)
    for step, fill in ((0, "signed"), (1, "signed"), (0, "ties"), (1, "ties")):
        trial = Trial(gpu, f"pooling input=1x2x131x9 mode={mode} {geometry}", step, fill)
        assert len(trial.split(12)) >= 6
        whole = Judge(trial.references, trial.question, trial.split(12)).whole_reference(
            {name: trial.specs[name] for name in trial.outputs}, {}
        )
        for name, values in whole.items():
            np.testing.assert_allclose(values, trial.expected[name].value, rtol=1e-12)
        assert trial.on_cpu(12).passed and trial.on_gpu(4).passed
        trial.outputs["dx" if step else "y"][0, 1, 20] += 20
        assert not trial.on_cpu(12).passed and not trial.on_gpu(4).passed


def test_the_cpus_reference_is_computed_while_a_slow_kernel_works():
    trial = Trial(None, "pooling input=4x4x128x128 window=3 mode=avg")
    judge = Judge(trial.references, trial.question, trial.split(4))
    computed, reference = threading.Semaphore(0), trial.op.reference
    with mock.patch.object(trial.op, "reference", lambda *asked: (reference(*asked), computed.release())[0]):
        judge.start()
        assert all(computed.acquire(timeout=60) for _ in judge.tiles)
    trial.outputs["y"][3, 3, 5, 5] += 1
    judgement = judge.judge(trial.written(), trial.criteria)
    assert (judgement.checks, judgement.wrong_tiles) == (trial.on_cpu().checks, judge.tiles[-1:])
