"""One entry's bytes: a checksum, a JSON header and raw arrays of 8-byte numbers. Nothing is unpickled."""

import json
import math
import struct
from collections.abc import Mapping
from typing import BinaryIO

import numpy as np
import xxhash

_MAGIC = b"ksref\0\0\2"
_TYPES = {"i": "<i8", "u": "<u8"}
_PREFIX = struct.Struct("<8s16sQ")


def write_entry(file: BinaryIO, key: str, arrays: Mapping[str, np.ndarray]) -> None:
    types = {name: _TYPES.get(array.dtype.kind, "<f8") for name, array in arrays.items()}
    described = {name: (array.shape, types[name]) for name, array in arrays.items()}
    header = json.dumps({"key": key, "arrays": described}).encode()
    header += b" " * (-len(header) % 8)
    parts: list[bytes | memoryview] = [
        header,
        *(np.ascontiguousarray(array, types[name]).reshape(-1).data for name, array in arrays.items()),
    ]
    checksum = xxhash.xxh3_128()
    for part in parts:
        checksum.update(part)
    file.write(_PREFIX.pack(_MAGIC, checksum.digest(), len(header)))
    for part in parts:
        file.write(part)


def read_entry(path: str, key: str) -> dict[str, np.ndarray]:
    """Raises ValueError if the file is not whole, or is another key's."""
    data = np.fromfile(path, np.uint8)
    if len(data) < _PREFIX.size:
        raise ValueError("cut short")
    magic, checksum, header_size = _PREFIX.unpack_from(data.data)
    body = data[_PREFIX.size :]
    if magic != _MAGIC or xxhash.xxh3_128_digest(body.data) != checksum:
        raise ValueError("damaged")
    header = json.loads(body[:header_size].tobytes())
    if header["key"] != key:
        raise ValueError("another key's entry")
    numbers, arrays = body[header_size:].view("<f8"), {}
    for name, (shape, dtype) in header["arrays"].items():
        size = math.prod(shape)
        arrays[name], numbers = numbers[:size].view(dtype).reshape(shape), numbers[size:]
    return arrays
