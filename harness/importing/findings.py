"""What an import found: the cases of each op, and an account of everything else."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from kernsweep.harness.base.errors import BadValue, UsageError, suggestion
from kernsweep.harness.importing.catalog import importing_ops
from kernsweep.harness.importing.mappings import Layer, LeftOut, Values
from kernsweep.harness.model.axes import Value, format_value
from kernsweep.harness.model.case import Case, make_case
from kernsweep.harness.model.op import Op
from kernsweep.harness.reporting.text import counted, one_line
from kernsweep.harness.space.dataset import Row

# The account is bounded, so that a log of any length is read in flat memory.
_PLACES_SHOWN = 5
_MOST_REASONS = 500
_MOST_MALFORMED = 1000
_PASSED_OVER = "passed over"


class Imported(NamedTuple):
    case: Case
    merge_id: str
    """The id of the case that takes this one's place when both are found."""
    passed_over: tuple[str, ...] = ()
    """What the source says, and the case does not."""


class Refused(NamedTuple):
    reason: str
    malformed: bool = False
    late_op: str = ""
    """The op that refused, if it comes late."""


Outcome = Imported | Refused


@cache
def comes_late(op: Op) -> bool:
    """Whether the op only adds to an import, so that a script written before it existed is not disturbed."""
    return getattr(op.part("importing"), "COMES_LATE", False)


def case_of(op: Op, values: Values) -> Case:
    """Checks a mapping's values as a dataset's would be. Raises BadValue or LeftOut."""
    parsed: dict[str, Value] = {}
    for key, value in values.items():
        axis = op.find_axis(key)
        if axis is None:
            raise BadValue(f"{op.name} has no axis {key!r}; {suggestion(key, op.defaults)}")
        if value is not None:
            try:
                parsed[axis.name] = axis.parse(format_value(value))
            except BadValue as error:
                if axis.name == "dtype":
                    raise LeftOut(f"a type that {op.name} does not have ({value})") from None
                raise BadValue(f"{key} is {format_value(value)[:80]!r}; {error}") from None
    for axis in op.axes:
        if axis.required and axis.name not in parsed:
            raise BadValue(f"no {axis.name} is given")
    case = make_case(op, parsed)
    if case.config is None:
        raise BadValue(case.skip_reason)
    return case


def attempt(op: Op, convert: Callable[[], Values], unless_merged: Callable[[], Values] = dict) -> Outcome:
    """Runs a mapping. `unless_merged` gives values that hold until the case is also found without them."""
    try:
        values = dict(convert())
        notes = tuple(str(values.pop(_PASSED_OVER, "")).splitlines())
        case, further = case_of(op, values), unless_merged()
        return Imported(case_of(op, {**values, **further}) if further else case, case.id, notes)
    except (LeftOut, BadValue) as error:
        return Refused(str(error), isinstance(error, BadValue), op.name if comes_late(op) else "")


def attempt_layer(op: Op, convert: Callable[[Layer], Values], layer: Layer) -> Outcome:
    return attempt(op, lambda: {"dtype": layer.dtype, **convert(layer)})


def passing_over(outcome: Outcome, what: Iterable[str]) -> Outcome:
    if isinstance(outcome, Refused):
        return outcome
    return outcome._replace(passed_over=(*outcome.passed_over, *what))


def another_op(name: str) -> Refused:
    return Refused(f"another op ({name[:60]})")


@dataclass
class _Tally:
    count: int = 0
    places: list[str] = field(default_factory=list)

    def add(self, place: str) -> None:
        self.count += 1
        if len(self.places) <= _PLACES_SHOWN and place not in self.places:
            self.places.append(place)

    def line(self, reason: str) -> str:
        more = ", ..." if len(self.places) > _PLACES_SHOWN else ""
        return f"  {self.count} {reason}: {', '.join(self.places[:_PLACES_SHOWN])}{more}"


