"""Grades in words: of one solution, and the shares among many."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from kernsweep.harness.model.records import GRADES, SummaryRecord
from kernsweep.harness.reporting.text import counted, number

_LAUNCHED = {
    "own": "it does work of its own, outside PyTorch's operators",
    "pytorch": "it launched no kernel of its own, only PyTorch's",
    "graph": "it replays a CUDA graph, whose kernels may be its own or PyTorch's",
}
_SPEEDUPS = (0, 0.5, 1, 1.5, 2)
_LONGEST_REASON = 200


def fact_lines(facts: Mapping[str, Any]) -> Iterator[str]:
    """`facts` are a summary's `grading`, with its `speedup`."""
    if facts.get("own_sizes") is False:
        yield "the task's own sizes did not run"
    if facts.get("other_sizes") is False:
        yield "no size could be changed: the task has none at the top level of its file"
    if facts.get("other_data") is False:
        yield "only the task's own data ran: other values found no place in it"
    if facts.get("launched") in _LAUNCHED:
        yield _LAUNCHED[facts["launched"]]
    if facts.get("allclose") is not None:
        yield f"KernelBench's allclose {'passes' if facts['allclose'] else 'fails'} it"
    for name, rival in (("speedup", "eager PyTorch"), ("speedup_over_compiled", "torch.compile")):
        if facts.get(name):
            yield f"speedup over {rival}: {number(facts[name], 3)}"


def first_line(summary: SummaryRecord) -> str:
    reason = str(summary.grading.get("reason") or "").strip().partition("\n")[0]
    return reason if len(reason) <= _LONGEST_REASON else f"{reason[:_LONGEST_REASON]}..."


def solution_line(summary: SummaryRecord) -> str:
    speedup = f", speedup {number(summary.speedup, 3)}" if summary.speedup else ""
    smaller = ", not at its own sizes" * (summary.grading.get("own_sizes") is False)
    reason = first_line(summary) if summary.grade else summary.stopped
    return f"{summary.grade or 'no grade':9}  {summary.impl}{speedup}{smaller}" + f": {reason}" * bool(reason)


def share_lines(summaries: Sequence[SummaryRecord]) -> Iterator[str]:
    """Beside each share, how many of those solutions KernelBench's rule passes."""
    counts, total = Counter(one.grade for one in summaries), len(summaries)
    passed = Counter(one.grade for one in summaries if one.grading.get("allclose"))
    yield f"{'grade':10}{'solutions':>10}{'share':>8}{'pass allclose':>15}"
    for grade in GRADES:
        yield f"{grade:10}{counts[grade]:10}{counts[grade] / total:8.1%}{passed[grade]:15}"
    yield f"{'all':10}{total:10}{'':8}{passed.total():15} ({passed.total() / total:.1%})"
    if unknown := sum(one.grading.get("allclose") is None for one in summaries):
        yield f"allclose was not tried on {counted(unknown, 'solution')}"
    if borrowed := sum(one.grading.get("launched") == "pytorch" for one in summaries):
        yield f"{counted(borrowed, 'solution')} launched only PyTorch's kernels"
    good = [one for one in summaries if one.grade in ("right", "narrow") and not one.exit_status]
    rivals = {"eager PyTorch": [one.speedup for one in good]}
    rivals["torch.compile"] = [one.grading.get("speedup_over_compiled") for one in good]
    for rival, speedups in rivals.items():
        if any(speedups):
            counted_in = [sum(not p or (one or 0) > p for one in speedups) for p in _SPEEDUPS]
            shares = (
                f"fast_{p:g} {count / total:.1%}" for p, count in zip(_SPEEDUPS, counted_in, strict=True)
            )
            yield f"over {rival}: {', '.join(shares)}"
