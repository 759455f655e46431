"""Reads the values that only options have."""

import re
from collections.abc import Callable, Sequence

from kernsweep.harness.base.errors import BadValue
from kernsweep.harness.model.axes import Choice, parse_real, parse_whole

_SECONDS = {"h": 3600, "m": 60, "s": 1}
_PART = r"([\d.]+)\s*(h|hours?|m|min|minutes?|s|sec|seconds?)\s*"


def names(known: Sequence[str]) -> Callable[[str], list[str]]:
    choose = Choice(known)
    return lambda text: [choose(word) for word in text.split(",")]


def position(minimum: int | None) -> Callable[[str], int]:
    """An index into a space, which may have far more than 2^62 cases."""
    return lambda text: int(text) if re.fullmatch("[0-9]{1,4000}", text) else parse_whole(text, minimum)


def parse_shard(text: str) -> tuple[int, int]:
    shard, slash, shards = text.partition("/")
    if not slash:
        raise BadValue("use K/N, such as 1/4")
    return parse_whole(shard), parse_whole(shards)


def parse_percent(text: str) -> float:
    percent = parse_real(text.removesuffix("%"), 0)
    if percent > 100:
        raise BadValue("use 0 to 100")
    return percent


def parse_devices(text: str) -> tuple[int, ...]:
    return tuple(parse_whole(word, 0) for word in text.split(","))


def parse_duration(text: str) -> float:
    text = text.strip().lower()
    try:
        if re.fullmatch(f"(?:{_PART})+", text):
            return sum(parse_real(count) * _SECONDS[unit[0]] for count, unit in re.findall(_PART, text))
        return parse_real(text, 0)
    except BadValue:
        raise BadValue("use seconds, or a time such as 90s, 20m or 1h30m") from None


def parse_named_size(text: str) -> str:
    name, _, size = text.rpartition("=")
    if not name:
        raise BadValue("write a name and a size, like height=224")
    return f"{name}={parse_whole(size, 1)}"


def parse_pin(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals and value):
        raise BadValue("write an axis and its value, like batch=4")
    return name, value
