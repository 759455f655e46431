"""The options and an op's axes as flags, for `run`, `shrink`, `fuzz` and `audit`."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.model.axes import format_value, normal_name
from kernsweep.harness.model.flags import (
    LEFT_TO_AXES,
    OPTIONS,
    OPTIONS_BY_NAME,
    SHORTHANDS,
    Given,
    flag_of,
)
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.option import Option, Place
from kernsweep.harness.options.parser import Parser
from kernsweep.harness.options.reading import IMPORT_OPTIONS, Reader
from kernsweep.harness.sweep.request import Request

Extend = Callable[[Parser], object]

_DESCRIPTION = (
    "NAME is a shipped dataset, a YAML file, a file to import, or an op, by name or as a .py file. "
    "`NAME --help` lists its axes too."
)


class _Gather(argparse.Action):
    """Lists what is given in `given`, as text. The reader does the rest."""

    def __call__(self, _: Any, namespace: argparse.Namespace, words: Any, flag: str | None = None) -> None:
        name = normal_name(flag[2:]) if flag and flag.startswith("--") else self.dest
        text = words if isinstance(words, str) else self.const.join(words) if self.nargs else None
        namespace.given = [*namespace.given, Given(name, text)]


def parse_run(
    arguments: Sequence[str], place: Place = Place.RUN, extend: Extend | None = None
) -> tuple[Request, argparse.Namespace]:
    """The namespace has the flags that `extend` adds."""
    plain = parser_for(place, None, extend)
    if (position := name_position(arguments, plain)) is None:
        if {"-h", "--help"} & set(arguments):
            plain.parse(["--help"])
        raise UsageError(f"give a dataset, a file or an op, as in: {plain.prog} pooling-edges --all")
    name, rest = arguments[position], [*arguments[:position], *arguments[position + 1 :]]
    reader, importing = Reader(place), Parser("run", "", add_help=False)
    add_import_flags(importing)
    op = reader.op_of(name, importing.parse_known_args(rest)[0].given)
    flags = parser_for(place, op, extend).parse(rest)
    return reader.request(name, flags.given, [str(place.name).lower(), *arguments]), flags


def add_import_flags(parser: Parser) -> None:
    add_flags(parser, [OPTIONS_BY_NAME[name] for name in IMPORT_OPTIONS])


def add_flags(
    parser: Parser, options: Iterable[Option], place: Place = Place.RUN, op: Op | None = None
) -> None:
    """Those that `place` does not take are hidden, and the reader refuses them by name."""
    parser.set_defaults(given=[])
    groups: dict[str, Any] = {}
    for option in options:
        section = next(one.section for one in OPTIONS[OPTIONS.index(option) :: -1] if one.section)
        group = groups[section] = groups.get(section) or parser.add_argument_group(section)
        help = option.help + (f": {', '.join(op.fill_names)}" if op and option.name == "fill" else "")
        group.add_argument(
            flag_of(option.name),
            *option.aliases,
            action=_Gather,
            dest=option.name,
            default=argparse.SUPPRESS,
            nargs=0 if option.parse is None else "+" if option.repeats and option.joiner else None,
            const=option.joiner,
            metavar=option.metavar,
            help=help if option.is_taken_by(place) else argparse.SUPPRESS,
        )


def parser_for(place: Place, op: Op | None, extend: Extend | None) -> Parser:
    parser = Parser(
        str(place.name).lower(), _DESCRIPTION, usage="%(prog)s NAME [flags]", conflict_handler="resolve"
    )
    add_flags(parser, OPTIONS, place, op)
    if extend:
        extend(parser)
    group = parser.add_argument_group("shorthands")
    for name, meant in SHORTHANDS.items():
        group.add_argument(flag_of(name), action=_Gather, dest="given", nargs=0, help=" ".join(meant.words()))
    if op:
        _add_axes(parser, op)
    return parser


def _add_axes(parser: Parser, op: Op) -> None:
    group, by_set = parser.add_argument_group(f"axes of {op.name}; a flag pins its axis"), []
    for axis in op.axes:
        default = "" if axis.default is None else f" (default: {format_value(axis.default)})"
        help = (axis.help + default).replace("%", "%%")
        names = dict.fromkeys(map(normal_name, (axis.name, *axis.aliases)))
        flags = [flag_of(name) for name in names if name in LEFT_TO_AXES or not parser.has(flag_of(name))]
        if not flags:
            by_set.append(f"--set {axis.name}=V: {axis.help}{default}.")
            continue
        # A switch such as --ceil-mode may stand alone, and sizes may be several words.
        count = "*" if isinstance(axis.default, bool) else "+"
        group.add_argument(
            *flags, action=_Gather, dest="given", nargs=count, const=" ", metavar="V", help=help
        )
    group.description = " ".join(by_set) or None


def name_position(arguments: Sequence[str], parser: Parser) -> int | None:
    """The op's own flags are not known until NAME is, so NAME is looked for first."""
    owed = False
    for position, word in enumerate(arguments):
        if word.startswith("-") and len(word) > 1 and not word[1].isdigit():
            owed = "=" not in word and parser.takes_value(word)
        elif owed or (position and word.lstrip("-").rstrip(",").isdigit()):
            owed = False
        else:
            return position
    return None
