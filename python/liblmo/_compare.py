"""Telling whether two samples differ, and where."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _task
from ._arrays import Array
from ._context import Context
from ._plot import Columns, new_panels, some_rows
from ._table import Names, Table, frame_of, read_tables

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_EXCESS = 100
MOST_BARS = 12


class Column(NamedTuple):
    """How one column differs, taken alone."""

    name: Any
    """Its name in a data frame, or else its number."""
    pvalue: float
    """Adjusted for the number of columns."""
    gap: float
    """The largest difference between the samples in the share of rows below a value, at a level,
    or missing."""


@dataclass(eq=False, repr=False)
class Comparison(_task.Finding):
    """The result of :func:`compare`. Where the samples differ is computed when it is first read.
    One that was stopped has NaN for its figures, and cannot tell where."""

    pvalue: float
    """The chance of so large a statistic, if the samples had one law."""
    statistic: float
    """The largest standardised MMD² over the bandwidths; with one kernel, MMD² or DrMMD itself."""
    unbiased_mmd2: float
    """The unbiased estimate of MMD² at `bandwidth`, which can be negative."""
    splits: int
    """The number of splits of the rows that were compared, the given one included."""
    bandwidth: float
    """The kernel's bandwidth: the median distance, unless one was given."""
    witness_bandwidth: float
    """The bandwidth that saw the largest difference."""
    rank: int | None
    """The number of Nyström features, or None if all pairs of rows were summed."""
    level: float = 0.05
    """The chance of a false alarm, which `differ` and the verdict follow."""
    block_rows: int | None = None
    """The rows in each block, if the samples were taken for series."""
    _names: list[Any] | None = field(kw_only=True)
    _rows: tuple[int, int] = field(kw_only=True)
    _handle: _core.Task | None = field(kw_only=True)

    @property
    def differ(self) -> bool:
        """Whether the samples differ: the p-value is at most the level."""
        return self.pvalue <= self.level

    @cached_property
    def effect(self) -> float:
        """An estimate from below of the share of one sample's rows that would have to change to
        give it the other's law. It is 0 unless the samples differ."""
        return _core.task_measure(self._finished(), "effect")

    @cached_property
    def effect_interval(self) -> tuple[float, float]:
        """The effect's interval, at the level."""
        task = self._finished()
        return _core.task_measure(task, "effect_low"), _core.task_measure(task, "effect_high")

    @property
    def changes(self) -> list[str]:
        """What changed, in words, with the clearest first. They call x A, and y B."""
        return self._explanation[1:]

    @cached_property
    def _explanation(self) -> list[str]:
        _core.task_explain(self._finished())
        return _core.task_explanation(self._finished()).split("\n")[:-1]

    def __str__(self) -> str:
        """The verdict, the effect and the changes, as lmo-compare prints them."""
        if self.outcome == "stopped" or not self.verdict:
            return repr(self)
        return "\n".join([self.verdict, *self._explanation[:1], *(f"  {c}" for c in self.changes)])

    @cached_property
    def witness(self) -> tuple[Array, Array]:
        """The witness at each row of x, and of y. It is positive where x is the denser."""
        at_x, at_y = map(np.empty, self._rows)
        _core.task_read_witness(self._finished(), at_x, at_y)
        return at_x, at_y

    @cached_property
    def excess(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The positions of the 100 rows of x, and of y, that lie where it most exceeds the other
        sample, the most first."""
        of_x, of_y = (np.empty(min(MOST_EXCESS, rows), np.int64) for rows in self._rows)
        _core.task_read_excess_rows(self._finished(), 0, of_x)
        _core.task_read_excess_rows(self._finished(), 1, of_y)
        return of_x, of_y

    @cached_property
    def columns(self) -> list[Column]:
        """The columns that count, with those that differ most first."""
        count = len(self.scales)
        places, pvalues, gaps = np.empty(count, np.int64), np.empty(count), np.empty(count)
        _core.task_read_differing_columns(self._finished(), places, pvalues, gaps)
        names = [(self._names or range(count))[place] for place in places]
        return list(map(Column, names, pvalues.tolist(), gaps.tolist()))

    def plot(self, axes: "Axes | None" = None, columns: Columns = None) -> "Axes":
        """Draws both samples in two `columns`, by default those that differ most, and marks the
        rows most in excess. Without `axes` it also draws, beside those that it returns, the numbers
        that differ most and each column's gap, as lmo-compare does."""
        if self._backdrop is None:
            raise ValueError("a comparison that was pickled has no rows to draw")
        x, y = self._backdrop["x"], self._backdrop["y"]
        names = self._drawn[0] or list(range(x.shape[1]))
        ranked = [names.index(each.name) for each in self.columns if each.name in names]
        panels = [axes] if axes else new_panels(3 if ranked else 1)
        if not axes or not ranked:
            self._plot_gaps(panels[-1])
        if not ranked:
            return panels[0]
        if not axes:
            for name, rows, colour in ("x", x, "0.5"), ("y", y, "C1"):
                values = np.sort(rows[~np.isnan(rows[:, ranked[0]]), ranked[0]])
                shares = np.arange(1, len(values) + 1) / len(values)
                panels[1].step(values, shares, colour, where="post", label=name)
            panels[1].set(title="The numbers that differ most", ylabel="share at or below")
            panels[1].set_xlabel(str(names[ranked[0]]), parse_math=False)
        if columns is None and len(names) > 1:
            columns = ranked[0], ranked[1]
        picture = self._picture(x, panels[0], columns)
        sides = zip("xy", (x, y), self.witness, (-1, 1), ("k", "C3"), strict=True)
        for name, rows, witness, sign, colour in sides if len(names) > 1 else ():
            order = np.argsort(sign * witness[some_rows(len(witness))])
            picture.cloud(f"{name}, most in excess", rows[order[: 1 + len(rows) // 20]], colour, 12)
        return picture.finish(f"p = {self.pvalue:.3g}")

    def _plot_gaps(self, axes: "Axes") -> None:
        shown = self.columns[:MOST_BARS][::-1]
        colours = ["#f0a8a0" if each.pvalue <= self.level else "0.83" for each in shown]
        axes.barh(range(len(shown)), [each.gap for each in shown], color=colours)
        axes.set_yticks(range(len(shown)), [str(each.name) for each in shown], parse_math=False)
        axes.set(title="Each column alone", xlabel="largest gap in the share of rows")

    def _finished(self) -> _core.Task | None:
        if self.outcome == "stopped":
            raise ValueError("the comparison has no results, as it has not been run to its end")
        return self._handle

    def __getstate__(self) -> dict[str, Any]:
        names = ("witness", "excess", "columns", "effect", "effect_interval", "_explanation")
        found = {name: getattr(self, name) for name in names if self.outcome != "stopped"}
        return super().__getstate__() | found | {"_handle": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Release 1.1 had no effect, and no words."""
        untold = {"effect": math.nan, "effect_interval": (math.nan, math.nan), "_explanation": []}
        super().__setstate__(untold | state)


def _read_groups(table: Table, groups: Any) -> Array:
    """A number for each row, from one of the table's columns or from labels of any kind."""
    if isinstance(groups, (str, int)):
        if groups not in table.names:
            raise ValueError(f"groups is {groups!r}, which is no column of {table.name}")
        column = table.names.index(groups)
        table.uses[column] = "never"
        return table.frame.cells(column).values if table.frame else table.numbers([column])
    if frame := frame_of(groups):
        codes = frame.cells(0).values
        if frame.is_pandas:
            return table.in_row_order(type(frame.native)(codes, frame.index), "groups")
        return codes
    labels, places = np.unique(groups, return_inverse=True)
    return np.where(labels == labels, np.arange(len(labels)), np.nan)[places]


def compare(
    x: ArrayLike,
    y: ArrayLike,
    permutations: int = 999,
    standardise: bool | None = None,
    seed: int = 0,
    *,
    columns: Names = None,
    ignore: Names = None,
    level: float = 0.05,
    groups: str | int | tuple[ArrayLike, ArrayLike] | None = None,
    independent: bool = False,
    kernel: str | None = None,
    bandwidth: float | None = None,
    progress: _task.Watcher = None,
    context: Context | None = None,
    **settings: Any,
) -> Comparison:
    """Tests whether the rows of `x` and of `y` are draws from one law.

    The samples have the same columns, and at least two rows each. Categories and missing values
    count. The level of the test is exact at every size, if the rows are independent. A series is
    noticed, and tested in blocks. Print the result to see what changed, and how much.

    :param permutations: how many random splits the given one is compared with.
    :param standardise: as for :func:`summarise`, like `columns` and `ignore`.
    :param level: the chance of a false alarm.
    :param groups: a column of both, which then does not count; or a pair of the labels of x's
        rows and of y's. Rows with one label, such as a customer's, move together.
    :param independent: takes the rows for independent draws, whatever their order suggests.
    :param kernel: tests by this one kernel alone, such as ``"energy"``.
    :param bandwidth: that kernel's. The default is the median distance between the pooled rows.
    :param settings: ``objective="drmmd"`` or ``lambda_`` for the regularised statistic; ``exact``
        for all pairs of rows, or ``rank`` for the linear method, at any size; ``precision``.
    """
    context = _task.context_of(context, settings)
    first, second = read_tables(columns, ignore, x=x, y=y)
    pair = [] if groups is None else [groups] * 2 if isinstance(groups, (str, int)) else groups
    if groups is not None and len(pair) != 2:
        raise ValueError("groups must be a column, or a pair: the labels of x's rows and of y's")
    settings["groups"] = tuple(map(_read_groups, (first, second), pair)) or None
    task = _core.task_create_table_comparison(
        context._handle, first.describe(context), second.describe(context)
    )
    settings |= {"permutations": permutations, "seed": seed, "level": level}
    settings["independent"] = independent
    _task.choose(task, standardise, kernel, bandwidth, **settings)
    outcome = _task.run(task, "compare", progress)

    def result(figure: str) -> float:
        return math.nan if outcome == "stopped" else _core.task_measure(task, figure)

    rank, block = _core.task_measure(task, "rank"), _core.task_measure(task, "block_rows")
    sides = _task.Roles(task, first), _task.Roles(task, second, 1)
    named = sides[not first.frame and bool(second.frame)]
    return Comparison(
        pvalue=result("p_value"),
        statistic=result("statistic"),
        unbiased_mmd2=result("unbiased_mmd2"),
        splits=int(_core.task_measure(task, "splits")),
        bandwidth=_core.task_measure(task, "bandwidth"),
        witness_bandwidth=result("witness_bandwidth"),
        rank=None if math.isnan(rank) else int(rank),
        level=level,
        block_rows=None if math.isnan(block) else int(block),
        _names=[named.table.names[column] for column in named.counted],
        _rows=(first.rows, second.rows),
        _handle=task,
        **_task.read_finding(task, *sides),
    )
