"""How other tools' batch norm problems become cases."""

from collections.abc import Iterator
from itertools import product

from kernsweep.harness.opkit import (
    DriverCommand,
    DriverLine,
    Flag,
    Layer,
    LeftOut,
    OnnxNodes,
    TorchCalls,
    Values,
    layout_of_letters,
)
from kernsweep.ops._shared.importing_floats import as_written

_FLAGS = (
    Flag("forw", "F", "0", "1 is training and 2 inference; 0 is training too, unless --back is 1"),
    Flag("back", "b", "0", "1 runs backward, with --forw 0"),
    Flag("batchsize", "n", "32", "batch size"),
    Flag("in_channels", "c", "3", "channels"),
    Flag("in_d", "D", "0", "input depth; 0 for none"),
    Flag("in_h", "H", "32", "input height"),
    Flag("in_w", "W", "32", "input width"),
    Flag("layout", "L", "", "NCHW, NHWC, NCDHW or NDHWC"),
    Flag("mode", "m", "0", "0 is per activation, 1 spatial"),
    Flag("older_mode", "M", "", "-m, as ROCm 6.0 to 6.2 log it"),
    Flag("inverse_variance", "I", "0", "only 0"),
    Flag("activ_mode", "f", "0", "only 0"),
    Flag("alpha", "A", "1", "only 1"),
    Flag("beta", "B", "0", "only 0"),
    Flag("save", "s", "0", "0 or 1; training always saves its statistics"),
    Flag("run", "r", "0", "0 or 1; running statistics are always there"),
    Flag("activ_alpha", "x", passed_over=True),
    Flag("activ_beta", "y", passed_over=True),
    Flag("activ_gamma", "z", passed_over=True),
    Flag("ping_pong_buffers", "Q", passed_over=True),
    Flag("printconv", "P", passed_over=True),
)


def _from_driver(line: DriverLine) -> Values:
    depth = ("in_d",) if line.whole("in_d") else ()
    shape = line.wholes("batchsize", "in_channels", *depth, "in_h", "in_w")
    for name in ("save", "run"):
        line.switch(name)
    if (line.real("alpha"), line.real("beta")) != (1, 0):
        raise LeftOut(
            "--alpha other than 1 or --beta other than 0, which blend the result with the old output"
        )
    if line.whole("activ_mode"):
        raise LeftOut("a fused activation (-f)")
    if line.switch("inverse_variance"):
        raise LeftOut("inference from an inverse variance (-I 1)")
    mode_flag = "older_mode" if line.given("older_mode") else "mode"
    return {
        "input": shape,
        "layout": line.read("layout", lambda letters: layout_of_letters(shape, letters)),
        "mode": line.choice(mode_flag, {"0": "per_activation", "1": "spatial"}),
        "training": line.choice("forw", {"0": True, "1": True, "2": False}),
    }


def _direction(line: DriverLine) -> str:
    return "backward" if line.switch("back") and not line.whole("forw") else "forward"


def _steps(line: DriverLine) -> dict[str, str]:
    """The driver has no backward for inference."""
    return {_direction(line): f"{_direction(line).title()} Batch Norm"}


def _logged_forms() -> Iterator[str]:
    for sizes in ("-n -c -H -W", "-n -c -D -H -W"):
        yield from (f"{sizes} {mode} --forw -b" for mode in ("-m", "-M"))
        # Every release that writes -I ends the line with the layout.
        for fused, statistics in product(("", "-f -x -y -z"), ("", "-r", "-s", "-r -s")):
            yield f"{sizes} {fused} -m -I --forw -b {statistics} --layout"


def _from_onnx(layer: Layer) -> Values:
    attributes, shape = layer.attributes, layer.shape()
    # Before opset 14, asking for the running statistics was the sign of training.
    training = bool(attributes.get("training_mode")) or any(layer.outputs[1:])
    return {
        "input": shape if len(shape) > 1 else (*shape, 1),
        "mode": "spatial" if attributes.get("spatial", 1) else "per_activation",
        "training": training,
        "epsilon": as_written(attributes.get("epsilon", 1e-5)),
        # ONNX's momentum is the share of the old value.
        "momentum": round(1 - as_written(attributes.get("momentum", 0.9)), 12) if training else None,
    }


def _from_torch(layer: Layer) -> Values:
    arguments = layer.attributes
    return {
        "input": layer.shape(),
        "layout": layer.layout,
        "training": arguments["training"],
        "epsilon": arguments["eps"],
        "momentum": arguments["momentum"] if arguments["training"] else None,
    }


MAPPINGS = (
    DriverCommand(
        # The longer names also give the type of the parameters, which are always float32 here.
        names={
            "bnorm": "float32",
            **dict.fromkeys(("bnormfp16", "bnormfp16fp32"), "float16"),
            **dict.fromkeys(("bnormbfp16", "bnormbfp16fp32"), "bfloat16"),
        },
        title="Batch Norm",
        flags=_FLAGS,
        convert=_from_driver,
        direction=_direction,
        steps=_steps,
        logged=tuple(_logged_forms()),
    ),
    OnnxNodes(["BatchNormalization"], _from_onnx),
    TorchCalls(["batch_norm", "native_batch_norm"], _from_torch),
)
