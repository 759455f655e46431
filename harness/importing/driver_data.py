"""The raw files that a MIOpenDriver line reads and writes, by way of `--load` and `--dump`."""

import os
import shlex
from dataclasses import replace
from pathlib import Path

from kernsweep.harness.base.errors import UsageError
from kernsweep.harness.importing.driver_lines import DriverLine
from kernsweep.harness.model.case import Case
from kernsweep.harness.model.flags import repro_words
from kernsweep.harness.model.op import Op
from kernsweep.harness.model.records import CaseRecord, Record, SummaryRecord
from kernsweep.harness.model.settings import Settings
from kernsweep.harness.model.tensors import tensor


class DriverData:
    def __init__(self, line: DriverLine, op: Op, case: Case, scratch: Path) -> None:
        self._line, self._op, self._case, self._scratch = line, op, case, scratch
        self._inputs = {flag: name for flag, name in line.command.data_flags.items() if line.text(flag)}
        self._root = line.text("dump_root") if line.command.dump_files else ""
        self._settings = Settings()

    def prepare(self, settings: Settings) -> Settings:
        """Converts the input files, and returns the settings that load them and dump the results."""
        self._settings = settings
        if self._case.skip_reason or not (self._inputs or self._root):
            return settings
        from kernsweep.harness.importing.raw_files import raw_to_npy

        specs = self._op.tensors(self._case.config)
        for flag, name in self._inputs.items():
            raw_to_npy(f"--{flag}", self._line.text(flag), specs[name], self._scratch / f"{name}.npy")
            settings = replace(settings, load=str(self._scratch))
        if self._root:
            try:
                os.makedirs(self._root, exist_ok=True)
            except OSError as error:
                raise UsageError(f"--dump_root {self._root}: {error.strerror}; name a folder") from None
            settings = replace(settings, dump=str(self._scratch / "dump"), dump_all=True)
            if not settings.fills and not settings.load:
                # A pass dumps its last fill, and the first is the one that is like the driver's data.
                first, *others = self._op.default_fills(self._case.config)
                settings = replace(settings, fills=(*others, first))
        return settings

    def finish(self, record: CaseRecord) -> CaseRecord:
        """Writes the dump's raw files, and says so in the record."""
        dumped = self._scratch / "dump" / record.id
        if not dumped.is_dir():
            return record
        from kernsweep.harness.importing.raw_files import npy_to_raw

        specs, written = self._op.tensors(self._case.config), []
        masks = {name for step in self._op.steps for name in step.index_outputs}
        for name, file in self._line.command.dump_files.items():
            npy = dumped / f"{name}.npy"
            spec = specs.get(name)
            if name in masks:
                # The driver's mask is packed, whatever the layout, and is there even if nothing wrote to it.
                shape = specs[self._op.steps[0].outputs[0]].shape
                spec = tensor(shape, spec.dtype.name if spec else "uint8")
            if spec and (npy.exists() or name in masks):
                npy_to_raw(npy if npy.exists() else None, spec, Path(self._root, file))
                written.append(file)
        notes = [note for note in record.notes if str(self._scratch) not in note]
        return replace(record, notes=[*notes, f"wrote {', '.join(written)} in {self._root}"])

    def with_lasting_repro(self, record: Record) -> Record:
        """The converted inputs go when the run ends, so the line that repeats it is the driver's own."""
        if not self._inputs:
            return record
        if isinstance(record, CaseRecord):
            warnings = [self._in_users_terms(warning) for warning in record.warnings]
            return replace(record, repro=self._repro(record.impl), repro_index=None, warnings=warnings)
        if isinstance(record, SummaryRecord):
            return replace(
                record, groups=[{**group, "repro": self._repro(record.impl)} for group in record.groups]
            )
        return record

    def _repro(self, impl: str) -> str:
        flags = [word for pair in self._line.written.values() for word in pair]
        ours = repro_words(replace(self._settings, direction="both", validate=True), "verdict")
        return shlex.join(["kernsweep", "miopen", self._line.name, *flags, "--impl", impl, *ours])

    def _in_users_terms(self, text: str) -> str:
        for flag, name in self._inputs.items():
            text = text.replace(str(self._scratch / f"{name}.npy"), self._line.text(flag))
        return text
