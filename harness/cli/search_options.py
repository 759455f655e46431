"""What `shrink` and `fuzz` share on the command line."""

from kernsweep.harness.base.errors import BadValue
from kernsweep.harness.model.axes import real
from kernsweep.harness.options.parser import Parser, checked

_SHRINK_SECONDS = 45.0


def parse_seconds(text: str) -> float:
    if (seconds := real(0)(text)) == 0:
        raise BadValue("use more than 0")
    return seconds


def add_shrink_seconds(parser: Parser) -> None:
    parser.add_argument(
        "--shrink-seconds",
        type=checked(parse_seconds),
        default=_SHRINK_SECONDS,
        metavar="S",
        help=f"stop shrinking after this long, and give the smallest so far (default: {_SHRINK_SECONDS:g})",
    )
