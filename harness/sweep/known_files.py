"""Reads lists of known failures."""

import os
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from kernsweep.harness.base.errors import BadValue, UsageError, suggestion
from kernsweep.harness.model import registry
from kernsweep.harness.model.axes import Choice, normal_name, parse_boolean
from kernsweep.harness.model.op import MakesAnOp, Op
from kernsweep.harness.model.records import FAILING
from kernsweep.harness.space.nodes import Entry, ListNode, MapNode, Node, Scalar, repeated_key, shown
from kernsweep.harness.space.rules import read_matcher
from kernsweep.harness.space.text_files import read_text_file
from kernsweep.harness.space.yaml_nodes import parse_yaml
from kernsweep.harness.sweep.known_rules import STATUS_OF_KIND, KnownRule
from kernsweep.harness.sweep.shipped import find_file, shipped_files

FORMAT_VERSION = 1
ALL_SHIPPED = ("shipped", "all", "libraries")

_KEYS = (
    *("op", "impl", "device", "versions", "dataset", "id", "params"),
    *("status", "kind", "step", "direction", "fill", "strict", "reason", "link"),
)
_SPELLINGS = {
    **{f"{key}s": key for key in ("op", "impl", "device", "dataset", "id", "kind", "step", "fill")},
    **dict.fromkeys(("implementation", "implementations"), "impl"),
    **dict.fromkeys(("url", "issue", "bug"), "link"),
    "version": "versions",
    "statuses": "status",
}
_NESTS = ("axes", "config", "match", "when", "where")
_LISTS = ("rules", "known", "known_failures", "failures", "xfail")
_STATUS = Choice(
    sorted(FAILING), {"fail": "failed", "crash": "crashed", "exception": "error", "hang": "timeout"}
)
_LIBRARY_FIRST = re.compile(r"([A-Za-z][\w-]*)\s*([<>=!~ ].*)")


def load_rules(names: Sequence[str], op: Op) -> list[KnownRule]:
    """The rules for `op` in these files or shipped lists."""
    shipped = shipped_files("known")
    labels = {path: f"known/{path.name}" for path in shipped.values()}
    paths = []
    for name in names:
        if path := find_file("known", name):
            paths.append(path)
        elif normal_name(name) in ALL_SHIPPED:
            paths += shipped.values()
        else:
            hint = suggestion(name, [ALL_SHIPPED[0], *shipped])
            raise UsageError(f"--known {shown(name)}: there is no such file or shipped list; {hint}")
    rules = []
    # A shipped rule is about a shipped op, and not about a user's of the same name.
    for path in (
        path for path in dict.fromkeys(paths) if path not in labels or registry.is_shipped(op.package)
    ):
        nodes = _rule_nodes(path)
        for node in nodes:
            place = f"{labels.get(path) or os.path.normpath(path)}:{node.line}"
            if sum(other.line == node.line for other in nodes) > 1:
                place += f":{node.column}"
            if rule := _read_rule(op, node, place):
                rules.append(rule)
    return rules


def _rule_nodes(path: Path) -> Sequence[Node]:
    text = read_text_file(path).text
    # What is left when the last rule is taken out of a bare list.
    if all(line.strip() in ("", "---") or line.lstrip().startswith("#") for line in text.splitlines()):
        return ()
    root = parse_yaml(text, str(path))
    if isinstance(root, ListNode):
        return root.items
    entries = root.entries("a list of known failures")
    if "version" in entries:
        entries["version"][1].check_version(FORMAT_VERSION)
    nodes: list[Node] = []
    for word, (key, value) in entries.items():
        if word in _LISTS:
            nodes += () if value.is_null else value.as_list(key.text)
        elif word not in ("version", "description") and not word.startswith(("x_", ".")):
            hint = "put it in a rule under `rules`" if word in _KEYS else suggestion(word, _LISTS[:1])
            raise key.error(f"unknown key {shown(key.text)} in a list of known failures; {hint}")
    return nodes


