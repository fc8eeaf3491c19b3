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
    """The result of :func:`sinkhorn`: a cost of transport, and its gradient.

    The `value` is 0 for equal clouds, and tends to ½ W₂² as the blur shrinks. So √(2 `value`) is
    about how far the points of `x` must travel, in the data's units. Moving `x` against the
    `gradient` lowers it.

    Attributes
    ----------
    value : float
        The Sinkhorn divergence. ``float()`` gives it too.
    gradient : ndarray or data frame of shape (n, d), or None
        Its ordinary gradient in `x`, in the form of `x`, for a fixed blur.
    blur : float
        The blur that was used.
    labels : list
        The columns of a data frame that were left out, as they are not numbers.

    Examples
    --------
    >>> import liblmo
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> x = random.normal(size=(100, 2))
    >>> found = liblmo.sinkhorn(x, x + [3, 4])
    >>> (-len(x) * found.gradient[0]).round(1)  # the way from the first point to its place
    array([3., 4.])
    """

    blur: float
    labels: list[Any]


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
    """The Sinkhorn divergence between two clouds, and its gradient in `x`.

    This is entropic optimal transport for the cost ½‖x − y‖², without its bias (Feydy et al.,
    2019). It takes memory linear in the rows.

    Parameters
    ----------
    x : array-like or data frame of shape (n, d)
        One point to a row. A frame's columns that are not numbers are left out.
    y : array-like or data frame of shape (m, d)
        The target, with the same columns.
    blur : float, optional
        The length under which detail is ignored; ε is its square. By default it is a tenth of the
        median distance within `y`.
    x_weights, y_weights : array-like of shape (n,) and (m,), optional
        The rows' weights, at least 0. Only their ratios count.
    reach : float, optional
        Makes the transport unbalanced: mass stays behind rather than travel much farther than this.
        It suits clouds whose parts differ in their proportions.
    tolerance : float, default=0
        The share of the mass that the plan may misplace. 0 means 0.005, and small clouds then go on
        to rounding.
    gradient : bool, default=True
        If false, only the value is computed.
    progress : bool, optional
        Whether to show a bar. By default a terminal or a notebook gets one.
    context : Context, optional
        The threads and the device to work on.

    Returns
    -------
    Divergence
        The `value`, and its `gradient` of shape (n, d).

    Raises
    ------
    FloatingPointError
        If the solver does not converge.

    See Also
    --------
    transfer : Carries labels along the plan.
    liblmo.torch.sinkhorn : The same as a loss for PyTorch.

    Examples
    --------
    A shift by 5 costs ½ · 5²:

    >>> import liblmo
    >>> import numpy as np
    >>> x = np.random.default_rng(0).normal(size=(100, 2))
    >>> round(liblmo.sinkhorn(x, x + [3, 4]).value, 2)
    12.5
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
    """Carries labels or features from the rows of `y` to those of `x`, by optimal transport.

    Each row of `x` gets the mean of the values over where the plan sends it. The plan is never
    formed.

    Parameters
    ----------
    x : array-like or data frame of shape (n, d)
        One point to a row. A frame's columns that are not numbers are left out.
    y : array-like or data frame of shape (m, d)
        The target, with the same columns.
    values : array-like or data frame of shape (m,) or (m, k)
        Numbers for each row of `y`. One-hot labels give the probability of each class.
    blur : float, optional
        As in :func:`sinkhorn`.
    x_weights, y_weights : array-like of shape (n,) and (m,), optional
        The rows' weights, at least 0. Only their ratios count.
    reach : float, optional
        As in :func:`sinkhorn`.
    tolerance : float, default=0
        As in :func:`sinkhorn`.
    progress : bool, optional
        Whether to show a bar. By default a terminal or a notebook gets one.
    context : Context, optional
        The threads and the device to work on.

    Returns
    -------
    ndarray or data frame of shape (n,) or (n, k)
        The values at each row of `x`, in the form of `values`.

    Examples
    --------
    >>> import liblmo
    >>> liblmo.transfer([7, 5, 6], [0, 1, 2], values=[10, 20, 30]).round()
    array([30., 10., 20.])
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
