"""Moving one cloud onto another, and correcting batches."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _task
from ._arrays import Array
from ._context import Context, for_call
from ._map import Map
from ._plot import Columns
from ._table import Names, Table, read_tables

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(eq=False, repr=False)
class Match(_task.Flow):
    """The result of :func:`match`: the moved rows, and the map that moved them.

    Take `points` in place of the source, and move later rows by :meth:`transform`. Read the
    `verdict` first. It names the map that was needed, and tells if a column still differs or a
    population was torn apart; in that case :func:`align` may be what you want.

    Attributes
    ----------
    points : ndarray or data frame of shape (n, n_columns)
        The source after its move, row for row. A table keeps its other columns, its missing cells
        and its index.
    map : Map or None
        What moved the rows, which can be saved. It is None if a setting made the match a flow.
    verdict : str
        What was found, in words. Printing the result shows it first.
    outcome : str
        Why the work ended. ``"stalled"`` means that the rows did not reach the target, and
        ``"stopped"`` that a `progress` function ended it early.
    distance : float
        The energy distance that is left, in the units of `scales`. Large clouds get an estimate.
    displacement : float
        The mean squared distance that a row moved, in the data's units.
    blur : float
        The finest detail that the map matches. It is infinite without Sinkhorn steps.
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
    >>> source, target = random.normal(size=(2, 1000, 2))
    >>> found = liblmo.match(source, target + [3, 4])
    >>> found.points.shape, found.form, round(found.displacement**0.5)
    ((1000, 2), 'map', 5)
    """

    points: Any
    displacement: float
    blur: float
    map: Map | None

    @property
    def form(self) -> str:
        """str: ``"map"`` or ``"flow"``."""
        return "flow" if self.map is None else "map"

    def transform(self, rows: ArrayLike) -> Any:
        """Moves new rows as the source was moved; see :meth:`Map.transform`.

        Parameters
        ----------
        rows : array-like or data frame of shape (n_rows, n_columns)
            Rows with the source's columns.

        Returns
        -------
        ndarray or data frame of shape (n_rows, n_columns)
            The moved rows, in their own form.
        """
        if self.map is None:
            raise ValueError(
                "this match was a flow of its own points, so it has no map; for one, give no "
                "kernel, method, kind of step or objective"
            )
        return self.map.transform(rows)

    def plot(self, axes: "Axes | None" = None, columns: Columns = None) -> "Axes":
        """Draws the target, and the source before and after its move.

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
        picture.cloud("moved", picture.values, "C0")
        return picture.finish(f"{len(picture.values):,} points, moved onto the target")


@dataclass(eq=False, repr=False)
class Alignment(Match):
    """The result of :func:`align`: a :class:`Match` that kept each row in its population.

    Take `points` in place of the uncorrected rows. `shares` shows the populations that were found,
    and how common each is in each batch. A large share in its last row means that many rows had no
    counterpart, and only followed the others. It has the attributes of a :class:`Match`, and these.

    Attributes
    ----------
    shares : ndarray of shape (n_populations + 1, n_batches)
        The share of each population of the target, and last of those that the target lacks. The
        columns are the source and the target, or else the `batches`.
    batches : list or None
        The values of the column `by`, if that was given.
    reference : object or None
        The one of those that the others were aligned with.

    Examples
    --------
    >>> import liblmo
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> source, target = random.normal(size=(2, 500, 5))
    >>> source[:100] += 6
    >>> target[:350] += 6
    >>> sorted(liblmo.align(source + 1, target).shares.round(1).tolist())
    [[0.0, 0.0], [0.2, 0.7], [0.8, 0.3]]
    """

    shares: Array
    batches: list[Any] | None = None
    reference: Any = None

    @property
    def form(self) -> str:
        """str: Always ``"map"``."""
        return "map"

    def transform(self, rows: ArrayLike) -> Any:
        """Corrects new rows of the source's batch. An alignment with `by` has no map for that.

        Parameters
        ----------
        rows : array-like or data frame of shape (n_rows, n_columns)
            Rows with the source's columns.

        Returns
        -------
        ndarray or data frame of shape (n_rows, n_columns)
            The corrected rows, in their own form.
        """
        if self.map is None:
            raise ValueError(
                "an alignment of batches keeps no map; for one, align that batch with the batch "
                f"{self.reference!r}"
            )
        return super().transform(rows)


