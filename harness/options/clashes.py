"""Refuses options that would be ignored, or that would write over a file."""

import os
from collections.abc import Iterable, Iterator
from functools import partial

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.base.reference_cache import open_store
from kernsweep.harness.implementations.finding import find_target
from kernsweep.harness.model.flags import flag_of
from kernsweep.harness.model.option import Place
from kernsweep.harness.model.settings import Conduct
from kernsweep.harness.sweep.request import Request


def spelled(name: str, place: Place) -> str:
    """An option or an axis as the user writes it there."""
    return name if place in Place.PYTHON | Place.MARK else flag_of(name)


def refuse_clashes(request: Request, place: Place) -> None:
    open_store(request.settings.cache_dir)
    inputs = request.dataset.name, request.dataset.op._file, request.settings.impl, request.rerun_failed
    refuse_lost_files(request, inputs, place)
    if problem := next(_problems(request, place), None):
        raise UsageError(problem)


def refuse_lost_files(conduct: Conduct, inputs: Iterable[str | None], place: Place) -> None:
    """No output may land on a file that the command reads, or on another output."""
    the = partial(spelled, place=place)
    if conduct.resume and (conduct.dry_run or conduct.resume == "-"):
        raise UsageError("--resume adds results to a file; name one, and leave out --dry-run")
    read = [path for path in (*inputs, *conduct.known_files) if path and os.path.isfile(path)]
    for name in ("resume", "jsonl", "junit"):
        path = getattr(conduct, name)
        if any(same_file(path, other) for other in read):
            raise UsageError(
                f"{the(name)} {path} would write to a file that is being read; choose another name"
            )
        if name != "junit" and conduct.junit != os.devnull and same_file(conduct.junit, path):
            raise UsageError(
                f"{the('junit')} and {the(name)} both name {conduct.junit}; give each its own file"
            )


def same_file(one: str | None, other: str | None) -> bool:
    if not one or not other:
        return False
    if os.path.exists(one) and os.path.exists(other):
        return os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)


def _problems(request: Request, place: Place) -> Iterator[str]:
    settings, the = request.settings, partial(spelled, place=place)
    epsilon = the("rms_epsilon" if request.dataset.op.find_axis("epsilon") else "epsilon")
    if "eps" in settings.checks and settings.epsilon is None:
        yield f"{the('check')} eps needs {epsilon}"
    if settings.checks and "eps" not in settings.checks and settings.epsilon is not None:
        yield f"{epsilon} is for the rule eps; add eps to {the('check')}"
    if settings.checks and "bound" not in settings.checks and (settings.rtol, settings.atol) != (None, None):
        yield f"{the('rtol')} and {the('atol')} are for the rule bound; add bound to {the('check')}"
    if settings.load and not os.path.isdir(settings.load):
        yield f"{the('load')} {settings.load}: there is no such folder"
    if settings.dump and os.path.exists(settings.dump) and not os.path.isdir(settings.dump):
        yield f"{the('dump')} {settings.dump}: that is a file; give a folder"
    yield from _problems_of_isolation(request, place)
    for name in ("devices", "against", "dump", "load"):
        if request.scheduler and name in request.options():
            yield f"{the(name)} is for this machine and cannot go with {the('scheduler')}; leave one out"


def _problems_of_isolation(request: Request, place: Place) -> Iterator[str]:
    settings, op, the = request.settings, request.dataset.op, partial(spelled, place=place)
    if not settings.isolate:
        yield from [f"{the('memory_limit')} is for {the('isolate')}; add that"] * bool(settings.memory_limit)
        return
    for name in ("sanitize", "each_config"):
        if getattr(settings, name):
            yield f"{the(name)} does not reach an isolated kernel; leave it out"
    is_default = settings.impl == "auto" and not {"numpy", "torch"}.intersection(op.implementations)
    if op._file and (is_default or same_file(op._file, find_target(op, settings.impl).location)):
        yield (
            f"{the('isolate')} cannot part the kernel from the reference while both are in {op._file}; "
            f"move the kernel to a file of its own, and name that with {the('impl')}"
        )
