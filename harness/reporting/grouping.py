"""Sorts failures into groups, so that a group is one bug and a bug is few groups.

A set of cases is an integer with a bit for each, the failures first.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kernsweep.harness.reporting.advice import NOT_EMPTY, Change
from kernsweep.harness.reporting.case_table import select
from kernsweep.harness.reporting.causes import (
    Condition,
    Rule,
    find_causes,
    is_convincing,
    meeting,
    setting_apart,
    worth_telling,
)
from kernsweep.harness.reporting.fixes import Fix, Fixes, Want, keywords_of
from kernsweep.harness.reporting.labels import Label
from kernsweep.harness.reporting.refusals import refusals
from kernsweep.harness.reporting.symptoms import Symptom
from kernsweep.harness.reporting.traits import LOW_BOUND

_STRAY_SHARE, _RARE_SHARE = 0.05, 1 / 3


@dataclass
class Group:
    members: int
    typical: int
    """The members that it began with."""
    apart: bool
    rule: Rule
    others: int
    """The cases that the rule sets it apart from."""
    symptoms: list[Symptom]
    """The commonest first. They differ only in tensor and fill."""
    wrong: set[str | None] = field(default_factory=set)
    """Every tensor that is wrong in a typical member."""
    explained_by: Mapping[str, Any] | None = None
    is_precision: bool = False
    is_suspect: bool = False
    """What explains it is not advised."""


class Grouping:
    def __init__(
        self, cases: Mapping[Label, int], conditions: Sequence[Condition], fixes: Mapping[str, Fixes]
    ) -> None:
        self._cases, self._conditions = cases, conditions
        self.passing = self._where(lambda label: label.passed)
        self.near = self._where(lambda label: label.is_near)
        self.groups: list[Group] = []
        self.changes: dict[str, list[Change]] = {impl: [] for impl in fixes}
        self._left = self._where(lambda label: not label.passed)
        raised = self._where(lambda label: label.symptom.kind == "exception")
        rounded = sum(map(self._computed_in_float32, fixes))
        # The plainest evidence comes first, and the failures that a convention would excuse are held to it.
        unexplained = self._where(lambda label: not label.is_explained) & ~raised & ~rounded
        plain = {label.symptom for label in cases if not label.wants}
        doubtful = self._where(lambda label: label.excuses or (label.wants and label.first in plain))
        for evidence in (unexplained & ~doubtful, unexplained):
            self._by_symptom(evidence)
            for group in self.groups:
                self._take_the_excused(group)
        for impl, offered in fixes.items():
            self._by_refusal(impl, raised, rounded)
            self._by_rare_need(impl, offered)
            self._by_fix(impl, offered)
        self._by_symptom(self._left)

    def traits_of(self, group: Group) -> tuple[Rule, int]:
        """What sets its members apart, and the passing cases that are like them in that."""
        passing = self._where(lambda label: label.passed and any(map(label.is_free_of, group.symptoms)))
        rule = worth_telling(group.rule, group.members, (passing | group.others) & ~group.members)
        return rule, meeting(rule, passing)

    def _where(self, test: Callable[[Label], object]) -> int:
        return select(self._cases, test)

    def _split(self, cases: int, key: Callable[[Label], Any]) -> dict[Any, int]:
        """The largest part first."""
        parts: defaultdict[Any, int] = defaultdict(int)
        for label, own in self._cases.items():
            if own & cases:
                parts[key(label)] |= own & cases
        return dict(sorted(parts.items(), key=lambda part: -part[1].bit_count()))

    def _controls(self, symptom: Symptom) -> int:
        return self._where(lambda label: label.is_free_of(symptom))

    def _by_symptom(self, cases: int) -> None:
        parts, pieces = self._split(cases & self._left, lambda label: (label.symptom, label.apart)), []
        for (symptom, apart), failing in parts.items():
            controls = self._controls(symptom)
            causes = [*find_causes(self._conditions, failing, controls)]
            if len(causes) > 1:
                causes = [cause for cause in causes if is_convincing(*cause)]
                if rest := failing & ~sum(members for _, members in causes):
                    causes.append((setting_apart(self._conditions, rest, controls), rest))
            for rule, members in causes:
                wrong = set().union(*self._split(members, lambda label: label.wrong))
                pieces.append(Group(members, members, apart, rule, controls, [symptom], wrong))
        for piece in sorted(pieces, key=lambda piece: -piece.members.bit_count()):
            if group := next((group for group in self.groups if self._is_part(piece, group)), None):
                group.members |= piece.members
                group.symptoms += piece.symptoms
            else:
                self.groups.append(piece)
        self._left &= ~cases

    def _is_part(self, piece: Group, group: Group) -> bool:
        """Whether it is the group's bug again, which showed on another fill or in another of its tensors."""
        ours, theirs = piece.symptoms[0], group.symptoms[0]
        if piece.apart != group.apart or ours[:3] != theirs[:3] or group.explained_by:
            return False
        if ours in group.symptoms and _all_meet(piece.members, group.rule):
            return True
        if ours == theirs or ours.kind != "value" or ours.tensor not in group.wrong:
            return False
        # Where an error is barely above the bound, chance decides on which fill and tensor it shows first.
        if _is_mostly(piece.members, self.near) and group.members & self.near:
            return _all_meet(piece.members, _sharp(group.rule)) or _is_mostly(group.members, self.near)
        # It meets conditions that few other cases do, and only got further before the bug showed.
        controls = self._controls(theirs)
        rule = worth_telling(group.rule, group.typical, controls)
        got_further = ours.fill == theirs.fill or not piece.members & ~controls
        others = controls & ~piece.members
        return _all_meet(piece.members, rule) and got_further and _is_mostly(others, ~meeting(rule, others))

    def _take_the_excused(self, group: Group) -> None:
        """A convention can excuse a bug here and there. Cases that look like the group's get no excuse."""
        if not _is_mostly(group.members | meeting(group.rule, group.others), group.members):
            return  # Most cases that look like it are right.
        places = {(one.step, tensor, one.fill) for one in group.symptoms for tensor in group.wrong}

        def is_alike(label: Label) -> bool:
            blind = {(want.step, want.tensor) for want in label.wants if want.is_blind}
            is_blind_there = any(place[:2] in blind for place in places)
            return is_blind_there or bool(label.excuses & places) or label.first in group.symptoms

        alike = self._left & self._where(lambda label: label.apart == group.apart and is_alike(label))
        inside, loosely = meeting(group.rule, alike), meeting(_sharp(group.rule), alike)
        if alike := loosely if _is_mostly(loosely, inside) else inside:
            further = setting_apart(_sharp(self._conditions), group.members, alike)
            if (alike & ~meeting(further, alike)).bit_count() < _STRAY_SHARE * group.members.bit_count():
                further = []
            if is_convincing(further, group.members):
                group.rule, group.others = [*group.rule, *further], group.others | alike
            group.members |= meeting(further, alike)
            self._left &= ~group.members

    def _computed_in_float32(self, impl: str) -> int:
        """If most float64 cases are only that exact: those, and the few that got further by luck."""
        doubles = self._where(
            lambda label: label.impl == impl and ("dtype", "float64") in label.storage.values
        )
        rounded = doubles & self._where(lambda label: label.is_only_float32)
        if not _is_mostly(doubles, rounded):
            return 0
        commonest = next(iter(self._split(rounded, lambda label: label.symptom)))
        wrong = self._where(lambda label: label.symptom.kind == "value")
        return rounded | (doubles & wrong & self._controls(commonest))

    def _by_emptiness(self, impl: str, own: int, raised: int) -> int:
        """The exceptions that only an empty input gets, unless skipping those would hide a worse failure."""
        empty = own & self._where(lambda label: label.storage.is_empty)
        if own == empty or empty & ~self.passing & ~raised:
            return 0
        errors = self._split(own & raised, lambda label: label.symptom).values()
        refused = sum(cases for cases in errors if not cases & ~empty)
        self._explained(refused, lambda label: label.symptom, {"where": NOT_EMPTY}, False)
        for step, cases in self._split(refused, lambda label: label.symptom.step).items():
            lost = "a case with an empty input is skipped"
            self.changes[impl].append(Change(step, False, "where", NOT_EMPTY, empty, cases, lost))
        return refused

    def _by_refusal(self, impl: str, raised: int, rounded: int) -> None:
        own = self._where(lambda label: label.impl == impl)
        own &= ~self._by_emptiness(impl, own, raised)
        stored = self._split(own, lambda label: label.storage)
        errors = list(self._split(own & raised, lambda label: label.symptom).values())
        right = self.passing | (self._left & self._where(lambda label: label.is_explained))
        bugs = [group.members & own for group in self.groups if not group.explained_by]
        for axis, values, refused in refusals(stored, errors, own & rounded, right, bugs):
            takes = {"takes": {axis: values}}
            self._explained(refused & ~rounded, lambda label: label.symptom, takes, False)
            self._explained(refused & rounded, lambda label: label.symptom[:3], takes, True)
            for step, cases in self._split(refused, lambda label: label.symptom.step).items():
                lost = "no other value is tested; a case that has one runs with one of these"
                self.changes[impl].append(Change(step, False, "takes", {axis: values}, cases, cases, lost))

    def _by_rare_need(self, impl: str, fixes: Fixes) -> None:
        """Narrow arithmetic shows in most cases of a type and mode, and a bug often in only a few."""
        own = self._where(lambda label: label.impl == impl)
        words = [condition for condition in self._conditions if condition.kind < LOW_BOUND]
        for fix in sorted(filter(fixes.is_wide, fixes.costs), key=fixes.width):
            explained = own & self._left & self._where(lambda label: label.is_explained)
            wants = self._split(explained, lambda label: label.wants)
            needing = sum(cases for own_wants, cases in wants.items() if fixes.is_needed(fix, own_wants))
            shared = [condition for condition in words if _all_meet(needing, [condition])]
            peers = meeting(shared, explained | (own & self.passing))
            if needing.bit_count() < _RARE_SHARE * peers.bit_count():
                needing &= select(wants, lambda own_wants: not all(want.is_blind for want in own_wants))
                self._explained(needing, lambda label: label.symptom[:3], keywords_of([fix]), True, True)

    def _by_fix(self, impl: str, fixes: Fixes) -> None:
        own = self._where(lambda label: label.impl == impl)
        explained = own & self._left & self._where(lambda label: label.is_explained)
        bugs = {symptom for group in self.groups if not group.explained_by for symptom in group.symptoms}
        exact = self._where(lambda label: not (label.excuses or label.first in bugs))
        by_wants, wanted = self._split(own, lambda label: label.wants), defaultdict[Want, int](int)
        for wants, cases in by_wants.items():
            for want in wants:
                # A case with a bug has no claim to a wider bound, but may well overwrite its input.
                is_precision = any(fixes.costs[fix].is_precision for fix in want.fixes)
                wanted[want] |= cases & (explained if is_precision else explained | exact)
        counts = Counter(
            {want: cases.bit_count() for want, cases in wanted.items() if cases and not want.is_blind}
        )
        chosen = fixes.choose(counts)
        settled = explained & select(by_wants, lambda wants: all(w.fixes & {*chosen} for w in wants))
        for fix in chosen:
            cost, needing = fixes.costs[fix], 0
            for want, cases in wanted.items():
                needing |= cases if fix in want.fixes else 0
            if needing & settled or not cost.is_precision:
                self.changes[impl].append(
                    Change(cost.step, not fix.step, *fix[1:], needing, settled, cost.sentence())
                )
        for first, cases in self._split(settled, lambda label: _first_fixes(label, chosen)).items():
            is_precision = any(fixes.costs[fix].is_precision for fix in first)
            self._explained(cases, lambda label: label.symptom[:3], keywords_of(first), is_precision)

    def _explained(
        self,
        cases: int,
        key: Callable[[Label], Any],
        keywords: Mapping[str, Any],
        is_precision: bool,
        is_suspect: bool = False,
    ) -> None:
        """The cause is known, so neither tensors, fills nor axes divide these."""
        for (_, apart), members in self._split(cases, lambda label: (key(label), label.apart)).items():
            symptoms = list(self._split(members, lambda label: label.symptom))
            alike = cases if is_suspect else self._like(symptoms[0])
            right = self._controls(symptoms[0]._replace(fill=None)) & ~alike
            rule, step = setting_apart(self._conditions, members, right), symptoms[0].step
            excuses = frozenset().union(*self._split(members, lambda label: label.excuses))
            wrong = {tensor for own, tensor, _ in excuses if own == step}
            self.groups.append(
                Group(
                    members, members, apart, rule, right, symptoms, wrong, keywords, is_precision, is_suspect
                )
            )
        self._left &= ~cases

    def _like(self, symptom: Symptom) -> int:
        return self._where(lambda label: label.symptom[:3] == symptom[:3])


def _first_fixes(label: Label, chosen: Sequence[Fix]) -> tuple[Fix, ...]:
    """Those for the step that failed."""
    wanted = {fix for want in label.wants if want.step == label.wants[0].step for fix in want.fixes}
    return tuple(fix for fix in chosen if fix in wanted)


def _sharp(conditions: Sequence[Condition]) -> Rule:
    """Without those that may only tell where the bound is tight enough to show the bug."""
    return [condition for condition in conditions if not condition.is_gradual]


def _all_meet(cases: int, rule: Rule) -> bool:
    return meeting(rule, cases) == cases


def _is_mostly(cases: int, others: int) -> bool:
    return 2 * (cases & others).bit_count() > cases.bit_count()
