"""The quick way must pass just what the ordinary one passes, and leave the same record."""

import threading
from dataclasses import dataclass, replace
from unittest import mock

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from kernsweep.harness.data import tiles
from kernsweep.harness.data.generate import make_recipe
from kernsweep.harness.data.sources import Filled, Stored, TileArrays
from kernsweep.harness.data.widening import decode, encoded, narrow, widen
from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.dtypes import DTYPES
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.opkit import allowed_error
from kernsweep.harness.verdict.judge import Judge
from kernsweep.harness.verdict.references import Question, References
from kernsweep.harness.verdict.streaming import stream_for, streamed_tallies
from kernsweep.harness.verdict.tally import criteria_for, judge_output
from kernsweep.ops.pooling import OP, streams

FORWARD, BACKWARD = OP.steps
CONVENTIONS = {
    **{convention.name: convention.choices[0] for convention in OP.conventions},
    "accumulate": "float32",
    "flush_subnormals": False,
}
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


@dataclass
class Trial:
    question: Question
    tiles: list
    stream: object
    expected: dict
    outputs: dict

    def criteria(self, **options):
        return {
            name: criteria_for(
                Settings(**options),
                self.question.specs[name].dtype,
                positions=name == "indices",
                flushes=False,
                rms_fill=False,
            )
            for name in self.outputs
        }

    def sources(self):
        return {name: Stored.of(array) for name, array in self.outputs.items()}

    def streamed(self, **options):
        arguments = self.sources(), self.criteria(**options)
        return [streamed_tallies(self.stream, self.question, tile, *arguments) for tile in self.tiles]

    def ordinary(self):
        with mock.patch.object(OP, "_stream", return_value=None):
            judge = Judge(References(OP, Settings(cache="off")), self.question, self.tiles)
        return judge.judge(self.sources(), self.criteria())


def trial_of(values, step=FORWARD, fill="signed", indexed=True, band=2**14, tile=2**19, **conventions):
    config, conventions = make_case(OP, values).config, CONVENTIONS | conventions
    specs, contents = OP.tensors(config), OP.fills(config)[fill]
    sources = {
        name: Filled(specs[name], make_recipe(contents[name], specs[name].dtype, name))
        for name in step.inputs
    }
    if step is BACKWARD and indexed and config.mode == "max":
        indices = OP.reference(FORWARD, config, TileArrays(sources, {}), conventions)["indices"].value
        sources["indices"] = Stored.of(narrow(indices, specs["indices"].dtype))
    names = [name for name in OP.outputs_for(config, step) if name in specs]
    question = Question(
        config, step, conventions, {name: specs[name] for name in (*sources, *names)}, sources
    )
    expected = OP.reference(step, config, TileArrays(sources, {}), conventions)
    with mock.patch.object(streams, "BAND_ELEMENTS", band), mock.patch.object(tiles, "TILE_ELEMENTS", tile):
        parts = tiles.tiles_of(OP, config, step, question.specs, None), stream_for(OP, question)
    return Trial(
        question, *parts, expected, {name: narrow(expected[name].value, specs[name].dtype) for name in names}
    )


