"""The decorators that would settle a run's explained failures, written out to be pasted."""

import ast
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from kernsweep.harness.model.records import RunRecord
from kernsweep.harness.model.spelling import source_of
from kernsweep.harness.reporting.fixes import NAME_LISTS
from kernsweep.harness.reporting.run_facts import is_function
from kernsweep.harness.reporting.text import counted

NOT_EMPTY = "lambda c: 0 not in c.input"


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
    """As in the summary record."""
    edited = defaultdict(dict, {step: dict(keywords) for step, keywords in run.declarations.items()})
    needing, sentences, settled = defaultdict[str, int](int), {}, 0
    for change in changes:
        keyword, keywords = change.keyword, edited[_decorated_step(run, change)]
        is_list = keyword in NAME_LISTS and isinstance(change.value, tuple)
        value = list(change.value) if is_list else change.value
        keywords[keyword] = _merged(keywords.get(keyword), keyword, value)
        written = keyword_source(keyword, value)
        needing[written] |= change.needing
        sentences[written] = change.gives_up
        settled |= change.needing & change.settled
    # Under `--conventions default`, a decorator may say so already.
    steps = [step for step in edited if edited[step] != run.declarations.get(step)]
    if not steps:
        return None
    return {
        "decorators": [_decorator(run, step, edited[step]) for step in steps],
        "is_whole": bool(run.declarations),
        "settles": settled.bit_count(),
        "gives_up": [
            f"{written} ({counted(cases.bit_count(), 'case')}): {sentences[written]}"
            for written, cases in needing.items()
        ],
    }


def keyword_source(keyword: str, value: Any) -> str:
    return f"{keyword}={_merged(None, keyword, value)}"


def _decorated_step(run: RunRecord, change: Change) -> str:
    """A step that is made by autograd has no decorator of its own, and a shared convention needs only one."""
    if change.step in run.declarations and not change.is_shared:
        return change.step
    return next(iter(run.declarations), "forward" if is_function(run) else change.step)


def _merged(source: str | None, keyword: str, value: Any) -> str:
    """The keyword's new source. Tensors and axes that it names already stay."""
    if keyword == "where":
        return value if source in (None, "None", value) else _both(value, str(source))
    if source is None or keyword not in (*NAME_LISTS, "takes"):
        return source_of(value)
    try:
        old = ast.literal_eval(source)
        if keyword == "takes":
            return source_of({**(old or {}), **value})
        return source_of(list(dict.fromkeys([*([old] if isinstance(old, str) else old or ()), *value])))
    except (ValueError, TypeError, SyntaxError):  # As with `torch.float16`.
        return f"{{**{source}, {source_of(value)[1:]}" if keyword == "takes" else source_of(value)


def _both(test: str, source: str) -> str:
    """`test` is a lambda of `c`, and `source` anything that can be called."""
    is_alike = source.startswith("lambda c: ")
    return f"{test} and ({source.removeprefix('lambda c: ')})" + "(c)" * (not is_alike)


def _decorator(run: RunRecord, step: str, keywords: dict[str, str]) -> str:
    arguments = [f"{name}={source}" for name, source in keywords.items()]
    if is_function(run) and step == "forward":
        return f"@{run.op}.kernel({', '.join(arguments)})"
    return f"@ks.kernel({', '.join([source_of(f'{run.op}.{step}'), *arguments])})"
