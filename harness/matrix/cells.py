"""Makes each combination of a matrix into a checked `run` command."""

import importlib.util
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from kernsweep.harness.base.errors import UsageError, suggestion
from kernsweep.harness.implementations.finding import find_target
from kernsweep.harness.matrix.expansion import Combination, expand
from kernsweep.harness.matrix.files import Setting, read_blocks
from kernsweep.harness.model import registry
from kernsweep.harness.model.axes import normal_name, parse_boolean
from kernsweep.harness.options.run_flags import run_parser
from kernsweep.harness.options.run_options import LoadedDatasets, parse_run
from kernsweep.harness.space.nodes import shown
from kernsweep.harness.space.selecting import select
from kernsweep.harness.space.space import Space
from kernsweep.harness.space.yaml_nodes import read_yaml
from kernsweep.harness.sweep.request import Request
from kernsweep.harness.sweep.shipped import find_file, shipped_files

_OWN_KEYS = ("name", "tier", "optional", "dataset", "all")
_FOR_THE_COMMAND = ("shard", "jsonl", "junit", "resume", "dry_run", "verbose", "help")
_PATHS = ("dataset", "impl", "against", "known", "load", "rerun_failed")


@dataclass(frozen=True)
class Cell:
    name: str
    tier: str | None
    optional: bool
    values: dict[str, str]
    """As the matrix has them."""
    request: Request

    @property
    def slug(self) -> str:
        """The name as a file or an artifact may have it."""
        return re.sub(r"[^\w.=-]+", "_", self.name, flags=re.ASCII)

    @property
    def command(self) -> str:
        return shlex.join(["kernsweep", *self.request.arguments])


def load_matrix(name: str, flags: Sequence[str] = ()) -> list[Cell]:
    """Every cell of a file or a shipped matrix, checked. `flags` are added to each cell's own."""
    path = find_file("matrices", name)
    if path is None:
        raise UsageError(
            f"no matrix or file is named {shown(name)}; {suggestion(name, shipped_files('matrices'))}"
        )
    maker = _CellMaker(path.parent, flags)
    return [maker.make(combination) for combination in expand(read_blocks(read_yaml(path)))]


def in_tiers(cells: Sequence[Cell], tiers: Sequence[str]) -> list[Cell]:
    known = [cell.tier for cell in cells if cell.tier]
    for tier in tiers:
        if normal_name(tier) not in map(normal_name, known):
            remedy = suggestion(tier, known) if known else "leave it out"
            raise UsageError(f"--tier {shown(tier)}: the matrix has no such tier; {remedy}")
    return [cell for cell in cells if not tiers or normal_name(cell.tier or "") in map(normal_name, tiers)]


def named(cells: Sequence[Cell], patterns: Sequence[str]) -> list[Cell]:
    chosen = set()
    for pattern in patterns:
        found = [cell.name for cell in cells if pattern in (cell.name, cell.slug)] or [
            cell.name
            for cell in cells
            if fnmatchcase(cell.name, pattern) or fnmatchcase(cell.name, f"{cell.tier}/{pattern}")
        ]
        if not found:
            hint = suggestion(pattern, [cell.name for cell in cells])
            remedy = hint if hint.endswith("?") else "--list gives their names"
            raise UsageError(f"--cell {shown(pattern)}: no cell has this name; {remedy}")
        chosen.update(found)
    return [cell for cell in cells if cell.name in chosen]


