"""Sweeps from Python. Every keyword is a flag of `kernsweep run`, with `_` for `-`."""

import contextlib
import os
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

from kernsweep.harness.api.carrying import keep_for_repro
from kernsweep.harness.api.failure_text import sweep_text
from kernsweep.harness.api.functions import Impl, impl_text, refuse_while_loading
from kernsweep.harness.api.keywords import read_keywords
from kernsweep.harness.base.errors import ExitStatus, UsageError
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.records import RED, CaseRecord, Record, RunRecord, SummaryRecord
from kernsweep.harness.model.settings import Conduct
from kernsweep.harness.reporting.jsonl import JsonLinesFile
from kernsweep.harness.reporting.junit import JUnitFile
from kernsweep.harness.space import dataset as stored
from kernsweep.harness.sweep.sweep import select_cases
from kernsweep.harness.sweep.sweep import sweep as sweep_records


class Dataset(Sequence[Case]):
    """The cases that `kernsweep run NAME --all` lists with these options, each made when asked for."""

    def __init__(self, source: str | stored.Dataset, options: Mapping[str, Any]) -> None:
        """Use `load_dataset` or `dataset_from_module`."""
        request = read_keywords(source, options)
        self._source, self._options = source, dict(options)
        self._selected = select_cases(request)[1]
        self.name: str = request.dataset.name
        self.op: str = request.dataset.op.name
        self.description: str = request.dataset.description

    def __len__(self) -> int:
        return self._selected.count

    @overload
    def __getitem__(self, position: int) -> Case: ...

    @overload
    def __getitem__(self, position: slice) -> list[Case]: ...

    def __getitem__(self, position: int | slice) -> Case | list[Case]:
        try:
            chosen = range(self._selected.count)[position]
        except IndexError:
            raise IndexError(
                f"{self.name} has {self._selected.count} cases, and no case {position}"
            ) from None
        return [self[one] for one in chosen] if isinstance(chosen, range) else self._selected.case_at(chosen)

    def __iter__(self) -> Iterator[Case]:
        return iter(self._selected)

    def __repr__(self) -> str:
        return f"<kernsweep.Dataset {self.name}: {self._selected.count} {self.op} cases>"


Source = str | os.PathLike[str] | Dataset


@dataclass(frozen=True)
class Results:
    """The records of one sweep."""

    run: RunRecord
    cases: Sequence[CaseRecord]
    summary: SummaryRecord

    @property
    def failures(self) -> list[CaseRecord]:
        return [case for case in self.cases if case.status in RED]

    @property
    def passed(self) -> bool:
        """Whether something was verified, and nothing went wrong."""
        verified = any(case.status in ("passed", "xfailed") for case in self.cases)
        return verified and self.summary.exit_status == ExitStatus.PASSED

    def __bool__(self) -> bool:
        """So that `assert kernsweep.run(...)` is no free pass."""
        return self.passed

    def __repr__(self) -> str:
        return f"<kernsweep.Results {self.run.dataset} on {self.run.impl}: {dict(self.summary.counts)}>"


def load_dataset(name: Source, /, **options: Any) -> Dataset:
    """A shipped dataset, a YAML file, a file to import, or an op. Options such as `limit`, `cover` and pins
    choose its cases, and stay with it in a later `run`."""
    return Dataset(*unpack(name, options))


def dataset_from_module(
    module: Callable[..., Any],
    example_input: Any,
    op: str | None = None,
    path: str | os.PathLike[str] | None = None,
) -> Dataset:
    """The cases of one op in the PyTorch call `module(example_input)`; also written to `path`, if given."""
    from kernsweep.harness.importing import torch_modules

    return Dataset(torch_modules.dataset_from_module(module, example_input, op, path), {})


def sweep(dataset: Source, /, impl: Impl | None = None, **options: Any) -> Generator[Record, None, None]:
    """The records as they come: a run record, one for each case, and a summary. Close it to stop early."""
    refuse_while_loading()
    source, options = unpack(dataset, options, impl)
    request = read_keywords(source, options)
    has_name = isinstance(source, str) or os.path.isfile(source.name)

    def records() -> Generator[Record, None, None]:
        with contextlib.closing(sweep_records(request)) as swept:
            for record in swept:
                if isinstance(record, CaseRecord) and record.status in RED:
                    keep_for_repro(record.impl)
                    record = record if has_name else replace(record, repro_index=None)
                yield record

    return written(records(), request)


def written(records: Generator[Record, None, None], conduct: Conduct) -> Generator[Record, None, None]:
    """The same records, each after it has gone to the files that were asked for."""
    with contextlib.ExitStack() as stack:
        files: list[Any] = []
        for record in stack.enter_context(contextlib.closing(records)):
            if isinstance(record, RunRecord):
                kinds = ((JsonLinesFile, conduct.jsonl), (JUnitFile, conduct.junit))
                files = [stack.enter_context(contextlib.closing(kind(path))) for kind, path in kinds if path]
            for file in files:
                file.write(record)
            yield record
            if isinstance(record, SummaryRecord) and record.exit_status == ExitStatus.INTERRUPTED:
                raise KeyboardInterrupt


def run(dataset: Source, /, impl: Impl | None = None, **options: Any) -> Results:
    """Runs every case. A kernel that fails or crashes is a record; only bad options and the like raise."""
    return results_of(sweep(dataset, impl, **options))


def results_of(records: Iterator[Record]) -> Results:
    first, *middle, last = records
    assert isinstance(first, RunRecord) and isinstance(last, SummaryRecord)
    return Results(first, [record for record in middle if isinstance(record, CaseRecord)], last)


def assert_passes(dataset: Source, /, impl: Impl | None = None, **options: Any) -> Results:
    """As `run`, but raises AssertionError, with repro lines, if a case went wrong or nothing was verified."""
    __tracebackhide__ = True
    results = run(dataset, impl, **options)
    if not results.passed:
        raise AssertionError(sweep_text(results.run.dataset, results.failures, results.summary))
    return results


def _pins(given: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return dict(given)
    return dict(
        str(text).partition("=")[::2] for text in (given if isinstance(given, list | tuple) else [given])
    )


def unpack(
    dataset: Source, options: Mapping[str, Any], impl: Impl | None = None
) -> tuple[str | stored.Dataset, dict[str, Any]]:
    """What `read_keywords` takes."""
    if not isinstance(dataset, str | os.PathLike | Dataset):
        raise UsageError(f"the dataset is {dataset!r}; give a name, a path, or what load_dataset returns")
    source, earlier = (
        (dataset._source, dataset._options) if isinstance(dataset, Dataset) else (os.fsdecode(dataset), {})
    )
    if earlier.get("set") and options.get("set"):
        options = {**options, "set": _pins(earlier["set"]) | _pins(options["set"])}
    options = {**earlier, **options, **({} if impl is None else {"impl": impl})}
    return source, options | {
        name: impl_text(options[name]) for name in ("impl", "against") if options.get(name) is not None
    }
