"""What running one case involves: which kernels, on which fills, in how much memory."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from kernsweep.harness.base.byte_sizes import format_bytes
from kernsweep.harness.base.errors import BadOp, Unsupported, UsageError
from kernsweep.harness.data.files import input_folder, load_tensor, saved_fill
from kernsweep.harness.data.inputs import sources_of
from kernsweep.harness.data.sources import Given, Source, TileArrays
from kernsweep.harness.data.tiles import WHOLE, Tile, largest_tile, small_tile, split, tile_bytes, tiles_of
from kernsweep.harness.execution.context import WorkerContext
from kernsweep.harness.implementations.checking import Kernel
from kernsweep.harness.memory.base import Memory
from kernsweep.harness.model.axes import format_value
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.op import Op, Step
from kernsweep.harness.model.tensors import TensorSpec

LOADED = "loaded"

# The rest is for tiles beyond the first, the kernel's own allocations and the system.
_USABLE_SHARE = 0.75
_TILES_MATTER_FROM = 2**24
_MOST_EMPTY_PLACES = 2**33
_MIRRORED_BYTES, _SLOW_SAMPLE_BYTES = 2**20, 2**22


class Plan:
    """Raises Unsupported if the case cannot run in this worker."""

    def __init__(self, context: WorkerContext, case: Case) -> None:
        op, settings = context.op, context.settings
        self._context = context
        steps = op.steps_for(case.config)
        asked = [step.name for step in steps if settings.direction in ("both", step.direction)]
        present = [context.kernels[step.name] for step in steps if step.name in context.kernels]
        self.judged = [kernel for kernel in present if kernel.step.name in asked]
        self.lacking = [name for name in asked if name not in context.kernels]
        if not asked:
            raise Unsupported(f"this config has no {settings.direction}")
        if not self.judged:
            raise Unsupported(f"the implementation has no kernel for {' or '.join(asked)}")
        # The first step runs in any case: later ones may need its outputs, or state that it keeps.
        self.kernels = [kernel for kernel in present if kernel in self.judged or kernel.step is op.steps[0]]
        self.config: Any = op.adapt(case.config, self.kernels[0].conventions)
        self.specs = op.tensors(self.config)
        if self.kernels[0].step is op.steps[0]:
            self.kernels[0].require_named(self.specs)  # A later step may need state that this one keeps.
        self.wanted = {step.name: self._outputs(step) for step in op.steps}
        self._fills = op.fills(self.config)
        self.fills = [name for name in settings.fills or op.default_fills(self.config) if name in self._fills]
        if not self.fills:
            raise Unsupported(f"the fill {', '.join(settings.fills)} does not apply to this config")
        self.on_gpu = context.judges_on_gpu(op.work(self.config))
        self._has_a_sample = False
        self.needs = {memory: self._needs(memory) for memory in context.memories}
        self._tiles: dict[tuple[str, int | None], list[Tile]] = {}
        totals = self._check_fit()
        self.warnings: list[str] = []
        self._loaded = self._load(settings.load, case) if settings.load else {}
        self._identity = (
            f"{settings.seed} {[self.specs[name].shape for name in op.steps[0].inputs if name in self.specs]}"
        )
        self._check_tiles_fit(totals)

    def sources(self, fill: str, draw: int = 0) -> dict[str, Source]:
        """The inputs of every step. They depend only on the seed, the shapes, the fill and the draw."""
        name = next(iter(self._fills)) if fill == LOADED else fill
        contents = self._fills[name]
        for step in (kernel.step for kernel in self.kernels):
            if lacking := [one for one in step.inputs if one in self.specs and one not in contents]:
                raise BadOp(f"the fill {name} of {self._context.op.name} says nothing of {lacking[0]}")
        return sources_of(
            contents, self.specs, f"{self._identity} {name}" + f" {draw}" * bool(draw), self._loaded
        )

    def tiles(self, step: Step, sources: Mapping[str, Source], may_sample: bool = True) -> list[Tile]:
        op, settings = self._context.op, self._context.settings
        seed = settings.seed if settings.sampled and may_sample else None
        # An op's own cut may follow the data, as with a ragged batch.
        if (step.name, seed) not in self._tiles or type(op).split_into_tiles is not Op.split_into_tiles:
            specs, inputs = self._specs_of(step), TileArrays(sources, WHOLE)
            self._tiles[step.name, seed] = tiles_of(op, self.config, step, specs, seed, inputs)
        return self._tiles[step.name, seed]

    def pieces(self, step: Step, sources: Mapping[str, Source]) -> list[Tile]:
        """What the GPU judges at a time."""
        specs = self._specs_of(step)
        op = self._context.op
        largest = max(op._largest_intermediate(self.config), *(spec.size for spec in specs.values()))
        count = largest / self._context.gpu.piece_elements
        return split(op, self.config, step, specs, TileArrays(sources, WHOLE), count * op.gpu_pieces)

    def sample(self, step: Step, sources: Mapping[str, Source], fill: str) -> Tile | None:
        """What the CPU checks meanwhile. Where even the least is slow, only a case's first step gets one."""
        specs, seed = self._specs_of(step), f"{self._identity} {fill} {step.name}"
        tile = small_tile(self._context.op, self.config, step, specs, TileArrays(sources, WHOLE), seed)
        size = tile_bytes(tile, step, specs)
        if size > _SLOW_SAMPLE_BYTES and self._has_a_sample:
            return None
        self._require({"host": size})
        self._has_a_sample = True
        return tile

    def memory_checks(self, judged: Iterable[tuple[str, str]]) -> list[str]:
        """Those that ran, given the step and the name of each output that was judged."""
        kernels = [(self._context.kernels[step], name) for step, name in judged]
        handed = [name in kernel.filled for kernel, name in kernels]
        guarded = all(memory.guarded for memory in self._context.memories)
        shares_inputs = any(kernel.arrays != "jax" for kernel, _ in kernels)
        ran: Mapping[str, object] = {
            "inputs_unchanged": shares_inputs,
            "input_guards": shares_inputs and guarded,
            "outputs_written": any(handed),
            "output_guards": any(handed) and guarded,
            "gaps": shares_inputs and any(spec.span > spec.size for spec in self.specs.values()),
            "returned_outputs_poisoned": shares_inputs and not all(handed),
            str(self._context.settings.sanitize): self._context.settings.sanitize,
        }
        return [name for name, on in ran.items() if on]

    def _specs_of(self, step: Step) -> dict[str, TensorSpec]:
        return {
            name: self.specs[name]
            for name in (*step.inputs, *step.carried, *step.outputs)
            if name in self.specs
        }

    def _outputs(self, step: Step) -> list[str]:
        return [name for name in self._context.op.outputs_for(self.config, step) if name in self.specs]

    def _needs(self, memory: Memory) -> Mapping[str, int]:
        kernels: Sequence[Kernel] = [
            k for k in self.kernels if self._context.arrays[k.step.name].memory is memory
        ]
        inputs = {
            name
            for k in kernels
            for name in k.parameters
            if name in self.specs and (name not in k.step.outputs or name in k.step.inputs)
        }
        outputs = [name for kernel in kernels for name in self.wanted[kernel.step.name]]
        aliased = [name for kernel in kernels for name in kernel.aliases_for(self.specs)]
        read, written = ([self.specs[name] for name in names] for names in ((*inputs, *aliased), outputs))
        needs = memory.needs(read, written)
        stays = needs["host"] > _MIRRORED_BYTES if self.on_gpu else self._context.settings.sampled
        return {**needs, "host": 0} if stays and "GPU" in needs else needs

    def _check_fit(self) -> Counter[str]:
        for name, spec in self.specs.items():
            # It takes no memory, but loops still walk its other dimensions.
            if not spec.size and math.prod(filter(None, spec.shape)) > _MOST_EMPTY_PLACES:
                raise Unsupported(
                    f"{name} is empty, and its other sizes are too large: {format_value(spec.shape)}"
                )
        totals: Counter[str] = Counter()
        for needs in self.needs.values():
            totals.update(needs)
        self._require(totals)
        return totals

    def _check_tiles_fit(self, totals: Counter[str]) -> None:
        """Only after the tensors, since listing the tiles of an absurd case would itself take for ever."""
        if self._context.settings.validate and not self.on_gpu and sum(totals.values()) > _TILES_MATTER_FROM:
            sources, needs = self.sources(self.fills[0]), []
            for step in (kernel.step for kernel in self.kernels):
                specs = self._specs_of(step)
                needs.append(tile_bytes(largest_tile(self.tiles(step, sources), step, specs), step, specs))
            totals["host"] += max(needs)
            self._require(totals)

    def _require(self, totals: Mapping[str, int]) -> None:
        for place, needed in totals.items():
            if needed > _USABLE_SHARE * self._context.capacity[place]:
                usable = format_bytes(int(_USABLE_SHARE * self._context.capacity[place]))
                raise Unsupported(
                    f"too large for {place} memory: needs {format_bytes(needed)}, of {usable} usable"
                )

    def _load(self, root: str, case: Case) -> dict[str, Source]:
        folder = input_folder(root, case)
        if folder is None:
            raise Unsupported("--load has no tensors for this case")
        names = list(
            dict.fromkeys(
                name for step in self._context.op.steps for name in step.inputs if name in self.specs
            )
        )
        loaded: dict[str, Source] = {}
        for name in names:
            if (folder / f"{name}.npy").exists():
                array, warnings = load_tensor(folder / f"{name}.npy", self.specs[name])
                loaded[name] = Given.of(array)
                self.warnings += warnings
        if not loaded:
            raise UsageError(
                f"--load {root}: {folder} has none of {', '.join(f'{name}.npy' for name in names)}"
            )
        # Under the name of the fill that was dumped, the same rules and marks hold as when it failed.
        dumped = saved_fill(folder) or LOADED
        name = dumped if dumped in self._fills else LOADED
        self.fills = self.fills[:1] if self._context.settings.fills else [name]
        return loaded
