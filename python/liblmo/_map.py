"""The smooth map of a match."""

import os
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._context import Context, for_call
from ._frames import Table, read_table
from ._progress import Progress


class Map:
    """A function from rows to rows, from :attr:`Match.map` or :meth:`load`. It can be pickled.

    It holds up to 2,048 rows of each cloud, so it is as private as the data.
    """

    def __init__(self, handle: _core.Map) -> None:
        # As bytes it belongs to no context, so any thread may use it.
        stored = bytearray(_core.map_saved_size(handle))
        _core.map_save(handle, stored)
        self._stored = bytes(stored)
        self._names = [_core.map_column_name(handle, k) for k in range(_core.map_dimension(handle))]

    @classmethod
    def _of(cls, context: Context, task: _core.Task, source: Table) -> Self:
        handle = _core.map_create(context._handle, task)
        for k, name in enumerate(_names_of(source) or []):
            _core.map_set_column_name(handle, k, name.encode(errors="replace"))
        return cls(handle)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads what :meth:`save` or ``lmo-flow --save-map`` wrote."""
        return cls(_core.map_load_file(for_call(None)._handle, os.fsencode(path)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a file with a version and a checksum, which ``lmo-flow --apply`` reads too."""
        _core.map_save_file(_core.map_load(for_call(None)._handle, self._stored), os.fsencode(path))

    @property
    def columns(self) -> list[str] | None:
        """The names of the source's columns of numbers, if it had any."""
        return list(self._names) if any(self._names) else None

    def transform(
        self, rows: ArrayLike, *, progress: bool | None = None, context: Context | None = None
    ) -> Any:
        """Moves each of the `rows`, whatever the others are, and returns them in their own form.

        A data frame's columns are found by name, if the source had names. Its labels and index are
        kept.
        """
        table = read_table(rows, "rows")
        self._align(table)
        moved = np.empty(table.values.shape, table.values.dtype)
        handle = _core.map_load(for_call(context)._handle, self._stored)
        try:
            with Progress("transform", progress):
                _core.map_apply(handle, table.values, moved)
        except ValueError as error:
            raise table.explain(error) from None
        return table.with_labels(moved)

    def _align(self, table: Table) -> None:
        ours, theirs = self.columns, _names_of(table)
        if not ours or not theirs or table.places is None or ours == theirs:
            return
        if odd := set(ours) ^ set(theirs):
            name = min(odd)
            owner = "the map has" if name in ours else "the rows have"
            raise ValueError(f"only {owner} numbers in the column {name!r}")
        where = {name: k for k, name in enumerate(theirs)}
        if not len(ours) == len(theirs) == len(where):
            raise ValueError("the rows and the map repeat a column's name, in another order")
        order = [where[name] for name in ours]
        table.values, table.places = table.values[:, order], [table.places[k] for k in order]

    def __repr__(self) -> str:
        return f"Map of {len(self._names):,} columns, in {len(self._stored):,} bytes"


def _names_of(table: Table) -> list[str] | None:
    return None if table.is_flat or not table.columns else [str(each) for each in table.columns]
