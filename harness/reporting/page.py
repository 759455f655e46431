"""A report as one HTML page that needs no other file. The findings are plain HTML; page.js adds the rest."""

import base64
import hashlib
import json
from collections.abc import Iterator
from html import escape
from pathlib import Path
from string import Template

from kernsweep.harness.reporting.page_data import PageData
from kernsweep.harness.reporting.report import Report
from kernsweep.harness.reporting.sections import (
    Item,
    Section,
    sections,
    sweep_outcome,
    sweep_place,
    sweep_tone,
)
from kernsweep.harness.reporting.sweeps import Sweep
from kernsweep.harness.reporting.text import is_web_link, one_line

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("cases.js", "pictures.js", "explorer.js")
_ABOVE_THE_MATRIX = ("Grades", "Newly failing", "Newly failing cases", "Never ran")
_ALWAYS_OPEN = ("Newly failing", "Never ran", "Failing", "Still failing", "What to declare")
_FOLDED_PAST = 5


def html_page(report: Report) -> str:
    data = PageData(report)
    script = "\n".join(_asset(name) for name in _SCRIPTS)
    found = sections(report)
    started = min((run.record.started for run in report.results.runs if run.record.started), default="")
    return Template(_asset("page.html")).substitute(
        headline=_text(report.headline()),
        tone="red" if report.exit_status else "green",
        started=_text(f"Started {started}" if started else ""),
        news="".join(_section(s, data) for s in found if s.title in _ABOVE_THE_MATRIX),
        matrix="".join(_matrix(report)),
        findings="".join(_section(s, data) for s in found if s.title not in _ABOVE_THE_MATRIX),
        style=_asset("page.css"),
        # With no "<" in it, no text can end the script element.
        data=json.dumps(data.to_json(), separators=(",", ":"), default=str).replace("<", "\\u003c"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _text(text: str) -> str:
    return escape(one_line(text.expandtabs()))


def _section(section: Section, data: PageData) -> str:
    items = "".join(_item(item, data) for item in section.items)
    more = f'<li class="quiet">and {section.more} more</li>' if section.more else ""
    state = " open" if section.title in _ALWAYS_OPEN or len(section.items) <= _FOLDED_PAST else ""
    heading = f"<summary><h2>{section.heading}</h2></summary>"
    return f'<details class="section {section.tone}"{state}>{heading}<ul>{items}{more}</ul></details>\n'


def _item(item: Item, data: PageData) -> str:
    parts = [f"<strong>{_text(item.text)}</strong>" if item.group else _text(item.text)]
    if is_web_link(item.link):
        parts.append(f' <a href="{_text(item.link)}" rel="noreferrer">{_text(item.link)}</a>')
    elif item.link:
        parts.append(f" ({_text(item.link)})")
    if item.group:
        parts.append(f' <button data-group="{item.group}">list these cases</button>')
    if item.details:
        parts.append("<pre>" + "\n".join(map(_text, item.details)) + "</pre>")
        if item.case:
            parts.append(f'<div class="pictures" data-row="{data.rows[id(item.case)]}"></div>')
    for command in item.commands:
        parts.append(
            f'<div class="command"><button data-copy>copy</button><code>{_text(command)}</code></div>'
        )
    return f"<li>{''.join(parts)}</li>\n"


def _matrix(report: Report) -> Iterator[str]:
    """Datasets down, implementations across, and a tile for each cell."""
    impls = list(dict.fromkeys(map(_column, report.sweeps)))
    yield "<tr><td></td>" + "".join(f"<th>{_text(impl)}</th>" for impl in impls) + "</tr>"
    for dataset in dict.fromkeys(sweep.record.dataset for sweep in report.sweeps):
        yield f"<tr><th>{_text(dataset)}</th>"
        for impl in impls:
            here = (s for s in report.sweeps if (s.record.dataset, _column(s)) == (dataset, impl))
            yield f"<td>{''.join(map(_tile, here))}</td>"
        yield "</tr>\n"
    if report.absent_cells:
        tiles = (
            f'<div class="tile amber"><b>{_text(cell)}</b>never ran</div>' for cell in report.absent_cells
        )
        yield f'<tr><th>no results</th><td colspan="{len(impls)}">{"".join(tiles)}</td></tr>'


def _column(sweep: Sweep) -> str:
    return "solutions" if "grade" in sweep.record.extra else sweep.record.impl


def _tile(sweep: Sweep) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in sweep.record.versions.items())
    return (
        f'<button class="tile {sweep_tone(sweep)}" data-run="{_text(sweep.title)}" title="{_text(versions)}">'
        f"<b>{_text(sweep.title)}</b>{sweep_outcome(sweep)}"
        f"<small>{_text(sweep_place(sweep))}</small></button>"
    )
