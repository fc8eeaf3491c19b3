"""Turning what users pass into arrays that the library can read."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.floating[Any]]
Precision = np.dtype[np.floating[Any]]

F32: Precision = np.dtype(np.float32)
F64: Precision = np.dtype(np.float64)
PRECISIONS = {"f32": F32, "f64": F64}


def as_array(values: ArrayLike, name: str, dtype: Precision | None = None) -> Array:
    """Floats with one axis or two, copied only if they must be. Unless `dtype` is given, f32 stays
    f32, and all else becomes f64."""
    if type(values) is not np.ndarray:
        values = _from_object(values, name)
    if values.ndim not in (1, 2):
        raise ValueError(f"{name} has the shape {values.shape}; it must have one row per point")
    if dtype is None:
        dtype = F32 if values.dtype.char == "f" else F64
    if values.dtype is dtype and values.flags.aligned:
        return values
    if values.dtype.kind not in "biufO":
        raise TypeError(f"{name} has the type {values.dtype}; it must hold real numbers")
    if values.dtype == dtype and values.flags.aligned:
        return values.view(dtype)
    try:
        return values.astype(dtype, order="C")
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must hold real numbers: {error}") from None


def _from_object(values: ArrayLike, name: str) -> NDArray[Any]:
    try:
        array = np.asanyarray(values)
    except ValueError as error:
        raise ValueError(f"{name} is not a table of numbers: {error}") from None
    if array.dtype == object and array.ndim == 0:
        raise TypeError(f"{name} is a {type(values).__name__}; it must be a dense array")
    if hasattr(array, "mask") and array.mask.any():
        raise ValueError(f"{name} has a masked value in row {np.nonzero(array.mask)[0][0]}")
    return np.asarray(array)


def fill(out: Array, values: ArrayLike, name: str) -> None:
    """Stores what a callback returned. Broadcasting would hide a mistake, so shapes must agree."""
    array = as_array(values, name)
    if array.shape != out.shape and (*array.shape, 1) != out.shape:
        raise ValueError(f"{name} has the shape {array.shape}; it must have {out.shape}")
    out[...] = array.reshape(out.shape)