class Findings:
    def __init__(self, source: str, format: str, unit: str, op_option: str = "--op ") -> None:
        self.source, self.format, self.unit, self._op_option = source, format, unit, op_option
        self.total = 0
        self.notes: list[str] = []
        self._cases: dict[str, dict[str, tuple[Case, str]]] = {}
        self._imported: dict[str, _Tally] = {}
        self._passed_over: dict[tuple[str, str], _Tally] = {}
        self._left_out: dict[str, _Tally] = {}
        self._malformed: dict[str, None] = {}
        self._malformed_count = 0
        self._refusers: set[str] = set()

    def add(self, outcome: Outcome, place: str, name: str = "") -> None:
        """Counts one line or node. A case is named `name`, or else by its place."""
        self.total += 1
        if isinstance(outcome, Refused) and not outcome.reason.startswith("another op"):
            self._refusers.add(outcome.late_op)
        if isinstance(outcome, Imported):
            case = outcome.case
            if case.op not in self._cases:
                self._cases[case.op], self._imported[case.op] = {}, _Tally()
            self._imported[case.op].add(place)
            for what in outcome.passed_over:
                self._passed_over.setdefault((case.op, what), _Tally()).add(place)
            cases = self._cases[case.op]
            if outcome.merge_id not in cases:
                cases[outcome.merge_id] = (case, one_line(name or place))
            elif case.id == outcome.merge_id:
                cases[case.id] = (case, cases[case.id][1])
        elif outcome.malformed:
            self._malformed_count += 1
            if len(self._malformed) < _MOST_MALFORMED:
                self._malformed[f"  {place}: {outcome.reason}"] = None
        else:
            has_room = outcome.reason in self._left_out or len(self._left_out) < _MOST_REASONS
            self._left_out.setdefault(outcome.reason if has_room else "other reasons", _Tally()).add(place)

    def rows(self, op: Op) -> list[Row]:
        """In first-seen order."""
        return [Row(case.values, name) for case, name in self._cases[op.name].values()]

    def has_refusals(self, taken: Op) -> bool:
        """Whether something was left out that is not simply another op's."""
        return bool(self._refusers & {"", taken.name})

    def ops(self, wanted: Op | None = None) -> list[Op]:
        """The ops that have cases, or `wanted` alone. Raises UsageError, with the account, for none."""
        found = [op for op in importing_ops() if op.name in self._cases and wanted in (None, op)]
        if not found:
            what = f"nothing to import for {wanted.name}" if wanted else "nothing to import"
            raise UsageError("\n".join([f"{one_line(self.source)}: {what}", *self.report([])]))
        return found

    def report(self, taken: list[Op]) -> list[str]:
        """The account for users, where the cases of the ops in `taken` are kept."""
        names = [op.name for op in taken]
        used = sum(self._imported[name].count for name in names)
        cases = sum(len(self._cases[name]) for name in names)
        lines = [
            f"{self.source} ({self.format}): {used} of {counted(self.total, self.unit)} became "
            f"{counted(cases, 'case')}"
            + (f" of {names[0]}" if len(names) == 1 else "")
            + (f", {counted(used - cases, 'repeat')} merged" if used > cases else "")
        ]
        if passed := [tally.line(what) for (op, what), tally in self._passed_over.items() if op in names]:
            lines += ["passed over, in what was taken:", *passed]
        left_out = {
            f"another op ({name}; {self._op_option}{name} takes it)": tally
            for name, tally in self._imported.items()
            if name not in names
        } | self._left_out
        if left_out:
            lines.append(f"left out, {sum(tally.count for tally in left_out.values())}:")
            lines += [tally.line(reason) for reason, tally in left_out.items()]
        if self._malformed:
            lines += [f"malformed or cut off, {self._malformed_count}:", *self._malformed]
            if len(self._malformed) == _MOST_MALFORMED < self._malformed_count:
                lines.append(f"  (only the first {_MOST_MALFORMED} are listed)")
        return [one_line(line) for line in lines + self.notes]
