"""benchdnn's conv driver."""

from dataclasses import replace

from kernsweep.harness.opkit import BenchdnnDriver, Layout, LeftOut, Problem, Values
from kernsweep.ops._shared.importing_windows import benchdnn_window

# Direction and algorithm are the kernel's affair. A bias is passed over, so any kernel can run the case.
_DIRECTIONS = dict.fromkeys(("FWD_B", "FWD_D", "FWD_I", "BWD_D", "BWD_W", "BWD_WB"))
_ALGORITHMS = dict.fromkeys(
    f"{prefix}{name}" for prefix in ("", "convolution_") for name in ("direct", "wino", "winograd", "auto")
)
_PLAIN_WEIGHTS = (
    {"any": None, "abx": "channels_first"}
    | dict.fromkeys(("oiw", "oihw", "oidhw", "goiw", "goihw", "goidhw"), "channels_first")
    | dict.fromkeys(("owi", "ohwi", "odhwi", "gowi", "gohwi", "godhwi"), "channels_last")
)


def _convert(problem: Problem) -> Values:
    problem.choice("dir", _DIRECTIONS)
    problem.choice("alg", _ALGORITHMS)
    if problem.options["strides"].strip(":"):
        raise LeftOut("--strides")
    batch, channels, filters, groups = (problem.numbers[key] for key in ("mb", "ic", "oc", "g"))
    layout = problem.layout("stag", (batch, channels, *problem.input))
    free = problem.options["dtag"] == "any"
    y_layout = None if free else problem.layout("dtag", (batch, filters, *problem.output))
    return {
        **benchdnn_window(problem),
        "filters": filters,
        "groups": groups,
        "dtype": problem.dtype(),
        "layout": layout,
        "weight_layout": _weight_layout(problem, (filters, channels // groups, *problem.window)),
        "y_layout": y_layout,
        "dy_layout": y_layout,
    }


def _weight_layout(problem: Problem, shape: tuple[int, ...]) -> Layout | None:
    tag = problem.options["wtag"]
    if tag in _PLAIN_WEIGHTS:
        return _PLAIN_WEIGHTS[tag]
    # With groups, the letters count one dimension more than our weights have, and `ab` is our first.
    if len(tag) == len(shape) + 1 and tag.startswith("ab"):
        tag = tag[1:].translate(str.maketrans("bcdef", "abcde"))
    elif problem.numbers["g"] > 1:
        tag = ""
    if not tag or not set(tag) <= set("abcdex"):
        raise LeftOut("blocked or reordered weights")
    return replace(problem, options={"wtag": tag}).layout("wtag", shape)


DRIVER = BenchdnnDriver(
    "conv",
    keys={"g": 1, "mb": 2, "ic": None, "oc": None},
    options={
        "dir": "FWD_B",
        "dt": "f32",
        "bia-dt": "undef",
        "stag": "any",
        "wtag": "any",
        "dtag": "any",
        "strides": "",
        "alg": "direct",
    },
    convert=_convert,
    dilation_marks_axis=True,
)
