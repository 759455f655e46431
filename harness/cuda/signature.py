"""A kernel's parameters as the compiler saw them, and Python values packed to match."""

import ctypes
import struct
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from kernsweep.harness.base.errors import HarnessError, UsageError
from kernsweep.harness.cuda.arrays import KINDS
from kernsweep.harness.cuda.errors import LaunchError

# include/kernsweep_signature.h leaves this in the binary, then a count, then a kind and a size for each.
_MARK = struct.pack("<4I", 0x6E72656B, 0x65657773, 0x69732070, 0x9E3779B9)
_SLOT = 16  # each value starts at a multiple of this

_Plan = list[tuple[int, Callable[[Any], Any]]]


class _WrongType(Exception):
    pass


class Signature:
    def __init__(self, binary: bytes, title: str) -> None:
        start = binary.find(_MARK)
        if start < 0:
            raise HarnessError(f"{title}: the compiled kernel does not describe its parameters")
        (count,) = struct.unpack_from("<I", binary, start + len(_MARK))
        codes = struct.unpack_from(f"<{count}I", binary, start + len(_MARK) + 4)
        self.title = title
        self.parameters = [(chr(code & 0xFF), code >> 8) for code in codes]
        self._converters = [_converter(kind, size) for kind, size in self.parameters]
        self._fields = [_field(kind, size) for kind, size in self.parameters]
        self._plans: dict[tuple[type, ...], _Plan] = {}
        gaps = [-size % _SLOT for _, size in self.parameters]
        self.layout = struct.Struct("=" + "".join(map("{}{}x".format, self._fields, gaps)))
        self.offsets = [0, *accumulate(size + -size % _SLOT for _, size in self.parameters)][:-1]

    def pack(self, buffer: "ArgumentBuffer", arguments: Sequence[Any], types: tuple[type, ...]) -> None:
        try:
            values = list(arguments)
            for number, convert in self._plans.get(types) or self._plan(types):
                values[number] = convert(values[number])
            self.layout.pack_into(buffer.values, 0, *values)
        except (_WrongType, ValueError, OverflowError, struct.error) as error:
            raise self._explain(arguments) or error from None

    def _plan(self, types: tuple[type, ...]) -> _Plan:
        """What is left to do for arguments of these types: Python's own numbers need nothing."""
        plan = []
        for number, (cls, (kind, _)) in enumerate(zip(types, self.parameters, strict=True)):
            if kind == "p" and (array_kind := KINDS[cls]):
                plan.append((number, array_kind.address))
            elif not ((cls is int and kind in "iubf") or (cls is float and kind == "f")):
                plan.append((number, self._converters[number]))
        self._plans[types] = plan
        return plan

    def _explain(self, arguments: Sequence[Any]) -> Exception | None:
        if len(arguments) != len(self.parameters):
            wanted = ", ".join(_describe(*parameter) for parameter in self.parameters)
            return UsageError(
                f"{self.title} takes {len(self.parameters)} arguments ({wanted}), but got {len(arguments)}"
            )
        for number, value in enumerate(arguments):
            kind, size = self.parameters[number]
            place = f"{self.title}: argument {number + 1} is declared as {_describe(kind, size)}"
            try:
                struct.pack("=" + self._fields[number], self._converters[number](value))
            except _WrongType:
                given = type(value).__name__
                if isinstance(value, bytes | np.generic):
                    given += f" of {len(value) if isinstance(value, bytes) else value.nbytes} bytes"
                return UsageError(f"{place}, but got {given}; pass {_remedy(kind, size)}")
            except (OverflowError, struct.error):
                return LaunchError(f"{place}, which cannot hold {value}; declare a wider type")
        return None


class ArgumentBuffer:
    """Room for one launch's values, and the table of pointers to them that cuLaunchKernel takes."""

    def __init__(self, signature: Signature) -> None:
        self.values = ctypes.create_string_buffer(signature.layout.size)
        start = ctypes.addressof(self.values)
        self._table = (ctypes.c_void_p * len(signature.offsets))(*(start + at for at in signature.offsets))
        self.table_address = ctypes.addressof(self._table)


def _field(kind: str, size: int) -> str:
    if kind == "s":
        return f"{size}s"
    if kind == "f":
        return "f" if size == 4 else "d"
    letter = {1: "b", 2: "h", 4: "i", 8: "q"}[size]
    return letter if kind == "i" else letter.upper()


def _describe(kind: str, size: int) -> str:
    sized = {"i": f"int{8 * size}", "u": f"uint{8 * size}", "f": f"float{8 * size}"}
    return {"p": "a pointer", "b": "bool", "s": f"a struct of {size} bytes", **sized}[kind]


def _remedy(kind: str, size: int) -> str:
    if kind == "p":
        return "a NumPy, CuPy or PyTorch array, or None"
    if kind == "s":
        return "a NumPy scalar or bytes of that size, padding included"
    return f"a Python {'float' if kind == 'f' else 'int'} or a numpy.{_describe(kind, size)}"


def _address(value: Any) -> int:
    if kind := KINDS[type(value)]:
        return kind.address(value)
    if value is None:
        return 0
    raise _WrongType


def _converter(kind: str, size: int) -> Callable[[Any], Any]:
    def as_struct(value: Any) -> bytes:
        content = value.tobytes() if isinstance(value, np.generic) else value
        if not isinstance(content, bytes) or len(content) != size:
            raise _WrongType
        return content

    def as_number(value: Any) -> Any:
        if isinstance(value, np.generic):
            if value.itemsize == size and value.dtype.kind in ("f" if kind == "f" else "iub"):
                same_bits = value.dtype.kind in "iu" and value.dtype.kind != kind
                return (value.view(f"{'i' if kind == 'i' else 'u'}{size}") if same_bits else value).item()
            if isinstance(value, np.bool_) and kind != "f":
                return bool(value)
        elif isinstance(value, int) or (kind == "f" and isinstance(value, float)):
            return value
        raise _WrongType

    return {"p": _address, "s": as_struct}.get(kind, as_number)
