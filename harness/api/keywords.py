"""Reads keywords as the flags of `run`, so that both take the same options and refuse the same values."""

import argparse
import os
import re
from collections.abc import Mapping
from typing import Any

from kernsweep.harness.base.errors import UsageError, suggestion
from kernsweep.harness.model.axes import normal_name
from kernsweep.harness.model.op import Op
from kernsweep.harness.options.run_flags import run_parser
from kernsweep.harness.options.run_options import parse_run
from kernsweep.harness.space.dataset import Dataset
from kernsweep.harness.sweep.request import Request

_ONLY_FOR_PRINTING = ("--help", "--verbose")
_SPELLINGS = {"variant": "dataset", "fills": "fill", "checks": "check"}
_JOINERS = {"--fill": ",", "--check": ",", "--devices": ",", "--shard": "/"}
_FLAG = re.compile(r"(?<![\w/-])(?:argument )?(--[a-z][a-z0-9-]*)(?:/-[\w-]+)*")


def read_keywords(source: str | Dataset, keywords: Mapping[str, Any]) -> tuple[Request, argparse.Namespace]:
    """`source` is what `run` takes as NAME, or a dataset in memory. A keyword of None is left out."""
    name = source if isinstance(source, str) else source.name
    name = os.path.join(os.curdir, name) if name.startswith("-") else name
    loaded = {} if isinstance(source, str) else {name: source}
    given = {_SPELLINGS.get(word, word): value for word, value in keywords.items() if value is not None}
    given.setdefault("all", True)
    flags = set(run_parser("run", None, None)._option_string_actions)
    try:
        file_words = [f"--{word}={given[word]}" for word in ("op", "batch") if word in given]
        op = parse_run([name, *file_words], datasets=loaded)[0].dataset.op
        actions = run_parser("run", op, None)._option_string_actions
        flags.update(actions)
        words = [word for keyword, value in given.items() for word in _words(op, actions, keyword, value)]
        return parse_run([name, *words], datasets=loaded)
    except UsageError as error:
        message = _FLAG.sub(lambda found: _keyword(found[1]) if found[1] in flags else found[0], str(error))
        raise UsageError(message.removesuffix(" (see kernsweep run help)")) from None


def _keyword(flag: str) -> str:
    return flag.removeprefix("--").replace("-", "_")


def _words(op: Op, actions: Mapping[str, argparse.Action], keyword: str, value: Any) -> list[str]:
    flag = "--" + normal_name(keyword).replace("_", "-")
    if flag not in actions or flag in _ONLY_FOR_PRINTING:
        known = [_keyword(one) for one in actions if one[1] == "-" and one not in _ONLY_FOR_PRINTING]
        raise UsageError(f"unknown keyword {keyword}; {suggestion(keyword, known)}")
    if actions[flag].nargs == 0:
        if not isinstance(value, bool):
            raise UsageError(f"{keyword} is {value!r}; use True or False")
        return [flag] * value
    items = list(value) if isinstance(value, list | tuple) else [value]
    is_axis = op.find_axis(keyword) is not None
    if not items or (not is_axis and any(isinstance(item, bool) for item in items)):
        raise UsageError(f"{keyword} is {value!r}; give it a value, or leave it out")
    texts = [_text(keyword, item) for item in items]
    if actions[flag].dest == "known":
        return [f"{flag}={text}" for text in texts]
    is_sizes = is_axis and all(text.lstrip("-").isdigit() for text in texts)
    if len(texts) > 1 and not is_sizes and flag not in _JOINERS:
        raise UsageError(f"{keyword} is {value!r}; give one value" + "; a dataset can list several" * is_axis)
    return [f"{flag}={_JOINERS.get(flag, 'x').join(texts)}"]


def _text(keyword: str, value: Any) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if keyword == "dtype" and not isinstance(value, str):
        return getattr(value, "__name__", str(value)).removeprefix("torch.")
    if isinstance(value, str | int | float) or hasattr(value, "__float__"):
        return str(value)
    raise UsageError(f"{keyword} cannot hold {value!r}; use a number, a word, or sizes such as (3, 2)")
