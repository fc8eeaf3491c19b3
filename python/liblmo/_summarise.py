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
    """The result of :func:`summarise`."""

    points: Any
    """The points, in the form and units of the data. Real rows are its own cells and index."""
    weights: Array
    """Their weights, which sum to 1."""
    indices: NDArray[np.int64] | None
    """The positions of real rows in the data, in rising order."""
    random_rows: float
    """How many random rows would do as well in the worst column or principal direction."""
    joint_random_rows: float
    """How many would be as near by the energy distance. `random_rows` is never more."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Release 1.1 had one count."""
        super().__setstate__({"joint_random_rows": state["random_rows"]} | state)

    def plot(self, axes: "Axes | None" = None, columns: Columns = None) -> "Axes":
        """Draws the summary over the data, in two `columns` or principal components."""
        picture = self._picture(self.points, axes, columns)
        picture.cloud("summary", picture.values, "C0", 24, self.weights)
        count, rows = len(self.weights), self.joint_random_rows
        return picture.finish(f"{count:,} points, as close as {rows:,.0f} random rows")


def _positions(keep: ArrayLike, rows: int) -> NDArray[np.int64]:
    given = np.asarray(sorted(keep) if isinstance(keep, (set, frozenset)) else keep)
    if given.dtype == bool and given.shape == (rows,):
        given = np.flatnonzero(given)
    if given.ndim > 1 or (given.size and given.dtype.kind not in "iu"):
        raise TypeError(f"keep must be the positions of rows, or a mask of all {rows} of them")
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
    """Finds `count` points that are distributed as the data are, far better than a random sample.

    :param data: an array, or a table of pandas, polars or Arrow, with one point per row. It may
        have text and missing values.
    :param rows: if true, the points are distinct rows of the data.
    :param weighted: if true, they get unequal weights, which brings them nearer.
    :param weights: of the data's rows. A pandas series pairs with a frame by its index.
    :param kernel: one of the kinds of :class:`Kernel`. By default it is ``"energy"``, or
        ``"gaussian"`` with a bandwidth.
    :param bandwidth: by default, the median distance within the data.
    :param standardise: whether to bring the columns to one scale. By default that is done unless
        they share a unit.
    :param keep: the positions of rows that must be among the `count`, such as the `indices` of an
        earlier summary, or a mask of them. It implies `rows`.
    :param columns: those that count, by name or, in an array, by number from 0. By default they are
        all but dates and identifiers.
    :param ignore: columns that do not count.
    :param progress: whether to show a bar, which by default a terminal or a notebook gets. Or a
        function of the share that is done, which ends the work early by returning true.
    :param checkpoint: a file to resume from if it exists, and to save to at the end or on Ctrl-C.
    :param settings: ``NAME=value`` calls the C function ``lmo_task_set_NAME``, as in ``steps=500``,
        ``exact=True`` or ``norm=(Norm.lp(1), 0)``.
    """
    context, (table,) = _task.context_of(context, settings), read_tables(columns, ignore, data=data)
    task = _core.task_create_table_summary(context._handle, table.describe(context, weights), count)
    if keep is not None:
        rows = True
        _core.task_set_kept_rows(task, _positions(keep, table.rows))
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
