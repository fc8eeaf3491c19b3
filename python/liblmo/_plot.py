"""Drawing clouds of points, with matplotlib."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Array
from ._frames import Table, read_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_POINTS = 3000
Backdrop = dict[str, Array]  # the inputs of a call, by name
Columns = tuple[int | str, int | str]


def some_rows(count: int, most: int = MOST_POINTS) -> Any:
    """At random, since a stride could fall in step with the order of a file."""
    return slice(None) if count <= most else np.random.default_rng(0).choice(count, most, False)


def backdrop_of(*tables: Table) -> Backdrop:
    """Enough of the inputs to draw, which lets the rest be freed."""
    return {each.name: np.array(each.values[some_rows(len(each.values))]) for each in tables}


@dataclass
class Picture:
    """Two columns of several clouds, as a scatter plot; or the only one, as histograms."""

    axes: "Axes"
    table: Table
    pair: list[int]

    @classmethod
    def of(cls, points: Any, axes: "Axes | None", columns: Columns) -> "Picture":
        """Starts a picture whose columns are those of `points`."""
        if axes is None:
            try:
                from matplotlib import pyplot
            except ImportError as error:
                raise ImportError("plot() needs matplotlib: pip install matplotlib") from error
            axes = pyplot.subplots(layout="constrained")[1]
        table = read_table(points, "points")
        names = table.columns or [f"column {k}" for k in range(table.values.shape[1])]
        for column in columns:
            if isinstance(column, str) and column not in names:
                raise ValueError(f"there is no column of numbers named {column!r}")
        pair = [names.index(each) if isinstance(each, str) else each for each in columns]
        pair = pair if len(names) > 1 else [0]
        labels = [str(names[k]) for k in pair] + ["density"]
        axes.set_xlabel(labels[0], parse_math=False)
        axes.set_ylabel(labels[1], parse_math=False)
        return cls(axes, table, pair)

    def cloud(
        self, label: str, points: Array, colour: str, size: float = 6, weights: Array | None = None
    ) -> None:
        if len(self.pair) == 1:
            style: dict[str, Any] = {"density": True, "color": colour, "alpha": 0.6}
            self.axes.hist(points[:, 0], 30, weights=weights, label=label, **style)
            return
        rows = some_rows(len(points))
        sizes = size if weights is None else size * len(weights) * weights[rows]
        x, y = points[rows][:, self.pair].T
        self.axes.scatter(x, y, sizes, colour, label=label, linewidths=0)

    def backdrop(self, clouds: Backdrop | None) -> None:
        for (name, points), colour in zip((clouds or {}).items(), ("0.75", "C1"), strict=False):
            self.cloud(name, points, colour)

    def finish(self, title: str) -> "Axes":
        self.axes.set_title(title)
        if self.axes.get_legend_handles_labels()[0]:
            self.axes.legend()
        return self.axes
