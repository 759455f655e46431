"""The flags that give a model's dynamic sizes, for `import` and `run`."""

from typing import Any

from kernsweep.harness.base.errors import BadValue
from kernsweep.harness.model.axes import parse_whole, whole
from kernsweep.harness.options.parser import checked


def add_size_flags(parser: Any) -> None:
    parser.add_argument("--batch", type=checked(whole(1)), metavar="N", help="a model's dynamic batch size")
    parser.add_argument(
        "--dim",
        type=checked(_parse_dim),
        action="append",
        default=[],
        metavar="NAME=SIZE",
        help="another of a model's dynamic sizes; may be repeated",
    )


def _parse_dim(text: str) -> tuple[str, int]:
    name, _, size = text.rpartition("=")
    if not name:
        raise BadValue("write a name and a size, like height=224")
    return name, parse_whole(size, 1)
