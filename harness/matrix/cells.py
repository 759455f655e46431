"""Makes each combination of a matrix into a checked `run` command."""

import importlib.util
import itertools
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from kernsweep.harness.base.errors import UsageError, suggestion
from kernsweep.harness.implementations.finding import find_target
from kernsweep.harness.matrix.expansion import Combination, expand
from kernsweep.harness.matrix.files import Setting, read_blocks
from kernsweep.harness.model import registry
from kernsweep.harness.model.axes import normal_name, parse_boolean
from kernsweep.harness.model.flags import OPTIONS_BY_NAME, SHORTHANDS, Given, flag_of
from kernsweep.harness.model.option import Place
from kernsweep.harness.options.reading import Reader, UnknownName
from kernsweep.harness.space.nodes import shown
from kernsweep.harness.space.selecting import select
from kernsweep.harness.space.space import Space
from kernsweep.harness.space.yaml_nodes import read_yaml
from kernsweep.harness.sweep.request import Request
from kernsweep.harness.sweep.shipped import find_file, shipped_files

_OWN_KEYS = ("name", "tier", "optional", "dataset", "all")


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


def load_matrix(name: str, flags: Sequence[Given] = ()) -> list[Cell]:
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
    def __init__(self, folder: Path, flags: Sequence[Given]) -> None:
        self._folder, self._flags, self._reader = folder, flags, Reader()

    def make(self, combination: Combination) -> Cell:
        ordered = sorted(combination.settings.items(), key=lambda item: item[0] != "impl")
        settings = {word: setting for word, setting in ordered if setting.words}
        if normal_name(combination.text("impl")) == "auto":
            raise settings["impl"].node.error(
                "impl is auto, which could test something else each night; name one"
            )
        optional = "optional" in settings and settings["optional"].node.parsed("optional", parse_boolean)
        whole = "all" not in settings or settings["all"].node.parsed("all", parse_boolean)
        dataset = self._located(settings["dataset"].text)
        keys = {"dataset": [Given("all") if whole else Given("index", "0")]}
        keys |= {word: self._given(word, one) for word, one in settings.items() if word not in _OWN_KEYS}
        try:
            request = self._request(dataset, [*itertools.chain(*keys.values()), *self._flags], optional)
        except UsageError as error:
            raise self._placed(error, combination, dataset, keys, optional) from None
        # A function's kernel is in its own file, which is the same every night.
        if "impl" not in settings and not request.dataset.op.bound_method:
            raise combination.node.error("a cell here has no impl; add one, as in `impl: numpy`")
        values = {
            word: one.text for word, one in settings.items() if word not in ("name", "tier", "optional")
        }
        return Cell(combination.name, combination.text("tier") or None, optional, values, request)

    def _given(self, word: str, setting: Setting) -> list[Given]:
        name = "dataset" if word == "variant" else word
        option = OPTIONS_BY_NAME.get(name)
        if option and not option.is_taken_by(Place.CELL):
            remedy = f"give {flag_of(word)} to `kernsweep matrix`"
            raise setting.key.error(f"{word} is for the matrix as a whole; {remedy}")
        if name in SHORTHANDS or (option and option.parse is None):
            return [Given(name)] * setting.node.parsed(word, parse_boolean)
        is_several = word == "known" or all("=" in text for text in setting.words)
        texts = setting.words if is_several else [setting.text]
        return [
            Given(name, self._located(text, word) if option and option.is_path else text) for text in texts
        ]

    def _located(self, text: str, word: str = "dataset") -> str:
        """A file is looked for beside the matrix, and then in the current folder."""
        file = text.partition(":")[0] if word in ("impl", "against") or ".py:" in text else text
        is_a_name = "." not in file and os.sep not in file and word != "load"
        if is_a_name or not os.path.exists(self._folder / file):
            return text
        return os.path.normpath(self._folder / text)

    def _request(self, dataset: str, given: Sequence[Given], optional: bool) -> Request:
        words = [word for one in given for word in one.words()]
        request = self._reader.request(dataset, given, ["run", dataset, *words])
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
        self, error: UsageError, cell: Combination, dataset: str, keys: dict[str, list[Given]], optional: bool
    ) -> UsageError:
        """Blames the first key that is enough to bring about this very error."""
        so_far: list[Given] = []
        for word, given in {**keys, "": self._flags}.items():
            so_far += given
            try:
                self._request(dataset, so_far, optional)
            except UsageError as partial:
                if str(partial) != str(error):
                    continue
                if not word:
                    return error
                if not isinstance(error, UnknownName):
                    return cell.settings[word].node.error(f"{error} (in the cell {cell.name})")
                key = cell.settings[word].key
                hint = suggestion(
                    key.text, [*_OWN_KEYS, "include", "exclude", "tiers", "matrix", *error.known]
                )
                hint = hint if hint.endswith("?") else "use an axis or a flag of `kernsweep run`"
                return key.error(f"unknown key {shown(key.text)} for {cell.text('dataset')}; {hint}")
        return cell.node.error(f"{error} (in the cell {cell.name})")
