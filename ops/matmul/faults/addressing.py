"""Faults in where elements are read and written."""

import numpy as np
from numpy import ndarray
from numpy.lib.stride_tricks import as_strided

from kernsweep.ops.matmul.faults.model import Model, filled, plant


def _as_if_dense(tensor: ndarray) -> ndarray:
    return as_strided(tensor, strides=np.empty(tensor.shape, tensor.dtype).strides)


class AssumesDense(Model):
    misread: str

    def load(self, name: str, tensor: ndarray) -> ndarray:
        return super().load(name, _as_if_dense(tensor) if name == self.misread else tensor)


@plant.fault("layout", filled(a_layout="column", b_layout="column"))
class both_transposed_reads_b_by_rows(AssumesDense):
    """Has no path for two transposed operands."""

    misread = "b"


@plant.fault("layout", filled(lambda config: config.beta, y_layout="column"))
class c_read_by_rows(AssumesDense):
    """Minds y's layout, but not c's."""

    misread = "c"


@plant.fault("layout", filled(m=1, b_layout="padded"))
class one_row_path_ignores_strides(AssumesDense):
    """Sends a single row to a matrix-vector kernel that takes b as dense."""

    misread = "b"


@plant.fault("layout", filled(lambda config: config.k % 8 == 0, a_layout="offset"))
class vector_loads_round_the_address_down(Model):
    """Checks that k is aligned, but not that the pointer is."""

    def load(self, name: str, tensor: ndarray) -> ndarray:
        if name == "a":
            before = as_strided(tensor, (2,), (-tensor.itemsize,))[1:]
            tensor = as_strided(before, tensor.shape, tensor.strides)
        return super().load(name, tensor)


@plant.fault("batch", filled(lambda config: config.batch > 1, b_layout="padded"))
class batch_stride_from_the_pitch(Model):
    """Takes each matrix of b to start where the one before ends."""

    def load(self, name: str, tensor: ndarray) -> ndarray:
        if name == "b":
            tensor = as_strided(tensor, strides=(self.config.k * tensor.strides[1], *tensor.strides[1:]))
        return super().load(name, tensor)


@plant.fault("stray-read", filled(lambda config: config.k % 16, a_layout="row"))
class masks_only_b(Model):
    """Reads past the end of a's rows, and counts on b's zeros to cancel that."""

    def load(self, name: str, tensor: ndarray) -> ndarray:
        if name != "a":
            return super().load(name, tensor)
        wider = super().load(name, as_strided(tensor, (*tensor.shape[:-1], self.config.k + 1)))
        return wider[..., :-1] + 0 * wider[..., -1:]


@plant.fault("stray-write", filled(lambda config: config.n % 2, y_layout="padded"))
class stores_pairs(Model):
    """Writes a zero after the last column, where n is odd."""

    def store(self, y: ndarray, values: ndarray) -> None:
        as_strided(y, (*y.shape[:-1], self.config.n + 1))[...] = 0
        super().store(y, values)


@plant.fault("int32-overflow", filled(lambda config: config.m * config.n > 2**16, y_layout="row", batch=0))
class row_offset_wraps(Model):
    """Works out row * n in too few bits: 16 here, so that a small case shows it."""

    def store(self, y: ndarray, values: ndarray) -> None:
        places = (np.arange(self.config.m) * self.config.n % 2**16)[:, None] + np.arange(self.config.n)
        y.reshape(-1)[places] = values[0]


@plant.fault("side-effect", filled(lambda config: config.beta not in (0, 1)))
class scales_c_in_place(Model):
    """Leaves beta c in c."""

    def load(self, name: str, tensor: ndarray) -> ndarray:
        values = super().load(name, tensor)
        if name == "c":
            tensor[...] = (values * self.config.beta).reshape(tensor.shape)
        return values
