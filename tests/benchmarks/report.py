"""The rows of the benchmark's tables."""

import ctypes
import os
import time
from dataclasses import dataclass
from pathlib import Path

import liblmo
import numpy as np

BUILD = Path(os.environ.get("LMO_BUILD", Path(__file__).parents[2] / "build"))
context = None  # the one that the topics are given


@dataclass
class Row:
    """One comparison, timed in one race. `required` is the least ratio that the project accepts."""

    work: str
    seconds: float
    peer: str
    peer_seconds: float
    required: float | None = None
    multiply_adds: float | None = None  # that liblmo's method needs, for its share of the peak
    dtype: type | None = None
    note: str = ""
    megabytes: float | None = None

    @property
    def ratio(self):
        return self.peer_seconds / self.seconds


def seconds_of(call, *arguments, **options):
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def check_agreement(ours, theirs, tolerance):
    """A race counts only if both sides compute the same thing."""
    theirs = np.asarray(theirs).reshape(ours.shape)
    error = np.abs(ours - theirs).max() / np.abs(theirs).max()
    if not error <= tolerance:
        raise AssertionError(f"liblmo and its peer differ by {error:.1e}")


def resident_megabytes(field):
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


def peak_megabytes(call):
    """How far one of liblmo's calls grows the process, starting with no working memory."""
    # Destroying a handle releases the working memory, if there is much of it.
    liblmo.Norm.lp(2, context=context).dual(np.ones((2**21, 1)))
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident_megabytes("VmRSS")
    call()
    return resident_megabytes("VmHWM") - before


def race_peers(work, ours, peers, **details):
    """Races a call against named peers, and returns the row for the fastest of those."""
    from peers import race

    megabytes = peak_megabytes(ours)
    seconds, *others = race([ours, *peers.values()])
    best = int(np.argmin(others))
    return Row(work, seconds, list(peers)[best], others[best], **details, megabytes=megabytes)
