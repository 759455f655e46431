"""The one YAML reader. It keeps text and places, gives no value a type, and evaluates nothing.

Nodes are built from the parser's events with a stack, since libyaml's composer recurses without a limit.
"""

import gc
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.space.nodes import ListNode, MapNode, Node, Scalar, repeated_key, shown
from kernsweep.harness.space.text_files import read_text_file

__all__ = [
    "LINE_BREAK",
    "ListNode",
    "MapNode",
    "Node",
    "Scalar",
    "collector_paused",
    "parse_yaml",
    "read_yaml",
]

MAX_DEPTH = 64
MAX_NODES = 8_000_000
MAX_ALIASED_NODES = 3_000_000

_TOO_DEEP = f"the nesting is deeper than the limit of {MAX_DEPTH} levels; flatten it"
_LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_PLAIN_TAGS = {"!"} | {
    f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map", "merge")
}
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_NUMBER_AFTER_COMMA = re.compile(r"[-+]?\d+\s*\)?|\)")


def read_yaml(path: str | Path) -> Node:
    """The file's one document, with aliases and merge keys resolved. Raises UsageError."""
    return parse_yaml(read_text_file(path).text, str(path))


def parse_yaml(text: str, file: str) -> Node:
    text = text.lstrip("\ufeff").removesuffix("\x1a")
    # Text pasted from a web page has no-break spaces, in the indentation and after colons.
    text = text.replace("\N{NO-BREAK SPACE}", " ")
    if found := _UNPRINTABLE.search(text):
        lines = LINE_BREAK.split(text[: found.start()])
        raise UsageError(
            f"{file}:{len(lines)}:{len(lines[-1]) + 1}: the control character {found[0]!r} cannot be in "
            "a YAML file; remove it, or check that this is the right file"
        )
    parser = _LOADER(text)
    try:
        with collector_paused():
            return _Composer(file).compose(parser)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, file) from None
    except (OverflowError, ValueError) as error:
        # Without libyaml, an escape beyond Unicode comes out as whatever `chr` raises.
        marked = yaml.MarkedYAMLError(problem=str(error), problem_mark=parser.get_mark())
        raise _syntax_error(marked, text, file) from None


