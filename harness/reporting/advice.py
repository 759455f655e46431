"""The decorators that would settle a run's explained failures, written out to be pasted."""

import ast
from collections.abc import Sequence
from typing import Any, NamedTuple

from kernsweep.harness.model.records import RunRecord
from kernsweep.harness.model.spelling import source_of
from kernsweep.harness.reporting.fixes import NAME_LISTS
from kernsweep.harness.reporting.run_facts import is_function
from kernsweep.harness.reporting.text import counted


class Change(NamedTuple):
    step: str
    is_shared: bool
    keyword: str
    value: Any
    needing: int
    settled: int
    """These two are sets of cases, with a bit for each."""
    gives_up: str


def advice_of(run: RunRecord, changes: Sequence[Change]) -> dict[str, Any] | None:
    declared = {step: dict(keywords) for step, keywords in run.declarations.items()}
    edited, losses, settled = {}, {}, 0
    for change in changes:
        # A step that is made by autograd has no decorator of its own.
        step = (
            change.step
            if change.step in declared and not change.is_shared
            else next(iter(declared), change.step)
        )
        step = "forward" if is_function(run) and not declared else step
        value = list(change.value) if change.keyword in NAME_LISTS and change.value else change.value
        edited[step] = keywords = edited.get(step) or dict(declared.get(step, {}))
        keywords[change.keyword] = _merged(keywords.get(change.keyword), change.keyword, value)
        settled |= change.needing & change.settled
        written = f"{change.keyword}={source_of(value)}"
        needing, sentence = losses.get(written, (0, change.gives_up))
        losses[written] = needing | change.needing, sentence
    # Under `--conventions default`, it may say so already.
    steps = [
        step
        for step in dict.fromkeys([*declared, *edited])
        if edited.get(step) not in (None, declared.get(step))
    ]
    if not steps:
        return None
    return {
        "decorators": [_decorator(run, step, edited[step]) for step in steps],
        "is_whole": bool(declared),
        "settles": settled.bit_count(),
        "gives_up": [
            f"{written} ({counted(needing.bit_count(), 'case')}): {sentence}"
            for written, (needing, sentence) in losses.items()
        ],
    }


def _merged(source: str | None, keyword: str, value: Any) -> str:
    """The keyword's new source. Tensors and axes that it names already stay."""
    if source is None or keyword not in (*NAME_LISTS, "takes"):
        return source_of(value)
    try:
        old = ast.literal_eval(source)
        if keyword == "takes":
            return source_of({**(old or {}), **value})
        return source_of(list(dict.fromkeys([*([old] if isinstance(old, str) else old or ()), *value])))
    except (ValueError, TypeError, SyntaxError):  # As with `torch.float16`.
        return f"{{**{source}, {source_of(value)[1:]}" if keyword == "takes" else source_of(value)


def _decorator(run: RunRecord, step: str, keywords: dict[str, str]) -> str:
    arguments = [f"{name}={source}" for name, source in keywords.items()]
    if is_function(run) and step == "forward":
        return f"@{run.op}.kernel({', '.join(arguments)})"
    return f"@ks.kernel({', '.join([source_of(f'{run.op}.{step}'), *arguments])})"
