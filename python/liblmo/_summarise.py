"""Summarising a data set by a few points."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _task
from ._arrays import Array
from ._context import Context
from ._frames import read_table
from ._particles import borrow
from ._plot import Columns, Picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(eq=False, repr=False)
class Summary(_task.Flow):
    """The result of :func:`summarise`."""

    points: Any
    """The points, in the form and units of the data. Real rows are its own cells and index."""
    weights: Array
    """Their weights, which sum to 1."""
    indices: NDArray[np.int64] | None
    """The positions of real rows in the data, in rising order."""
    random_rows: float
    """How many rows, drawn at random, would be as near."""

    def plot(self, axes: "Axes | None" = None, columns: Columns = None) -> "Axes":
        """Draws the summary over the data, in two `columns` or principal components."""
        picture = Picture.start(self.points, self._backdrop, axes, columns, self.scales)
        picture.cloud("summary", picture.values, "C0", 24, self.weights)
        count, rows = len(self.weights), self.random_rows
        return picture.finish(f"{count:,} points, as good as {rows:,.0f} random rows")


def summarise(
    data: ArrayLike,
    count: int,
    rows: bool = False,
    weighted: bool = False,
    weights: ArrayLike | None = None,
    kernel: str = "energy",
    bandwidth: float | None = None,
    standardise: bool | None = None,
    seed: int = 0,
    *,
    progress: _task.Watcher = None,
    checkpoint: _task.Path = None,
    context: Context | None = None,
    **settings: Any,
) -> Summary:
    """Finds `count` points that are distributed as the data are, far better than a random sample.

    :param data: an array or data frame, with one point per row.
    :param rows: if true, the points are distinct rows of the data.
    :param weighted: if true, they get unequal weights, which brings them nearer.
    :param weights: of the data's rows.
    :param kernel: one of the kinds of :class:`Kernel`.
    :param bandwidth: by default, the median distance within the data.
    :param standardise: whether to bring the columns to one scale. By default that is done if their
        scales differ widely.
    :param progress: whether to show a bar, which by default a terminal or a notebook gets. Or a
        function of the share that is done, which ends the work early by returning true.
    :param checkpoint: a file to resume from if it exists, and to save to at the end or on Ctrl-C.
    :param settings: ``NAME=value`` calls the C function ``lmo_task_set_NAME``, as in ``steps=500``,
        ``exact=True`` or ``norm=(Norm.lp(1), 0)``.
    """
    context, table = _task.context_of(context, settings), read_table(data, "data")
    task = _core.task_create_summary(context._handle, borrow(context, table, weights), count)
    _task.configure(task, seed=seed, units=_task.units(standardise))
    _task.configure(task, kernel=_task.kernel(kernel, bandwidth))
    _task.configure(task, real_rows=bool(rows), weighted=bool(weighted), **settings)
    _task.run(task, "summarise", progress, checkpoint)

    dimension, dtype, indices = table.values.shape[1], table.values.dtype, None
    if rows:
        _core.task_read_indices(task, indices := np.empty(count, np.int64))
        points = table.rows(indices)
    else:
        values = _task.read(_core.task_read_points, task, (count, dimension), dtype)
        points = table.with_columns(values)
    return Summary(
        points,
        _task.read(_core.task_read_weights, task, count, dtype),
        indices,
        _core.task_measure(task, "random_rows"),
        **_task.read_flow(task, table),
    )
