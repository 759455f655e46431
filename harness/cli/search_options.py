"""What `shrink` and `fuzz` share on the command line."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from kernsweep.harness.base.errors import BadValue, UsageError
from kernsweep.harness.model.axes import real
from kernsweep.harness.options.parser import Parser, checked

_SHRINK_SECONDS = 45.0


def parse_seconds(text: str) -> float:
    if (seconds := real(0)(text)) == 0:
        raise BadValue("use more than 0")
    return seconds


def adapt_run_flags(parser: Parser, takes: Callable[[str], bool], remedy: str) -> None:
    """Hides and refuses the flags of `run` that the command does not take, and adds `--shrink-seconds`."""

    class Refuse(argparse.Action):
        def __call__(self, _: Any, __: Any, ___: Any, option_string: str | None = None) -> NoReturn:
            raise UsageError(f"{option_string} does not apply to {parser.prog}; {remedy}")

    for action in parser._actions:
        if action.option_strings and action.dest != "help" and not takes(action.option_strings[0]):
            action.__class__, action.help = Refuse, argparse.SUPPRESS
    parser.add_argument(
        "--shrink-seconds",
        type=checked(parse_seconds),
        default=_SHRINK_SECONDS,
        metavar="S",
        help=f"stop shrinking after this long, and give the smallest so far (default: {_SHRINK_SECONDS:g})",
    )
