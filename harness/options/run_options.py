"""Turns the arguments of `run` into a request."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from kernsweep.harness.base.errors import BadValue, UsageError, suggestion
from kernsweep.harness.base.reference_cache import open_store
from kernsweep.harness.data.files import saved_axes
from kernsweep.harness.model.axes import Value
from kernsweep.harness.model.settings import Selection, Settings
from kernsweep.harness.options.nightly_options import with_nightly_options
from kernsweep.harness.options.parser import Parser
from kernsweep.harness.options.run_flags import Extend, add_file_flags, run_parser
from kernsweep.harness.space.dataset import Dataset, load_dataset
from kernsweep.harness.sweep.request import Request

LoadedDatasets = dict[str, Dataset]


def parse_run(
    arguments: Sequence[str],
    command: str = "run",
    extend: Extend | None = None,
    datasets: LoadedDatasets | None = None,
) -> tuple[Request, argparse.Namespace]:
    """A caller that parses many command lines passes one `datasets`, so that each file is read once."""
    position = _name_position(arguments, run_parser(command, None, extend))
    name, rest = arguments[position], [*arguments[:position], *arguments[position + 1 :]]
    dataset, dataset_flags, notes = _dataset(name, rest, {} if datasets is None else datasets)
    options = run_parser(command, dataset.op, extend).parse([*rest])
    settings = _settings(options, dataset)
    selection = Selection(**_given(options, Selection), pins=_pins(options, dataset))
    request = Request(
        dataset,
        selection,
        settings,
        [command, *arguments],
        options.dry_run,
        options.maxfail,
        options.max_skipped,
        options.against,
        dataset_flags,
        notes,
    )
    return with_nightly_options(request, options) if command == "run" else request, options


def _name_position(arguments: Sequence[str], parser: Parser) -> int:
    """The op's own flags are not known until NAME is, so NAME is looked for first."""
    owed = False
    for position, word in enumerate(arguments):
        if word.startswith("-") and len(word) > 1 and not word[1].isdigit():
            owed = "=" not in word and parser.takes_value(word)
        elif owed or (position and word.lstrip("-").rstrip(",").isdigit()):
            owed = False
        else:
            return position
    if {"-h", "--help"} & set(arguments):
        parser.parse(["--help"])
    raise UsageError(f"give a dataset, a file or an op, as in: {parser.prog} pooling-edges --all")


def _dataset(
    name: str, arguments: Sequence[str], loaded: LoadedDatasets
) -> tuple[Dataset, list[str], list[str]]:
    reader = Parser("run", "", add_help=False)
    add_file_flags(reader)
    options = reader.parse_known_args(arguments)[0]
    flags = [
        word
        for flag in ("op", "batch")
        if getattr(options, flag)
        for word in (f"--{flag}", str(getattr(options, flag)))
    ]
    flags += [word for dim, size in options.dim for word in ("--dim", f"{dim}={size}")]
    if os.path.isfile(name) and not name.lower().endswith((".yaml", ".yml")):
        from kernsweep.harness.importing.files import import_dataset, is_importable

        if is_importable(name):
            dataset, lines = import_dataset(name, op=options.op, batch=options.batch, dims=dict(options.dim))
            return dataset, flags, list(lines)
    dataset = loaded[name] = loaded.get(name) or load_dataset(name)
    if flags:
        raise UsageError(f"{flags[0]} is for a file that is imported, and {name} is a dataset")
    return dataset, [], []


def _given(options: argparse.Namespace, kind: Any) -> dict[str, Any]:
    values = {field.name: getattr(options, field.name, None) for field in fields(kind)}
    return {name: value for name, value in values.items() if value is not None}


def _settings(options: argparse.Namespace, dataset: Dataset) -> Settings:
    given = _given(options, Settings)
    for name in ("fills", "checks"):
        given[name] = tuple(dict.fromkeys(word for words in given.get(name, ()) for word in words))
    settings = Settings(**{"sampled": dataset.sampled, **given})
    check_settings(settings)
    return replace(settings, time=True) if options.against else settings


def _pins(options: argparse.Namespace, dataset: Dataset) -> dict[str, Value]:
    op = dataset.op
    pins = saved_axes(options.load, op) if options.load and dataset.is_an_op else {}
    if options.axis_dtype and not op.find_axis("dtype"):
        raise UsageError(
            f"{op.name} has no dtype axis; {suggestion('dtype', [axis.flag for axis in op.axes])}"
        )
    for axis in op.axes:
        texts = [" ".join(words) or "true" for words in getattr(options, f"axis_{axis.name}") or ()]
        try:
            values = {axis.parse(text := given): given for given in texts}
        except BadValue as error:
            raise UsageError(f"{axis.flag} is {text!r}; {error}") from None
        if len(values) > 1:
            raise UsageError(
                f"{axis.flag} is given as {' and '.join(values.values())}; a flag pins one value"
            )
        pins |= dict.fromkeys([axis.name] * len(values), next(iter(values), None))
    return pins


def check_settings(settings: Settings) -> None:
    """Refuses options that would otherwise be ignored."""
    open_store(settings.cache_dir)
    if "eps" in settings.checks and settings.epsilon is None:
        raise UsageError("--check eps needs --epsilon (--rms-epsilon, for an op with an axis of that name)")
    if settings.checks and "eps" not in settings.checks and settings.epsilon is not None:
        raise UsageError("--epsilon is for the rule eps; add eps to --check")
    if settings.checks and "bound" not in settings.checks and (settings.rtol, settings.atol) != (None, None):
        raise UsageError("--rtol and --atol are for the rule bound; add bound to --check")
    if settings.load and not os.path.isdir(settings.load):
        raise UsageError(f"--load {settings.load}: there is no such folder")
    if settings.dump and os.path.exists(settings.dump) and not os.path.isdir(settings.dump):
        raise UsageError(f"--dump {settings.dump}: that is a file; give a folder")
