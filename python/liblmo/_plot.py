"""Drawing clouds of points, with matplotlib."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arrays import Array
from ._numbers import read_numbers
from ._particles import principal_components

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_POINTS = 3000
Backdrop = dict[str, Array]  # the inputs of a call, by name
Columns = tuple[int | str, int | str] | None


def some_rows(count: int, most: int = MOST_POINTS) -> Any:
    """At random, since a stride could fall in step with the order of a file."""
    return slice(None) if count <= most else np.random.default_rng(0).choice(count, most, False)


def new_panels(count: int) -> "list[Axes]":
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plot() needs matplotlib: pip install matplotlib") from error
    size = (4.5 * count, 4.8) if count > 1 else None
    return list(pyplot.subplots(1, count, squeeze=False, figsize=size, layout="constrained")[1][0])


@dataclass
class Picture:
    """Several clouds as a scatter plot, or as histograms if they have one column."""

    axes: "Axes"
    values: Array  # the numbers of the table that it was started from
    project: Callable[[Array], Array]

    @classmethod
    def start(
        cls,
        table: Any,
        backdrop: Backdrop | None,
        axes: "Axes | None",
        columns: Columns,
        scales: Array | None = None,
        names: list[Any] | None = None,
    ) -> "Picture":
        """Draws the backdrop, in two columns of `table`, or else in two principal components.
        `names` are those of the backdrop's columns; by default it has the table's numbers."""
        found, backdrop = read_numbers(table, "points", names is not None), backdrop or {}
        own = [found.table.names[k] for k in found.columns]
        is_narrowed = names is not None and len(names) < len(own)
        values = (
            found.values[:, [own.index(each) for each in names or ()]]
            if is_narrowed
            else found.values
        )
        names = names or (own if found.table.frame else [f"column {k}" for k in own])
        for column in columns or ():
            if isinstance(column, str) and column not in names:
                raise ValueError(f"there is no column of numbers named {column!r}")
        pair = [names.index(each) if isinstance(each, str) else each for each in columns or (0, 1)]
        pair = pair if len(names) > 1 else [0]
        self = cls(axes or new_panels(1)[0], values, lambda points: points[:, pair])
        labels = [str(names[k]) for k in pair] + ["density"]
        if columns is None and len(names) > 2:
            cloud = np.concatenate(list(backdrop.values())) if backdrop else values
            centre = np.nanmedian(cloud, axis=0)  # where a missing number is drawn
            self.project = lambda points: principal_components(
                np.where(np.isnan(cloud), centre, cloud),
                2,
                np.where(np.isnan(points), centre, points),
                scales,
            )
            labels = ["principal component 1", "principal component 2"]
        self.axes.set_xlabel(labels[0], parse_math=False)
        self.axes.set_ylabel(labels[1], parse_math=False)
        for (name, points), colour in zip(backdrop.items(), ("0.75", "C1"), strict=False):
            self.cloud(name, points, colour)
        return self

    def cloud(
        self, label: str, points: Array, colour: str, size: float = 6, weights: Array | None = None
    ) -> None:
        if points.shape[1] == 1:
            style: dict[str, Any] = {"density": True, "color": colour, "alpha": 0.6}
            self.axes.hist(points[:, 0], 30, weights=weights, label=label, **style)
            return
        rows = some_rows(len(points))
        sizes = size if weights is None else size * len(weights) * weights[rows]
        x, y = self.project(points[rows]).T
        self.axes.scatter(x, y, sizes, colour, label=label, linewidths=0)

    def arrows(self, points: Array, vectors: Array) -> None:
        """To a scale that makes them easy to see."""
        rows = some_rows(len(points), 200)
        tails, shifts = points[rows].astype(float), vectors[rows].astype(float)
        if points.shape[1] > 1 and shifts.any():
            starts = self.project(tails)
            ends = self.project(tails + shifts * (np.ptp(tails) / np.abs(shifts).max()))
            self.axes.quiver(*starts.T, *(ends - starts).T, angles="xy", color="C0", width=0.002)

    def finish(self, title: str) -> "Axes":
        self.axes.set_title(title)
        self.axes.legend()
        return self.axes
