"""Contexts: the caller's own, the one that handles share, and one for each thread."""

import operator
import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self

from . import _core
from ._progress import poll

MOST_THREADS = 1024


class Context:
    """The threads, instruction set, device and working memory that a computation uses.

    Most programs never make one. Functions such as :func:`mmd` use a context for each calling
    thread, and handles share one. Threads take turns at a context, so give each its own to run
    handles side by side. Handles of different contexts do not mix.

    Parameters
    ----------
    threads : int, default=0
        The number of threads; 0 is one for each processor, within the limits of
        ``OMP_NUM_THREADS`` and threadpoolctl.
    isa : {"portable", "avx2", "avx512"}, optional
        The widest instruction set to use.
    device : str, default="cpu"
        Where large sums over pairs of points run: ``"gpu"`` for the first GPU, or a name from
        :func:`devices`. A missing GPU is a ``RuntimeError``.

    Examples
    --------
    >>> import liblmo
    >>> context = liblmo.Context(threads=1)
    >>> liblmo.mmd([[0.0]], [[3.0]], context=context).value
    6.0
    """

    def __init__(self, threads: int = 0, isa: str | None = None, device: str = "cpu") -> None:
        self._handle = _core.context_create()
        _core.context_set_interrupt(self._handle, poll)
        self.threads = threads
        _contexts[id(self)] = self
        if isa is not None:
            self.isa = isa
        self.device = device

    @property
    def threads(self) -> int:
        """int: The number of threads. Results have the same bits on any number."""
        return _core.context_threads(self._handle)

    @threads.setter
    def threads(self, threads: int) -> None:
        _core.context_set_threads(self._handle, count := threads or _limit)
        self._asked, self._given = threads, count

    def _follow_limit(self) -> Self:
        """A context that is at work cannot change, and catches up when it is next handed out."""
        lock = self._handle.guard.lock
        if self._given != (self._asked or _limit) and lock and lock.acquire(blocking=False):
            try:
                with suppress(ValueError):  # this thread is in one of its callbacks
                    self.threads = self._asked
            finally:
                lock.release()
        return self

    @property
    def isa(self) -> str:
        """str: The instruction set in use. Setting it sets a limit."""
        return _core.context_isa(self._handle)

    @isa.setter
    def isa(self, limit: str) -> None:
        _core.context_set_isa_limit(self._handle, limit)

    @property
    def device(self) -> str:
        """str: The device in use.

        Handles go on where they were when it changes, or fails and is set again.
        """
        return _core.context_device(self._handle)

    @device.setter
    def device(self, name: str) -> None:
        _core.context_set_device(self._handle, str(name).encode())

    def __repr__(self) -> str:
        device = "" if self.device == "cpu" else f", device={self.device!r}"
        return f"Context(threads={self.threads}, isa={self.isa!r}{device})"


def devices() -> dict[str, str]:
    """The OpenCL devices that a :class:`Context` can use.

    Returns
    -------
    dict of str to str
        What its driver calls each device, under its name: ``"gpu:0"``, ``"gpu:1"`` and so on for
        GPUs, and ``"opencl:0"`` and so on for others. It is empty without OpenCL.

    Examples
    --------
    >>> import liblmo
    >>> context = liblmo.Context(device="gpu" if "gpu:0" in liblmo.devices() else "cpu")
    """
    return {_core.device_name(k): _core.device_description(k) for k in range(_core.device_count())}


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.context: Context | None = None
        self.on_gpus: dict[int, Context] = {}


_limit = 0  # threadpoolctl's, or 0 for none
_contexts: weakref.WeakValueDictionary[int, Context] = weakref.WeakValueDictionary()
_per_thread = _PerThread()
_shared = Context()


def for_handle(context: Context | None) -> Context:
    return (context or _shared)._follow_limit()


def for_call(context: Context | None) -> Context:
    """For handles that end with the call, which so need not wait for other threads."""
    if context is None:
        context = _per_thread.context = _per_thread.context or Context()
    return context._follow_limit()


def for_gpu(index: int) -> Context:
    """The same on a GPU, or on the CPU if OpenCL cannot reach that one."""
    if index not in _per_thread.on_gpus:
        context = _per_thread.on_gpus[index] = Context()
        with suppress(RuntimeError, ValueError):
            context.device = f"gpu:{index}"
    return _per_thread.on_gpus[index]


def default_threads() -> int:
    return _limit or _core.context_threads(_core.context_create())


def limit_threads(threads: int) -> None:
    """For every context that was not given a number of its own."""
    global _limit
    is_usual = threads == _core.context_threads(_core.context_create())
    _limit = 0 if is_usual else max(0, min(threads, MOST_THREADS))
    for reference in _contexts.valuerefs():  # a list, which other threads cannot change
        if context := reference():
            context._follow_limit()


@contextmanager
def jobs(n_jobs: int | None) -> Iterator[None]:
    """Gives this thread's calls so many threads: -1 is the default number, and -2 one fewer."""
    if n_jobs is None:
        yield
        return
    if operator.index(n_jobs) == 0 or n_jobs > MOST_THREADS:
        raise ValueError(f"n_jobs is {n_jobs}; it must be None, negative, or 1 to {MOST_THREADS}")
    context = for_call(None)
    before = context._asked
    context._asked = n_jobs if n_jobs > 0 else max(1, default_threads() + 1 + n_jobs)
    try:
        context._follow_limit()
        yield
    finally:
        context._asked = before
        context._follow_limit()


def _abandon_busy_contexts() -> None:
    """A fork catches the other threads' calls half done, and the child can never finish them."""
    global _shared
    for context in list(_contexts.values()):
        guard = context._handle.guard
        if guard.lock and guard.lock.acquire(blocking=False):
            guard.lock.release()
        else:
            guard.lock = None
    if _shared._handle.guard.lock is None:
        _shared = Context()


if hasattr(os, "fork"):
    os.register_at_fork(after_in_child=_abandon_busy_contexts)