def match(
    source: ArrayLike,
    target: ArrayLike,
    source_weights: ArrayLike | None = None,
    target_weights: ArrayLike | None = None,
    standardise: bool | None = None,
    seed: int = 0,
    *,
    columns: Names = None,
    ignore: Names = None,
    form: str | None = None,
    blur: float | None = None,
    kernel: str | None = None,
    bandwidth: float | None = None,
    progress: _task.Watcher = None,
    checkpoint: _task.Path = None,
    context: Context | None = None,
    **settings: Any,
) -> Match:
    """Moves the rows of `source` until they are distributed as those of `target` are.

    Use it for domain adaptation or colour transfer. It takes the simplest map that fits, from a
    gain for each column to optimal transport, so rows keep their neighbours and new ones can
    follow. Each column ends with the target's own distribution. Only numbers move, and only they
    count. All of the mass moves, so for batch correction use :func:`align`.

    Parameters
    ----------
    source : array-like or data frame of shape (n, n_columns)
        The rows to move.
    target : array-like or data frame of shape (m, n_columns)
        Rows of the distribution to reach. The columns of data frames pair by name.
    source_weights, target_weights : array-like of shape (n,) and (m,), optional
        The rows' weights. A pandas series pairs with a frame by its index.
    standardise : bool, optional
        Whether to bring the columns to one scale. By default that is done unless they share a unit.
    seed : int, default=0
        The same seed gives the same result, on any number of threads.
    columns, ignore : list of str or int, optional
        The columns that count, and those that do not: by name, or in an array by number from 0. By
        default all count but dates and identifiers.
    form : {"map", "flow"}, optional
        A flow ends on the target's own points, and cannot move new rows. By default it is a map,
        unless a setting such as a `kernel` or an `objective` implies a flow.
    blur : float, optional
        The finest detail to match, in the data's units unless they are standardised. By default it
        falls for as long as that brings the rows clearly nearer.
    kernel : str, optional
        Makes the match a flow down the MMD of this kind of :class:`Kernel`.
    bandwidth : float, optional
        That kernel's length. By default it is the median distance.
    progress : bool or callable, optional
        Whether to show a bar, or a function that watches the work, as in :func:`~liblmo.summarise`.
    checkpoint : path-like, optional
        A file to resume from if it exists, and to save to at the end or on Ctrl-C.
    context : Context, optional
        The threads and the device to work on.
    **settings
        As in :func:`summarise`.

    Returns
    -------
    Match
        The moved `points`, and a `transform` for new rows.

    Warns
    -----
    RuntimeWarning
        If the rows did not reach the target.

    See Also
    --------
    align : Keeps each row in its population.
    liblmo.sklearn.Matcher : The same as a transformer.

    Examples
    --------
    >>> import liblmo
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> reference = random.gamma(2, size=(1000, 3))
    >>> today, tomorrow = random.normal(5, 2, size=(2, 1000, 3))
    >>> found = liblmo.match(today, reference)
    >>> liblmo.compare(found.points, reference).differ
    False
    >>> round(float(found.transform(tomorrow).mean()))
    2
    """
    context = _task.context_of(context, settings)
    first, second = read_tables(columns, ignore, source=source, target=target)
    task = _core.task_create_table_match(
        context._handle,
        first.describe(context, source_weights, "source_weights"),
        second.describe(context, target_weights, "target_weights"),
    )
    _task.choose(task, standardise, kernel, bandwidth, seed=seed, form=form, blur=blur, **settings)
    _task.run(task, "match", progress, checkpoint)

    return Match(**_read(task, context, first, second))


