"""The parts of a YAML file as text with places, and the checks that every reader of them needs."""

from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

from kernsweep.harness.base.errors import BadValue, UsageError, suggestion
from kernsweep.harness.model.axes import normal_name, parse_whole

T = TypeVar("T")

_NULLS = frozenset(("", "~", "null", "Null", "NULL"))


def shown(text: str) -> str:
    """A user's text for a message: short, on one line, and quoted unless it is a plain word or number."""
    short = text if len(text) <= 80 else text[:77] + "..."
    return short if short.isprintable() and short and " " not in short else repr(short)


class Node:
    """Each method that takes `what` checks the node's kind, and calls it `what` in the error."""

    __slots__ = ("column", "file", "line")
    file: str
    line: int
    column: int

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    @property
    def is_null(self) -> bool:
        return False

    def describe(self) -> str:
        raise NotImplementedError

    def error(self, message: str) -> UsageError:
        return UsageError(f"{self.place}: {message}")

    def as_text(self, what: str) -> str:
        raise self.error(f"{what} is {self.describe()}; use one value")

    def as_list(self, what: str) -> Sequence["Node"]:
        raise self.error(f"{what} is {self.describe()}; use a list")

    def one_or_more(self, what: str) -> Sequence["Node"]:
        """The items of a list that is not empty, or else this node alone."""
        return (self,)

    def entries(self, what: str, name_of: Callable[["Scalar"], str] | None = None) -> dict[str, "Entry"]:
        """A mapping's keys and values in order, by `name_of(key)` or else the key's `normal_name`."""
        raise self.error(f"{what} is {self.describe()}; use `key: value` pairs")

    def fields(self, what: str, known: Collection[str]) -> dict[str, "Node"]:
        """The values of a mapping whose keys are all in `known`, in any letter case."""
        entries = self.entries(what)
        for name, (key, _) in entries.items():
            if name not in known:
                raise key.error(f"unknown key {shown(key.text)} in {what}; {suggestion(name, known)}")
        return {name: value for name, (_, value) in entries.items()}

    def parsed(self, what: str, parse: Callable[[str], T]) -> T:
        """One value, read by a parser that raises BadValue."""
        try:
            return parse(self.as_text(what))
        except BadValue as error:
            raise self.error(f"{what} is {self.describe()}; {error}") from None

    def check_version(self, newest: int) -> None:
        if self.parsed("version", lambda text: parse_whole(text, 1)) > newest:
            raise self.error(
                f"version is {self.describe()}, but this kernsweep reads up to {newest}; upgrade kernsweep"
            )


class Scalar(Node):
    __slots__ = ("plain", "text")

    def __init__(self, file: str, line: int, column: int, text: str, plain: bool) -> None:
        self.file, self.line, self.column, self.text, self.plain = file, line, column, text, plain

    @property
    def is_null(self) -> bool:
        return self.plain and self.text in _NULLS

    def describe(self) -> str:
        return shown(self.text) if self.text else "empty"

    def as_text(self, what: str) -> str:
        if self.is_null:
            raise self.error(f"{what} is {self.describe()}; give it a value")
        return self.text


class ListNode(Node):
    __slots__ = ("end", "flow", "items")

    def __init__(self, file: str, line: int, column: int, flow: bool) -> None:
        self.file, self.line, self.column, self.flow = file, line, column, flow
        self.items: list[Node] = []
        self.end = (line, column)
        """For a list in brackets, the line and column of the closing one."""

    def describe(self) -> str:
        words = [item.text if isinstance(item, Scalar) else "..." for item in self.items[:12]]
        return shown(f"[{','.join(words)}{',...' * (len(self.items) > 12)}]")

    def as_list(self, what: str) -> Sequence[Node]:
        return self.items

    def one_or_more(self, what: str) -> Sequence[Node]:
        if not self.items:
            raise self.error(f"{what} is an empty list; give it a value or remove it")
        return self.items


Entry = tuple[Scalar, Node]


class MapNode(Node):
    __slots__ = ("flow", "merged", "pairs")

    def __init__(self, file: str, line: int, column: int, flow: bool) -> None:
        self.file, self.line, self.column, self.flow = file, line, column, flow
        self.pairs: list[Entry] = []
        self.merged: Collection[Scalar] = ()
        """The keys that came from a `<<`, and so give way to the mapping's own."""

    def describe(self) -> str:
        return f"a mapping ({shown(self.pairs[0][0].text)}: ...)" if self.pairs else "an empty mapping"

    def entries(self, what: str, name_of: Callable[[Scalar], str] | None = None) -> dict[str, Entry]:
        found: dict[str, Entry] = {}
        for pair in self.pairs:
            key = pair[0]
            name = name_of(key) if name_of else normal_name(key.text)
            if name not in found:
                found[name] = pair
            elif key not in self.merged:
                if found[name][0] not in self.merged:
                    raise repeated_key(key, found[name][0])
                found[name] = pair
        return found


def repeated_key(key: Scalar, first: Scalar) -> UsageError:
    spelling = "" if key.text == first.text else f" as {shown(first.text)}"
    return key.error(
        f"the key {shown(key.text)} is repeated (a duplicate of line {first.line}{spelling}); keep one"
    )
