"""The cells of a data frame of any library, through Narwhals, and frames of new cells."""

from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from ._arrays import F32, F64, Array

SECOND = np.timedelta64(1, "s")


@dataclass(slots=True)
class Cells:
    """A column as the library takes it. `kind` names the function lmo_table_add_*."""

    kind: str
    values: Array
    levels: list[str] | None = None


class Frame:
    """A frame or a series. Those of pandas have an index, and names of any type."""

    def __init__(self, native: Any, wrapped: Any = None) -> None:
        self.native, self.is_pandas = native, wrapped is None
        self.is_flat = len(getattr(native, "shape", [0])) == 1
        if self.is_pandas:
            self.pandas = native.to_frame() if self.is_flat else native
        else:
            self.frame = wrapped.to_frame() if self.is_flat else wrapped
        self.names: list[Any] = (
            [getattr(native, "name", "")]
            if self.is_flat
            else self.pandas.columns.tolist()
            if self.is_pandas
            else self.frame.columns
        )

    @classmethod
    def of(cls, data: Any) -> "Frame | None":
        if nw.dependencies.is_pandas_like_dataframe(data) or nw.dependencies.is_pandas_like_series(
            data
        ):
            return cls(data)
        found = nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)
        return cls(data, found) if isinstance(found, (nw.DataFrame, nw.Series)) else None

    @cached_property
    def frame(self) -> Any:
        """Narwhals needs distinct names of text, so it sees pandas's columns by number."""
        return nw.from_native(self.pandas.set_axis(list(map(str, range(len(self.names)))), axis=1))

    @cached_property
    def dtypes(self) -> list[Any]:
        return list(self.pandas.dtypes if self.is_pandas else self.frame.schema.dtypes())

    def floats(self) -> Array | None:
        """All its cells at once, if they are floats of one precision."""
        if len(set(self.dtypes)) != 1 or str(self.dtypes[0]).lower() not in ("float32", "float64"):
            return None
        values: Array = (self.pandas if self.is_pandas else self.frame).to_numpy()
        return values if values.dtype in (F32, F64) else None

    def cells(self, column: int) -> Cells:
        series = self.frame[:, column]
        dtype = series.dtype
        if dtype == nw.Boolean:
            return Cells("text", _floats(series), ["False", "True"])
        if dtype.is_numeric():
            values = _floats(series)
            is_rounded = dtype.is_integer() and (np.abs(values) >= 2**53).any()
            return self._coded(series, "text") if is_rounded else Cells("numbers", values)
        if dtype == nw.Duration:
            return Cells("numbers", series.to_numpy() / SECOND)
        if dtype in (nw.Date, nw.Datetime):
            times = series.to_numpy().astype("M8[us]") if dtype == nw.Datetime else None
            times = series.cast(nw.Datetime("us")).to_numpy() if times is None else times
            return Cells("dates", (times - np.datetime64(0, "s")) / SECOND)
        return self._coded(series, "category" if dtype in (nw.Categorical, nw.Enum) else "text")

    def _coded(self, series: Any, kind: str) -> Cells:
        if self.is_pandas:  # which also has columns of any objects
            native = series.to_native()
            native = native.dt.start_time if hasattr(native.dtype, "freq") else native
            is_coded = hasattr(native, "cat")
            codes, found = (
                (native.cat.codes, native.cat.categories) if is_coded else native.factorize()
            )
            levels = found.tolist()
            values = np.asarray(codes).astype(F32 if len(levels) < 2**24 else F64)
            values[values < 0] = np.nan
        else:
            series = series.cast(nw.String)
            levels = series.drop_nulls().unique().to_list()
            values = _floats(
                series.replace_strict(levels, range(len(levels)), return_dtype=nw.Float64)
                if levels
                else series
            )
        if any(isinstance(each, complex) for each in levels[:1]):
            raise TypeError("it is complex")
        if kind == "text" and all(map(_is_number, levels)):
            numbers = np.array([*levels, np.nan], F64)
            return Cells("numbers", numbers[np.nan_to_num(values, nan=-1).astype(int)])
        return Cells(kind, values, [str(each) for each in levels])

    def rows(self, indices: NDArray[np.int64]) -> Any:
        return (
            self.native.take(indices) if self.is_pandas else self._native(self.frame[indices], None)
        )

    def with_numbers(self, columns: list[int], values: Array) -> Any:
        """This whole frame, with other numbers in some of its columns."""
        if sorted(columns) == list(range(len(self.names))) and self._are_plain(columns):
            return self.numbers(sorted(columns), values[:, np.argsort(columns)], self.index)
        names = self.frame.columns
        new = [self._series(column, values[:, k]) for k, column in enumerate(columns)]
        frame = self.frame.with_columns(*new).select(names)
        return self._native(frame, None)

    def numbers(self, columns: list[int], values: Array, index: Any = None) -> Any:
        """A new frame of some of its columns."""
        if not self.is_pandas:
            return self.new({column: values[:, k] for k, column in enumerate(columns)})
        if self.is_flat:
            return type(self.native)(values[:, 0], index, name=self.native.name)
        return type(self.pandas)(values, index, self.native.columns[columns])

    def new(self, cells: dict[int, Array], codes: dict[int, Array] | None = None) -> Any:
        """A new frame of some of its columns. A category has its `codes` beside its new ones."""
        columns, series = sorted(cells), {}
        if self.is_pandas and not codes and self._are_plain(columns):
            return self.numbers(columns, np.column_stack([cells[column] for column in columns]))
        for column in columns:
            if codes and column in codes:
                old, new = (
                    np.nan_to_num(each[column], nan=-1).astype(int) for each in (codes, cells)
                )
                rows = np.zeros(old.max() + 2, int)
                rows[old] = np.arange(len(old))
                found = nw.maybe_reset_index(self.frame[:, column][rows[new]])
            else:
                found = self._series(column, cells[column])
            series[found.name] = found
        return self._native(nw.from_dict(series, backend=self.frame.implementation), columns)

    @property
    def index(self) -> Any:
        return self.native.index if self.is_pandas else None

    def _are_plain(self, columns: list[int]) -> bool:
        return self.is_pandas and all(self.dtypes[column].kind != "m" for column in columns)

    def _series(self, column: int, values: Array) -> Any:
        old = self.frame[:, column]
        if old.dtype == nw.Duration:
            values = (values.astype(F64) * 1e9).round().astype("m8[ns]")
        series = nw.new_series(old.name, values, backend=self.frame.implementation)
        return series.fill_nan(None) if series.dtype.is_float() and not self.is_pandas else series

    def _native(self, frame: Any, columns: list[int] | None) -> Any:
        native = frame.to_native()
        if not self.is_pandas:
            return frame[:, 0].to_native() if self.is_flat else native
        if self.is_flat:
            return native.iloc[:, 0].rename(self.native.name)
        return native.set_axis(self.native.columns[columns or slice(None)], axis=1)


def _floats(series: Any) -> Array:
    is_single = series.dtype in (nw.Float32, nw.Boolean)
    values = series.to_numpy()
    if values.dtype.kind not in "biuf":
        values = series.cast(nw.Float64).to_numpy()
    return np.require(values, F32 if is_single else F64, "A")


def _is_number(cell: object) -> bool:
    """One that a float keeps."""
    is_whole = isinstance(cell, int) and (isinstance(cell, bool) or abs(cell) >= 2**53)
    return isinstance(cell, (Real, Decimal)) and not is_whole
