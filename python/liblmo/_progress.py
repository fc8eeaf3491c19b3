"""The progress bar, and the poll that lets Ctrl-C into a long call."""

import sys
import threading
from collections.abc import Callable
from time import monotonic
from typing import Self, TextIO

SECONDS_HIDDEN = 0.5
WIDTH = 24

Watcher = bool | Callable[[float], object] | None


class _PerThread(threading.local):
    progress: "Progress | None" = None


_per_thread = _PerThread()


def poll() -> None:
    """The library calls this a few times a second. Python runs its signal handlers whenever it
    enters a function, and their KeyboardInterrupt then ends the call."""
    if progress := _per_thread.progress:
        progress.draw()


class Progress:
    """Draws a bar while the library works inside a `with` block, once that has lasted a while.

    `wanted` is True, False, or None for a terminal or a notebook. `share` gives the part of the
    work that is done, and without it the bar only shows that work goes on.
    """

    __slots__ = ("label", "length", "outer", "share", "start", "wanted")

    def __init__(
        self, label: str, wanted: bool | None, share: Callable[[], float] | None = None
    ) -> None:
        self.label, self.wanted, self.share, self.length = label, wanted, share, 0

    def __enter__(self) -> Self:
        self.start = monotonic()
        self.outer = _per_thread.progress
        _per_thread.progress = self
        return self

    def __exit__(self, *_: object) -> None:
        _per_thread.progress = self.outer
        if self.length:
            self._write("", "\r")

    def stream(self) -> TextIO | None:
        """Where the bar goes, if anywhere."""
        is_notebook = hasattr(sys.stdout, "pub_thread")  # ipykernel's stream
        stream: TextIO | None = sys.stdout if is_notebook else sys.stderr
        if self.wanted is not None:
            return stream if self.wanted else None
        is_alone = self.outer is None and threading.current_thread() is threading.main_thread()
        return stream if is_alone and stream and (is_notebook or stream.isatty()) else None

    def draw(self) -> None:
        seconds = monotonic() - self.start
        if seconds < SECONDS_HIDDEN:
            return
        if self.share is None:
            place = abs(int(10 * seconds) % (2 * WIDTH - 6) - (WIDTH - 3))
            self._write(f"{self.label} [{' ' * place + '===':{WIDTH}}] {seconds:.0f} s")
            return
        done = self.share()
        left = f", {seconds * (1 - done) / done:.0f} s left" if done > 0 else ""
        bar = "=" * int(WIDTH * done)
        self._write(f"{self.label} [{bar:{WIDTH}}] {done:.0%}, {seconds:.0f} s{left}")

    def _write(self, line: str, end: str = "") -> None:
        if stream := self.stream():
            print("\r" + line.ljust(self.length), end=end, file=stream, flush=True)
            self.length = len(line)
