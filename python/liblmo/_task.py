"""Running one of the library's tasks, and reading its results."""

import os
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import F64, Array, Precision
from ._context import Context, for_call
from ._plot import Columns, Picture, some_rows
from ._progress import Progress
from ._progress import Watcher as Watcher
from ._result import Result
from ._table import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Path = str | os.PathLike[str] | None
UNITS = {None: "automatic", False: "raw", True: "standard"}


def context_of(context: Context | None, settings: dict[str, Any]) -> Context:
    """The caller's, or else that of a handle among the settings."""
    for arguments in settings.values():
        for each in _as_tuple(arguments):
            context = context or getattr(each, "context", None)
    return for_call(context)


def configure(task: _core.Task, **settings: Any) -> None:
    """NAME=value calls lmo_task_set_NAME, with a tuple for several arguments. None is skipped."""
    for name, arguments in settings.items():
        setter = getattr(_core, f"task_set_{name.rstrip('_')}", None)
        if setter is None:
            raise TypeError(f"a task has no setting {name!r}")
        if arguments is not None:
            setter(task, *(getattr(each, "_handle", each) for each in _as_tuple(arguments)))


def _as_tuple(arguments: Any) -> tuple[Any, ...]:
    return arguments if isinstance(arguments, tuple) else (arguments,)


def units(standardise: bool | None) -> str:
    if standardise not in UNITS:
        raise ValueError(f"standardise is {standardise!r}; it must be True, False or None")
    return UNITS[standardise]


def choose(
    task: _core.Task,
    standardise: bool | None,
    kernel: str | None,
    bandwidth: float | None,
    **settings: Any,
) -> None:
    """The same for the keywords that the tasks on data share. A bandwidth of 0 is none."""
    configure(task, units=units(standardise), kernel=kernel and (kernel, 0))
    configure(task, bandwidth=bandwidth or None, **settings)


def watch(task: _core.Task, label: str, progress: Watcher, checkpoint: Path = None) -> str:
    """Runs it under a bar or the caller's own function, and returns the outcome."""
    if checkpoint is not None:
        _resume(task, checkpoint)
    shares = [0.0]
    with Progress(label, False if callable(progress) else progress, lambda: shares[0]) as bar:
        if callable(progress):
            _core.task_set_progress(task, progress)
        elif bar.stream():
            _core.task_set_progress(task, lambda done: shares.__setitem__(0, done))
        try:
            _core.task_run(task)
        except KeyboardInterrupt:
            _save(task, checkpoint)
            raise
    outcome = _core.task_outcome(task)
    # Before the first step there is nothing to keep, and saving would finish what was stopped.
    if checkpoint is not None and (outcome != "stopped" or _core.task_measure(task, "steps_taken")):
        _save(task, checkpoint)
    return outcome


def run(task: _core.Task, label: str, progress: Watcher, checkpoint: Path = None) -> str:
    """The same for a task that moves points toward a target, which warns if it stalls."""
    outcome = watch(task, label, progress, checkpoint)
    if outcome == "stalled":
        warnings.warn(_core.task_verdict(task), RuntimeWarning, stacklevel=3)
    return outcome


def _resume(task: _core.Task, checkpoint: str | os.PathLike[str]) -> None:
    """Loads the checkpoint if it exists. One that cannot be written is refused now, and not once
    the work is done."""
    path = os.path.realpath(checkpoint) if os.path.islink(checkpoint) else checkpoint
    try:
        if exists := os.path.exists(path):  # a save replaces it by a new file beside it
            tempfile.TemporaryFile(dir=os.path.dirname(path) or os.curdir).close()
        else:
            open(path, "x").close()
            os.remove(path)
    except OSError as error:
        raise type(error)(f"could not write {os.fspath(checkpoint)}: {error.strerror}") from None
    if exists:
        _core.task_load_file(task, os.fsencode(checkpoint))


def _save(task: _core.Task, checkpoint: Path) -> None:
    if checkpoint is not None:
        _core.task_save_file(task, os.fsencode(checkpoint))


def read(
    reader: Callable[[_core.Task, Array], None],
    task: _core.Task,
    shape: int | tuple[int, ...],
    dtype: Precision = F64,
) -> Array:
    out = np.empty(shape, dtype)
    reader(task, out)
    return out


class Roles:
    """What a task makes of the columns of its first table, or of its second."""

    def __init__(self, task: _core.Task, table: Table, index: int = 0) -> None:
        self.table, self.left_out = table, {}
        self.counted = self.numbers = list(range(len(table.names)))  # by their places
        self.categories: list[int] = []
        if table.frame or table.uses or index > 0:
            roles = [_core.task_describe_column(task, index, column) for column in self.counted]
            self.left_out = {
                table.names[k]: why for k, (why, place) in enumerate(roles) if place < 0
            }
            self.counted = sorted(
                (k for k in self.counted if roles[k][1] >= 0), key=lambda k: roles[k][1]
            )
            self.numbers = [k for k in self.counted if roles[k][0] == "number"]
            self.categories = [k for k in self.counted if roles[k][0] == "category"]


@dataclass(eq=False, repr=False, kw_only=True)
class Finding(Result):
    """What is told of every task on data. Each public subclass describes these fields."""

    outcome: str
    verdict: str
    standardised: bool
    scales: Array
    labels: list[Any]
    left_out: dict[Any, str]
    _drawn: tuple[list[Any] | None, Array] = field(kw_only=True)  # the numbers' names and scales

    def _picture(self, points: Any, axes: "Axes | None", columns: Columns) -> Picture:
        return Picture.start(points, self._backdrop, axes, columns, self._drawn[1], self._drawn[0])

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Release 1.1 told less."""
        told = {"outcome": "steps_done", "verdict": "", "_drawn": (None, state["scales"])}
        self.__dict__ = told | {"left_out": dict.fromkeys(state["labels"], "ignored")} | state


def read_finding(task: _core.Task, *sides: Roles) -> dict[str, Any]:
    """The fields of a Finding. Its picture draws the sides in this order."""
    first = next((each for each in sides if each.table.name == "source"), sides[0])
    scales = read(_core.task_read_scales, task, (1, len(first.counted)))[0]
    places = {column: place for place, column in enumerate(first.counted)}
    is_named = first.table.frame or first.table.uses
    names = [first.table.names[k] for k in first.numbers] if is_named else None
    return {
        "outcome": _core.task_outcome(task),
        "verdict": _core.task_verdict(task),
        "standardised": bool(_core.task_measure(task, "standardised")),
        "scales": scales,
        "labels": list(first.left_out),
        "left_out": first.left_out,
        "_drawn": (names, scales[[places[k] for k in first.numbers]] if is_named else scales),
        # Enough of the inputs to draw, which lets the rest be freed.
        "_backdrop": {
            each.table.name: np.array(each.table.numbers(each.numbers, some_rows(each.table.rows)))
            for each in sides
        },
    }


@dataclass(eq=False, repr=False, kw_only=True)
class Flow(Finding):
    """What is told of every task that moves points toward a target."""

    distance: float
    bandwidth: float
    method: str
    steps: int


def read_flow(task: _core.Task, *sides: Roles) -> dict[str, Any]:
    return read_finding(task, *sides) | {
        "distance": _core.task_measure(task, "distance"),
        "bandwidth": _core.task_measure(task, "bandwidth"),
        "method": _core.task_method(task),
        "steps": int(_core.task_measure(task, "steps_taken")),
    }
