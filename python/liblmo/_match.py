"""Moving one cloud onto another."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _task
from ._context import Context
from ._map import Map
from ._plot import Columns
from ._table import Names, read_tables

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
    """The finest detail that the map matches. It is infinite if that only shifts and scales."""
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

    The clouds have the same columns, and any numbers of rows. It finds the smoothest map that does
    the job, so rows keep their neighbours, and new ones can follow. Only numbers move, and only
    they count. The arguments that are not listed are those of :func:`summarise`.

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

    own, other = _task.Roles(task, first), _task.Roles(task, second, 1)
    dtype = np.result_type(first.dtype(own.numbers), second.dtype(other.numbers))
    moved = _task.read(_core.task_read_points, task, (first.rows, len(own.numbers)), dtype)
    is_map = _core.task_form(task) == "map"
    return Match(
        first.with_numbers(own.numbers, moved),
        _core.task_measure(task, "displacement"),
        _core.task_measure(task, "blur"),
        Map(_core.map_create(context._handle, task)) if is_map else None,
        **_task.read_flow(task, other, own),
    )
