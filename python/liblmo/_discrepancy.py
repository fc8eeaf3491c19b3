"""How far apart two clouds are, and the gradient of that."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._context import Context, for_call
from ._numbers import read_pair
from ._particles import borrow, read_weights
from ._plot import Columns, Picture
from ._progress import Progress
from ._result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LAMBDA = 1e-3


@dataclass(eq=False, repr=False)
class Separation(Result):
    """A measure of how far apart two clouds are. Each public subclass describes these fields."""

    value: float
    gradient: Any

    def __float__(self) -> float:
        return self.value

    def plot(self, axes: "Axes | None" = None, columns: Columns = None) -> "Axes":
        """Draws both clouds, with arrows that lead `x` downhill.

        Parameters
        ----------
        axes : matplotlib.axes.Axes, optional
            Where to draw. By default it is a new figure.
        columns : pair of str or int, optional
            The two columns to draw. By default, more than two are drawn in principal components.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        if not self._backdrop:
            raise ValueError("a pickled result does not hold its clouds, so it has no picture")
        x = self._backdrop["x"]
        table = x if self.gradient is None else self.gradient
        picture = Picture.start(table, self._backdrop, axes, columns)
        if self.gradient is not None:
            picture.arrows(x, -picture.values)
        return picture.finish(f"{type(self).__name__} {self.value:.3g}")


@dataclass(eq=False, repr=False)
class Discrepancy(Separation):
    """The result of :func:`mmd` or :func:`drmmd`: a distance, and its gradient.

    The `value` is 0 for equal clouds, and a little above 0 for two samples of one law. Values can
    be set side by side only under one kernel and bandwidth. To learn whether one is more than
    chance, use :func:`compare`. Moving `x` against the `gradient` lowers it.

    Attributes
    ----------
    value : float
        MMD² or DrMMD. ``float()`` gives it too.
    gradient : ndarray or data frame of shape (n, d), or None
        Its ordinary gradient in `x`, in the form of `x`, for a fixed bandwidth.
    kernel : str
        The kernel's name.
    bandwidth : float
        The bandwidth that was used.
    labels : list
        The columns of a data frame that were left out, as they are not numbers.

    Examples
    --------
    >>> import liblmo
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> x, y = random.normal(size=(100, 2)), random.normal(1, size=(80, 2))
    >>> found = liblmo.mmd(x, y)
    >>> liblmo.mmd(x - 10 * found.gradient, y).value < found.value
    True
    """

    kernel: str
    bandwidth: float
    labels: list[Any]


def mmd(
    x: ArrayLike,
    y: ArrayLike,
    kernel: str = "energy",
    bandwidth: float | None = None,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    *,
    tolerance: float = 0,
    slices: int = 0,
    seed: int = 0,
    gradient: bool = True,
    progress: bool | None = None,
    context: Context | None = None,
) -> Discrepancy:
    """The squared maximum mean discrepancy (MMD) between two clouds, and its gradient in `x`.

    With the default kernel it is the energy distance, 2E‖x − y‖ − E‖x − x′‖ − E‖y − y′‖. It is
    twice the value that GeomLoss gives. The columns are taken in their own units.

    Parameters
    ----------
    x : array-like or data frame of shape (n, d)
        One point to a row. A frame's columns that are not numbers are left out.
    y : array-like or data frame of shape (m, d)
        The target, with the same columns.
    kernel : str, default="energy"
        One of the kinds of :class:`Kernel`.
    bandwidth : float, optional
        By default it is the median distance within both clouds, or 1 for the energy kernel.
    x_weights, y_weights : array-like of shape (n,) and (m,), optional
        The rows' weights, at least 0. Only their ratios count.
    tolerance : float, default=0
        Permits a faster method, with this relative error in the gradient. 0 is exact.
    slices : int, default=0
        Estimates the energy distance in linear time, from so many random directions. 0 is exact.
    seed : int, default=0
        Draws those directions, and the pairs that a large cloud's median is taken from.
    gradient : bool, default=True
        If false, only the value is computed.
    progress : bool, optional
        Whether to show a bar. By default a terminal or a notebook gets one.
    context : Context, optional
        The threads and the device to work on.

    Returns
    -------
    Discrepancy
        The `value`, and its `gradient` of shape (n, d).

    See Also
    --------
    compare : A two-sample test, with a p-value.
    liblmo.torch.mmd : The same as a loss for PyTorch.

    Examples
    --------
    Between two single points, the energy distance is twice their distance:

    >>> import liblmo
    >>> found = liblmo.mmd([[0, 0]], [[3, 4]])
    >>> round(found.value, 6), found.gradient
    (10.0, array([[-1.2, -1.6]]))
    """

    def create(
        context: _core.Context, radial: _core.Kernel, target: _core.Particles
    ) -> _core.Objective:
        objective = _core.objective_create_mmd(context, radial, target)
        if slices:
            _core.objective_set_slices(objective, slices)
        return objective

    with Progress("mmd", progress):
        return _measure(
            create,
            x,
            y,
            kernel,
            bandwidth,
            x_weights,
            y_weights,
            tolerance,
            seed,
            gradient,
            context,
        )


