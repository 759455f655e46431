"""A report as Markdown, for a CI job's summary."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from kernsweep.harness.reporting.report import Report
from kernsweep.harness.reporting.sections import Item, sections, sweep_outcome, sweep_place
from kernsweep.harness.reporting.text import for_log, is_web_link, one_line

# GitHub drops a job summary of more than 1 MiB.
MAX_BYTES = 1_000_000
_MAX_TEXT = 500
_MAX_DETAIL_LINES = 30

# An underscore inside a word is no markup. A colon or a dot can start a bare link or an emoji.
_MARKUP = re.compile(
    r"[\\`*\[\]|~#$!@]|(?<![^\W_])_|_(?![^\W_])|:(?=[/\w+-])|(?<=www)\.|^[-+]|(?<=\d)[.)](?= )"
)
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def markdown(report: Report) -> str:
    kept, size = [], 0
    for piece in _pieces(report):
        size += len(piece.encode()) + 1
        if size > MAX_BYTES:
            kept.append("\nThe rest is cut, to fit a job summary.")
            break
        kept.append(piece)
    return "\n".join(kept) + "\n"


def _pieces(report: Report) -> Iterator[str]:
    yield f"# kernsweep {_text(report.headline())}"
    for section in sections(report):
        yield f"\n## {section.heading}\n"
        yield from map(_item, section.items)
        if section.more:
            yield f"- and {section.more} more"
    yield "\n## Runs\n\n| run | outcome | where |\n| --- | --- | --- |"
    for sweep in report.sweeps:
        cells = (sweep.title, sweep_outcome(sweep), sweep_place(sweep))
        yield f"| {' | '.join(map(_text, cells))} |"
    yield from (f"| {_text(cell)} | never ran | |" for cell in report.absent_cells)


def _item(item: Item) -> str:
    link = f" ({_text(item.link)})" if item.link else ""
    if is_web_link(item.link):
        link = f" (<{quote(item.link, safe=':/?#@&=+%,;~')}>)"
    details = [_cut(line) for line in item.details[:_MAX_DETAIL_LINES]]
    details += ["..."] * (len(item.details) > _MAX_DETAIL_LINES)
    return "\n".join(
        [f"- {_text(item.text)}{link}", *_fenced("text", details), *_fenced(item.language, item.commands)]
    )


def _fenced(language: str, lines: Sequence[str]) -> list[str]:
    if not lines:
        return []
    longest = max((len(ticks) for line in lines for ticks in re.findall("`+", line)), default=0)
    fence = "`" * max(3, longest + 1)
    return [for_log(f"  {line}" for line in (fence + language, *lines, fence))]


def _cut(text: str) -> str:
    return text if len(text) <= _MAX_TEXT else text[:_MAX_TEXT] + "..."


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(_cut(text)).strip()).translate(_ENTITIES)
