"""One output's comparison: tallied tile by tile, then judged by the rules in force."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from kernsweep.harness.data.tiles import Region
from kernsweep.harness.data.widening import narrow
from kernsweep.harness.fusion.lazy import Lazy
from kernsweep.harness.fusion.loops import for_each
from kernsweep.harness.fusion.nodes import REAL
from kernsweep.harness.model.dtypes import DTYPES, DType
from kernsweep.harness.model.op import Expected
from kernsweep.harness.model.settings import DEFAULT_TOLERANCE, Settings
from kernsweep.harness.verdict.elements import Rule, allowed_errors, allowed_for, compare, mark_unequal

_SLICES = 32
# From here on float64 skips integers, by up to this much in 64 bits.
EXACT_BELOW, _WIDEST_SKIP = 2.0**53, 2**12
# Outside these magnitudes a square would leave float64's range.
_SQUARABLE = (2.0**-400, 2.0**400)


@dataclass(frozen=True, slots=True)
class Criteria:
    rule: Rule
    equal: bool
    rms_limit: float
    rms_rule: str | None
    """The name of the RMS rule that decides; None if RMS is only reported."""
    dtype: DType

    @property
    def holds_to_the_bound(self) -> bool:
        """Whether an element passes only within its bound."""
        return bool(self.rule.bound_decides) and self.rule.scale <= 1 and self.rule.rtol < 0

    def scaled(self, factor: float) -> "Criteria":
        """With that many times the allowed error."""
        rule = self.rule
        rtol = rule.rtol * factor if rule.rtol >= 0 else rule.rtol
        rule = rule._replace(scale=rule.scale * factor, rtol=rtol, atol=rule.atol * factor)
        return replace(self, rule=rule, rms_limit=self.rms_limit * factor)


def criteria_for(
    settings: Settings,
    dtype: DType,
    *,
    positions: bool,
    flushes: bool,
    rms_fill: bool,
    rms_scale: float = 1.0,
) -> Criteria:
    if positions:
        return Criteria(Rule.of(dtype), False, 0.0, None, dtype)
    checks = settings.checks or ("bound", *(["rms" if settings.epsilon is None else "eps"] * rms_fill))
    replaced = settings.rtol is not None or settings.atol is not None
    rule = Rule.of(dtype)._replace(
        scale=settings.tolerance / DEFAULT_TOLERANCE,
        rtol=float(settings.rtol or 0) if replaced else -1.0,
        atol=float(settings.atol or 0),
        floor=dtype.min_normal if flushes else 0.0,
        bound_decides=float("bound" in checks),
    )
    epsilons = {"rms": dtype.epsilon, "eps": dtype.epsilon if settings.epsilon is None else settings.epsilon}
    strictest = min((name for name in epsilons if name in checks), key=epsilons.__getitem__, default=None)
    rms_limit = settings.tolerance * epsilons[strictest or "eps"] * rms_scale
    return Criteria(rule, "equal" in checks, rms_limit, strictest, dtype)


@dataclass(slots=True)
class Tally:
    elements: int
    wrong: int
    wrong_if_zero: int
    peak: float
    error_norm: float
    value_norm: float
    """The norms are divided by `peak`, so that they cannot overflow."""
    detail: "Detail | None" = None
    untouched: "Tally | None" = None
    """For a tensor that is changed in place: that of a kernel which does nothing."""
    objection: str | None = None
    unjudged: int = 0


@dataclass(slots=True)
class Detail:
    first: dict[str, Any]
    worst: dict[str, Any]
    severity: float
    non_finite: int
    along_dims: list[np.ndarray] = field(default_factory=list)
    picture: np.ndarray | None = None


def shrinking(peak: float) -> float:
    """What to multiply values by, so that their squares stay in range."""
    return 1.0 if not peak or _SQUARABLE[0] < peak < _SQUARABLE[1] else 2.0 ** (600 if peak < 1 else -600)


def flat_bounds(bound: np.ndarray | float, shape: tuple[int, ...]) -> np.ndarray:
    if isinstance(bound, np.ndarray):
        return np.ascontiguousarray(
            bound if bound.shape == shape else np.broadcast_to(bound, shape), float
        ).reshape(-1)
    size = math.prod(shape)
    return np.full(size, float(bound)) if bound else _zeros(size.bit_length())[:size]


@lru_cache(maxsize=32)
def _zeros(size_bits: int) -> np.ndarray:
    return np.zeros(2**size_bits)


def allowed_error(expected: Expected, rule: Rule) -> Any:
    if isinstance(expected.value, Lazy):
        return for_each(allowed_for, REAL, expected.value, expected.bound, tuple(rule))
    allowed = np.empty(expected.value.shape)
    values = np.ascontiguousarray(expected.value, float).reshape(-1)
    allowed_errors(values, flat_bounds(expected.bound, allowed.shape), tuple(rule), allowed.reshape(-1))
    return allowed


def tally_tile(
    got: np.ndarray,
    expected: Expected,
    criteria: Criteria,
    shape: tuple[int, ...],
    region: Region | None,
    exact: Callable[[], np.ndarray] | None = None,
) -> Tally:
    """`got` is in float64, and `exact` gives it in its own type."""
    if expected.value.shape != got.shape:
        raise ValueError(f"the reference has shape {expected.value.shape}, and the output {got.shape}")
    if criteria.dtype.saturates:
        expected = with_either_overflow(got, expected, criteria)
    flat = got.reshape(-1), np.ascontiguousarray(expected.value, float).reshape(-1)
    arguments = (*flat, flat_bounds(expected.bound, got.shape), tuple(criteria.rule))
    marks = np.empty(got.size, bool)
    wrong, wrong_if_zero, peak, errors, values = compare(*arguments, False, marks)
    if (shrink := shrinking(peak)) != 1:
        shrunk = flat[0] * shrink, flat[1] * shrink
        *_, errors, values = compare(*shrunk, *arguments[2:], False, np.empty_like(marks))
    if criteria.equal:
        wrong = mark_unequal(*arguments, marks)
    if exact and peak >= EXACT_BELOW and not criteria.dtype.is_float:
        got, expected = _compare_as_integers(exact(), expected, criteria.rule, marks)
        wrong = int(marks.sum())
    unit = peak * shrink or 1.0
    tally = Tally(got.size, wrong, wrong_if_zero, peak, math.sqrt(errors) / unit, math.sqrt(values) / unit)
    if wrong:
        tally.detail = _detail(got, expected, criteria.rule, marks.reshape(got.shape), shape, region)
    return tally


def with_either_overflow(got: np.ndarray, expected: Expected, criteria: Criteria) -> Expected:
    """Past float8's range, one conversion clamps and another gives infinity, or NaN where there is none."""
    value, dtype = expected.value, criteria.dtype
    clamped = (np.abs(value) > dtype.max) & (got == np.sign(value) * dtype.max)
    half_a_step = 2.0 ** math.floor(math.log2(dtype.max)) * dtype.roundoff
    no_number = np.isnan(got) & (np.abs(value) + expected.bound >= dtype.max + half_a_step)
    return Expected(np.where(clamped | (no_number & (not dtype.has_infinity)), got, value), expected.bound)


