"""How an option is declared. `settings.py` holds the declarations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Flag, auto
from typing import Any


class Place(Flag):
    """Where an option may be given."""

    NOWHERE = 0
    RUN = auto()
    SHRINK = auto()
    FUZZ = auto()
    AUDIT = auto()
    MIOPEN = auto()
    MATRIX = auto()
    """As a flag of `kernsweep matrix`, which hands it to every cell."""
    CELL = auto()
    """As a key in a matrix file."""
    PYTHON = auto()
    MARK = auto()
    """As a keyword of the pytest mark."""
    GRADE = auto()


@dataclass(frozen=True)
class Option:
    help: str
    parse: Callable[[str], Any] | None = None
    """Reads one value from text, and raises BadValue. With none, the option is a switch."""
    metavar: str = "N"
    name: str = ""
    """Its keyword and matrix key, and with dashes its flag; the field's name if left out."""
    aliases: Sequence[str] = ()
    """Further flags."""
    section: str = ""
    """Its heading in `--help`; that of the option before if left out."""
    without: Place = Place.NOWHERE
    also: Place = Place.NOWHERE
    """MIOPEN and MATRIX take an option only if they are named here."""
    repro: str = ""
    """The repro lines that need it: `space` numbers the cases, and `verdict` and `timing` bear on one."""
    repeats: bool = False
    """Given several times, it gathers the values."""
    joiner: str = ""
    """What stands between the parts of one value."""
    is_path: bool = False
    names_cells: bool = True
    """False if it changes how a matrix cell runs and not what it is, so that a baseline outlasts an edit."""
    attribute: str = ""

    def is_taken_by(self, place: Place) -> bool:
        return place in self.also or place not in self.without | Place.MIOPEN | Place.MATRIX


def option(default: Any, *arguments: Any, **facts: Any) -> Any:
    """A dataclass field that is an option. A switch sets it, or if named `disable_...` clears it."""
    return field(default_factory=lambda: default, metadata={"option": Option(*arguments, **facts)})
