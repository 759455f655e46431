from types import SimpleNamespace

import pytest

from kernsweep.harness.model.axes import Axis, whole
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.settings import Selection
from kernsweep.harness.space.dataset import Dataset, load_dataset
from kernsweep.harness.space.space import Space
from kernsweep.harness.space.values import ValueList


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes as a dataset file, and gives its name."""

    def save(content):
        path = tmp_path / "pool.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return save


@pytest.fixture
def space_of(saved):
    """The whole space of a pooling dataset with this text."""

    def make(text, **selection):
        return Space(load_dataset(saved("op: pooling\n" + text)), Selection(**{"all": True, **selection}))

    return make


@pytest.fixture
def grid():
    """The space of an op whose axes a0, a1, ... are plain numbers, and which runs where `runs` says so."""

    def make(sizes, runs=lambda *_: True, **selection):
        class Grid(Op):
            name = "grid"
            axes = tuple(Axis(f"a{number}", whole(), "", 0) for number in range(len(sizes)))
            fills = reference = None

            def tensors(self, config):
                return {}

            def configure(self, values):
                return SimpleNamespace(**values)

            def skip_reason(self, config):
                return None if runs(*vars(config).values()) else "cannot run"

        axes = {f"a{number}": ValueList(range(size)) for number, size in enumerate(sizes)}
        return Space(Dataset(Grid(), "grid", axes), Selection(**selection))

    return make
