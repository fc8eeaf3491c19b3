"""How many threads the library starts, and how they end."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import liblmo
import numpy as np
import pytest
from liblmo import Norm, Objective, Particles, Stepper
from liblmo._context import for_call
from liblmo.sklearn import Matcher, NetworkClassifier, NetworkRegressor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from threadpoolctl import threadpool_info, threadpool_limits

USUAL = liblmo.Context().threads


def run(program, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "OMP_NUM_THREADS"} | variables
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.split()


def test_the_environment_limits_a_process_that_lacks_threadpoolctl():
    program = """import os, sys
sys.modules["threadpoolctl"] = None
import liblmo, numpy
liblmo.mmd(*numpy.random.rand(2, 2000, 3))
print(len(os.listdir("/proc/self/task")), liblmo.Context(threads=3).threads)"""
    assert run(program, OMP_NUM_THREADS="1") == ["1", "3"]


def test_a_grid_search_shares_the_cores():
    program = """import os, joblib, numpy
from liblmo.sklearn import NetworkRegressor
from sklearn.model_selection import GridSearchCV
def threads(estimator, x, y):
    from liblmo._context import for_call
    return for_call(None).threads
x = numpy.random.rand(40, 2)
search = GridSearchCV(NetworkRegressor(), {"width": [4, 8]}, scoring=threads, n_jobs=2, cv=2)
print(search.fit(x, x[:, 0]).best_score_, joblib.cpu_count())"""
    threads, cores = map(float, run(program))
    assert threads <= max(1, cores // 2)


@pytest.mark.parametrize("limit", [1, USUAL + 1])
def test_threadpoolctl_limits_every_context_that_has_no_number_of_its_own(limit):
    old, own = [liblmo.Context(), Particles([0]).context, for_call(None)], liblmo.Context(USUAL + 2)
    with threadpool_limits(limit):
        new = liblmo.Context()
        assert {each.threads for each in [*old, new]} == {limit} and own.threads == USUAL + 2
        (ours,) = (each for each in threadpool_info() if each["user_api"] == "liblmo")
        assert (ours["num_threads"], ours["version"]) == (limit, liblmo.__version__)
    assert {each.threads for each in [*old, new]} == {USUAL}


def test_a_limit_may_begin_in_a_callback():
    limits = []

    def gradient(call):
        limits.append(threadpool_limits(USUAL + 1, "liblmo"))
        return call.at

    Stepper(Particles([1.0]), Norm.lp(2), 0, 0.1).run(Objective.callback(gradient), 1)
    threads = Particles([0]).context.threads
    limits[0].restore_original_limits()
    assert threads == USUAL + 1


@pytest.mark.parametrize("kind", [NetworkClassifier, NetworkRegressor, Matcher])
def test_n_jobs_sets_the_threads_and_changes_no_result(kind, clouds, monkeypatch):
    x, labels, seen = clouds[0], np.arange(40) % 2, set()
    use = "transform" if kind is Matcher else "predict"
    expected = getattr(kind().fit(x, labels), use)(x)

    def spy(function):
        return lambda *given: seen.add(for_call(None).threads) or function(*given)

    for name in ("task_run", "map_apply", "model_predict"):
        monkeypatch.setattr(liblmo._core, name, spy(getattr(liblmo._core, name)))
    for n_jobs, threads in [(1, 1), (3, 3), (-1, USUAL), (-2, max(1, USUAL - 1)), (-9999, 1)]:
        seen.clear()
        assert_array_equal(getattr(kind(n_jobs=n_jobs).fit(x, labels), use)(x), expected)
        assert seen == {threads} and for_call(None).threads == USUAL
    with pytest.raises(ValueError, match="n_jobs is 0"):
        kind(n_jobs=0).fit(x, labels)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_release_1_1s_estimators_load_and_work():
    path = Path(__file__).with_name("release-1.1") / "estimators.pickle"
    x, labels, saved = pickle.loads(path.read_bytes())
    for estimator, use, expected in saved:
        assert_allclose(getattr(estimator, use)(x), expected, atol=1e-5)
        assert estimator.get_params()["n_jobs"] is None and "n_jobs" not in repr(estimator)
        clone(estimator).set_params(n_jobs=1).fit(x, labels)
        estimator.fit(x, labels)


DAEMON = """import atexit, ctypes, queue, threading, time
{first}
import liblmo, numpy
x, y = numpy.random.rand(2, 2000, 20)
big = numpy.random.rand(300_000, 3)
def work():
    started.set()
    while True:
        {call}
started = threading.Event()
threading.Thread(target=work, daemon=True).start()
started.wait()
time.sleep(0.2)
# A slow exit, as with a large heap. It lasts longer than the time between two of a call's polls.
libc = ctypes.CDLL(None)
libc.__cxa_atexit(libc.usleep, 300_000, None)
"""


@pytest.mark.parametrize(
    "call",
    [
        "liblmo.compare(big[:50_000], big[-50_000:], exact=True)",
        "liblmo.compare(big, big[::-1], progress=lambda done: None)",
        "liblmo.mmd(big, big)",
        "liblmo.drmmd(x, y)",
        "liblmo.Objective.callback(lambda call: queue.Queue().get()).gradient(x)",
    ],
)
def test_python_ends_cleanly_while_a_daemon_thread_is_in_a_call(call):
    run(DAEMON.format(first="", call=call))


def test_exit_handlers_can_still_use_a_daemon_thread():
    first = "asks, answers = queue.Queue(), queue.Queue()\n"
    first += "atexit.register(lambda: asks.put([3]) or print(answers.get()))"
    call = "answers.put(liblmo.mmd([0], asks.get()).value)"
    assert run(DAEMON.format(first=first, call=call)) == ["6.0"]
