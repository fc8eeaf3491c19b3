"""A trained network, and its file."""

import os
import threading
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array
from ._context import for_call
from ._table import Table


class Model:
    """A trained network, with all that prediction needs. It is the ``model_`` of an estimator of
    :mod:`liblmo.sklearn`, and needs no scikit-learn itself. C programs read the same file.

    :param saved: the contents of a model's file, as ``bytes(model)`` gives them.
    """

    def __init__(self, saved: bytes) -> None:
        self._saved = bytes(saved)
        self._per_thread = threading.local()
        self._handle()

    @classmethod
    def _of(cls, handle: _core.Model) -> Self:
        _core.model_save(handle, saved := bytearray(_core.model_saved_size(handle)))
        return cls(bytes(saved))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a model's file."""
        return cls._of(_core.model_load_file(for_call(None)._handle, os.fsencode(path)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model's file. An earlier one stays whole until the new one is."""
        _core.model_save_file(self._handle(), os.fsencode(path))

    def predict(self, inputs: ArrayLike) -> Array:
        """The labels' columns, or the likeliest class, for each row of raw inputs. A table's
        columns are found by name, if the model has names, and else by position. One column of
        results comes back flat."""
        columns = _core.model_label_count(self._handle())
        return self._apply(_core.model_predict_table, inputs, (columns,) if columns > 1 else ())

    def predict_probabilities(self, inputs: ArrayLike) -> Array:
        """The probability of each of the :attr:`classes`, for each row."""
        return self._apply(_core.model_predict_table_probabilities, inputs, (len(self.classes),))

    @property
    def classes(self) -> Array:
        """The classes, in rising order. A regression has none."""
        classes = np.empty(_core.model_class_count(self._handle()))
        if len(classes):
            _core.model_read_classes(self._handle(), classes)
        return classes

    @property
    def neurons(self) -> Array:
        """A row for each neuron: its input weights, bias and output weights, in standard units."""
        handle = self._handle()
        outputs = _core.model_class_count(handle) or _core.model_label_count(handle)
        neurons = np.empty(
            (_core.model_width(handle), _core.model_feature_count(handle) + 1 + outputs)
        )
        _core.model_read_neurons(handle, neurons)
        return neurons

    def _apply(
        self,
        function: Callable[[_core.Model, _core.Table, Array], None],
        inputs: ArrayLike,
        shape: tuple[int, ...],
    ) -> Array:
        table, handle = Table(inputs, "inputs"), self._handle()
        function(
            handle, table.describe(self._per_thread.context), out := np.empty((table.rows, *shape))
        )
        return out

    def _handle(self) -> _core.Model:
        """Each thread loads its own, so that threads predict side by side."""
        if not hasattr(self._per_thread, "handle"):
            context = self._per_thread.context = for_call(None)
            self._per_thread.handle = _core.model_load(context._handle, self._saved)
        handle: _core.Model = self._per_thread.handle
        return handle

    def __bytes__(self) -> bytes:
        return self._saved

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._saved,)

    def __repr__(self) -> str:
        handle = self._handle()
        inputs, width = _core.model_input_count(handle), _core.model_width(handle)
        classes, labels = _core.model_class_count(handle), _core.model_label_count(handle)
        outputs = f"classes={classes}" if classes else f"labels={labels}"
        return f"Model(inputs={inputs}, width={width}, {outputs})"