@st.composite
def trials(draw):
    rank = draw(st.integers(1, 3))

    def sizes(low, high):
        return draw(st.tuples(*[st.integers(low, high)] * rank))

    window = sizes(1, 3)
    values = {
        "input": (
            draw(st.integers(1, 3)),
            draw(st.integers(1, 3)),
            draw(st.integers(5, 40)),
            *sizes(5, 7)[1:],
        ),
        "window": window,
        "stride": (draw(st.sampled_from([1, 1, 2, 2, 3, 4, 11, 39])), *sizes(1, 4)[1:]),
        "pad": tuple(draw(st.integers(0, taps - 1)) for taps in window),
        "pad_end": tuple(draw(st.sampled_from([-4, -1, 0, 0, taps - 1])) for taps in window),
        "dilation": sizes(1, 2),
        "ceil_mode": draw(st.booleans()),
        "mode": draw(st.sampled_from(["max", "max", "avg", "avg_in"])),
        "index_mode": draw(st.sampled_from(["mask", "image"])),
        "index_type": draw(st.sampled_from([None, "uint16", "uint32", "uint64"])),
        "with_indices": draw(st.sampled_from([True, True, False])),
        "dtype": draw(st.sampled_from(["float32", "float64", "float16", "bfloat16"])),
    }
    assume(min(make_case(OP, values).config.output) > 0)
    # Numbers too large or too small to square are left to the ordinary way.
    extremes = ("huge", "tiny", "neg_inf", "mixed") if values["dtype"] == "float64" else ()
    trial = trial_of(
        values,
        step=draw(st.sampled_from(OP.steps)),
        fill=draw(st.sampled_from([name for name in OP.fill_names if name not in extremes])),
        indexed=draw(st.booleans()),
        band=draw(st.sampled_from([1, 2**14])),
        tile=draw(st.sampled_from([64, 2**19])),
        overhang=draw(st.sampled_from(["clip", "count"])),
        accumulate=draw(st.sampled_from(["float32", "input"])),
    )
    assume(trial.stream)
    return trial


@seeded
@given(trials())
def test_a_right_output_gets_the_ordinary_record(trial):
    ordinary, streamed = trial.ordinary(), trial.streamed()
    assert ordinary.passed and all(streamed)
    for name, criteria in trial.criteria().items():
        check, telling = judge_output([tallies[name] for tallies in streamed], criteria)
        assert check == pytest.approx(ordinary.checks[name], rel=1e-9, abs=0)
        assert telling == (name in ordinary.telling)


@seeded
@given(trials(), st.data())
def test_one_changed_element_passes_just_if_it_is_within_the_ordinary_bound(trial, data):
    name = data.draw(st.sampled_from(sorted(trial.outputs)))
    output, expected, dtype = trial.outputs[name], trial.expected[name], trial.question.specs[name].dtype
    at = np.unravel_index(data.draw(st.integers(0, output.size - 1)), output.shape)
    value, allowed = expected.value[at], allowed_error(expected, dtype.name)[at]
    assume(np.isfinite(value) and abs(value) + allowed < dtype.max)
    step = max(allowed, abs(value) * dtype.epsilon, dtype.min_subnormal) if dtype.is_float else 1
    change = data.draw(st.sampled_from([-3, -1.2, -0.8, 0.8, 1.2, 3, np.nan, np.inf]))
    output[at] = narrow(np.array([value + change * step]), dtype)[0]
    assert all(trial.streamed()) == (abs(float(output[at]) - value) <= allowed)


@pytest.mark.parametrize("step", OP.steps)
@pytest.mark.parametrize("left_out", [0, 1, -1])
def test_bands_that_leave_a_gap_pass_nothing(step, left_out):
    trial = trial_of({"input": (1, 1, 40, 5)}, step, band=1)
    assert len(trial.stream.bands) > 2 and all(trial.streamed())
    trial.stream = trial.stream._replace(bands=np.delete(trial.stream.bands, left_out, axis=0))
    assert trial.streamed() == [None]


@pytest.mark.parametrize("mode", ["max", "avg"])
@pytest.mark.parametrize("geometry", [{"stride": (199, 1)}, {"pad_end": (-190, 0)}])
def test_a_lone_band_that_is_shorter_than_its_plane_is_read_from_each_plane(geometry, mode):
    trial = trial_of({"input": (1, 4, 200, 200), "mode": mode, **geometry})
    assert len(trial.stream.bands) == 1 and trial.stream.bands[0, 0, 1] < 200 * 200
    assert all(trial.streamed())


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_loop_that_raises_passes_nothing():
    def raising(integers, reals, band, count, values, work):
        for i in range(values.shape[1]):
            values[1, i] = work[0, i] = 0
        if integers[0] < 0:
            raise MemoryError
        return 1

    trial = trial_of({"input": (1, 1, 6), "mode": "avg"})
    trial.outputs["y"][:] = 0
    trial.stream = trial.stream._replace(loop=raising)
    assert all(trial.streamed())
    trial.stream.integers[0] = -1
    assert trial.streamed() == [None]


