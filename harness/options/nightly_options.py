"""The flags that `run` has for a nightly, and that `shrink`, `fuzz` and `audit` have no use for."""

import argparse
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from kernsweep.harness.base.errors import BadValue, UsageError
from kernsweep.harness.model.axes import parse_real, whole
from kernsweep.harness.options.parser import checked
from kernsweep.harness.sweep.request import Request

_SECONDS = {"h": 3600, "m": 60, "s": 1}
_PART = r"([\d.]+)\s*(h|hours?|m|min|minutes?|s|sec|seconds?)\s*"


def add_nightly_flags(group: Any) -> None:
    add = group.add_argument
    add(
        "--known",
        "--known-failures",
        action="append",
        metavar="FILE",
        help="a list of known failures, a shipped one by name, or `shipped` for all those; repeatable",
    )
    add(
        "--retries",
        type=checked(whole(0)),
        metavar="N",
        help="try a failing case N more times; a pass is flaky",
    )
    add("--resume", metavar="FILE", help="run the cases that this results file lacks, and add them to it")
    add("--rerun-failed", metavar="FILE", help="run only the cases that are red in this results file")
    add(
        "--time-limit",
        type=checked(parse_duration),
        metavar="T",
        help="stop and fail after 90s, 20m or 1h30m",
    )
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster: its address or its scheduler file")


def parse_duration(text: str) -> float:
    text = text.strip().lower()
    try:
        if re.fullmatch(f"(?:{_PART})+", text):
            return sum(parse_real(count) * _SECONDS[unit[0]] for count, unit in re.findall(_PART, text))
        return parse_real(text, 0)
    except BadValue:
        raise BadValue("use seconds, or a time such as 90s, 20m or 1h30m") from None


def with_nightly_options(request: Request, options: argparse.Namespace) -> Request:
    _refuse_clashes(request, options)
    if options.known:
        from kernsweep.harness.sweep.known_files import load_rules

        request = replace(request, known=load_rules(options.known, request.dataset.op))
    if options.rerun_failed:
        request = replace(request, selection=replace(request.selection, all=True))
    return replace(
        request,
        retries=options.retries or 0,
        resume=options.resume,
        rerun_failed=options.rerun_failed,
        time_limit=options.time_limit or None,
        scheduler=options.scheduler,
    )


def same_file(one: str | None, other: str | None) -> bool:
    if not one or not other:
        return False
    if os.path.exists(one) and os.path.exists(other):
        return os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)


def refuse_lost_files(options: argparse.Namespace, inputs: Iterable[str | None]) -> None:
    """No output may land on a file that the command reads, or on another output."""
    if options.resume is not None and (options.dry_run or options.resume in ("", "-")):
        raise UsageError("--resume adds results to a file; name one, and leave out --dry-run")
    read = [path for path in inputs if path and os.path.isfile(path)]
    for flag in ("resume", "jsonl", "junit"):
        path = getattr(options, flag)
        if any(same_file(path, other) for other in read):
            raise UsageError(f"--{flag} {path} would write to a file that is being read; choose another name")
    for flag in ("resume", "jsonl"):
        if options.junit != os.devnull and same_file(options.junit, getattr(options, flag)):
            raise UsageError(f"--junit and --{flag} both name {options.junit}; give each its own file")


def _refuse_clashes(request: Request, options: argparse.Namespace) -> None:
    inputs = request.dataset.name, options.impl, options.rerun_failed, *(options.known or ())
    refuse_lost_files(options, inputs)
    if options.scheduler == "":
        raise UsageError("--scheduler is empty; give an address such as tcp://HOST:8786")
    for local in ("devices", "against", "dump", "load"):
        if options.scheduler and getattr(options, local):
            raise UsageError(f"--{local} is for this machine and cannot go with --scheduler; leave one out")
