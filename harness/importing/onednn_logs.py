"""The log that oneDNN writes under ONEDNN_VERBOSE: each line holds a problem in benchdnn's notation."""

import os
import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from kernsweep.harness.base.errors import BadValue
from kernsweep.harness.importing.catalog import mappings
from kernsweep.harness.importing.descriptors import deduce, problem_of_shapes, split_descriptor
from kernsweep.harness.importing.findings import Findings, Outcome, Refused, another_op, attempt, passing_over
from kernsweep.harness.importing.mappings import BenchdnnDriver, LeftOut
from kernsweep.harness.importing.sources import Source, plain
from kernsweep.harness.model.op import Op
from kernsweep.harness.reporting.text import counted

_REMEMBERED_LINES = 4096
_LONGEST_REMEMBERED = 2048

_MARKER = re.compile(r"(?:onednn|dnnl|mkldnn)_verbose,")
# The version, the timestamp and the API are each there or not, by release and setting.
_START = re.compile(
    r"(?:v\d+,)?(?:[\d.]+,)?(?:(primitive|graph|ukernel),)?(?:exec|create(?::\w*cache_\w+)?),"
)
# Newer releases put a colon after the name, and older ones an underscore.
_TENSOR = re.compile(r"(?:diff_)?(src|wei|dst)[_:](\w+):(\w*):\w+:(\w*):(\d+(?:x\d+)+)?")
_BIAS = re.compile(r"\bbia[_:](?!undef)(\w+):\S*_mask(\d+)")
_RUN_ATTRIBUTES = re.compile(r"scratchpad_mode:\w+;|attr-(?:scratchpad|fpmath|acc[-_\w]*|deterministic):\S*")

_DRIVERS = {
    "convolution": "conv",
    "deconvolution": "conv",
    "pooling": "pool",
    "pooling_v2": "pool",
    "matmul": "matmul",
}
_DIRECTIONS = {
    "forward_training": "FWD_D",
    "forward_inference": "FWD_I",
    "backward_data": "BWD_D",
    "backward_weights": "BWD_W",
}
_TAG_OPTIONS = {"src": "stag", "wei": "wtag", "dst": "dtag"}
_CUT_OFF = Refused("cut off: a verbose line ends with the problem and its time", malformed=True)


class _Call(NamedTuple):
    """A line's fields between its operation and its time."""

    engine: str
    primitive: str
    implementation: str
    propagation: str
    tensors: str
    attributes: str
    auxiliary: str
    descriptor: str


class _Tensor(NamedTuple):
    dtype: str
    tag: str
    """`any` where oneDNN chose the layout."""
    strides: str
    """Empty for a packed tensor."""


def holds_verbose_lines(text: str) -> bool:
    return bool(_MARKER.search(text))


def read_verbose(source: Source) -> Findings:
    findings = Findings(source.path, "oneDNN verbose", "call")
    remembered = lru_cache(_REMEMBERED_LINES)(_outcome)
    file, other_lines = os.path.basename(source.path), 0
    for number, text, ends in source.lines():
        starts = [start for part in _MARKER.split(plain(text))[1:] if (start := _START.match(part))]
        other_lines += ends and not starts
        for start in starts:
            *fields, _ = start.string[start.end() :].split(",", len(_Call._fields))
            if start[1] not in (None, "primitive"):
                outcome: Outcome = another_op(start[1])
            elif len(fields) < len(_Call._fields):
                outcome = _CUT_OFF
            else:
                outcome = (remembered if len(text) < _LONGEST_REMEMBERED else _outcome)(_Call(*fields))
            findings.add(outcome, f"{file}:{number}")
    if other_lines:
        findings.notes.append(f"{counted(other_lines, 'other line')} held no call")
    return findings


def _outcome(call: _Call) -> Outcome:
    try:
        return _read_call(call)
    except LeftOut as error:
        return Refused(str(error))
    except BadValue as error:
        return Refused(str(error), malformed=True)


