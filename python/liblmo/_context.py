"""Contexts: the caller's own, the one that handles share, and one for each thread."""

import os
import threading
import weakref

from . import _core
from ._progress import poll


class Context:
    """The threads, instruction set and working memory that a computation uses.

    Most programs never make one. Functions such as :func:`mmd` use a context for each calling
    thread, and handles share one. Threads take turns at a context, so give each its own to run
    handles side by side. Handles of different contexts do not mix.

    :param threads: the number of threads; 0 is one for each processor.
    :param isa: the widest instruction set to use: ``"portable"``, ``"avx2"`` or ``"avx512"``.
    """

    def __init__(self, threads: int = 0, isa: str | None = None) -> None:
        self._handle = _core.context_create()
        _contexts.add(self)
        _core.context_set_interrupt(self._handle, poll)
        self.threads = threads
        if isa is not None:
            self.isa = isa

    @property
    def threads(self) -> int:
        """The number of threads. Results have the same bits on any number."""
        return _core.context_threads(self._handle)

    @threads.setter
    def threads(self, threads: int) -> None:
        _core.context_set_threads(self._handle, threads)

    @property
    def isa(self) -> str:
        """The instruction set in use. Setting it sets a limit."""
        return _core.context_isa(self._handle)

    @isa.setter
    def isa(self, limit: str) -> None:
        _core.context_set_isa_limit(self._handle, limit)

    def __repr__(self) -> str:
        return f"Context(threads={self.threads}, isa={self.isa!r})"


class _PerThread(threading.local):
    context: Context | None = None


_contexts: weakref.WeakSet[Context] = weakref.WeakSet()
_per_thread = _PerThread()
_shared = Context()


def for_handle(context: Context | None) -> Context:
    return context or _shared


def for_call(context: Context | None) -> Context:
    """For handles that end with the call, which so need not wait for other threads."""
    if context is None:
        context = _per_thread.context = _per_thread.context or Context()
    return context


def _abandon_busy_contexts() -> None:
    """A fork catches the other threads' calls half done, and the child can never finish them."""
    global _shared
    for context in list(_contexts):
        guard = context._handle.guard
        if guard.lock and guard.lock.acquire(blocking=False):
            guard.lock.release()
        else:
            guard.lock = None
    if _shared._handle.guard.lock is None:
        _shared = Context()


os.register_at_fork(after_in_child=_abandon_busy_contexts)
