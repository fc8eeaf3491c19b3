"""The columns of numbers of an argument, for the functions that take only points."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import F64, Array, as_array
from ._context import for_call
from ._table import Table


@dataclass(slots=True)
class Numbers:
    table: Table
    columns: list[int]
    values: Array  # with two axes

    @property
    def labels(self) -> list[Any]:
        """The names of the other columns."""
        numbers = set(self.columns) if self.table.frame else None
        return [
            name
            for k, name in enumerate(self.table.names if numbers else ())
            if k not in (numbers or ())
        ]

    def with_values(self, values: Array, rows: "Numbers | None" = None) -> Any:
        """New numbers under its columns, for each of its own rows or for each of `rows`."""
        frame, other = self.table.frame, (rows or self).table.frame
        if frame is None:
            return self.table.new(self.columns, values)
        return frame.numbers(self.columns, values, other and other.index)

    def explain(self, error: ValueError) -> ValueError:
        """The library's message about these points, with the names that the caller knows."""
        message, _, place = str(error).replace("positions", self.table.name).rpartition("column ")
        if self.table.frame and place.isdigit():
            place = repr(self.table.names[self.columns[int(place)]])
        return ValueError(f"{message}column {place}" if message else place)


def read_numbers(data: ArrayLike, name: str, as_task: bool = False) -> Numbers:
    """Booleans are numbers too, but not for a task."""
    table = Table(data, name)
    return _paired(table, table, as_task)[0]


def read_pair(a: ArrayLike, a_name: str, b: ArrayLike, b_name: str) -> tuple[Numbers, Numbers]:
    """In one precision, with the columns of the second in the order of the first's."""
    first, second = _paired(Table(a, a_name), Table(b, b_name))
    if first.values.dtype is not second.values.dtype:
        for each in (first, second):
            each.values = as_array(each.values, each.table.name, F64)
    return first, second


def _paired(a: Table, b: Table, as_task: bool = False) -> tuple[Numbers, Numbers]:
    if not (a.frame or b.frame) and a.names == b.names:
        assert a.values is not None and b.values is not None
        return Numbers(a, a.names, a.values), Numbers(b, b.names, b.values)
    first = a.describe(for_call(None), has_categories=as_task)
    second = first if a is b else b.describe(for_call(None), has_categories=as_task)
    _core.table_pair_numbers(first, second, partners := np.empty(len(a.names), np.int64))
    own, other = np.flatnonzero(partners >= 0).tolist(), partners[partners >= 0].tolist()
    return Numbers(a, own, a.numbers(own)), Numbers(b, other, b.numbers(other))
