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
    """The result of :func:`match`."""

    points: Any
    """The source after its move, row for row. A table keeps its other columns, its missing
    cells and its index."""
    displacement: float
    """The mean squared distance that a row moved, in the data's units."""
    blur: float
    """The finest detail that the map matches. It is infinite without Sinkhorn steps."""
    map: Map | None
    """What moved the rows, unless a setting made the match a flow. It can be saved."""

    @property
    def form(self) -> str:
        """``"map"`` or ``"flow"``."""
        return "flow" if self.map is None else "map"

    def transform(self, rows: ArrayLike) -> Any:
        """Moves new `rows` as the source was moved; see :meth:`Map.transform`."""
        if self.map is None:
            raise ValueError(
                "this match was a flow of its own points, so it has no map; for one, give no "
                "kernel, method, kind of step or objective"
            )
        return self.map.transform(rows)

    def plot(self, axes: "Axes | None" = None, columns: Columns = None) -> "Axes":
        """Draws the source before and after, in two `columns` or principal components."""
        picture = self._picture(self.points, axes, columns)
        picture.cloud("moved", picture.values, "C0")
        return picture.finish(f"{len(picture.values):,} points, moved onto the target")


@dataclass(eq=False, repr=False)
class Alignment(Match):
    """The result of :func:`align`."""

    shares: Array
    """The share of each population of the target, in a row each, and then of those that it lacks.
    The columns are the source and the target, or else the `batches`."""
    batches: list[Any] | None = None
    """The values of the column `by`."""
    reference: Any = None
    """The one of those that the others were aligned with."""

    @property
    def form(self) -> str:
        """Always ``"map"``."""
        return "map"

    def transform(self, rows: ArrayLike) -> Any:
        """Moves new `rows` of the source's batch; see :meth:`Map.transform`."""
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

    The clouds have the same columns, and any numbers of rows. It takes the simplest map that fits,
    so rows keep their neighbours, and new ones can follow. Each column ends with the target's own
    distribution. Only numbers move, and only they count. All of the mass moves, so to correct a
    batch use :func:`align`. The arguments that are not listed are those of :func:`summarise`.

    :param form: ``"map"``, or ``"flow"`` to end on the target's own points. By default it is a map,
        unless a setting such as a `kernel` or an `objective` implies a flow.
    :param blur: the finest detail to match, in the data's units unless they are standardised. By
        default it falls for as long as that pays.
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
    """Corrects the batch `source`, which has the populations of `target` in other shares.

    Each row stays in its population, and one that either side lacks stays itself. The arguments
    that are not listed are those of :func:`match`.

    :param by: in place of a `target`, the column of `source` that gives each row's batch: its name,
        or in an array its number. All batches are aligned with the one that has the most rows times
        variance, and `points` has every row. There is then no map and no checkpoint.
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
