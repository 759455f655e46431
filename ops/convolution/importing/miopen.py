"""MIOpenDriver's conv command."""

from itertools import combinations

from kernsweep.harness.opkit import (
    DriverCommand,
    DriverLine,
    Flag,
    Layout,
    LeftOut,
    Values,
    layout_of_letters,
)
from kernsweep.ops._shared.windows import Dims
from kernsweep.ops.convolution.importing.miopen_problem import MiopenProblem

# Each has a flag for depth, height and width: their letters, the default, and what it is.
_SPATIAL_FLAGS = {
    "in": ("!HW", "32", "input size"),
    "fil": ("@yx", "3", "window"),
    "conv_stride": ("#uv", "1", "stride"),
    "pad": ("$pq", "0", "padding"),
    "dilation": ("^lj", "1", "dilation"),
    "trans_output_pad": ("%YX", "0", "extra output of a transposed convolution"),
}
_CASTS = {"in_cast_type": "U", "out_cast_type": "T", "wei_cast_type": "R"}
_PASSED_OVER = {
    "in_bias": "a",
    "search": "s",
    "solution": "S",
    "printconv": "P",
    "verification_cache": "C",
    "dump_output": "o",
    "gpualloc": "G",
    "init_output_nan": "N",
}

_FLAGS = (
    Flag("batchsize", "n", "100", "batch size"),
    Flag("in_channels", "c", "3", "input channels"),
    Flag("out_channels", "k", "32", "output channels"),
    Flag("group_count", "g", "1", "groups"),
    Flag("spatial_dim", "_", "2", "2 or 3 spatial dimensions"),
    *(
        Flag(f"{name}_{side[0]}", letter, default, f"{what} in {side}")
        for name, (letters, default, what) in _SPATIAL_FLAGS.items()
        for side, letter in zip(("depth", "height", "width"), letters, strict=True)
    ),
    Flag("mode", "m", "conv", "conv, or trans, which runs as the convolution whose data gradient it is"),
    Flag("pad_mode", "z", "default", "default, same or valid"),
    Flag("pad_val", "r", "0", "only 0"),
    Flag("in_layout", "I", "", "of x, such as NHWC; channels first unless given"),
    Flag("fil_layout", "f", "", "of the weights"),
    Flag("out_layout", "O", "", "of y"),
    Flag("tensor_vect", "Z", "0", "only 0"),
    Flag("vector_length", "L", "1", "only 1"),
    *(Flag(name, letter, "-1", "only -1") for name, letter in _CASTS.items()),
    Flag(
        "forw", "F", "0", "a sum of 1 for forward, 2 for the data gradient and 4 for the weights'; 0 is all"
    ),
    Flag("in_data", "d", "", "a raw file that holds x"),
    Flag("weights", "e", "", "a raw file that holds the weights"),
    Flag("dout_data", "D", "", "a raw file that holds dy"),
    Flag("bias", "b", "0", "1 runs without the bias, and so verifies nothing", adds="a bias"),
    Flag("math_type", "M", help="passed over: a kernel declares its own precision", passed_over=True),
    *(Flag(name, letter, passed_over=True) for name, letter in _PASSED_OVER.items()),
)

_PAD_MODES = {"default": "explicit", "same": "same", "valid": "valid"}
_STEP_BITS = {str(number): number or 7 for number in range(8)}
_SUBJECTS = {1: "Forward Convolution", 2: "Backward Convolution Data", 4: "Backward Convolution Weights"}


def _convert(line: DriverLine) -> Values:
    _check_expressible(line)
    rank = line.choice("spatial_dim", {"2": 2, "3": 3})

    def spatial(name: str, minimum: int) -> Dims:
        return line.wholes(*(f"{name}_{side}" for side in "dhw"[-rank:]), minimum=minimum)

    def layout(name: str, shape: Dims) -> Layout:
        return line.read(name, lambda letters: layout_of_letters(shape, letters))

    groups, transposed = max(line.whole("group_count"), 1), _is_transposed(line)
    problem = MiopenProblem(
        input=line.wholes("batchsize", "in_channels") + spatial("in", 0),
        # For a transposed one the logger prints the weights' second size, which is one group's share.
        out_channels=line.whole("out_channels") * (groups if transposed and line.logged else 1),
        groups=groups,
        window=spatial("fil", 1),
        stride=spatial("conv_stride", 1),
        dilation=spatial("dilation", 1),
        pad=spatial("pad", 0),
        pad_mode=line.choice("pad_mode", _PAD_MODES),
        transposed=transposed,
        extra=spatial("trans_output_pad", 0),
    )
    return problem.values(layout, even_padding=True)


def _check_expressible(line: DriverLine) -> None:
    if line.whole("pad_val", None):
        raise LeftOut("--pad_val other than 0")
    if line.whole("tensor_vect") or line.whole("vector_length") != 1:
        raise LeftOut("vectorised layouts")
    if any(line.text(name) != "-1" for name in _CASTS):
        raise LeftOut("tensors cast to another type")
    if _is_transposed(line) and any(line.text(name) for name in COMMAND.data_flags):
        raise LeftOut("data files for a transposed convolution")


def _is_transposed(line: DriverLine) -> bool:
    return line.choice("mode", {"conv": False, "trans": True})


def _steps(line: DriverLine) -> dict[str, str]:
    # Transposing exchanges forward and the data gradient.
    first, second = ("backward_data", "forward") if _is_transposed(line) else ("forward", "backward_data")
    steps, bits = {1: first, 2: second, 4: "backward_weight"}, line.choice("forw", _STEP_BITS)
    return {steps[bit]: subject for bit, subject in _SUBJECTS.items() if bit & bits}


def _direction(line: DriverLine) -> str:
    steps = _steps(line)
    return "backward" if "forward" not in steps else "forward" if len(steps) == 1 else "both"


def _logged_forms(sizes: str) -> list[str]:
    layouts = ("--in_layout", "--fil_layout", "--out_layout")
    printed = (chosen for count in range(len(layouts) + 1) for chosen in combinations(layouts, count))
    return [f"{sizes} {' '.join(chosen)} -m -g -F" for chosen in printed]


COMMAND = DriverCommand(
    names={"conv": "float32", "convfp32": "float32", "convfp16": "float16", "convbfp16": "bfloat16"},
    title="Convolution",
    flags=_FLAGS,
    convert=_convert,
    direction=_direction,
    logged=(
        *_logged_forms("-n -c -H -W -k -y -x -p -q -u -v -l -j"),
        *_logged_forms(
            "-n -c --in_d -H -W -k --fil_d -y -x --pad_d -p -q --conv_stride_d -u -v "
            "--dilation_d -l -j --spatial_dim"
        ),
    ),
    data_flags={"in_data": "x", "weights": "weight", "dout_data": "dy"},
    steps=_steps,
)
