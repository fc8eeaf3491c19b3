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
    """A measure of how far apart two clouds are."""

    value: float
    """MMD², DrMMD or the Sinkhorn divergence. ``float()`` gives it too."""
    gradient: Any
    """Its ordinary gradient in `x`, in the form of `x`, for a fixed bandwidth or blur."""

    def __float__(self) -> float:
        return self.value

    def plot(self, axes: "Axes | None" = None, columns: Columns = None) -> "Axes":
        """Draws both clouds, in two `columns` or principal components, with arrows that lead `x`
        downhill."""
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
    """The result of :func:`mmd` or :func:`drmmd`."""

    kernel: str
    """The kernel's name."""
    bandwidth: float
    """The bandwidth that was used."""
    labels: list[Any]
    """The columns of a data frame that were left out, as they are not numbers."""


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
    """The squared maximum mean discrepancy between two clouds, and its gradient in `x`.

    With the default kernel it is the energy distance, 2E‖x − y‖ − E‖x − x′‖ − E‖y − y′‖.

    :param x: an array or data frame, with one point per row.
    :param y: another, with the same columns and any number of rows.
    :param kernel: one of the kinds of :class:`Kernel`.
    :param bandwidth: by default the median distance within both clouds, or 1 for the energy kernel.
    :param x_weights: one for each row, at least 0. They are scaled to sum to 1.
    :param y_weights: the same for `y`.
    :param tolerance: permits a faster method, with this relative error in the gradient.
    :param slices: estimates the energy distance in linear time, from so many random directions.
    :param seed: of those directions, and of the pairs that a large cloud's median is taken from.
    :param gradient: if false, only the value is computed.
    :param progress: whether to show a bar. By default a terminal or a notebook gets one.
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

    It takes the arguments of :func:`mmd`, with any kernel but energy. Without a `tolerance` its
    time is cubic in the rows of `y`. :meth:`Objective.drmmd` pays that once for many clouds.

    :param lambda_: DrMMD tends to MMD as it grows, and to χ² as it shrinks.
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
