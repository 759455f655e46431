"""benchdnn batch files: options set a state, and each descriptor runs under every combination of it."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from kernsweep.harness.base.errors import BadValue, UsageError
from kernsweep.harness.importing.basic_regex import compile_basic
from kernsweep.harness.importing.benchdnn_words import NEW_COMMAND, BatchWords
from kernsweep.harness.importing.catalog import mappings
from kernsweep.harness.importing.descriptors import (
    Problem,
    deduce,
    format_descriptor,
    problem_of_shapes,
    split_descriptor,
)
from kernsweep.harness.importing.findings import Findings, Outcome, Refused, another_op, attempt
from kernsweep.harness.importing.mappings import BenchdnnDriver
from kernsweep.harness.importing.sources import Source
from kernsweep.harness.model.axes import parse_whole
from kernsweep.harness.model.op import Op

MAX_PROBLEMS = 1_000_000

# Options that say how benchdnn runs a problem, and not which problem it is.
_RUN_OPTIONS = re.compile(
    r"(global-)?(skip-)?impl|check-ref-impl|allow-enum-tags-only|engine|mode(-modifier)?|verbose|canonical|start"
    r"|perf-template|repeats-per-prb|(fix-times|max-ms)-per-prb|fast-ref(-gpu)?|mem-check|memory-kind|summary"
    r"|cold-cache|cpu-isa-hints|stream-kind|num-streams|execution-mode|ctx-(init|exe)"
    r"|attr-(acc-mode|fpmath|scratchpad|deterministic|same-pd-check)"
)
_ATTRIBUTES = {
    "attr-post-ops": "post-ops",
    "attr-scales": "scales",
    "attr-zero-points": "zero points",
    "attr-precomputed-reductions": "precomputed reductions",
    "attr-dropout": "dropout",
    "attr-rounding-mode": "a rounding mode",
}
# benchdnn's other drivers are named by an option of their own, or at least by keys that are not ours.
_DRIVERS = re.compile(
    r"binary|bnorm|brgemm|concat|conv|deconv|eltwise|gnorm|graph|ip|lnorm|lrn|matmul|pool|prelu|reduction"
    r"|reorder|resampling|rnn|shuffle|softmax|sum|zeropad"
)
_OLDER_SPELLINGS = {"bia_dt": "bia-dt"}
_OTHER_DRIVERS_KEYS = ("oc", "g", "ls", "sic")


def read_batch(source: Source) -> Findings:
    reader = _Reader(source.path)
    for word, place in BatchWords(source):
        try:
            reader.take(word, place)
        except BadValue as error:
            reader.findings.add(Refused(f"{word[:80]}: {error}", malformed=True), place)
    return reader.findings


class _Reader:
    def __init__(self, path: str) -> None:
        self.findings = Findings(path, "benchdnn", "problem")
        self._drivers = mappings(BenchdnnDriver)
        self._options: dict[str, str] = {}
        self._places: dict[str, str] = {}
        # Drivers can share a syntax, and benchdnn keeps each one's files in inputs/DRIVER.
        folder = Path(path).absolute().parent
        self._driver = (
            folder.name if folder.parent.name == "inputs" and _DRIVERS.fullmatch(folder.name) else ""
        )

    def take(self, word: str, place: str) -> None:
        name, equals, value = word.removeprefix("--").partition("=")
        if word.endswith("\\"):
            raise BadValue("cut off: the word is continued, but nothing follows")
        if word in (NEW_COMMAND, "--reset"):
            self._options.clear()
        elif word.startswith("--") and not equals and _DRIVERS.fullmatch(name):
            if self._driver not in ("", name):
                self._options.clear()  # Each driver has its own options.
            self._driver = name
        elif word.startswith("--"):
            if not _RUN_OPTIONS.fullmatch(name):
                # An option with no `=` is kept whole as an unknown one, so that what it governs is refused.
                key = _OLDER_SPELLINGS.get(name, name) if equals else f"{name} (with no =VALUE)"
                self._options[key], self._places[key] = value, place
        elif not re.fullmatch(r"-v\d+", word):
            self._take_descriptor(word, place)

    def _take_descriptor(self, word: str, place: str) -> None:
        named = self._driver
        drivers = [(op, driver) for op, driver in self._drivers if named in ("", driver.name)]
        if not drivers:
            return self.findings.add(another_op(named), place)
        of_shapes = [pair for pair in drivers if not pair[1].keys]
        if of_shapes and (named or word[0].isdigit()):
            (op, driver), problem = of_shapes[0], problem_of_shapes(word)
        else:
            numbers, name = split_descriptor(word)
            op, driver = max(drivers, key=lambda pair: len(numbers.keys() & pair[1].keys))
            for key in _OTHER_DRIVERS_KEYS:
                if key in numbers and key not in driver.keys and not named:
                    return self.findings.add(another_op(f"descriptors with {key}"), place)
            problem = deduce(driver, numbers, name)
        for option in self._options:
            if option not in {*driver.options, *_ATTRIBUTES, "mb", "match"}:
                raise BadValue(f"it comes under --{option[:80]} ({self._places[option]}), which is not known")
        for outcome in self._outcomes(op, driver, problem, place):
            self.findings.add(outcome, place, problem.name.strip('"'))

    def _outcomes(self, op: Op, driver: BenchdnnDriver, problem: Problem, place: str) -> Iterator[Outcome]:
        unread = {option: reason for option, reason in _ATTRIBUTES.items() if option not in driver.options}
        defaults = {**driver.options, "mb": "0", **dict.fromkeys(unread, "")}
        lists = [
            [value or default for value in self._options.get(option, "").split(",")]
            for option, default in defaults.items()
        ]
        if self.findings.total + math.prod(map(len, lists)) > MAX_PROBLEMS:
            raise UsageError(f"{place}: past the limit of {MAX_PROBLEMS} problems; import fewer at once")
        pattern = compile_basic(self._options.get("match", ""))
        missed = False
        for combination in itertools.product(*lists):
            options = dict(zip(defaults, combination, strict=True))
            batch = _batch(options["mb"])
            if batch and problem.shapes:
                raise BadValue(
                    f"it comes under --mb ({self._places['mb']}), which {driver.name} does not have"
                )
            one = replace(problem, options=options, numbers={**problem.numbers, **batch})
            if pattern.pattern and not (missed and driver.first_miss_ends_problem):
                missed = not pattern.search(_repro(driver, one, defaults))
            attributes = [reason for option, reason in unread.items() if options[option]]
            if missed or attributes:
                yield Refused("not matched by --match" if missed else attributes[0])
            else:
                yield attempt(op, lambda: driver.convert(one))  # noqa: B023


def _batch(text: str) -> dict[str, int]:
    try:
        return {"mb": batch} if (batch := parse_whole(text, 0)) else {}
    except BadValue as error:
        raise BadValue(f"--mb is {text[:80]!r}; {error}") from None


def _repro(driver: BenchdnnDriver, problem: Problem, defaults: Mapping[str, str]) -> str:
    changed = [f"--{k}={v}" for k, v in problem.options.items() if v != defaults[k] and k != "mb"]
    return " ".join([f"--{driver.name}", *changed, format_descriptor(driver, problem)])