def _read_call(call: _Call) -> Outcome:
    drivers = [pair for pair in mappings(BenchdnnDriver) if pair[1].name == _DRIVERS.get(call.primitive)]
    if not drivers:
        return another_op(call.primitive)
    op, driver = drivers[0]
    attributes = dict(word.partition(":")[::2] for word in _RUN_ATTRIBUTES.sub("", call.attributes).split())
    for name in attributes:
        if name not in driver.options:
            raise LeftOut(f"an attribute ({name[:40]})")
    if not driver.keys:
        return _read_shapes(op, driver, call, attributes)
    if call.propagation not in _DIRECTIONS:
        raise BadValue(f"{call.propagation[:80]!r} is not one of {', '.join(_DIRECTIONS)}")
    numbers, tensors = split_descriptor(call.descriptor)[0], _tensors(call.tensors)
    if any(tensor.strides for tensor in tensors.values()):
        raise LeftOut("tensors that are not packed")
    if call.primitive == "deconvolution":
        numbers, tensors = _exchanged(numbers, tensors, grouped="g" in numbers)
    tags, notes = _tags(tensors)
    chosen = {tags["stag"], tags["dtag"]} - {"any"}
    if len(chosen) > 1 and "tag" in driver.options:
        raise LeftOut("src and dst in different layouts")
    options = {
        **driver.options,
        **attributes,
        **tags,
        "tag": min(chosen, default="any"),
        "dir": _DIRECTIONS[call.propagation],
        "dt": ":".join(tensor.dtype for tensor in tensors.values()),
        "alg": call.auxiliary.removeprefix("alg:").removeprefix("deconvolution_"),
    }
    problem = replace(deduce(driver, numbers), options=options)
    return passing_over(attempt(op, lambda: driver.convert(problem)), notes)


def _read_shapes(op: Op, driver: BenchdnnDriver, call: _Call, attributes: dict[str, str]) -> Outcome:
    if ":sparse:" in call.tensors:
        raise LeftOut("sparse or grouped tensors")
    tensors, bias = _tensors(call.tensors), _BIAS.search(call.tensors)
    tags, notes = _tags(tensors)
    options = {
        **driver.options,
        **attributes,
        **tags,
        **({"bia-dt": bias[1], "bia_mask": bias[2]} if bias else {}),
        "dt": ":".join(tensor.dtype for tensor in tensors.values()),
        "strides": ":".join(tensor.strides for tensor in tensors.values()),
    }
    problem = replace(problem_of_shapes(call.descriptor), options=options)
    return passing_over(attempt(op, lambda: driver.convert(problem)), notes)


def _tags(tensors: dict[str, _Tensor]) -> tuple[dict[str, str], list[str]]:
    """benchdnn's options for the layouts, and what those pass over."""
    blocked = [name for name, tensor in tensors.items() if not re.fullmatch("[a-z]+", tensor.tag)]
    tags = {_TAG_OPTIONS[name]: "any" if name in blocked else tensor.tag for name, tensor in tensors.items()}
    return tags, ["a blocked layout"] * bool(blocked)


def _tensors(text: str) -> dict[str, _Tensor]:
    tensors = {}
    for found in filter(None, map(_TENSOR.match, text.split())):
        name, dtype, properties, tag, strides = found.groups()
        tensors[name] = _Tensor(dtype, "any" if "a" in properties else tag, strides or "")
    if not {"src", "dst"} <= tensors.keys():
        raise BadValue(
            f"the tensors are {text[:80]!r}; they should be src and dst, as oneDNN 1.0 and later write"
        )
    return tensors


def _exchanged(
    numbers: dict[str, int], tensors: dict[str, _Tensor], grouped: bool
) -> tuple[dict[str, int], dict[str, _Tensor]]:
    """The convolution whose data gradient a deconvolution is: its input and output change places."""
    sides = str.maketrans("io", "oi")
    exchanged = {"src": tensors["dst"], "dst": tensors["src"]}
    if (weights := tensors.get("wei")) and weights.tag != "any":
        channels = str.maketrans("bc", "cb") if grouped else str.maketrans("ab", "ba")
        weights = weights._replace(tag=weights.tag.translate(channels))
    exchanged |= {"wei": weights} if weights else {}
    return {key.translate(sides): number for key, number in numbers.items()}, exchanged
