"""One fill's way through a case's steps, and saving it for `--dump`."""

from dataclasses import dataclass, field
from pathlib import Path

from kernsweep.harness.data.files import dump_case
from kernsweep.harness.data.sources import Source
from kernsweep.harness.data.widening import narrow
from kernsweep.harness.execution.call import Written
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.tensors import TensorSpec
from kernsweep.harness.verdict.judge import Judge


@dataclass(slots=True)
class FillRun:
    fill: str
    sources: dict[str, Source]
    """The inputs, and the outputs that have passed so far."""
    specs: dict[str, TensorSpec]
    calls: list[tuple[Judge, Written]] = field(default_factory=list)
    first_judge: Judge | None = None
    """Set if the first reference was begun ahead of the case."""

    def dump(self, root: str, op: Op, case: Case, *, with_reference: bool) -> Path:
        inputs = [name for step in op.steps for name in step.inputs if name in self.specs]
        tensors = {name: narrow(self.sources[name].read(None), self.specs[name].dtype) for name in inputs}
        for judge, written in self.calls:
            tensors |= {name: output.fetch(None) for name, output in written.outputs.items()}
            if with_reference:
                expected = judge.whole_reference(written.specs, written.outputs)
                tensors |= {f"expected_{name}": values for name, values in expected.items()}
        known = [prefix + name for step in op.steps for name in step.outputs for prefix in ("", "expected_")]
        return dump_case(root, case, self.fill, tensors, known)