class _CellMaker:
    def __init__(self, folder: Path, flags: Sequence[str]) -> None:
        self._folder, self._flags = folder, flags
        self._datasets: LoadedDatasets = {}
        self._takes_value = cache(run_parser("run", None, None).takes_value)

    def make(self, combination: Combination) -> Cell:
        ordered = {"impl": combination.settings["impl"], **combination.settings}
        settings = {word: setting for word, setting in ordered.items() if setting.words}
        if normal_name(settings["impl"].text) == "auto":
            raise settings["impl"].node.error(
                "impl is auto, which could test something else each night; name one"
            )
        optional = "optional" in settings and settings["optional"].node.parsed("optional", parse_boolean)
        whole = "all" not in settings or settings["all"].node.parsed("all", parse_boolean)
        start = [
            self._located("dataset", settings["dataset"].text),
            *(["--all"] if whole else ["--index", "0"]),
        ]
        flags = {word: self._flag(word, one) for word, one in settings.items() if word not in _OWN_KEYS}
        own = [word for words in flags.values() for word in words]
        try:
            request = self._request([*start, *own, *self._flags], optional)
        except UsageError as error:
            raise self._placed(error, combination, start, flags, optional) from None
        values = {
            word: one.text for word, one in settings.items() if word not in ("name", "tier", "optional")
        }
        return Cell(combination.name, combination.text("tier") or None, optional, values, request)

    def _flag(self, word: str, setting: Setting) -> list[str]:
        flag = "--dataset" if word == "variant" else "--" + word.replace("_", "-")
        if word in _FOR_THE_COMMAND:
            raise setting.key.error(f"{word} is for the matrix as a whole; give {flag} to `kernsweep matrix`")
        if not self._takes_value(flag):
            return [flag] * setting.node.parsed(word, parse_boolean)
        words = []
        for text in setting.words if word == "known" else [setting.text]:
            text = self._located(word, text)
            words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
        return words

    def _located(self, word: str, text: str) -> str:
        """A file is looked for beside the matrix, and then in the current folder."""
        file = text.partition(":")[0] if word in ("impl", "against") else text
        is_a_name = "." not in file and os.sep not in file and word != "load"
        if word not in _PATHS or is_a_name or not os.path.exists(self._folder / file):
            return text
        return os.path.normpath(self._folder / text)

    def _request(self, arguments: Sequence[str], optional: bool) -> Request:
        request, _ = parse_run(arguments, datasets=self._datasets)
        # With an index, the selection's flags are checked and no cover or shard is worked out.
        select(Space(request.dataset, replace(request.selection, index=request.selection.index or 0)))
        op, impl = request.dataset.op, request.settings.impl
        # An optional cell may name a file or a package that only some machines have.
        if impl == "auto" or (optional and impl.partition(":")[0].endswith(".py")):
            return request
        if not (target := find_target(op, impl)).is_file:
            module = target.location.partition(".")[0]
            is_here = os.path.exists(module) or os.path.exists(f"{module}.py")
            if not (module.isidentifier() and (optional or is_here or importlib.util.find_spec(module))):
                hint = suggestion(impl, [*op.implementations, *registry.entry_points("implementations")])
                raise UsageError(f"{op.name} has no implementation {shown(impl)}; {hint}")
        return request

    def _placed(
        self,
        error: UsageError,
        cell: Combination,
        start: list[str],
        flags: dict[str, list[str]],
        optional: bool,
    ) -> UsageError:
        """Blames the first key that is enough to bring about this very error."""
        arguments, node, key = [*start], cell.node, None
        for word, words in {"dataset": [], **flags, "": self._flags}.items():
            arguments += words
            try:
                self._request(arguments, optional)
            except UsageError as partial:
                if str(partial) == str(error):
                    if not word:
                        return error
                    node, key = cell.settings[word].node, cell.settings[word].key
                    break
        message = str(error).replace(" (see kernsweep run --help)", "")
        if key and message.startswith("unknown flag"):
            nearest = re.search(r"did you mean --(\S+)\?", message)
            known = [
                *_OWN_KEYS,
                "impl",
                "include",
                "exclude",
                "tiers",
                "matrix",
                *(nearest.groups() if nearest else ()),
            ]
            hint = suggestion(key.text, known)
            hint = hint if hint.endswith("?") else "use an axis or a flag of `kernsweep run`"
            return key.error(f"unknown key {shown(key.text)} for {cell.text('dataset')}; {hint}")
        return node.error(f"{message} (in the cell {cell.name})")