def _read_rule(op: Op, node: Node, place: str) -> KnownRule | None:
    fields, axes = _split(node)
    # As a stray dash before `reason` makes.
    if not axes.pairs and fields.keys() <= {"reason", "link", "strict"}:
        raise node.error(
            "this rule names no case, and would excuse every failure; add an axis, `op` or `impl`"
        )
    ops = _words(fields, "op", Choice([*registry.op_names(), op.name]))
    if ops and normal_name(op.name) not in map(normal_name, ops):
        return None
    try:
        matcher = read_matcher(op, axes, "a rule", _KEYS)[0]
    except UsageError as error:
        others = (
            []
            if ops
            else [name for name in registry.op_names() if _fits(registry.op_or_function(name), axes, op)]
        )
        if not others:
            raise
        if all(op.find_axis(key.text) for key, _ in axes.pairs):
            raise UsageError(f"{error}\nIf the rule is not for {op.name}, add `op: {others[0]}`") from None
        return None
    kinds = _words(fields, "kind", Choice(list(STATUS_OF_KIND)))
    statuses = _words(fields, "status", _STATUS) or [STATUS_OF_KIND[kind] for kind in kinds] or ["failed"]
    for kind in kinds:
        if STATUS_OF_KIND[kind] not in statuses and kind != "sanitizer":
            raise fields["kind"].error(f"kind {kind} has status {STATUS_OF_KIND[kind]}; add that to `status`")
    return KnownRule(
        place=place,
        reason=" ".join(_words(fields, "reason")) or f"the rule at {place}",
        link=" ".join(_words(fields, "link")),
        strict="strict" not in fields or fields["strict"].parsed("strict", parse_boolean),
        matcher=matcher,
        ids=dict.fromkeys(_words(fields, "id")),
        impls=_words(fields, "impl"),
        devices=_words(fields, "device"),
        datasets=_words(fields, "dataset"),
        versions=_read_versions(fields["versions"]) if "versions" in fields else {},
        statuses=statuses,
        kinds=kinds,
        steps=_read_steps(op, fields),
        fills=_words(fields, "fill", Choice(op.fill_names)),
        params=_read_params(fields["params"]) if "params" in fields else {},
    )


def _split(node: Node) -> tuple[dict[str, Node], MapNode]:
    """A rule's own fields, and a mapping of its axes."""
    pairs: list[Entry] = []
    for word, pair in node.entries("a rule").items():
        pairs += pair[1].entries(pair[0].text).values() if word in _NESTS else [pair]
    axes = MapNode(node.file, node.line, node.column, False)
    keys: dict[str, Scalar] = {}
    fields = {}
    for key, value in pairs:
        word = _SPELLINGS.get(normal_name(key.text), normal_name(key.text))
        if word not in _KEYS:
            axes.pairs.append((key, value))
        elif keys.setdefault(word, key) is not key:
            raise repeated_key(key, keys[word])
        elif not (value.is_null and word in ("reason", "link")):
            fields[word] = value
    return fields, axes


def _words(fields: dict[str, Node], key: str, parse: Callable[[str], str] = str.strip) -> list[str]:
    return [item.parsed(key, parse) for item in fields[key].one_or_more(key)] if key in fields else []


def _fits(other: Op | MakesAnOp, axes: MapNode, op: Op) -> bool:
    if isinstance(other, MakesAnOp):  # Reading its values would load PyTorch, so the names must tell.
        names = {normal_name(key.text) for key, _ in axes.pairs}
        return names <= set(map(normal_name, other.axis_names)) and not all(map(op.find_axis, names))
    try:
        read_matcher(other, axes, "a rule")
    except UsageError:
        return False
    return True


def _read_steps(op: Op, fields: dict[str, Node]) -> list[str]:
    names = [step.name for step in op.steps]
    steps = _words(fields, "step", Choice(names, {f"{op.name}.{name}": name for name in names}))
    directions = _words(fields, "direction", Choice(("forward", "backward", "both")))
    if not directions or "both" in directions:
        return steps
    steps = [s.name for s in op.steps if s.direction in directions and s.name in (steps or names)]
    if not steps:
        raise fields["direction"].error("no step of this rule runs in this direction; remove one of the two")
    return steps


def _read_params(node: Node) -> dict[str, list[str]]:
    if not (entries := node.entries("params")):
        raise node.error("params is empty; name a parameter of the kernel, as in {BLOCK: 256}")
    return {name: _words({name: value}, name, normal_name) for name, (_, value) in entries.items()}


def _read_versions(node: Node) -> dict[str, Callable[[str], bool]]:
    if isinstance(node, MapNode):
        return {name: _any_version(name, value) for name, (_, value) in node.entries("versions").items()}
    if isinstance(node, Scalar) and (found := _LIBRARY_FIRST.fullmatch(node.text.strip())):
        rest = Scalar(node.file, node.line, node.column, found[2], False)
        return {normal_name(found[1]): _any_version(found[1], rest)}
    return {"": _any_version("the implementation", node)}


def _any_version(library: str, node: Node) -> Callable[[str], bool]:
    tests = [item.parsed(f"the version of {library}", _version_test) for item in node.one_or_more(library)]
    return lambda version: any(test(version) for test in tests)


def _version_test(text: str) -> Callable[[str], bool]:
    text = text.strip()
    if text[:1].isdigit() or text[:1] == "*":
        # 2.13 takes in 2.13.1 and 2.13+cpu, and not 2.130.
        return lambda version: any(fnmatchcase(version, text + ending) for ending in ("", "[!0-9]*"))
    try:
        wanted = SpecifierSet(text)
    except InvalidSpecifier:
        raise BadValue('use a version such as "2.13.*", or a range such as ">=2.11,<2.14"') from None

    def test(version: str) -> bool:
        try:
            # A vendor's build such as 2.11.0a0+git counts as the release that it is named for.
            return wanted.contains(Version(version).base_version)
        except InvalidVersion:
            return False

    return test
