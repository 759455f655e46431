"""Small tasks in KernelBench's format, and a way to write solutions for them."""

import textwrap

_IMPORTS = "import os, threading, time\nimport torch\nfrom torch import nn\n"


def module(name, forward, init="pass", arguments="", inputs="x", before=""):
    def body(text):
        return textwrap.indent(textwrap.dedent(text).strip(), " " * 8)

    return (
        f"{_IMPORTS}{textwrap.dedent(before)}\n\nclass {name}(nn.Module):\n"
        f"    def __init__(self, {arguments}):\n        super().__init__()\n{body(init)}\n\n"
        f"    def forward(self, {inputs}):\n{body(forward)}\n"
    )


def task(forward, numbers="rows, width = 16, 64", data="torch.rand(rows, width)", given="", **parts):
    ending = f"def get_inputs():\n    return [{data}]\n\ndef get_init_inputs():\n    return [{given}]\n"
    return f"{module('Model', forward, **parts)}\n{numbers}\n\n{ending}"


def solution(forward, **parts):
    return module("ModelNew", forward, **parts)


RELU = task("return torch.relu(x)")
LINEAR_NORM = task(
    "return self.norm(self.linear(x))",
    "rows, width, hidden = 16, 64, 32",
    given="width, hidden",
    arguments="width, hidden",
    init="self.linear, self.norm = nn.Linear(width, hidden), nn.LayerNorm(hidden)",
)
