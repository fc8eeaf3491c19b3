"""Threads, forks, signals, memory and the progress bar."""

import os
import pty
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import liblmo
import numpy as np
import pytest
from liblmo import Kernel, Norm, Objective, Particles, Stepper


def long_run():
    """Hours of steps, with no Python in them."""
    stepper = Stepper(Particles([[1.0]]), Norm.lp(2), 0, 0.1)
    stepper.run(Objective.mmd(Kernel(), [[0.0]]), 10**12)


def long_sum():
    liblmo.mmd(*np.random.default_rng(0).normal(size=(2, 400_000, 3)))


@pytest.mark.parametrize("work", [long_sum, long_run])
def test_ctrl_c_stops_a_long_call(work, clouds):
    """The timer's thread also shows that the call has released the GIL."""
    before, sent = liblmo.mmd(*clouds).value, []
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)

    def press():
        sent.append(time.monotonic())
        os.kill(os.getpid(), signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, press).start()
        work()
    assert time.monotonic() - sent[0] < 1
    signal.signal(signal.SIGINT, handler)
    assert liblmo.mmd(*clouds).value == before


def test_threads_get_the_results_of_one(random):
    xs, y = random.normal(size=(64, 300, 3)), random.normal(size=(200, 3))
    shared = Objective.drmmd(Kernel("gaussian"), y, 0.1)

    def work(x):
        return liblmo.mmd(x, y).value, shared.value(x)

    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(work, xs)) == list(map(work, xs))


@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_a_child_works_whatever_other_threads_were_doing(random):
    x, y = random.normal(size=(2, 2000, 3))
    expected, inside, forked = liblmo.mmd(x, y).value, threading.Event(), threading.Event()
    busy = Objective.callback(lambda call: (inside.set(), forked.wait(), call.at)[2])
    thread = threading.Thread(target=busy.gradient, args=[x])
    thread.start()
    inside.wait()
    if (child := os.fork()) == 0:
        try:
            signal.alarm(20)
            with pytest.raises(RuntimeError, match="forked"):
                busy.gradient(x)
            values = [liblmo.mmd(x, y).value, 2 * Objective.mmd(Kernel(), y).evaluate(x)[0]]
            os._exit(values != [expected] * 2)
        finally:
            os._exit(2)
    forked.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


def test_a_hundred_thousand_calls_do_not_grow():
    x, y = np.ones((2, 2)), np.eye(2)
    objective, cloud = Objective.callback(lambda call: call.at), Particles(x)

    def resident_after(rounds):
        for k in range(rounds):
            liblmo.mmd(x, y)
            if k % 10 == 0:
                objective.gradient(cloud)
                Stepper(cloud, Norm.callback(np.sign), 0, 1).set_monitor(print)
                try:
                    liblmo.mmd(x, y, bandwidth=-1)
                except ValueError:
                    pass
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    before = resident_after(2000)
    assert resident_after(100_000) - before < 500_000


BAR = """
import time, liblmo as l
l._progress.SECONDS_HIDDEN = 0
stepper = l.Stepper(l.Particles([[1.0]]), l.Norm.lp(2), 0, 0.1)
stepper.run(l.Objective.callback(lambda call: time.sleep(0.03) or call.at), 10, progress={})
"""


@pytest.mark.parametrize(
    ("is_terminal", "progress", "is_shown"),
    [(True, None, True), (True, False, False), (False, None, False)],
)
def test_a_terminal_gets_a_bar_unless_it_is_turned_off(is_terminal, progress, is_shown):
    reader, writer = pty.openpty() if is_terminal else os.pipe()
    subprocess.run([sys.executable, "-c", BAR.format(progress)], stderr=writer, check=True)
    os.write(writer, b"end")
    text = b""
    while not text.endswith(b"end"):
        text += os.read(reader, 10_000)
    os.close(reader)
    os.close(writer)
    assert (b"run [==" in text and text.endswith(b" \rend")) if is_shown else text == b"end"
