"""`kernsweep list`: ops, datasets and implementations, and why one cannot run here."""

import contextlib
from collections.abc import Iterator, Sequence

from kernsweep.harness.base.errors import ExitStatus, HarnessError, Unavailable, UsageError
from kernsweep.harness.implementations.finding import missing_requirement
from kernsweep.harness.model.axes import Choice
from kernsweep.harness.model.op import MakesAnOp, Op
from kernsweep.harness.model.registry import entry_points, op_names, op_or_function, shipped_datasets
from kernsweep.harness.model.settings import Selection, Settings
from kernsweep.harness.options.parser import Parser, checked
from kernsweep.harness.reporting.text import one_line
from kernsweep.harness.space.dataset import describe_if_a_function, load_dataset
from kernsweep.harness.space.space import Space
from kernsweep.harness.workers.fork_client import ForkClient
from kernsweep.harness.workers.runner import Runner


def main(arguments: Sequence[str]) -> int:
    sections = {"ops": _op_rows, "datasets": _dataset_rows, "implementations": _implementation_rows}
    parser = Parser("list", "Lists ops, datasets and implementations, and says why one cannot run here.")
    parser.add_argument("section", nargs="?", type=checked(Choice(list(sections))), help=", ".join(sections))
    wanted = parser.parse(arguments).section
    for title, rows in sections.items():
        if wanted in (None, title):
            print(f"{title}:")
            for name, text in rows():
                print(f"  {one_line(name):22} {one_line(text)}", flush=True)
    return ExitStatus.PASSED


def _op_rows() -> Iterator[tuple[str, str]]:
    for name in op_names():
        try:
            yield name, op_or_function(name).summary
        except UsageError as error:
            yield name, f"cannot be used: {error}"


def _dataset_rows() -> Iterator[tuple[str, str]]:
    for name, path in sorted(shipped_datasets().items()):
        try:
            if (description := describe_if_a_function(path)) is not None:
                yield name, description
                continue
            dataset = load_dataset(name)
            yield (
                name,
                f"{Space(dataset, Selection(all=True)).size} cases. {dataset.description or ''}".rstrip(),
            )
        except UsageError as error:
            yield name, f"cannot be used: {error}"


def _implementation_rows() -> Iterator[tuple[str, str]]:
    ops: list[Op | MakesAnOp] = []
    for name in op_names():
        with contextlib.suppress(UsageError):
            ops.append(op_or_function(name))
    with ForkClient() as fork_client:
        for name in dict.fromkeys(name for op in ops for name in op.implementations):
            having = [op for op in ops if name in op.implementations]
            first = min(having, key=lambda op: isinstance(op, MakesAnOp))
            which = "" if len(having) == len(ops) else f" ({', '.join(op.name for op in having)})"
            yield (
                name,
                f"{first.implementations[name].help}{which}: {_state([first], name, fork_client)}",
            )
        for name, point in entry_points("implementations").items():
            yield name, f"{point.value}: {_state(ops, name, fork_client)}"


def _state(ops: Sequence[Op | MakesAnOp], impl: str, fork_client: ForkClient) -> str:
    """Found by loading it in a worker, as a run would. A function is not loaded, as that takes PyTorch."""
    problem = missing_requirement(["torch"]) or "runs where PyTorch does"
    for op in (op for op in ops if isinstance(op, Op)):
        try:
            with Runner(op, Settings(impl=impl), fork_client) as runner:
                return f"runs on {runner.info.device}"
        except (UsageError, Unavailable, HarnessError) as error:
            problem = str(error).removeprefix(f"{impl} ")
    return problem
