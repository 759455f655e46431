"""The host's and the GPU's buffers must behave alike. With no GPU, buffers.cu runs on the CPU."""

import ctypes
from functools import partial

import numpy as np
import pytest
from gpu_on_host import DriverOnHost

from kernsweep.harness.data.generate import make_recipe
from kernsweep.harness.data.sources import Filled, Stored
from kernsweep.harness.data.tiles import cut
from kernsweep.harness.data.widening import bits_of
from kernsweep.harness.memory import downloads, gpu
from kernsweep.harness.memory.driver import Driver
from kernsweep.harness.memory.gpu import GpuMemory
from kernsweep.harness.memory.host import HostMemory
from kernsweep.harness.model.dtypes import DTYPES
from kernsweep.harness.model.fills import Mixture, Pattern
from kernsweep.harness.model.tensors import tensor

SHAPE = (2, 3, 5, 7)
LAYOUTS = ["channels_first", "channels_last", "padded", "offset", (400, 2, 70, 9)]


class SlowDriver(DriverOnHost):
    """Once `holds` is set, it makes no copy until that one is waited for."""

    def __init__(self):
        self.holds, self.held, self.made = False, [], 0

    def copy(self, *arguments):
        self.held.append(arguments)
        self.make_copies(self.made if self.holds else len(self.held))

    def make_copies(self, count):
        for arguments in self.held[self.made : count]:
            ctypes.memmove(*arguments)
        self.made = max(self.made, count)

    def synchronize(self):
        self.make_copies(len(self.held))

    def mark(self):
        return partial(self.make_copies, len(self.held))