@contextmanager
def collector_paused() -> Iterator[None]:
    """The garbage collector would walk a large file's nodes again and again, for half the time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _syntax_error(error: yaml.MarkedYAMLError, text: str, file: str) -> UsageError:
    mark = error.problem_mark or error.context_mark
    line, column = (mark.line, mark.column) if mark else (0, 0)
    source = [*LINE_BREAK.split(text, line + 1), ""][line]
    if "\t" in source[: column + 1] or source.lstrip(" ").startswith("\t"):
        column = source.index("\t")
        return UsageError(f"{file}:{line + 1}:{column + 1}: a tab breaks the YAML here; use spaces")
    place = f"{file}:{line + 1}:{column + 1}"
    if "nesting depth" in (error.problem or ""):
        # libyaml reads ahead, and can meet its own limit before we meet ours.
        return UsageError(f"{place}: {_TOO_DEEP}")
    if source.startswith("```"):
        return UsageError(f"{place}: a Markdown code fence is not YAML; remove the lines of backticks")
    context = ""
    if error.context and error.context_mark:
        context = f" {error.context} that starts on line {error.context_mark.line + 1}"
    near = f", near {shown(source.strip())}" if source.strip() else ""
    return UsageError(
        f"{place}: not valid YAML: {error.problem}{context}{near}; check the indentation, brackets and quotes"
    )


class _Composer:
    def __init__(self, file: str) -> None:
        self.file = file
        self.anchors: dict[str, Node] = {}
        self.extents: dict[Node, tuple[int, int]] = {}
        self.aliased = 0

    def compose(self, parser: Any) -> Node:
        file = self.file
        children: list[Node] = []
        unfinished: list[tuple[ListNode | MapNode, str | None, list[Node]]] = []
        node: Node
        for count, event in enumerate(iter(parser.get_event, None)):
            kind, mark = type(event), event.start_mark
            if kind is yaml.ScalarEvent:
                node = Scalar(file, mark.line + 1, mark.column + 1, event.value, not event.style)
                children.append(node)
                if event.anchor:
                    self.anchors[event.anchor] = node
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                make = MapNode if kind is yaml.MappingStartEvent else ListNode
                node = opened = make(file, mark.line + 1, mark.column + 1, bool(event.flow_style))
                unfinished.append((opened, event.anchor, children))
                children = []
                _check_depth(node, len(unfinished))
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                closed, anchor, siblings = unfinished.pop()
                _fill(closed, children)
                if isinstance(closed, ListNode):
                    closed.end = (mark.line + 1, mark.column + 1)
                children = siblings
                children.append(closed)
                if anchor:
                    self.anchors[anchor] = closed
                continue
            elif kind is yaml.AliasEvent:
                alias = Scalar(file, mark.line + 1, mark.column + 1, event.anchor, True)
                children.append(self._resolve(alias, len(unfinished)))
                continue
            else:
                continue
            if event.tag and event.tag not in _PLAIN_TAGS:
                tag = event.tag.replace("tag:yaml.org,2002:", "!!")
                raise node.error(f"the tag {shown(tag)} is not allowed; write a plain value")
            if count > MAX_NODES:
                raise node.error(f"the file is past the limit of {MAX_NODES:,} keys and values; split it")
        return self._only_document([document for document in children if not document.is_null])

    def _only_document(self, documents: list[Node]) -> Node:
        if not documents:
            raise UsageError(f"{self.file}:1:1: the file is empty")
        if len(documents) > 1:
            raise documents[1].error("a second YAML document starts here; keep one in each file")
        return documents[0]

    def _resolve(self, alias: Scalar, depth: int) -> Node:
        if alias.text not in self.anchors:
            raise alias.error(
                f"the alias *{shown(alias.text)} has no anchor that ends before it; define it earlier, "
                "and not around the alias"
            )
        target = self.anchors[alias.text]
        size, height = self._extent(target)
        self.aliased += size
        if self.aliased > MAX_ALIASED_NODES:
            raise alias.error(
                f"aliases expand past the limit of {MAX_ALIASED_NODES:,} keys and values; use fewer"
            )
        _check_depth(alias, depth + height)
        return target

    def _extent(self, node: Node) -> tuple[int, int]:
        """How many nodes this one would expand to, long text counting as several, and how deep they nest."""
        if isinstance(node, Scalar):
            return 1 + len(node.text) // 64, 0
        if node not in self.extents:
            pairs = node.pairs if isinstance(node, MapNode) else [node.as_list("a list")]
            inner = [self._extent(child) for pair in pairs for child in pair]
            tallest = max((height for _, height in inner), default=0)
            self.extents[node] = 1 + sum(size for size, _ in inner), 1 + tallest
        return self.extents[node]


def _check_depth(node: Node, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise node.error(_TOO_DEEP)


def _fill(node: ListNode | MapNode, children: list[Node]) -> None:
    if isinstance(node, ListNode):
        node.items = _rejoin_parentheses(children) if node.flow else children
        return
    seen: dict[str, Scalar] = {}
    pairs = node.pairs
    for key, value in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key, Scalar):
            raise key.error(f"a key is {key.describe()}; use a word")
        if node.flow and pairs and value.is_null and _NUMBER_AFTER_COMMA.fullmatch(key.text):
            # In braces, YAML splits `window: (3, 3)` at the comma and takes the rest for a key.
            last_key, last = pairs[-1]
            if isinstance(last, Scalar) and last.plain and len(last.text) < 200:
                pairs[-1] = last_key, _joined([last, key])
                continue
        if key.text in seen:
            raise repeated_key(key, seen[key.text])
        seen[key.text] = key
        pairs.append((key, value))
    if "<<" in seen:
        _merge(node, seen)


def _merge(node: MapNode, own: dict[str, Scalar]) -> None:
    """Puts what `<<` names in its place. A key stays where it first appears, since axes have an order."""
    merged = set()
    by_text: dict[str, tuple[Scalar, Node]] = {}
    for key, value in node.pairs:
        if key.text != "<<":
            by_text[key.text] = key, value
            continue
        for source in value.one_or_more("<<"):
            if not isinstance(source, MapNode):
                raise key.error(f"<< merges {source.describe()}; use an alias of a mapping")
            for pair in source.pairs:
                if by_text.setdefault(pair[0].text, pair) is pair and pair[0].text not in own:
                    merged.add(pair[0])
    node.pairs, node.merged = list(by_text.values()), merged


def _rejoin_parentheses(items: list[Node]) -> list[Node]:
    """In brackets, YAML splits `(3, 3)` at the comma."""
    result: list[Node] = []
    pending: list[Scalar] = []
    for item in items:
        if isinstance(item, Scalar) and item.plain and (pending or item.text.startswith("(")):
            pending.append(item)
            if ")" in item.text:
                result.append(_joined(pending))
                pending = []
        else:
            result += [*pending, item]
            pending = []
    return [*result, *pending]


def _joined(parts: list[Scalar]) -> Scalar:
    first = parts[0]
    return Scalar(first.file, first.line, first.column, ",".join(part.text for part in parts), True)
