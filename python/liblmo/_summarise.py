"""Summarising a data set by a few points."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _task
from ._arrays import Array
from ._context import Context
from ._plot import Columns
from ._table import Names, read_tables

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(eq=False, repr=False)
class Summary(_task.Flow):
    """The result of :func:`summarise`: a coreset, and how good it is.

    Use `points` in place of the data, with `weights` in any mean. To judge it, set `random_rows`
    beside the number of points: 100 points with ``random_rows=2000`` do the work of a random sample
    twenty times as large. That is in the worst column or principal direction, and with many columns
    it is often just the count. `joint_random_rows` judges the distribution as a whole.

    Attributes
    ----------
    points : ndarray or data frame of shape (count, n_columns)
        The points, in the form and units of the data. Real rows have all their cells and their
        index; new points have only the numbers and categories that count.
    weights : ndarray of shape (count,)
        Their weights, which sum to 1. They are equal unless `weighted` was true.
    indices : ndarray of shape (count,) or None
        The positions of real rows in the data, in rising order. It is None for new points.
    random_rows : float
        How many random rows would do as well in the worst column or principal direction.
    joint_random_rows : float
        How many would be as near by the energy distance. `random_rows` is never more.
    verdict : str
        What was found, in words. Printing the result shows it first.
    outcome : str
        Why the work ended. ``"stalled"`` is a failure, and ``"stopped"`` means that a `progress`
        function ended it early.
    distance : float
        The energy distance from the data, in the units of `scales`. Large data get an estimate.
    standardised : bool
        Whether the columns were brought to one scale.
    scales : ndarray of shape (n_counted,)
        What each column that counts was divided by. Categories come last, with 1.
    left_out : dict
        Each column that played no part, and why, such as ``"identifier"`` or ``"date"``.
    labels : list
        The names of those columns.
    bandwidth : float
        The kernel's bandwidth.
    method : str
        How the kernel sums were computed.
    steps : int
        The number of steps taken.

    Examples
    --------
    >>> import liblmo
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> summary = liblmo.summarise(random.normal(size=(2000, 2)), 50)
    >>> summary.points.shape, summary.indices
    ((50, 2), None)
    >>> summary.joint_random_rows > 5 * 50
    True
    """

    points: Any
    weights: Array
    indices: NDArray[np.int64] | None
    random_rows: float
    joint_random_rows: float

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Release 1.1 had one count."""
        super().__setstate__({"joint_random_rows": state["random_rows"]} | state)

    def plot(self, axes: "Axes | None" = None, columns: Columns = None) -> "Axes":
        """Draws the summary over the data.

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
        picture = self._picture(self.points, axes, columns)
        picture.cloud("summary", picture.values, "C0", 24, self.weights)
        count, rows = len(self.weights), self.joint_random_rows
        return picture.finish(f"{count:,} points, as close as {rows:,.0f} random rows")


def _positions(keep: Any, data: Any, rows: int) -> NDArray[np.int64]:
    index: Any = getattr(data, "index", None)
    if hasattr(keep, "get_indexer") and hasattr(index, "get_indexer"):
        if not index.is_unique or ((keep := index.get_indexer(keep)) < 0).any():
            raise ValueError("keep has labels that do not each name one row in the index of data")
    given = np.asarray(sorted(keep) if isinstance(keep, (set, frozenset)) else keep)
    if given.dtype == bool and given.shape == (rows,):
        given = np.flatnonzero(given)
    if given.ndim > 1 or (given.size and given.dtype.kind not in "iu"):
        raise TypeError(
            f"keep must be the positions of rows, such as summary.indices, a mask of all {rows} "
            "of them, or their labels as a pandas index, such as summary.points.index"
        )
    return np.ascontiguousarray(given, np.int64)


def summarise(
    data: ArrayLike,
    count: int,
    rows: bool = False,
    weighted: bool = False,
    weights: ArrayLike | None = None,
    kernel: str | None = None,
    bandwidth: float | None = None,
    standardise: bool | None = None,
    seed: int = 0,
    *,
    keep: ArrayLike | None = None,
    columns: Names = None,
    ignore: Names = None,
    progress: _task.Watcher = None,
    checkpoint: _task.Path = None,
    context: Context | None = None,
    **settings: Any,
) -> Summary:
    """Finds a coreset: a few points that are distributed as the data are.

    A mean over them is far closer to the data's than a mean over as many random rows. Use it to
    subsample a large table, to split off a representative test set, or to choose rows to label.

    Parameters
    ----------
    data : array-like or data frame of shape (n_rows, n_columns)
        An array, or a table of pandas, polars or Arrow, which may have text and missing values.
    count : int
        The number of points.
    rows : bool, default=False
        Whether the points are distinct rows of the data. New points come nearer.
    weighted : bool, default=False
        Whether the points get unequal weights, which brings them nearer.
    weights : array-like of shape (n_rows,), optional
        The weights of the data's rows. A pandas series pairs with a frame by its index.
    kernel : str, optional
        One of the kinds of :class:`Kernel`. By default it is ``"energy"``, or ``"gaussian"`` if
        there is a `bandwidth`.
    bandwidth : float, optional
        The kernel's length. By default it is the median distance within the data.
    standardise : bool, optional
        Whether to bring the columns to one scale. By default that is done unless they share a unit.
    seed : int, default=0
        The same seed gives the same result, on any number of threads.
    keep : array-like of int or bool, optional
        The positions of rows that must be among the `count`, such as the `indices` of an earlier
        summary, or a mask of them. A pandas index holds labels, and not positions. It implies
        `rows`.
    columns, ignore : list of str or int, optional
        The columns that count, and those that do not: by name, or in an array by number from 0. By
        default all count but dates and identifiers.
    progress : bool or callable, optional
        Whether to show a bar, which by default a terminal or a notebook gets. Or a function of the
        share that is done, which ends the work early by returning true.
    checkpoint : path-like, optional
        A file to resume from if it exists, and to save to at the end or on Ctrl-C.
    context : Context, optional
        The threads and the device to work on.
    **settings
        ``NAME=value`` calls the C function ``lmo_task_set_NAME``, as in ``steps=500``,
        ``exact=True`` or ``norm=(Norm.lp(1), 0)``.

    Returns
    -------
    Summary
        Its `points`, their `weights`, the `indices` of real rows, and how good they are.

    See Also
    --------
    Sample.thin : A coreset of MCMC draws.

    Examples
    --------
    >>> import liblmo
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> data = random.normal(5, 1, size=(5000, 2))
    >>> liblmo.summarise(data, 50).points.mean(axis=0).round(1)
    array([5., 5.])

    Choose 20 real rows, and later 10 more that complement them:

    >>> first = liblmo.summarise(data, 20, rows=True).indices
    >>> both = liblmo.summarise(data, 30, keep=first).indices
    >>> len(np.setdiff1d(both, first))
    10
    """
    context, (table,) = _task.context_of(context, settings), read_tables(columns, ignore, data=data)
    task = _core.task_create_table_summary(context._handle, table.describe(context, weights), count)
    if keep is not None:
        rows = True
        _core.task_set_kept_rows(task, _positions(keep, data, table.rows))
    settings |= {"seed": seed, "real_rows": bool(rows), "weighted": bool(weighted)}
    _task.choose(task, standardise, kernel, bandwidth, **settings)
    _task.run(task, "summarise", progress, checkpoint)

    roles, indices = _task.Roles(task, table), None
    dtype = table.dtype(roles.numbers)
    if rows:
        _core.task_read_indices(task, indices := np.empty(count, np.int64))
        points = table.take(indices)
    else:
        values = _task.read(_core.task_read_points, task, (count, len(roles.counted)), dtype)
        kept = roles.numbers + roles.categories
        if kept != roles.counted:  # a date may count, but a new one would mean nothing
            values = values[:, [roles.counted.index(column) for column in kept]]
        points = table.new(kept, values, roles.categories)
    return Summary(
        points,
        _task.read(_core.task_read_weights, task, count, dtype),
        indices,
        _core.task_measure(task, "random_rows"),
        _core.task_measure(task, "joint_random_rows"),
        **_task.read_flow(task, roles),
    )