def drmmd(
    x: ArrayLike,
    y: ArrayLike,
    kernel: str = "gaussian",
    bandwidth: float | None = None,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    *,
    lambda_: float = LAMBDA,
    tolerance: float = 0,
    seed: int = 0,
    gradient: bool = True,
    progress: bool | None = None,
    context: Context | None = None,
) -> Discrepancy:
    """The de-regularized MMD (Chen et al., 2024) from `x` to the target `y`, and its gradient.

    Without a `tolerance` its time is cubic in the rows of `y`. :meth:`Objective.drmmd` pays that
    once for many clouds.

    Parameters
    ----------
    x : array-like or data frame of shape (n, d)
        One point to a row. A frame's columns that are not numbers are left out.
    y : array-like or data frame of shape (m, d)
        The target, with the same columns.
    kernel : str, default="gaussian"
        Any kind of :class:`Kernel` but energy.
    bandwidth : float, optional
        By default it is the median distance within both clouds.
    x_weights, y_weights : array-like of shape (n,) and (m,), optional
        The rows' weights, at least 0. Only their ratios count.
    lambda_ : float, default=0.001
        The regularisation λ > 0. DrMMD tends to MMD² as it grows, and to χ² as it shrinks.
    tolerance : float, default=0
        Permits a faster method, with this relative error in the gradient. 0 is exact.
    seed : int, default=0
        Draws the pairs that a large cloud's median is taken from.
    gradient : bool, default=True
        If false, only the value is computed.
    progress : bool, optional
        Whether to show a bar. By default a terminal or a notebook gets one.
    context : Context, optional
        The threads and the device to work on.

    Returns
    -------
    Discrepancy
        The `value`, and its `gradient` of shape (n, d).

    Examples
    --------
    >>> import liblmo
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> x, y = random.normal(size=(100, 2)), random.normal(1, size=(80, 2))
    >>> plain = liblmo.mmd(x, y, "gaussian").value
    >>> round(liblmo.drmmd(x, y, lambda_=1e6).value / plain, 3)
    1.0
    >>> liblmo.drmmd(x, y).value > plain
    True
    """

    def create(
        context: _core.Context, radial: _core.Kernel, target: _core.Particles
    ) -> _core.Objective:
        return _core.objective_create_drmmd(context, radial, target, lambda_)

    with Progress("drmmd", progress):
        return _measure(
            create,
            x,
            y,
            kernel,
            bandwidth,
            x_weights,
            y_weights,
            tolerance,
            seed,
            gradient,
            context,
        )


def _measure(
    create: "Callable[[_core.Context, _core.Kernel, _core.Particles], _core.Objective]",
    x: ArrayLike,
    y: ArrayLike,
    kernel: str,
    bandwidth: float | None,
    x_weights: ArrayLike | None,
    y_weights: ArrayLike | None,
    tolerance: float,
    seed: int,
    wants_gradient: bool,
    context: Context | None,
) -> Discrepancy:
    context = for_call(context)
    first, second = read_pair(x, "x", y, "y")
    cloud = borrow(context, first, x_weights, "x_weights")
    target = borrow(context, second, y_weights, "y_weights")
    if bandwidth is None:
        bandwidth = 1.0 if kernel == "energy" else _core.median_bandwidth(cloud, target, seed)
    radial = _core.kernel_create(context._handle, kernel, bandwidth)
    objective = create(context._handle, radial, target)
    if tolerance:
        _core.objective_set_tolerance(objective, tolerance)
    values = first.values
    field = np.empty(values.shape, values.dtype) if wants_gradient else None
    half = _core.objective_evaluate_seeded(objective, cloud, seed, field)
    gradient = None
    if field is not None:
        # The library's F is half of the value, and its gradient is ∂F/∂x over the weight.
        is_even = x_weights is None
        field *= 2 / len(field) if is_even else 2 * read_weights(cloud, values.dtype)[:, None]
        gradient = first.with_values(field)
    backdrop = {"y": second.values, "x": values}
    return Discrepancy(2 * half, gradient, kernel, bandwidth, first.labels, _backdrop=backdrop)
