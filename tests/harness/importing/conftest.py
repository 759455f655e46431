from dataclasses import dataclass

import pytest

from kernsweep.harness.importing.files import import_dataset
from kernsweep.harness.model.case import make_case


@dataclass
class Import:
    configs: list
    names: list
    report: str

    def column(self, axis):
        return [getattr(config, axis) for config in self.configs]


@pytest.fixture
def imported(tmp_path):
    """Saves text or bytes as a file, and imports it."""

    def run(content, name="file", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        dataset, lines = import_dataset(path, **options)
        configs = [make_case(dataset.op, row.values).config for row in dataset.rows]
        return Import(configs, [row.name for row in dataset.rows], "\n".join(lines))

    return run