@pytest.mark.parametrize(
    "options", [{"tolerance": 1000.0}, {"rtol": 0.5}, {"checks": ("rms",)}, {"checks": ("bound", "equal")}]
)
def test_other_rules_are_left_to_the_ordinary_way(options):
    trial = trial_of({"input": (2, 2, 6, 6)}, BACKWARD)
    assert all(trial.streamed()) and trial.streamed(**options) == [None]


def test_a_broadcast_input_is_left_to_the_ordinary_way():
    assert trial_of({"input": (2, 2, 6, 6), "layout": (0, 36, 6, 1)}).stream is None


def test_another_choice_among_ties_still_passes_and_a_wrong_tile_is_named():
    trial = trial_of({"input": (4, 1, 8, 8), "window": (2,)}, fill="ties", tile=64)
    x, y = trial.question.sources["x"].read(None), trial.expected["y"].value
    tied = (x[:, :, 1:, 1:] == y) & (trial.outputs["indices"] != 3)
    trial.outputs["indices"][tuple(np.argwhere(tied)[0])] = 3
    judge = Judge(References(OP, Settings(cache="off")), trial.question, trial.tiles)
    assert judge.is_patient and not all(trial.streamed())
    assert judge.judge(trial.sources(), trial.criteria()).passed
    trial.outputs["y"][2, 0, 0, 0] += 1
    assert judge.judge(trial.sources(), trial.criteria()).wrong_tiles == [trial.tiles[2]]


def test_outputs_in_another_layout_and_index_type_are_streamed():
    trial = trial_of({"input": (2, 3, 9, 9)}, tile=100)
    trial.outputs = {
        "y": np.asfortranarray(trial.outputs["y"]),
        "indices": trial.outputs["indices"].astype("i2"),
    }
    assert all(trial.streamed())
    assert not all(replace(trial, outputs={**trial.outputs, "y": trial.outputs["y"][::-1]}).streamed())


@pytest.mark.parametrize("name", DTYPES)
def test_every_type_is_decoded_as_numpy_converts_it(name):
    size = DTYPES[name].itemsize
    bits = np.arange(2**16) if size == 2 else np.random.default_rng(0).integers(0, 2**64, 4096, np.uint64)
    array = bits.astype(f"u{size}").view(DTYPES[name].numpy)
    decoded = np.empty(len(array) - 7)
    decode(decoded, 7, *encoded(array))
    np.testing.assert_array_equal(decoded, array[7:].astype(np.float64))
    np.testing.assert_array_equal(widen(array[::-1]), array[::-1].astype(np.float64))


@pytest.mark.parametrize("window", [3, 9], ids=["light", "heavy"])
def test_the_reference_is_computed_while_a_slow_kernel_works(window):
    trial = trial_of({"input": (4, 4, 128, 128), "window": (window,), "mode": "avg"}, tile=2**16)
    judge = Judge(References(OP, Settings(cache="off")), trial.question, trial.tiles)
    computed, reference = threading.Semaphore(0), OP.reference
    with mock.patch.object(OP, "reference", lambda *asked: (reference(*asked), computed.release())[0]):
        judge.start()
        assert all(computed.acquire(timeout=60) for _ in trial.tiles)
    trial.outputs["y"][3, 3, 5, 5] += 1
    judgement = judge.judge(trial.sources(), trial.criteria())
    assert (judgement.checks, judgement.wrong_tiles) == (trial.ordinary().checks, trial.tiles[-1:])
