"""Orders a graph's pending work into few kernels, compiles those that are new, and launches them."""

import hashlib
import struct
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import Future
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from kernsweep.harness.base.threads import thread_pool
from kernsweep.harness.cuda.program import Instance, Program
from kernsweep.harness.cuda.source import build_kernel
from kernsweep.harness.fusion.emitting import VIEW, Recipe, source_of
from kernsweep.harness.fusion.geometry import SPECIALISED_FROM, THREADS, geometry_of
from kernsweep.harness.fusion.nodes import ENCODINGS, REAL, Job, Node, Storage, itemsize
from kernsweep.harness.fusion.scheduling import in_groups

_HEADER = Path(__file__).resolve().with_name("fused.cuh")
_MANY_BLOCKS = 64
CODES = {name: code for code, name in enumerate(ENCODINGS)}


class Device:
    def __init__(self, driver: Any) -> None:
        self.driver = driver
        self._place = "cpu" if driver.arrays is np else "cuda"
        self._anchor = driver.scratch(1)[0]  # A launch takes its stream from its first array.
        self._landing = driver.allocate_pinned(1)
        self._kernels: dict[Hashable, Any] = {}
        self._held: list[tuple[Hashable, tuple[int, ...], bytes, object]] = []
        self._is_compiling = False
        self.assignments = 0

    def evaluate(self, nodes: Iterable[Node]) -> None:
        """Launches all the work that these wait for."""
        try:
            for jobs in in_groups(nodes):
                self.run(jobs)
        finally:
            self.drain()

    def numbers(self, nodes: Sequence[Node]) -> list[float]:
        """Results of reductions over all dimensions, float64 or int64, with one wait for them all."""
        self.evaluate(nodes)
        if len(self._landing[0]) < 8 * len(nodes):
            self._landing = self.driver.allocate_pinned(8 * len(nodes))
        for number, node in enumerate(nodes):
            self.driver.copy(self._landing[1] + 8 * number, self.address_of(node), 8)
        self.driver.synchronize()
        return list(struct.unpack_from("".join("dq"[node.kind != REAL] for node in nodes), self._landing[0]))

    def run(self, jobs: Sequence[Job]) -> None:
        """One kernel for jobs of one shape and dimensions, none of which waits for other work."""
        shape, dims = jobs[0].value.shape, jobs[0].dims
        gathered = _Gathered(jobs[0].value.size >= SPECIALISED_FROM)
        results = tuple((gathered.step(job.value), job.combine, job.target.encoding) for job in jobs)
        targets = [job.target for job in jobs]
        views = tuple((view.shape, view.strides) for view in (*gathered.views, *targets))
        geometry = geometry_of(shape, dims, views)
        if geometry.splits > 1:
            targets = [_with_splits(target, geometry.splits) for target in targets]
        words = list(geometry.words)
        for view in (*gathered.views, *targets):
            words += self.address_of(view), CODES[view.encoding]
        codes = "".join(["d" if type(number) is float else "q" for number in gathered.numbers])
        packed = struct.pack(f"{len(words)}q{codes}", *words, *gathered.numbers)
        recipe = Recipe(tuple(gathered.steps), results, *geometry[:3])
        self.launch(recipe, source_of, (geometry.blocks, geometry.splits), packed, (jobs, targets))
        if geometry.splits > 1:
            self.run(
                [Job(part, job.target, (0,), job.combine) for part, job in zip(targets, jobs, strict=True)]
            )

    def note_assignment(self, view: Node) -> None:
        self.assignments += 1
        view.storage.written = self.assignments

    def call(self, name: str, /, *arguments: Any, **options: Any) -> Any:
        """A function of the GPU's array library."""
        with self.driver.in_scratch():
            return attrgetter(name)(self.driver.arrays)(*arguments, **options)

    def dense(self, values: Any) -> Any:
        """As a row-major array of that library."""
        if not isinstance(values, np.ndarray) and getattr(values, "is_cuda", False):
            values = self.driver.arrays.from_dlpack(values)
        return self.call("asarray", values, order="C")

    def address_of(self, view: Node) -> int:
        storage = view.storage
        if storage.address is None:
            storage.array, storage.address = self.driver.scratch(max(storage.nbytes, 1))
        return storage.address + view.offset * itemsize(view.encoding)

    def launch(
        self, recipe: Any, write: Callable[[Any], str], grid: tuple[int, int], words: bytes, uses: object
    ) -> None:
        """It may be held back until `drain`, with what it `uses`: if it is small, or behind a compile.

        Workers take turns on the GPU, and small launches that come together share one turn.
        """
        if not grid[0]:
            return
        kernel = self._kernels.get(recipe)
        if kernel is None:
            self._kernels[recipe] = kernel = thread_pool().submit(_build, write(recipe), self._place)
        self._held.append((recipe, (*grid, 1, THREADS, 1, 1), words, uses))
        self._is_compiling |= isinstance(kernel, Future)
        if grid[0] * grid[1] >= _MANY_BLOCKS and not self._is_compiling:
            self.drain()

    def drain(self) -> None:
        held, self._held, self._is_compiling = self._held, [], False
        for recipe, shape, words, _ in held:
            if isinstance(kernel := self._kernels[recipe], Future):
                self._kernels[recipe] = kernel = kernel.result()
            kernel.launch(shape, 0, (words, self._anchor), (bytes, type(self._anchor)))


def known_encoding(view: Node, is_specialised: bool) -> int | None:
    """The encoding to compile in. A tensor's own is left to the launch, unless that is a large one."""
    return CODES[view.encoding] if is_specialised or view.storage.is_ours else None


class _Gathered:
    """The steps of some expressions, with each node once."""

    def __init__(self, is_specialised: bool) -> None:
        self.steps: list[tuple[object, ...]] = []
        self.views: list[Node] = []
        self.numbers: list[float] = []
        self._is_specialised = is_specialised
        self._seen: dict[Node, int] = {}

    def step(self, node: Node) -> int:
        seen, steps = self._seen, self.steps
        if node in seen:
            return seen[node]
        if node.form:
            step: list[object] = [node.form, node.kind]
            numbers = []
            for operand in node.operands:
                if isinstance(operand, Node):
                    if not operand.form and operand.storage.written > node.born:
                        raise TypeError("an array was assigned to before an earlier result of it was needed")
                    step.append(seen[operand] if operand in seen else self.step(operand))
                else:
                    numbers.append(operand)
                    step.append("d" if type(operand) is float else "q")
            self.numbers += numbers  # In the order of the steps, and so after those of its operands.
            steps.append(tuple(step))
        else:
            self.views.append(node)
            steps.append((VIEW, node.kind, known_encoding(node, self._is_specialised)))
        seen[node] = number = len(steps) - 1
        return number


def _with_splits(target: Node, splits: int) -> Node:
    """Room for that many copies of a reduction's result."""
    part = Node()
    part.form, part.kind, part.encoding, part.offset = "", target.kind, target.encoding, 0
    part.shape, part.strides = (splits, *target.shape), (target.size, *target.strides)
    part.size, part.storage = splits * target.size, Storage(splits * target.storage.nbytes)
    return part


def _build(source: str, place: str) -> Any:
    path, text = _HEADER.with_name("fused.cu"), f"{_header()}\n{source}"
    program = Program(path, {path: text}, hashlib.sha256(text.encode()).hexdigest())
    return build_kernel(Instance.of(program, "fused", {}), place)


@cache
def _header() -> str:
    return _HEADER.read_text()
