"""Moving one cloud onto another."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from . import _core, _task
from ._context import Context
from ._frames import read_pair
from ._map import Map
from ._particles import borrow
from ._plot import Columns, Picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(eq=False, repr=False)
class Match(_task.Flow):
    """The result of :func:`match`."""

    points: Any
    """The source after its move, row for row. A data frame keeps its labels and index."""
    displacement: float
    """The mean squared distance that a row moved, in the data's units."""
    blur: float
    """The finest detail that the map matches. It is infinite if that only shifts and scales."""
    map: Map | None
    """What moved the rows, unless a setting made the match a flow. It can be saved."""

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
        picture = Picture.start(self.points, self._backdrop, axes, columns, self.scales)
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
    the job, so rows keep their neighbours, and new ones can follow. ``objective="mmd"`` or a
    `kernel` makes it a flow instead, which ends on the target's own points. The arguments that are
    not listed are those of :func:`summarise`.

    :param blur: the finest detail to match, in the data's units unless they are standardised. By
        default it falls for as long as that pays.
    """
    context = _task.context_of(context, settings)
    first, second = read_pair(source, "source", target, "target")
    task = _core.task_create_match(
        context._handle,
        borrow(context, first, source_weights, "source_weights"),
        borrow(context, second, target_weights, "target_weights"),
    )
    _task.configure(task, seed=seed, units=_task.units(standardise))
    _task.configure(task, blur=blur, kernel=_task.kernel(kernel, bandwidth), **settings)
    _task.run(task, "match", progress, checkpoint)

    moved = _task.read(_core.task_read_points, task, first.values.shape, first.values.dtype)
    is_map = not math.isnan(_core.task_measure(task, "distance_floor"))
    return Match(
        first.with_labels(moved),
        _core.task_measure(task, "displacement"),
        _core.task_measure(task, "blur"),
        Map._of(context, task, first) if is_map else None,
        **_task.read_flow(task, second, first),
    )
