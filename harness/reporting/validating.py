"""The types of a stored record's fields, checked on reading so that no reporter meets a surprise."""

import json
from collections.abc import Callable
from itertools import chain
from typing import Any

from kernsweep.harness.model.records import GRADES, RED, STATUSES

Test = Callable[[Any], bool]


class Invalid(Exception):
    """What is wrong with a record. The reader adds the place."""


def _of(*types: type) -> Test:
    return lambda value: type(value) in types


def _list(test: Test) -> Test:
    return lambda value: type(value) is list and all(map(test, value))


def _mapping(test: Test) -> Test:
    return lambda value: type(value) is dict and all(map(test, value.values()))


def _object(**tests: Test) -> Test:
    """An object whose known fields, where present and not null, pass their tests."""

    def test(value: Any) -> bool:
        if type(value) is not dict:
            return False
        return all(value[key] is None or tests[key](value[key]) for key in tests.keys() & value.keys())

    return test


def _amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 1e100


def _shard(value: Any) -> bool:
    return _integers(value) and len(value) == 2 and 1 <= value[0] <= value[1]


def _config(value: Any) -> bool:
    """Each value is plain, or a list of plain ones."""
    if type(value) is not dict or dict in map(type, value.values()):
        return False
    items = chain.from_iterable([item for item in value.values() if type(item) is list])
    return {list, dict}.isdisjoint(map(type, items))


_text, _integer, _flag = _of(str), _of(int), _of(bool)
_texts, _integers = _list(_text), _list(_integer)
_element = _object(at=_integers)
_timing = _mapping(_object(spread_ms=_amount, iterations=_amount))
_rule = _object(reason=_text, link=_text, strict=_flag, tried=_flag)
_check = _object(step=_text, tensor=_text, rules=_texts, shape=_integers, first=_element, worst=_element)
_fix = _object(convention=_text, value=lambda value: _config({"": value}), widens=_amount, gives_up=_text)
_need = _object(step=_text, tensor=_text, fill=_text, fixes=_list(_fix))
_failure = _object(
    status=lambda value: value in [*RED],
    reason=_text,
    step=_text,
    fill=_text,
    kind=_text,
    checks=_list(_check),
)

_FIELDS: dict[str, dict[str, Test]] = {
    "run": {
        **dict.fromkeys(("op", "dataset", "impl", "device", "started", "sweep", "cell"), _text),
        **dict.fromkeys(("format", "seed", "space", "selected"), _integer),
        "arguments": _texts,
        "versions": _mapping(_text),
        "axes": _mapping(_texts),
        "options": _config,
        "read_files": _mapping(_text),
        "conventions": _mapping(_config),
        "declarations": _mapping(_mapping(_text)),
        "shard": _shard,
        "extra": _object(
            matrix=_object(cells=_texts, optional=_flag), known=_mapping(_rule), digests=_mapping(_text)
        ),
    },
    "case": {
        **dict.fromkeys(("id", "op", "impl", "reason", "name", "repro", "repro_index"), _text),
        **dict.fromkeys(("step", "fill", "kind", "judged_on", "output", "traceback"), _text),
        **dict.fromkeys(("fills", "memory_checks", "notes", "warnings"), _texts),
        **dict.fromkeys(("index", "cache_hits"), _integer),
        **dict.fromkeys(("compared", "seconds"), _amount),
        **dict.fromkeys(("weak", "flaky"), _flag),
        "status": lambda value: value in STATUSES,
        "config": _config,
        "params": _config,
        "extra": _config,
        "explained_by": _config,
        "needs": _list(_need),
        "next_failure": _failure,
        "checks": _list(_check),
        "time_ms": _mapping(_amount),
        "timing": _timing,
        **dict.fromkeys(("skipped_steps", "read_files"), _mapping(_text)),
        "against": _object(time_ms=_mapping(_amount), timing=_timing),
        "known": _object(reason=_text, link=_text, status=_text, rules=_texts),
    },
    "summary": {
        **dict.fromkeys(("cache_hits", "exit_status", "weak", "flaky"), _integer),
        **dict.fromkeys(("impl", "device", "stopped"), _text),
        **dict.fromkeys(("counts", "skip_reasons"), _mapping(_integer)),
        **dict.fromkeys(("left_out", "notes"), _texts),
        **dict.fromkeys(("seconds", "speedup"), _amount),
        "grade": lambda value: value in GRADES,
        "grading": _object(reason=_text, feedback=_text, launched=_text, speedup_over_compiled=_amount),
        "groups": _list(_object(shared=_texts, repro=_text, examples=_texts)),
        "advice": _object(decorators=_texts, gives_up=_texts),
    },
}


def validated(record_type: str, fields: dict[str, Any]) -> dict[str, Any]:
    """The fields that this version knows. A null counts as left out."""
    tests = _FIELDS[record_type]
    known = {name: value for name, value in fields.items() if value is not None and name in tests}
    for name, value in known.items():
        if not tests[name](value):
            shown = json.dumps(value)[:60]
            raise Invalid(f"a {record_type} record's {name} cannot be {shown}; mend or remove this line")
    return known
