"""The commands that test_driver's convolution programs take, and print on a failure."""

from collections.abc import Mapping
from typing import TypeVar

from kernsweep.harness.opkit import BadValue, DriverTest, Layout, LeftOut, Sizes, Values, layout_of_letters
from kernsweep.ops._shared.windows import Dims
from kernsweep.ops.convolution.importing.miopen_problem import MiopenProblem

T = TypeVar("T")

_PROGRAMS = ("test_conv{}d", "test_immed_conv{}d", "test_conv{}d_find2")
_SEPARATE_SIZES = ("batch_size", "input_channels", "spatial_dim_elements", "output_channels", "filter_dims")
_KNOWN = {
    *("dtype", "cmode", "pmode", "group_count", "input", "weights", *_SEPARATE_SIZES),
    *("pads_strides_dilations", "trans_output_pads", "in_layout", "fil_layout", "out_layout"),
    *("tensor_vect", "vector_length"),
    # These say how the program runs a case, or apply to int8 alone.
    *("disable_forward", "disable_backward_data", "disable_backward_weights", "search", "generate_float"),
    *("enable_fdb", "preallocate", "deterministic", "conv_dim_type", "output_type", "int8_vectorize"),
}
_TRANSPOSED = {"conv": False, "convolution": False, "trans": True, "transpose": True}
_PAD_MODES = {"default": "explicit", "same": "same", "valid": "valid"}


class _Flags(dict[str, str]):
    def sizes(self, name: str, count: int, default: Dims = ()) -> Dims:
        if name not in self and not default:
            raise BadValue(f"no --{name}; give it, or see whether the line was cut off")
        try:
            return Sizes(minimum=0, fewest=count, most=count)(self[name]) if name in self else default
        except BadValue:
            wanted = f"{count} whole numbers" if count > 1 else "one whole number"
            raise self.refusal(name, f"give {wanted}") from None

    def choice(self, name: str, meanings: Mapping[str, T]) -> T:
        word = self.get(name, next(iter(meanings))).lower()
        if word not in meanings:
            raise self.refusal(name, f"use one of {', '.join(meanings)}")
        return meanings[word]

    def layout(self, name: str, shape: Dims) -> Layout:
        try:
            return layout_of_letters(shape, self.get(name, ""))
        except BadValue as error:
            raise self.refusal(name, str(error)) from None

    def refusal(self, name: str, remedy: str) -> BadValue:
        return BadValue(f"--{name} is {self[name][:80]!r}; {remedy}")


def _convert(program: str, texts: Mapping[str, str]) -> Values:
    rank, flags = 3 if "3d" in program else 2, _Flags(texts)
    for name, text in flags.items():
        if name not in _KNOWN:
            raise BadValue(f"{program} has no flag --{name[:80]}")
        if not text and name.endswith("_layout"):
            raise BadValue(f"--{name} has no value; give one, or see whether the line was cut off")
    if flags.get("tensor_vect", "0") != "0" or flags.get("fil_layout") == "CHWN":
        raise LeftOut("vectorised layouts")
    groups = max(*flags.sizes("group_count", 1, (1,)), 1)
    input, weights = _shapes(flags, rank, groups)
    # A printed command has every flag, so there a missing one is no default.
    is_printed = list(flags)[:4] == ["dtype", "cmode", "pmode", "group_count"]
    numbers = flags.sizes(
        "pads_strides_dilations", 3 * rank, () if is_printed else (0,) * rank + (1,) * 2 * rank
    )
    pad, stride, dilation = numbers[:rank], numbers[rank:-rank], numbers[-rank:]
    if min(stride + dilation) < 1:
        raise flags.refusal("pads_strides_dilations", "strides and dilations start at 1")
    transposed = flags.choice("cmode", _TRANSPOSED)
    if input[1] != (weights[0] if transposed else weights[1] * groups):
        raise BadValue(f"the weights do not fit an input of {input[1]} channels with --group-count {groups}")
    problem = MiopenProblem(
        input=input,
        out_channels=weights[1] * groups if transposed else weights[0],
        groups=groups,
        window=weights[2:],
        stride=stride,
        dilation=dilation,
        # The program replaces a transposed convolution's pads.
        pad=tuple(step - 1 for step in stride) if transposed else pad,
        pad_mode=flags.choice("pmode", _PAD_MODES),
        transposed=transposed,
        extra=flags.sizes("trans_output_pads", rank, (0,) * rank),
    )
    return {**problem.values(flags.layout, even_padding=False), "dtype": flags.get("dtype")}


def _shapes(flags: _Flags, rank: int, groups: int) -> tuple[Dims, Dims]:
    """Of x and the weights. A printed command has the separate sizes even where `--input` overrides them."""
    if "input" in flags or "weights" in flags or flags.keys().isdisjoint(_SEPARATE_SIZES):
        return flags.sizes("input", rank + 2), flags.sizes("weights", rank + 2)
    batch, channels, spatial, filters, window = map(flags.sizes, _SEPARATE_SIZES, (1, 1, rank, 1, rank))
    return batch + channels + spatial, (*filters, channels[0] // groups, *window)


TESTS = DriverTest([name.format(rank) for name in _PROGRAMS for rank in (2, 3)], _convert)