def _compare_as_integers(
    got: np.ndarray, expected: Expected, rule: Rule, marks: np.ndarray
) -> tuple[np.ndarray, Expected]:
    """Decides again where float64 is too coarse to tell. Gives both sides in the output's type."""
    gots, values = got.reshape(-1), expected.value.reshape(-1)
    wanted, allowed = narrow(values, DTYPES[got.dtype.name]), allowed_error(expected, rule).reshape(-1)
    wide = gots.astype(float)
    near = (np.abs(wide) >= EXACT_BELOW) & (np.abs(wide - values) <= allowed + _WIDEST_SKIP)
    gaps = (np.maximum(gots, wanted) - np.minimum(gots, wanted))[near].astype(np.uint64)
    marks[near] = gaps > allowed[near]
    return got, Expected(wanted.reshape(got.shape), expected.bound)


def _detail(
    got: np.ndarray,
    expected: Expected,
    rule: Rule,
    marks: np.ndarray,
    shape: tuple[int, ...],
    region: Region | None,
) -> Detail:
    gots, values, allowed = got[marks], expected.value[marks], allowed_error(expected, rule)[marks]
    starts = [part.start for part in region] if region else [0] * got.ndim
    places = [at + start for at, start in zip(np.nonzero(marks), starts, strict=True)] if got.ndim else []
    excess = np.nan_to_num(np.abs(gots.astype(float) - values) - allowed, nan=np.inf, posinf=np.inf)
    worst = int(excess.argmax())

    def element(n: int) -> dict[str, Any]:
        numbers = {
            "got": gots[n],
            "expected": values[n],
            "allowed": allowed[n] if np.isfinite(values[n]) else 0,
        }
        return {"at": [int(at[n]) for at in places], **{key: json_number(v) for key, v in numbers.items()}}

    detail = Detail(element(0), element(worst), float(excess[worst]), int((~np.isfinite(gots)).sum()))
    counts = [min(size, _SLICES) for size in shape]
    slices = [at * count // size for at, count, size in zip(places, counts, shape, strict=True)]
    detail.along_dims = [np.bincount(at, minlength=count) for at, count in zip(slices, counts, strict=True)]
    if len(shape) > 1:
        cells = np.bincount(slices[-2] * counts[-1] + slices[-1], minlength=counts[-2] * counts[-1])
        detail.picture = cells.reshape(counts[-2:])
    return detail


def json_number(number: float) -> float | str:
    if isinstance(number, np.integer):
        return int(number)
    return float(number) if math.isfinite(number) else str(float(number))


def judge_output(tallies: Sequence[Tally], criteria: Criteria) -> tuple[dict[str, Any], bool]:
    """The record's check for this output, and whether an all-zero output would have failed it."""
    elements = wrong = wrong_if_zero = 0
    peak = errors = values = 0.0
    for tally in tallies:
        elements, wrong, wrong_if_zero = (
            elements + tally.elements,
            wrong + tally.wrong,
            wrong_if_zero + tally.wrong_if_zero,
        )
        peak = max(peak, tally.peak)
    for tally in tallies if peak else ():
        errors = math.hypot(errors, tally.error_norm * (tally.peak / peak))
        values = math.hypot(values, tally.value_norm * (tally.peak / peak))
    rms, rms_of_zero = (errors / math.sqrt(elements), values / math.sqrt(elements)) if peak else (0.0, 0.0)
    per_element = ["bound"] * bool(criteria.rule.bound_decides) + ["equal"] * criteria.equal
    broken = list(per_element or [criteria.rms_rule or "bound"]) if wrong else []
    if criteria.rms_rule and not rms <= criteria.rms_limit and criteria.rms_rule not in broken:
        broken.append(criteria.rms_rule)
    objections = [tally.objection for tally in tallies if tally.objection and not wrong]
    broken += ["whole"] * bool(objections)
    check: dict[str, Any] = {
        "passed": not broken,
        "elements": elements,
        # The last digits depend on the order of adding, which may differ from run to run.
        "rms": rms and json_number(float(f"{rms:.10g}")),
        "rms_limit": criteria.rms_limit,
    }
    if unjudged := sum(tally.unjudged for tally in tallies):
        check["unjudged"] = unjudged
    if objections:
        check["objection"] = objections[0]
    if broken:
        check |= {"rules": broken, "wrong": wrong, **_merge([t.detail for t in tallies if t.detail])}
    zero_fails = bool(per_element and wrong_if_zero)
    return check, zero_fails or (criteria.rms_rule is not None and rms_of_zero > criteria.rms_limit)


def _merge(details: Sequence[Detail]) -> dict[str, Any]:
    if not details:
        return {"first": None, "worst": None, "non_finite": 0}
    along_dims = zip(*(detail.along_dims for detail in details), strict=True)
    pictures = [detail.picture for detail in details if detail.picture is not None]
    return {
        "first": min((detail.first for detail in details), key=lambda element: element["at"]),
        "worst": max(details, key=lambda detail: detail.severity).worst,
        "non_finite": sum(detail.non_finite for detail in details),
        "where": [np.sum(counts, axis=0).tolist() for counts in along_dims],
        "map": np.sum(pictures, axis=0).tolist() if pictures else None,
    }
