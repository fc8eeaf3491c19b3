"""Running one of the library's tasks, and reading its results."""

import os
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._arrays import F64, Array, Precision
from ._context import Context, for_call
from ._frames import Table
from ._plot import backdrop_of
from ._progress import Progress
from ._progress import Watcher as Watcher
from ._result import Result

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


def kernel(kind: str | None, bandwidth: float | None) -> tuple[str, float] | None:
    if kind is None and bandwidth is not None:
        raise ValueError("a bandwidth needs a kernel")
    return None if kind is None else (kind, bandwidth or 0)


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
        message = f"{label} stalled farther from its target than a random sample of that would be"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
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


@dataclass(eq=False, repr=False, kw_only=True)
class Flow(Result):
    """What is told of every task that moves points toward a target."""

    distance: float
    """The energy distance that is left, in the units of `scales`. Large clouds get an estimate."""
    standardised: bool
    """Whether the columns were brought to one scale."""
    scales: Array
    """What each column was divided by."""
    labels: list[Any]
    """The columns of a data frame that played no part, as they are not numbers."""
    bandwidth: float
    """The kernel's bandwidth."""
    method: str
    """How the kernel sums were computed."""
    steps: int
    """The number of steps taken."""
    outcome: str
    """Why the work ended; ``"stopped"`` if a `progress` function ended it."""


def read_flow(task: _core.Task, *tables: Table) -> dict[str, Any]:
    """The fields of a Flow. The table whose rows move comes last."""
    return {
        "distance": _core.task_measure(task, "distance"),
        "standardised": bool(_core.task_measure(task, "standardised")),
        "scales": read(_core.task_read_scales, task, (1, tables[0].values.shape[1]))[0],
        "labels": tables[-1].labels,
        "bandwidth": _core.task_measure(task, "bandwidth"),
        "method": _core.task_method(task),
        "steps": int(_core.task_measure(task, "steps_taken")),
        "outcome": _core.task_outcome(task),
        "_backdrop": backdrop_of(*tables),
    }
