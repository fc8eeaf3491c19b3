"""Moving one cloud onto another."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from . import _core, _task
from ._context import Context
from ._frames import read_pair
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
    kernel: str | None = None,
    bandwidth: float | None = None,
    progress: _task.Watcher = None,
    checkpoint: _task.Path = None,
    context: Context | None = None,
    **settings: Any,
) -> Match:
    """Moves the rows of `source` until they are distributed as those of `target` are.

    The clouds have the same columns, and any numbers of rows. The other arguments are those of
    :func:`summarise`.
    """
    context = _task.context_of(context, settings)
    first, second = read_pair(source, "source", target, "target")
    task = _core.task_create_match(
        context._handle,
        borrow(context, first, source_weights, "source_weights"),
        borrow(context, second, target_weights, "target_weights"),
    )
    _task.configure(task, seed=seed, units=_task.units(standardise))
    _task.configure(task, kernel=_task.kernel(kernel, bandwidth), **settings)
    _task.run(task, "match", progress, checkpoint)

    moved = _task.read(_core.task_read_points, task, first.values.shape, first.values.dtype)
    return Match(
        first.with_labels(moved),
        _core.task_measure(task, "displacement"),
        **_task.read_flow(task, second, first),
    )
