"""Entropic optimal transport between two clouds."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import as_array
from ._context import Context, for_call
from ._discrepancy import Separation
from ._numbers import Numbers, read_numbers, read_pair
from ._particles import borrow, read_weights
from ._progress import Progress


@dataclass(eq=False, repr=False)
class Divergence(Separation):
    """The result of :func:`sinkhorn`. Its value tends to ½ W₂² as the blur shrinks."""

    blur: float
    """The blur that was used."""
    labels: list[Any]
    """The columns of a data frame that were left out, as they are not numbers."""


def sinkhorn(
    x: ArrayLike,
    y: ArrayLike,
    blur: float | None = None,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    *,
    reach: float | None = None,
    tolerance: float = 0,
    gradient: bool = True,
    progress: bool | None = None,
    context: Context | None = None,
) -> Divergence:
    """The Sinkhorn divergence between two clouds for the cost ½‖x − y‖², and its gradient in `x`.

    It takes memory linear in the rows. Failing to converge is a ``FloatingPointError``. The
    arguments that are not listed are those of :func:`mmd`.

    :param blur: the length under which detail is ignored; ε is its square. By default it is a
        tenth of the median distance within `y`.
    :param reach: lets mass stay behind rather than travel much farther than this, for clouds whose
        parts differ in their proportions.
    :param tolerance: the share of the mass that the plan may misplace. The default is 0.005, and
        small clouds go on to rounding.
    """
    context = for_call(context)
    first, second = read_pair(x, "x", y, "y")
    cloud = borrow(context, first, x_weights, "x_weights")
    objective = _create(context, second, y_weights, blur, reach, tolerance)
    values = first.values
    field = np.empty(values.shape, values.dtype) if gradient else None
    with Progress("sinkhorn", progress):
        value = _core.objective_evaluate(objective, cloud, field)
    if field is not None:
        # The library's gradient is ∂F/∂x over the weight.
        field *= 1 / len(field) if x_weights is None else read_weights(cloud, values.dtype)[:, None]
    return Divergence(
        value,
        None if field is None else first.with_values(field),
        _core.objective_blur(objective),
        first.labels,
        _backdrop={"y": second.values, "x": values},
    )


def transfer(
    x: ArrayLike,
    y: ArrayLike,
    values: ArrayLike,
    blur: float | None = None,
    x_weights: ArrayLike | None = None,
    y_weights: ArrayLike | None = None,
    *,
    reach: float | None = None,
    tolerance: float = 0,
    progress: bool | None = None,
    context: Context | None = None,
) -> Any:
    """Carries `values`, a row for each row of `y`, to the rows of `x` along the transport plan.

    Each row of `x` gets the mean of the values over where the plan sends it, so one-hot labels
    give the probability of each class. The plan is never formed. The other arguments are those of
    :func:`sinkhorn`.
    """
    context = for_call(context)
    first, second = read_pair(x, "x", y, "y")
    carried = read_numbers(values, "values")
    if carried.labels:
        raise ValueError(f"the column {carried.labels[0]!r} of values is not numbers")
    cloud = borrow(context, first, x_weights, "x_weights")
    objective = _create(context, second, y_weights, blur, reach, tolerance)
    columns = as_array(carried.values, "values", first.values.dtype)
    means = np.empty((len(first.values), columns.shape[1]), columns.dtype)
    with Progress("transfer", progress):
        _core.objective_apply_plan(objective, cloud, columns, means)
    return carried.with_values(means, first)


def _create(
    context: Context,
    target: Numbers,
    weights: ArrayLike | None,
    blur: float | None,
    reach: float | None,
    tolerance: float,
) -> _core.Objective:
    if blur == 0:
        raise ValueError("blur is 0; it must be positive")
    objective = _core.objective_create_sinkhorn(
        context._handle,
        borrow(context, target, weights, "y_weights"),
        0 if blur is None else blur,
        math.inf if reach is None else reach,
    )
    _core.objective_set_tolerance(objective, tolerance)
    return objective
