"""What running a case asks of the host's memory and of the GPU's alike."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

from kernsweep.harness.data.sources import Source, Stored
from kernsweep.harness.memory.buffer import Buffer, Damage
from kernsweep.harness.model.tensors import TensorSpec


class Memory(ABC):
    """Requests may be queued: each has taken effect once `flush` returns."""

    guarded = True

    @abstractmethod
    def needs(self, inputs: list[TensorSpec], outputs: list[TensorSpec]) -> Mapping[str, int]:
        """The bytes that these buffers take, of `host` and of `GPU` memory."""

    @abstractmethod
    def reset(self, needs: Mapping[str, int]) -> None:
        """Forgets every buffer, and makes room for the next ones. Raises MemoryError."""

    @abstractmethod
    def allocate(self, name: str, spec: TensorSpec, positions: bool) -> Buffer: ...

    @abstractmethod
    def write_input(self, buffer: Buffer, source: Source) -> None: ...

    @abstractmethod
    def poison_output(self, buffer: Buffer) -> None:
        """Fills it with `buffer.poisons`, and its guards and gaps with `buffer.guards`."""

    @abstractmethod
    def inspect(self, buffer: Buffer, damage: list[Damage], earlier: Buffer | None = None) -> None:
        """Adds what is wrong with it to `damage`.

        `earlier` had the poisons swapped: an element counts as unwritten only if it is so there too.
        """

    @abstractmethod
    def read_output(self, buffer: Buffer) -> Stored: ...

    @abstractmethod
    def adopt(self, make_buffer: Callable[[], Buffer], array: Any) -> Stored:
        """The values of an array that a kernel made for itself."""

    @abstractmethod
    def view(self, buffer: Buffer, *, flat_bits: bool = False) -> Any:
        """The tensor as an array of NumPy or CuPy, or else its span as signed integers of the same size."""

    @abstractmethod
    def flush(self) -> None: ...
