"""Judges one step on the GPU, piece by piece. The CPU checks a sample of a pass, and confirms a failure."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from kernsweep.harness.base.errors import HarnessError, describe
from kernsweep.harness.data.sources import Source, TileArrays
from kernsweep.harness.data.tiles import Tile, has_some, overlap
from kernsweep.harness.fusion.lazy import as_lazy
from kernsweep.harness.memory.buffer import Buffer
from kernsweep.harness.memory.driver import DeviceFailure
from kernsweep.harness.model.op import Expected
from kernsweep.harness.model.tensors import TensorSpec
from kernsweep.harness.verdict.gpu_tally import tally_on_gpu
from kernsweep.harness.verdict.judge import Judge, Judgement, Report, Tallies, judgement_of, settled_tallies
from kernsweep.harness.verdict.on_gpu import Gpu, OnGpu
from kernsweep.harness.verdict.references import Question, References
from kernsweep.harness.verdict.tally import Criteria, Tally

Outputs = Mapping[str, Source]
Rules = Mapping[str, Criteria]

# The two references round differently, so they may part on an error that is this close to what is allowed.
_MARGIN = 2


class GpuJudge:
    def __init__(
        self,
        gpu: Gpu,
        references: References,
        question: Question,
        pieces: Sequence[Tile],
        sample: Tile | None,
        on_cpu: Callable[[bool], Judge],
        report: Report,
    ) -> None:
        """`on_cpu` is told whether `--sampled` applies: not where the GPU has compared everything."""
        self.question, self.cache_hit = question, False
        self._gpu, self._references, self._pieces = gpu, references, pieces
        self._sample = None if sample is None else Judge(references, question, [sample])
        self._make_on_cpu, self._report = on_cpu, report

    @property
    def tiles(self) -> Sequence[Tile]:
        return self._on_cpu.tiles

    def start(self) -> None:
        if self._sample:
            self._sample.start()

    def while_waiting(self) -> None:
        if self._sample:
            self._sample.while_waiting()

    def stop(self) -> None:
        """The sample goes on, while the GPU judges."""

    def whole_reference(self, specs: Mapping[str, TensorSpec], outputs: Outputs) -> dict[str, np.ndarray]:
        return self._on_cpu.whole_reference(specs, outputs)

    def judge(self, outputs: Outputs, criteria: Rules, holders: Mapping[Source, Buffer]) -> Judgement:
        """`holders` are the kernel's input buffers that were found unchanged."""
        try:
            tallies = self._tally_all(outputs, criteria, holders)
        except DeviceFailure:
            raise
        except Exception as error:  # If the reference itself is at fault, the CPU will say so.
            tallies, obstacle = [], "" if type(error) is NotImplementedError else _one_line(error)
        if not tallies:
            self._gpu.memory.driver.trim_scratch()
            judgement = self._in_its_place.judge(outputs, criteria)
            judgement.warning = obstacle and f"the CPU judged {self._title}, as the GPU could not: {obstacle}"
            return judgement
        judgement = judgement_of(self._pieces, tallies, criteria, "gpu")
        if not judgement.passed:
            return self._confirmed(tallies, outputs, criteria)
        return judgement if self._sample_passes(outputs, criteria) else self._overruled(outputs, criteria)

    @cached_property
    def _on_cpu(self) -> Judge:
        return self._make_on_cpu(False)

    @cached_property
    def _in_its_place(self) -> Judge:
        return self._make_on_cpu(True)

    @property
    def _title(self) -> str:
        return f"{self._references.op.name}.{self.question.step.name}"

    def _tally_all(
        self, outputs: Outputs, criteria: Rules, holders: Mapping[Source, Buffer]
    ) -> list[Tallies]:
        gpu, asked, tallies = self._gpu, self.question, list[Tallies]()
        sources, written = (
            {name: OnGpu(gpu, one, holders.get(one)) for name, one in tensors.items()}
            for tensors in (asked.sources, outputs)
        )

        def on_gpu(values: Any) -> Any:
            return values if isinstance(values, int | float) else as_lazy(gpu.device, values)

        def tally(expected: Mapping[str, Expected]) -> Tallies:
            in_place = [name for name in asked.step.in_place if name in outputs]
            pairs = [*((name, got[name]) for name in outputs), *((name, inputs[name]) for name in in_place)]
            wanted = {
                name: Expected(on_gpu(expected[name].value), on_gpu(expected[name].bound)) for name in outputs
            }
            found = tally_on_gpu(
                gpu.device, [(values, wanted[name], criteria[name]) for name, values in pairs]
            )
            own = dict(zip(outputs, found, strict=False))
            for name, untouched in zip(in_place, found[len(outputs) :], strict=True):
                own[name].untouched = untouched
            return own

        for piece in self._pieces:
            self._report(len(tallies) / len(self._pieces))
            inputs, got = (TileArrays(tensors, piece, gpu.piece_elements) for tensors in (sources, written))
            expected = self._references.compute(asked, inputs, on_gpu)
            tallies.append(
                settled_tallies(self._references.op, asked, inputs, expected, got, criteria, tally)
            )
            del expected
        return tallies

    def _sample_passes(self, outputs: Outputs, criteria: Rules) -> bool:
        """Once only, since `--time` has every call judged."""
        sample, self._sample = self._sample, None
        if sample is None:
            return True
        outputs = {name: one for name, one in outputs.items() if has_some(sample.tiles[0], name)}
        is_wrong = bool(sample.judge(outputs, criteria).wrong_tiles)
        self.cache_hit = sample.cache_hit
        return not is_wrong

    def _overruled(self, outputs: Outputs, criteria: Rules) -> Judgement:
        judgement = self._on_cpu.judge(outputs, criteria)
        if not judgement.passed and _allow_for_rounding(criteria):
            for name, check in self._on_cpu.judge(outputs, _scaled(criteria, _MARGIN)).checks.items():
                if check.get("wrong"):
                    raise self._disagreement(f"the GPU passed {name}, and the CPU found {check['first']}")
        return judgement

    def _confirmed(self, tallies: list[Tallies], outputs: Outputs, criteria: Rules) -> Judgement:
        """The CPU judges each output's first wrong piece again, which is most often all that there is."""
        pieces = list(zip(self._pieces, tallies, strict=True))
        firsts = {name: piece for piece, own in reversed(pieces) for name in own if own[name].wrong}
        near = [
            tile for tile in self.tiles if any(overlap(tile, piece, name) for name, piece in firsts.items())
        ]
        if near and len(near) < len(self.tiles):
            again = Judge(self._references, self.question, near, cache=False, report=self._report)
            found = again.tallies(outputs, criteria)
            if all(any(own[name].wrong for own in found) for name in firsts):
                details = [
                    {name: Tally(0, 0, 0, 0, 0, 0, one.detail) for name, one in own.items()} for own in found
                ]
                judgement = judgement_of(self._pieces, tallies + details, criteria, "gpu")
                judgement.wrong_tiles = judgement_of(near, found, criteria).wrong_tiles
                judgement.notes.append(
                    "all wrong elements are counted, and those of the first piece that has any are described"
                )
                return judgement
        judgement = self._on_cpu.judge(outputs, criteria)
        if not judgement.passed:
            judgement.judged_on = "gpu"
        elif not firsts and any(one.objection for own in tallies for one in own.values()):
            pass  # A test of the whole sees less in the CPU's smaller tiles, and that is no disagreement.
        elif (
            _allow_for_rounding(criteria)
            and self._on_cpu.judge(outputs, _scaled(criteria, 1 / _MARGIN)).passed
        ):
            raise self._disagreement(
                f"the GPU failed {', '.join(firsts) or 'the RMS rule'}, and the CPU did not"
            )
        return judgement

    def _disagreement(self, what: str) -> HarnessError:
        return HarnessError(
            f"the judges disagree on {self._title}: {what}; --judge cpu avoids this\n{self.question.config}"
        )


def _one_line(error: Exception) -> str:
    return describe(error).partition("\n")[0]


def _allow_for_rounding(criteria: Rules) -> bool:
    """A bound includes the reference's own. A rule that the user chose may be tighter than that."""
    return all(one.rule.rtol < 0 and one.rule.scale >= 1 and not one.equal for one in criteria.values())


def _scaled(criteria: Rules, factor: float) -> Rules:
    return {name: one.scaled(factor) for name, one in criteria.items()}
