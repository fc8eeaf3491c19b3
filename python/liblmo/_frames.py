"""Tables: the numbers of an array or a data frame, and the way back to the form they came in."""

import re
import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import F64, Array, as_array


@dataclass(slots=True)
class Table:
    """The argument `name` of a call. In a data frame, columns that are not numbers are labels."""

    name: str
    values: Array  # with two axes
    is_flat: bool  # it came with one axis, or as a series
    given: Any  # what the caller passed
    frame: Any = None
    places: list[int] | None = None  # of the columns of `values`, in the frame

    @property
    def columns(self) -> list[Any] | None:
        return None if self.frame is None else list(self.frame.columns[self.places])

    @property
    def labels(self) -> list[Any]:
        if self.places is None:
            return []
        numbers = set(self.places)
        return [name for k, name in enumerate(self.frame.columns) if k not in numbers]

    def with_columns(self, values: Array, index: Any = None) -> Any:
        """New rows under this table's columns of numbers."""
        if self.frame is None:
            return values[:, 0] if self.is_flat else values
        return self._shaped(
            sys.modules["pandas"].DataFrame(values, index, self.frame.columns[self.places])
        )

    def with_index(self, values: Array) -> Any:
        """New numbers for each row, under this table's columns and index."""
        return self.with_columns(values, None if self.frame is None else self.frame.index)

    def with_labels(self, values: Array) -> Any:
        """This whole table, with other numbers."""
        if self.places is None:
            return self.with_columns(values)
        frame = self.frame.copy()
        # Given several places at once, pandas leaves a frame whose accessors disagree.
        for place, column in zip(self.places, values.T, strict=True):
            frame.isetitem(place, column)
        return self._shaped(frame.copy())  # which joins the columns' blocks again

    def rows(self, indices: NDArray[np.int64]) -> Any:
        """The caller's own cells, which floats may not hold."""
        return np.asarray(self.given)[indices] if self.frame is None else self.given.iloc[indices]

    def explain(self, error: ValueError) -> ValueError:
        """The library's message about these points, with the names that the caller knows."""
        message = str(error).replace("positions", self.name)
        if columns := self.columns:
            message = re.sub(r"column (\d+)$", lambda m: f"column {columns[int(m[1])]!r}", message)
        return ValueError(message)

    def _shaped(self, frame: Any) -> Any:
        return frame.iloc[:, 0] if self.is_flat else frame


def read_table(data: ArrayLike, name: str) -> Table:
    if type(data) is not np.ndarray:
        pandas = sys.modules.get("pandas")  # a caller who has a frame has imported it
        if pandas and isinstance(data, (pandas.DataFrame, pandas.Series)):
            return _read_frame(pandas, data, name)
    values = as_array(data, name)
    return Table(name, values if values.ndim == 2 else values[:, None], values.ndim == 1, data)


def read_pair(a: ArrayLike, a_name: str, b: ArrayLike, b_name: str) -> tuple[Table, Table]:
    """Two tables in one precision, with the columns of the second in the order of the first's."""
    first, second = read_table(a, a_name), read_table(b, b_name)
    if first.frame is not None and second.frame is not None and not first.is_flat:
        _align(second, first)
    if first.values.shape[1] != second.values.shape[1]:
        raise ValueError(
            f"{a_name} has {first.values.shape[1]} columns and {b_name} has "
            f"{second.values.shape[1]}; they must have the same"
        )
    if first.values.dtype is not second.values.dtype:
        for table in (first, second):
            table.values = as_array(table.values, table.name, F64)
    return first, second


def _align(table: Table, model: Table) -> None:
    ours, theirs = table.columns or [], model.columns or []
    if ours == theirs or table.places is None:
        return
    where = {name: k for k, name in enumerate(ours)}
    if odd := where.keys() ^ set(theirs):
        raise ValueError(
            f"only one of {model.name} and {table.name} has numbers in the column "
            f"{min(odd, key=str)!r}; choose the same columns of both"
        )
    if not len(ours) == len(theirs) == len(where):
        raise ValueError(f"{model.name} and {table.name} repeat a column's name, in another order")
    order = [where[name] for name in theirs]
    table.values, table.places = table.values[:, order], [table.places[k] for k in order]


def _read_frame(pandas: Any, data: Any, name: str) -> Table:
    is_flat = data.ndim == 1
    frame = data.to_frame(data.name) if is_flat else data
    frame = frame.infer_objects() if (frame.dtypes == "O").any() else frame
    places, is_single = [], True
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind in "biuf":
            places.append(place)
            is_single &= dtype.kind == "f" and dtype.itemsize == 4
        elif dtype.kind == "c":
            raise TypeError(f"the column {frame.columns[place]!r} of {name} is complex")
        elif dtype.kind not in "mM" and dtype != "category":
            _check_label(pandas, frame.iloc[:, place], name)
    if not places:
        raise ValueError(f"{name} has no column of numbers")
    numbers = frame if len(places) == frame.shape[1] else frame.iloc[:, places]
    values = numbers.to_numpy(np.float32 if is_single else np.float64, na_value=np.nan)
    return Table(name, as_array(values, name), is_flat, data, frame, places)


def _check_label(pandas: Any, column: Any, name: str) -> None:
    """One stray word turns a column of numbers into text, which must not pass for a label."""
    cells = column.dropna().head(1000).astype(object)  # in Arrow, a NaN is not missing
    if 2 * pandas.to_numeric(cells, errors="coerce").notna().sum() > len(cells):
        raise ValueError(
            f"the column {column.name!r} of {name} holds numbers as text; convert it with "
            "pandas.to_numeric, or with astype('category') if it is a label"
        )
