"""Options and axes by name, and their values as the words of a command line."""

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any, NamedTuple

from kernsweep.harness.model.axes import Axis, Pin, format_value, normal_name
from kernsweep.harness.model.dtypes import DTYPES
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.option import Option
from kernsweep.harness.model.settings import Conduct, Importing, Selection, Settings

_HOLDERS = (Selection, Importing, Settings, Conduct)


class Given(NamedTuple):
    """One option or pin as a user gave it, by flag, keyword or matrix key."""

    name: str
    text: str | None = None
    """None for a switch."""

    def words(self) -> list[str]:
        flag = flag_of(self.name)
        if self.text is None:
            return [flag]
        return [f"{flag}={self.text}"] if self.text.startswith("-") else [flag, self.text]


def _declared(holder: Any) -> list[Option]:
    found = [(one.name, one.metadata["option"]) for one in fields(holder) if one.metadata]
    return [replace(option, name=option.name or field, attribute=field) for field, option in found]


_OPTIONS_OF = {holder: _declared(holder) for holder in _HOLDERS}
OPTIONS = [option for options in _OPTIONS_OF.values() for option in options]
OPTIONS_BY_NAME = {
    normal_name(word.removeprefix("--")): option
    for option in OPTIONS
    for word in (option.name, *(alias for alias in option.aliases if alias.startswith("--")))
}
SHORTHANDS = {
    "disable_verification_cache": Given("cache", "off"),
    **{dtype.flag: Given("dtype", name) for name, dtype in DTYPES.items() if dtype.flag},
}
# Neither option is lost to an axis of its name: one is also --rms-epsilon, and the other's value has an `=`.
LEFT_TO_AXES = ("epsilon", "dim")


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def has_own_flag(axis_name: str) -> bool:
    """Else the name is taken, and the axis is pinned by `--set`."""
    name = normal_name(axis_name)
    return name in LEFT_TO_AXES or name not in (*OPTIONS_BY_NAME, *SHORTHANDS, "help")


def meaning(given: Given, op: Op | None) -> Option | Axis | None:
    is_named_size = given.name == "dim" and "=" in (given.text or "")
    axis = op.find_axis(given.name) if op and has_own_flag(given.name) and not is_named_size else None
    return axis or OPTIONS_BY_NAME.get(given.name)


def pin_words(name: str, value: Pin) -> list[str]:
    text = format_value(value)
    return (Given(name, text) if has_own_flag(name) else Given("set", f"{name}={text}")).words()


def changed(holder: Any) -> Iterator[tuple[Option, Any]]:
    """Each of its options that is not at the default, with the value. Pins aside."""
    kind = next(kind for kind in _HOLDERS if isinstance(holder, kind))
    plain = kind()
    for option in _OPTIONS_OF[kind]:
        value = getattr(holder, option.attribute)
        if value != getattr(plain, option.attribute) and option.name != "set":
            yield option, value


def repro_words(holder: Any, repro: str) -> list[str]:
    pairs = [pair for pair in changed(holder) if pair[0].repro == repro]
    return [
        word
        for option, value in pairs
        for text in _texts(option, value)
        for word in Given(option.name, text).words()
    ]


def _texts(option: Option, value: Any) -> list[str | None]:
    if option.parse is None:
        return [None]
    if option.joiner:
        return [option.joiner.join(map(str, value))]
    if option.repeats:
        return list(value)
    return [str(value).removesuffix(".0") if isinstance(value, float) else str(value)]
