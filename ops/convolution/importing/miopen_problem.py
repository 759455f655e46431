"""A convolution as MIOpen describes it, for the driver's lines and test_driver's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kernsweep.harness.opkit import Layout, Values
from kernsweep.ops._shared.windows import Dims, extent, resolve_geometry
from kernsweep.ops.convolution.importing.transposed import ordinary_twin


@dataclass(frozen=True)
class MiopenProblem:
    input: Dims
    out_channels: int
    groups: int
    window: Dims
    stride: Dims
    dilation: Dims
    pad: Dims
    pad_mode: str
    transposed: bool
    extra: Dims
    """Lengthens a transposed convolution's output."""

    def values(self, layout_of: Callable[[str, Dims], Layout], even_padding: bool) -> Values:
        """`layout_of` reads a layout flag for a shape. `even_padding` rounds `same` down to equal sides."""
        values = self._twin() if self.transposed else self._ordinary(even_padding)
        x_flag, y_flag = ("out_layout", "in_layout") if self.transposed else ("in_layout", "out_layout")
        input, filters = values["input"], values["filters"]
        y_layout = layout_of(y_flag, (input[0], filters, *resolve_geometry(values).output))
        return {
            **values,
            "groups": self.groups,
            "layout": layout_of(x_flag, input),
            "weight_layout": layout_of("fil_layout", (filters, input[1] // self.groups, *self.window)),
            "y_layout": y_layout,
            "dy_layout": y_layout,
        }

    def _ordinary(self, even_padding: bool) -> dict[str, Any]:
        values: dict[str, Any] = {"input": self.input, "filters": self.out_channels, "window": self.window}
        values |= {"stride": self.stride, "dilation": self.dilation, "pad_mode": self.pad_mode}
        pad = self.pad
        # MIOpen heeds the mode only where no window is dilated.
        if self.pad_mode != "explicit" and 1 in (max(self.dilation), max(self.window)):
            geometry = resolve_geometry(values)
            if min(geometry.output) > 0 and (geometry.pad == geometry.pad_end or not even_padding):
                return values
            pad = geometry.pad
        # It gives every dimension at least one output.
        sides = zip(self.input[2:], self._extents, pad, strict=True)
        pad_end = tuple(max(before, reach - size - before) for size, reach, before in sides)
        return {**values, "pad_mode": "explicit", "pad": pad, "pad_end": pad_end}

    def _twin(self) -> dict[str, Any]:
        # Here one output is kept by cropping less at the end.
        dims = zip(self.input[2:], self.stride, self._extents, self.pad, self.extra, strict=True)
        pad_end = tuple(
            min(before, (size - 1) * step + reach - before + more - 1)
            for size, step, reach, before, more in dims
        )
        geometry = (self.window, self.stride, self.dilation, self.pad, pad_end, self.extra)
        return {**ordinary_twin(self.input, self.out_channels, *geometry), "pad_mode": "explicit"}

    @property
    def _extents(self) -> Dims:
        return tuple(map(extent, self.window, self.dilation))
