"""Records the operators that one forward pass of a PyTorch module calls."""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook
from torch.utils._python_dispatch import TorchDispatchMode

from kernsweep.harness.importing.catalog import mappings_by_name
from kernsweep.harness.importing.findings import Findings, Refused, another_op, attempt_layer, comes_late
from kernsweep.harness.importing.layouts import layout_of_strides
from kernsweep.harness.importing.mappings import Layer, Operand, TorchCalls


def _stand_in(module: Any) -> Any:
    """A copy that shares the weights, so that the original keeps its running statistics and caches."""
    if not isinstance(module, torch.nn.Module):
        return module
    shared = [weight for weight in module.parameters() if not torch.nn.parameter.is_lazy(weight)]
    for part in module.modules():
        shared += [value for value in vars(part).values() if isinstance(value, torch.Tensor)]
    return copy.deepcopy(module, {id(tensor): tensor for tensor in shared})


@contextmanager
def _transformers_unfused() -> Iterator[None]:
    """In eval mode a whole encoder layer is otherwise one call, which hides its norms and activation."""
    was_enabled = torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)
    try:
        yield
    finally:
        torch.backends.mha.set_fastpath_enabled(was_enabled)


def trace(module: Any, example_input: Any, findings: Findings) -> None:
    module = _stand_in(module)
    parts = module.named_modules() if isinstance(module, torch.nn.Module) else ()
    names = {id(part): name for name, part in parts}
    inside = [""]

    def enter(part: Any, *_: Any) -> None:
        inside.append(names.get(id(part), inside[-1]))

    def leave(*_: Any) -> None:
        inside.pop()

    keywords = example_input if isinstance(example_input, Mapping) else {}
    arguments = () if keywords else example_input if isinstance(example_input, tuple) else (example_input,)
    # In inference mode an operator arrives as it was called, before PyTorch rewrites it in terms of others.
    with (
        register_module_forward_pre_hook(enter),
        register_module_forward_hook(leave, always_call=True),
        torch.random.fork_rng(devices=[]),
        torch.inference_mode(),
        _transformers_unfused(),
        _Recorder(findings, inside),
    ):
        module(*arguments, **keywords)


class _Recorder(TorchDispatchMode):
    def __init__(self, findings: Findings, inside: list[str]) -> None:
        super().__init__()
        self._findings, self._inside = findings, inside
        self._known = mappings_by_name(TorchCalls)
        self._in_late_call = False

    def __torch_dispatch__(self, function: Any, types: Any, arguments: Any = (), keywords: Any = None) -> Any:
        keywords = keywords or {}
        name = function.overloadpacket.__name__
        known = self._known.get(name.removesuffix("_")) if function.namespace == "aten" else None
        is_late, is_inner = known is not None and comes_late(known[0]), self._in_late_call
        result = NotImplemented
        if known is None or is_late:
            # A late op's call still shows the earlier ops' calls that it is made of, and no others.
            self._in_late_call = is_inner or is_late
            try:
                with self:
                    result = function.decompose(*arguments, **keywords)
            finally:
                self._in_late_call = is_inner
        if result is NotImplemented:
            result = function(*arguments, **keywords)
            if known is None and not is_inner:
                self._findings.add(another_op(name), self._inside[-1] or name)
        if known is None or (is_late and is_inner):
            return result
        schema = function._schema.arguments
        given = dict(zip((argument.name for argument in schema), arguments, strict=False)) | keywords
        if is_late and any(map(_has_no_strides, given.values())):
            refused = Refused("sparse, nested or opaque tensors", late_op=known[0].name)
            self._findings.add(refused, self._inside[-1] or name)
            return result
        attributes = {entry.name: _described(given.get(entry.name, entry.default_value)) for entry in schema}
        inputs = [attributes[entry.name] for entry in schema if "Tensor" in str(entry.type)]
        outputs = _described(result if isinstance(result, tuple | list) else [result])
        layer = Layer(name.removesuffix("_"), attributes, inputs, outputs)
        self._findings.add(attempt_layer(known[0], known[1].convert, layer), self._inside[-1] or name)
        return result


def _has_no_strides(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and (value.is_nested or value.layout != torch.strided)


def _described(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        shape, dtype = tuple(value.shape), str(value.dtype).removeprefix("torch.")
        is_strided = value.layout == torch.strided
        return Operand(
            shape, dtype, layout_of_strides(shape, value.stride()) if is_strided else "channels_first"
        )
    return tuple(map(_described, value)) if isinstance(value, list | tuple) else value
