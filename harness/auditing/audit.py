"""Runs an op's planted kernels as any implementation is run, each until a case goes wrong."""

from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import tee

from kernsweep.harness.auditing import common_faults
from kernsweep.harness.auditing.findings import Finding
from kernsweep.harness.auditing.planted import Planted
from kernsweep.harness.base import interrupts
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.records import FAILING, CaseRecord
from kernsweep.harness.sweep.request import Request
from kernsweep.harness.workers.fork_client import ForkClient
from kernsweep.harness.workers.runner import Runner


def planted_in(op: Op) -> dict[str, Planted]:
    """The op's own faults, those that every op has, and then its variants, by name."""
    own = _own_planted(op)
    found = own | {name: one for name, one in common_faults.common_faults(op).items() if name not in own}
    return dict(sorted(found.items(), key=lambda entry: entry[1].kind is None))


def _own_planted(op: Op) -> dict[str, Planted]:
    module = op.part("faults")
    return {name: one for name, one in (vars(module).items() if module else ()) if isinstance(one, Planted)}


def implementation_of(op: Op, name: str) -> str:
    """What `--impl` calls that planted kernel."""
    return f"{_home(op) if name in _own_planted(op) else common_faults.__name__}:{name}"


def _home(op: Op) -> str:
    module = op.part("faults")
    is_its_file = op._file and getattr(module, "__file__", op._home) == op._home
    return str(op._file) if is_its_file else getattr(module, "__name__", "")


def audit(
    request: Request, cases: Iterable[Case], chosen: Mapping[str, Planted]
) -> Generator[Finding, None, None]:
    op = request.dataset.op
    if request.dry_run:
        yield from (Finding(name, one.summary, one.kind, "listed", 0) for name, one in chosen.items())
        return
    # Each case is made once, and only when some kernel gets that far.
    walks = tee((case for case in cases if not case.skip_reason), len(chosen))
    with ForkClient(preload=[_home(op)] if op.safe_to_preload and not op._file else ()) as fork_client:
        for (name, planted), walk in zip(chosen.items(), walks, strict=True):
            settings = replace(request.settings, impl=implementation_of(op, name))
            # Only a false alarm's repro lines are printed, so only those are tried in a fresh worker.
            words, confirm = request.space_words(), planted.kind is None
            with Runner(op, settings, fork_client, space_words=words, confirm=confirm) as runner:
                finding = judge(name, planted, runner.run(_that_apply(planted, walk)))
            yield finding


def _that_apply(planted: Planted, cases: Iterable[Case]) -> Iterator[Case]:
    return (case for case in cases if planted.applies(case.config))


def judge(name: str, planted: Planted, records: Iterable[CaseRecord]) -> Finding:
    ran, wrong = 0, None
    for record in records:
        interrupts.check()
        ran += record.status != "skipped"
        if record.status in FAILING:
            wrong = record
            break
    if planted.kind is None:
        outcome = "false_alarm" if wrong else "passed" if ran else "unused"
    elif wrong is None:
        outcome = "missed"
    else:
        outcome = "caught" if wrong.status == planted.status else "broken"
    return Finding(name, planted.summary, planted.kind, outcome, ran, wrong)
