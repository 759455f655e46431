import numpy as np
import pytest

from kernsweep.harness.implementations.checking import COMMON_CONVENTIONS
from kernsweep.harness.model.case import make_case
from kernsweep.ops.convolution import OP

STEPS = {output: step for step in OP.steps for output in step.outputs}


@pytest.fixture(scope="session")
def configure():
    """A config from text such as "input=1x2x6x6 filters=4"."""

    def from_text(text):
        pairs = (word.split("=") for word in text.split())
        return make_case(OP, {name: OP.find_axis(name).parse(value) for name, value in pairs}, 0).config

    return from_text


@pytest.fixture(scope="session")
def expect():
    """The reference's answer for one output."""

    def answer(output, config, inputs, **declared):
        conventions = {each.name: each.choices[0] for each in (*COMMON_CONVENTIONS, *OP.conventions)}
        arrays = {name: np.array(values, float) for name, values in inputs.items()}
        with np.errstate(all="ignore"):
            return OP.reference(STEPS[output], config, arrays, conventions | declared)[output]

    return answer


@pytest.fixture(scope="session")
def draw_inputs():
    def draw(config):
        random, specs = np.random.default_rng(0), OP.tensors(config)
        return {
            name: random.normal(size=specs[name].shape)
            for name in ("x", "weight", "dy", "bias")
            if name in specs
        }

    return draw
