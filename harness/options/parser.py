"""argparse, made to forgive spelling and to refuse with a suggestion."""

import argparse
import itertools
import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Any, NoReturn

from kernsweep.harness.base.errors import BadValue, UsageError

_NEGATIVE_VALUE = re.compile(r"-[\d.]")


class Parser(argparse.ArgumentParser):
    """Declare long flags in lower case with `-`; users may write `_` and any case. Errors are UsageError."""

    def __init__(self, command: str, description: str, **options: Any) -> None:
        super().__init__(prog=f"kernsweep {command}", description=description, allow_abbrev=False, **options)
        # argparse would take a value such as -1x0 or -1e-3 for a flag.
        self._negative_number_matcher = _NEGATIVE_VALUE

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")

    def parse(self, arguments: Sequence[str]) -> argparse.Namespace:
        for flag, value in itertools.pairwise(arguments):
            if not value and flag.startswith("-"):  # An unset shell variable, most likely.
                raise UsageError(f"{flag} is empty; give it a value, or leave it out")
        end = arguments.index("--") if "--" in arguments else len(arguments)
        return self.parse_args([*map(self._respell, arguments[:end]), *arguments[end:]])

    def has(self, flag: str) -> bool:
        return flag in self._option_string_actions

    def takes_value(self, flag: str) -> bool:
        """True of an unknown flag too."""
        action = self._option_string_actions.get(flag.lower().replace("_", "-") if flag[:2] == "--" else flag)
        return action is None or action.nargs != 0

    def _respell(self, word: str) -> str:
        if not word.startswith("--"):
            return word
        flag, equals, value = word.partition("=")
        spelled = flag.lower().replace("_", "-")
        if spelled not in self._option_string_actions:
            nearest = get_close_matches(spelled, self._option_string_actions, n=1)
            remedy = f"did you mean {nearest[0]}?" if nearest else f"see {self.prog} --help"
            raise UsageError(f"unknown flag {flag}; {remedy}")
        return spelled + equals + value


def checked(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    """A parser that raises BadValue, as an argparse `type`."""

    def convert(text: str) -> Any:
        try:
            return parse(text)
        except BadValue as error:
            raise argparse.ArgumentTypeError(f"{text!r} will not do; {error}") from None

    return convert
