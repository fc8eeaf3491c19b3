"""Weighted clouds of points."""

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import PRECISIONS, Array, Precision, as_array
from ._context import Context, for_call, for_handle
from ._numbers import Numbers, read_numbers, read_pair


class Particles:
    """A weighted cloud of points: the particles that a stepper moves, and equally a target.

    Parameters
    ----------
    positions : array-like of shape (n, d)
        One point to a row. float32 stays, and all else becomes float64.
    weights : array-like of shape (n,), optional
        The points' weights, at least 0. They are scaled to sum to 1, and by default are equal.
    copy : bool, default=True
        If false, `positions` must be a writable NumPy array of float32 or float64, and a stepper
        moves it in place.
    context : Context, optional
        The threads and the device to work on.

    Examples
    --------
    >>> import liblmo
    >>> particles = liblmo.Particles([[0, 0, 0], [1, 2, 3]], weights=[1, 3])
    >>> len(particles), particles.dimension, particles.weights
    (2, 3, array([0.25, 0.75]))
    """

    def __init__(
        self,
        positions: ArrayLike,
        weights: ArrayLike | None = None,
        *,
        copy: bool = True,
        context: Context | None = None,
    ) -> None:
        self.context = for_handle(context)
        array = as_array(positions, "positions")
        if copy:
            self._handle = _core.particles_create(self.context._handle, array)
        elif _is_writable_view(array, positions):
            self._handle = _core.particles_wrap(self.context._handle, array)
        else:
            raise ValueError("with copy=False, positions must be a writable array of f32 or f64")
        if weights is not None:
            self.set_weights(weights)

    def __len__(self) -> int:
        return _core.particles_count(self._handle)

    @property
    def dimension(self) -> int:
        """int: The number of coordinates of a point."""
        return _core.particles_dimension(self._handle)

    @property
    def dtype(self) -> Precision:
        """numpy.dtype: float32 or float64."""
        return PRECISIONS[_core.particles_dtype(self._handle)]

    @property
    def positions(self) -> Array:
        """ndarray of shape (n, d): A copy of the positions. Assign to it to replace them."""
        out = np.empty((len(self), self.dimension), self.dtype)
        _core.particles_read(self._handle, out)
        return out

    @positions.setter
    def positions(self, positions: ArrayLike) -> None:
        _core.particles_write(self._handle, as_array(positions, "positions", self.dtype))

    @property
    def weights(self) -> Array:
        """ndarray of shape (n,): A copy of the weights, which sum to 1."""
        return read_weights(self._handle, self.dtype)

    def set_weights(self, weights: ArrayLike | None) -> None:
        """Replaces the weights.

        Parameters
        ----------
        weights : array-like of shape (n,) or None
            The new weights, at least 0. None makes them equal.
        """
        array = None if weights is None else as_array(weights, "weights")
        _core.particles_set_weights(self._handle, array)

    def __repr__(self) -> str:
        return f"<Particles: {len(self):,} x {self.dimension:,} {self.dtype}>"


def _is_writable_view(array: Array, given: ArrayLike) -> bool:
    return (
        isinstance(given, np.ndarray)
        and array.flags.writeable
        and np.may_share_memory(array, given)
    )


def read_weights(cloud: _core.Particles, dtype: Precision) -> Array:
    weights = np.empty(_core.particles_count(cloud), dtype)
    _core.particles_read_weights(cloud, weights)
    return weights


def borrow(
    context: Context,
    numbers: Numbers,
    weights: ArrayLike | None = None,
    weights_name: str = "weights",
) -> _core.Particles:
    """Particles that are only read, and so can share a dense table's memory."""
    values = numbers.values
    try:
        make = _core.particles_wrap if values.flags.c_contiguous else _core.particles_create
        cloud = make(context._handle, values)
    except ValueError as error:
        raise numbers.explain(error) from None
    if weights is not None:
        array = numbers.table.in_row_order(weights, weights_name)
        try:
            _core.particles_set_weights(cloud, array)
        except ValueError as error:
            raise ValueError(str(error).replace("weights", weights_name, 1)) from None
    return cloud


def median_bandwidth(
    x: ArrayLike, y: ArrayLike | None = None, *, seed: int = 0, context: Context | None = None
) -> float:
    """The median of the non-zero distances between rows: the usual first choice of a bandwidth.

    Parameters
    ----------
    x : array-like or data frame of shape (n, d)
        One point to a row.
    y : array-like or data frame of shape (m, d), optional
        More points, which are pooled with those.
    seed : int, default=0
        Past 1,448 rows the median is that of a million pairs, which this draws.
    context : Context, optional
        The threads and the device to work on.

    Returns
    -------
    float
        The median distance, in the data's units.

    Examples
    --------
    >>> import liblmo
    >>> liblmo.median_bandwidth([0, 1, 3])  # the distances are 1, 2 and 3
    2.0
    """
    context = for_call(context)
    if y is None:
        return _core.median_bandwidth(borrow(context, read_numbers(x, "x")), None, seed)
    first, second = read_pair(x, "x", y, "y")
    return _core.median_bandwidth(borrow(context, first), borrow(context, second), seed)


def principal_components(
    cloud: ArrayLike,
    count: int = 2,
    points: ArrayLike | None = None,
    scales: ArrayLike | None = None,
    *,
    context: Context | None = None,
) -> Array:
    """Projects points onto the widest axes of a cloud, which outliers do not sway.

    Parameters
    ----------
    cloud : array-like or data frame of shape (n, d)
        The rows that give the axes.
    count : int, default=2
        The number of axes.
    points : array-like or data frame of shape (m, d), optional
        The rows to project. By default they are the cloud's own.
    scales : array-like of shape (d,), optional
        What each column is first divided by.
    context : Context, optional
        The threads and the device to work on.

    Returns
    -------
    ndarray of shape (m, count)
        The coordinates of each point, with the widest axis first.

    Examples
    --------
    >>> import liblmo
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> cloud = random.normal(size=(2000, 3)) * [1, 5, 3]
    >>> liblmo.principal_components(cloud).std(axis=0).round()
    array([5., 3.])
    """
    first, second = read_pair(cloud, "cloud", cloud if points is None else points, "points")
    row = None if scales is None else as_array(scales, "scales").reshape(1, -1)
    out = np.empty((len(second.values), count), second.values.dtype)
    _core.principal_components(borrow(for_call(context), first), row, second.values, out)
    return out
