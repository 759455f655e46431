from pathlib import Path

import pytest

from kernsweep.harness.model.case import make_case
from kernsweep.harness.model.registry import find_op
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.workers.runner import Runner

pytest.importorskip("torch")

REFERENCES = Path(__file__).with_name("references.py")


@pytest.fixture
def judged(tmp_path):
    """The records of one of a file's kernels, on cases written as "rows=3 dtype=float16"."""

    def run(reference, kernel, *cases, file=REFERENCES, **settings):
        op = find_op(f"{file}:{reference}")
        pairs = [dict(word.split("=") for word in case.split()) for case in cases or [""]]
        values = [{name: op.find_axis(name).parse(text) for name, text in one.items()} for one in pairs]
        impl = kernel if kernel == "reference" else f"{file}:{kernel}"
        settings = Settings(**{"impl": impl, "jobs": 1, "cache_dir": str(tmp_path / "cache"), **settings})
        with Runner(op, settings, confirm=False) as runner:
            records = list(runner.run([make_case(op, one, index) for index, one in enumerate(values)]))
        return records if len(records) > 1 else records[0]

    return run