def align(
    source: ArrayLike,
    target: ArrayLike | None = None,
    *,
    by: Any = None,
    source_weights: ArrayLike | None = None,
    target_weights: ArrayLike | None = None,
    standardise: bool | None = None,
    seed: int = 0,
    columns: Names = None,
    ignore: Names = None,
    blur: float | None = None,
    progress: _task.Watcher = None,
    checkpoint: _task.Path = None,
    context: Context | None = None,
) -> Alignment:
    """Batch correction: removes a batch effect, and keeps each row in its population.

    The batches may hold the populations, such as cell types, in different shares, and one that
    either side lacks stays itself. It needs no labels. It takes the batch effect to be smaller than
    the distances between the populations.

    Parameters
    ----------
    source : array-like or data frame of shape (n, n_columns)
        The batch to correct, or with `by` all batches in one table.
    target : array-like or data frame of shape (m, n_columns), optional
        The reference batch. Give either this or `by`.
    by : str or int, optional
        The column of `source` that gives each row's batch. All batches are aligned with the one
        that has the most rows times variance. There is then no map and no checkpoint.
    source_weights, target_weights : array-like of shape (n,) and (m,), optional
        The rows' weights. A pandas series pairs with a frame by its index.
    standardise : bool, optional
        Whether to bring the columns to one scale. By default that is done unless they share a unit.
    seed : int, default=0
        The same seed gives the same result, on any number of threads.
    columns, ignore : list of str or int, optional
        The columns that count, and those that do not: by name, or in an array by number from 0. By
        default all count but dates and identifiers.
    blur : float, optional
        The finest detail to match, as in :func:`match`.
    progress : bool or callable, optional
        Whether to show a bar, or a function that watches the work, as in :func:`~liblmo.summarise`.
    checkpoint : path-like, optional
        A file to resume from if it exists, and to save to at the end or on Ctrl-C.
    context : Context, optional
        The threads and the device to work on.

    Returns
    -------
    Alignment
        The corrected `points`, one for each row of `source`, and the populations' `shares`.

    See Also
    --------
    match : Gives the source the target's whole distribution, shares included.

    Examples
    --------
    Two types of cell lie at 0 and at 6. The second batch has other shares, and is shifted by 1:

    >>> import liblmo
    >>> import numpy as np
    >>> control, treated = np.random.default_rng(0).normal(size=(2, 500, 5))
    >>> control[:350] += 6
    >>> treated[:100] += 6
    >>> points = liblmo.align(treated + 1, control).points
    >>> round(float(points[:100].mean())), round(float(points[100:].mean()))
    (6, 0)

    Or give one table, with a column for the batch:

    >>> table = np.c_[np.vstack([control, treated + 1]), np.repeat([1, 2], 500)]
    >>> liblmo.align(table, by=5).batches
    [1.0, 2.0]
    """
    if (target is None) == (by is None):
        raise TypeError("align needs a target, or else the column of the batches as `by`")
    if target is None and target_weights is not None:
        raise TypeError("target_weights needs a target")
    context = for_call(context)
    data = {"source": source} if target is None else {"source": source, "target": target}
    tables = read_tables(columns, ignore, **data)
    first = tables[0]
    if target is None:
        if not np.isscalar(by) and not isinstance(by, tuple) or by not in first.names:
            raise ValueError(f"by must name a column of source, and is {by!r:.60}")
        column = first.names.index(by)
        first.uses.pop(column, None)  # its cells are needed
    handle = first.describe(context, source_weights, "source_weights")
    if target is None:
        task = _core.task_create_batch_alignment(context._handle, handle, column)
        first.uses[column] = "never"
    else:
        other = tables[1].describe(context, target_weights, "target_weights")
        task = _core.task_create_table_alignment(context._handle, handle, other)
    _task.choose(task, standardise, None, None, seed=seed, blur=blur)
    _task.run(task, "align", progress, checkpoint)

    found, count = _read(task, context, *tables), 2
    if target is None:
        rows = np.unique(first.numbers([column]), return_index=True)[1]
        labels = first.take(rows)
        labels = labels[by] if first.frame else labels[:, column]
        found["batches"], count = np.asarray(labels).tolist(), len(rows)
        found["reference"] = found["batches"][int(_core.task_measure(task, "reference"))]
    shape = (int(_core.task_measure(task, "populations")) + 1, count)
    return Alignment(shares=_task.read(_core.task_read_shares, task, shape), **found)


def _read(task: _core.Task, context: Context, *tables: Table) -> dict[str, Any]:
    """The fields of a Match."""
    sides = [_task.Roles(task, table, index) for index, table in enumerate(tables)]
    own, has_target = sides[0], len(sides) == 2
    dtype = np.result_type(*(each.table.dtype(each.numbers) for each in sides))
    moved = _task.read(_core.task_read_points, task, (own.table.rows, len(own.numbers)), dtype)
    is_map = has_target and _core.task_form(task) == "map"
    return {
        "points": own.table.with_numbers(own.numbers, moved),
        "displacement": _core.task_measure(task, "displacement"),
        "blur": _core.task_measure(task, "blur"),
        "map": Map(_core.map_create(context._handle, task)) if is_map else None,
        **_task.read_flow(task, *reversed(sides)),
    }