@pytest.fixture(params=["host", "emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def memory(request):
    make = {
        "host": HostMemory,
        "emulated": lambda: GpuMemory(DriverOnHost()),
        "gpu": lambda: GpuMemory(Driver()),
    }
    made = make[request.param]()
    made.reset({"host": 2**22, "GPU": 2**22})
    return made


def every_kind_of_value(dtype):
    info = DTYPES[dtype]
    patterns = (
        Pattern(-8, 8, spread=5),
        Pattern(0, 16, whole=True),
        Pattern(-2 * info.min_normal, 2 * info.min_normal),
        Pattern(info.max / 2, info.max),
        Pattern(1, 8, density=0.3, nan=0.1, inf=0.1, neg_inf=0.1),
    )
    return Mixture(patterns, 3)


def filled(memory, spec):
    source = Filled(spec, make_recipe(every_kind_of_value(spec.dtype.name), spec.dtype, "a test"))
    buffer = memory.allocate("x", spec, False)
    memory.write_input(buffer, source)
    memory.flush()
    return buffer, source


def poisoned(memory, spec, attempt=0):
    buffer = memory.allocate("y", spec, False)
    buffer.is_output, buffer.guards = True, (buffer.marks.around_output,) * 2
    buffer.poisons = buffer.marks.poisons[:: -1 if attempt else 1]
    memory.poison_output(buffer)
    memory.flush()
    return buffer


def whole_block(buffer):
    """Guards and all, in NumPy or CuPy."""
    start = buffer.block.start
    return buffer.block.array[start : start + buffer.total * buffer.itemsize].view(f"u{buffer.itemsize}")


def on_host(array):
    return array if isinstance(array, np.ndarray) else array.get()


def damage_of(memory, buffer, earlier=None):
    damage = []
    memory.inspect(buffer, damage, earlier)
    memory.flush()
    return [str(one) for one in damage]


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16", "int8", "uint8"])
@pytest.mark.parametrize("layout", [*LAYOUTS, (0, 1, 0, 3), "reversed"])
def test_an_input_holds_the_bits_that_the_reference_reads(memory, dtype, layout):
    spec = tensor(SHAPE, dtype, layout)
    buffer, source = filled(memory, spec)
    everything = on_host(whole_block(buffer))
    held = np.ndarray(
        SHAPE, everything.dtype, everything, buffer.first * buffer.itemsize, buffer.byte_strides
    )
    exact = source.read(None).astype(spec.dtype.numpy)
    assert np.array_equal(exact.astype(float), source.read(None), equal_nan=True)
    assert np.array_equal(np.flip(held) if layout == "reversed" else held, bits_of(exact))
    assert damage_of(memory, buffer) == []
    assert (buffer.address % 16 != 0) == (layout == "offset")


@pytest.mark.parametrize("dtype", ["float64", "bfloat16", "int8"])
@pytest.mark.parametrize("content", [None, Pattern(-8, 8, spread=5, density=0.7, nan=0.1, neg_inf=0.1)])
def test_the_middle_of_a_long_tensor_is_filled_and_inspected_too(memory, monkeypatch, dtype, content):
    monkeypatch.setattr(gpu, "_SPAN_APART_FROM", 1)
    spec = tensor((3, 5000), dtype, "offset")
    source = Filled(spec, make_recipe(content or every_kind_of_value(dtype), spec.dtype, "a test"))
    x, y = memory.allocate("x", spec, False), poisoned(memory, spec)
    memory.write_input(x, source)
    memory.flush()
    held = whole_block(x)[x.first : x.first + spec.size]
    assert np.array_equal(on_host(held), bits_of(source.fetch(None)).ravel())
    assert damage_of(memory, x) == []
    held[7001] ^= 1
    assert damage_of(memory, x) == ["changed 1 element of the input x, the first at [1, 2001]"]
    whole_block(y)[y.first : y.first + 7002] = whole_block(y)[y.first + 7003 : y.first + spec.size] = 1
    assert damage_of(memory, y) == ["left 1 element of y unwritten, the first at [1, 2002]"]


@pytest.mark.parametrize("layout", [*LAYOUTS, (0, 7, 0, 1), (0, 1, 0, 3)])
def test_a_large_tensors_own_launch_writes_the_same_bits(memory, monkeypatch, layout):
    spec = tensor(SHAPE, "float32", layout)
    usual, source = filled(memory, spec)
    monkeypatch.setattr(gpu, "_SPAN_APART_FROM", 1)
    apart, copy = filled(memory, spec)[0], memory.allocate("x", spec, False)
    memory.write_input(copy, Stored.of(source.fetch(None)))
    memory.flush()
    for buffer in (apart, copy):
        assert np.array_equal(on_host(whole_block(buffer)), on_host(whole_block(usual)))
        assert damage_of(memory, buffer) == []
        whole_block(buffer)[buffer.first + spec.span - 1] ^= 1
        whole_block(buffer)[buffer.first + spec.span] = 0
        assert [text.split()[0] for text in damage_of(memory, buffer)] == ["wrote", "changed"]


def test_guards_around_an_input_alternate_nan_and_infinity(memory):
    buffer, _ = filled(memory, tensor(SHAPE, "float32", "padded"))
    values = on_host(whole_block(buffer)).view(np.float32)
    for start in (buffer.first - 2, buffer.first + 7, buffer.first + buffer.spec.span):
        assert sorted(map(str, values[start : start + 2])) == ["inf", "nan"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("role", ["x", "y"])
def test_a_write_on_either_side_is_found(memory, layout, role):
    spec = tensor(SHAPE, "float16", layout)
    for offset, where in ((-1, "1 before its start"), (spec.span + 2, "3 past its end")):
        buffer = filled(memory, spec)[0] if role == "x" else poisoned(memory, spec)
        if role == "y":
            memory.view(buffer)[...] = 1
        whole_block(buffer)[buffer.first + offset] = 0
        assert damage_of(memory, buffer) == [f"wrote 1 element outside {role}, the first {where}"]


def test_a_write_between_rows_is_found(memory):
    buffer = poisoned(memory, tensor(SHAPE, "float32", "padded"))
    memory.view(buffer)[...] = 1
    assert damage_of(memory, buffer) == []
    whole_block(buffer)[buffer.first + 17] = 0
    assert damage_of(memory, buffer) == ["wrote 1 element outside y, the first in the gap after [0, 0, 1, 6]"]


def test_adding_into_an_outputs_guard_is_found(memory):
    buffer = poisoned(memory, tensor(SHAPE, "float32"))
    memory.view(buffer)[...] = 1
    whole_block(buffer).view(np.float32)[buffer.first - 1] += 1e-3
    assert damage_of(memory, buffer) == ["wrote 1 element outside y, the first 1 before its start"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_changed_input_and_an_unwritten_output_are_found(memory, layout):
    spec = tensor(SHAPE, "float32", layout)
    x, y = filled(memory, spec)[0], poisoned(memory, spec)
    memory.view(x)[1, 2, 3, 4] = 12345
    memory.view(y)[:, :, :4] = np.nan
    assert damage_of(memory, x) == ["changed 1 element of the input x, the first at [1, 2, 3, 4]"]
    assert damage_of(memory, y) == ["left 42 elements of y unwritten, the first at [0, 0, 4, 0]"]


def test_a_second_poison_tells_a_right_integer_from_an_unwritten_one(memory):
    spec = tensor((1, 1, 3), "uint8")
    first, second = poisoned(memory, spec), poisoned(memory, spec, attempt=1)
    for buffer in (first, second):
        memory.view(buffer)[0, 0, 0], memory.view(buffer)[0, 0, 1] = buffer.marks.poisons
    assert damage_of(memory, second, earlier=first) == [
        "left 1 element of y unwritten, the first at [0, 0, 2]"
    ]


@pytest.mark.parametrize("shape", [SHAPE, (2, 3, 70, 70), (2, 3, 150, 150), (0, 3, 5, 7)])
def test_stored_values_go_in_and_outputs_come_back(memory, shape, monkeypatch):
    monkeypatch.setattr(downloads, "PIECE_BYTES", 2**17)
    spec = tensor(shape, "float32", "channels_last")
    values = np.random.default_rng(0).random(shape, np.float32)
    x, y = memory.allocate("x", spec, False), poisoned(memory, spec)
    memory.write_input(x, Stored.of(values))
    memory.flush()
    memory.view(y)[...] = memory.view(x)
    damage = []
    memory.inspect(y, damage)
    output = memory.read_output(y)
    memory.flush()
    assert damage == []
    assert np.array_equal(output.read(None), values)


@pytest.mark.parametrize("length", [6, 7])
@pytest.mark.parametrize("layout", ["channels_first", "offset"])
def test_the_same_mark_lies_next_to_both_ends(memory, length, layout):
    buffer, _ = filled(memory, tensor((1, 1, length), "float32", layout))
    assert (
        on_host(whole_block(buffer))[[buffer.first - 1, buffer.first + length]].tolist()
        == [buffer.guards[0]] * 2
    )


@pytest.mark.parametrize("layout", [*LAYOUTS, "reversed"])
@pytest.mark.parametrize("pieces", [1, 2, 7, 210])
def test_a_region_of_a_large_output_is_read_only_once_it_has_arrived(monkeypatch, layout, pieces):
    monkeypatch.setattr(downloads, "PIECE_BYTES", 16)
    memory = GpuMemory(driver := SlowDriver())
    memory.reset({"host": 2**22, "GPU": 2**22})
    spec, values = tensor(SHAPE, "float32", layout), np.random.default_rng(0).random(SHAPE, np.float32)
    output = memory.adopt(lambda: memory.allocate("y", spec, False), values)
    driver.holds = True
    memory.flush()
    for number, region in enumerate(cut(SHAPE, pieces)):
        assert np.array_equal(output.fetch(region), values[region])
        assert number or (driver.made < len(driver.held)) == (pieces > 1 and layout != "reversed")
    assert np.array_equal(output.read(None), values)
