"""Work that is stopped, refused or fails loses nothing."""

import pickle

import liblmo
import numpy as np
import pandas as pd
import pytest
from liblmo import Kernel, Objective, Particles, Stepper
from liblmo.sklearn import Matcher, NetworkClassifier, NetworkRegressor
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError


class Stop:
    """Returns true from its `call`th call on."""

    def __init__(self, call):
        self.call, self.shares = call, []

    def __call__(self, done):
        self.shares.append(done)
        return len(self.shares) >= self.call


def normal(x):
    return -(x * x).sum(axis=1) / 2, -x


TASKS = {
    "points": lambda x, y, **more: liblmo.summarise(x, 8, steps=20, **more),
    "weighted": lambda x, y, **more: liblmo.summarise(x, 8, weighted=True, steps=20, **more),
    "rows": lambda x, y, **more: liblmo.summarise(x, 8, rows=True, **more),
    "weighted rows": lambda x, y, **more: liblmo.summarise(x, 8, True, True, **more),
    "map": liblmo.match,
    "flow": lambda x, y, **more: liblmo.match(x, y, objective="mmd", steps=20, **more),
    "compare": liblmo.compare,
    "drmmd": lambda x, y, **more: liblmo.compare(x, y, objective="drmmd", **more),
    "sample": lambda x, y, **more: liblmo.sample(normal, x[0], 20, chains=8, **more),
}


@pytest.mark.filterwarnings("ignore:the sample has not converged")
@pytest.mark.parametrize("name", TASKS)
def test_every_task_stops_wherever_it_is_told_to(name, clouds):
    TASKS[name](*clouds, progress=(whole := Stop(np.inf)))
    calls = len(whole.shares)
    for call in {*range(1, min(calls, 6)), (calls + 1) // 2, calls}:
        result = TASKS[name](*clouds, progress=(stop := Stop(call)))
        assert (result.outcome, len(stop.shares)) == ("stopped", call)
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)


def test_a_stopped_comparison_claims_nothing(clouds):
    assert np.isnan(liblmo.compare(*clouds, progress=Stop(1)).pvalue)
    assert liblmo.compare(*clouds).outcome == "steps_done"


def test_stopped_rows_are_distinct_rows_of_positive_weight(clouds):
    weights = np.arange(40) % 2
    for count in (1, 7, 19, 20):
        found = liblmo.summarise(clouds[0], count, True, weights=weights, progress=Stop(1))
        assert len(set(found.indices)) == count and weights[found.indices].all()
        assert_array_equal(found.points, clouds[0][found.indices])


@pytest.mark.parametrize("call", [1, 2, 10])
def test_a_stopped_summary_resumes_with_the_same_bits(call, clouds, tmp_path):
    summarise, path = TASKS["points"], tmp_path / "summary.lmo"
    summarise(*clouds, progress=(stop := Stop(call)), checkpoint=path)
    assert len(stop.shares) == call
    assert_array_equal(summarise(*clouds, checkpoint=path).points, summarise(*clouds).points)


def test_a_stopped_fit_predicts(clouds):
    x = clouds[0]
    fitted = NetworkRegressor(progress=Stop(3)).fit(x, x[:, 0])
    assert fitted.n_iter_ == 3 and np.isfinite(fitted.predict(x)).all()


def test_a_stepper_stops_and_goes_on_with_the_same_bits(clouds):
    objective = Objective.mmd(Kernel(), clouds[1])
    whole, broken = (Stepper.auto(Particles(clouds[0]), objective, 10) for _ in range(2))
    whole.run(objective, 10)
    assert broken.run(objective, 10, progress=(stop := Stop(3))) == "stopped" == broken.outcome
    assert (stop.shares, broken.steps_taken) == ([0.1, 0.2, 0.3], 3)
    assert broken.run(objective, 7, progress=Stop(8)) == whole.outcome
    assert broken.save() == whole.save()


@pytest.mark.parametrize("task", ["points", "rows", "map", "flow"])
@pytest.mark.parametrize("name", ["missing/x", "file/x", "folder", "x/", "x" * 300, "link"])
def test_an_unwritable_checkpoint_is_refused_before_the_work(task, name, clouds, tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    (tmp_path / "link").symlink_to("missing/x")
    with pytest.raises(OSError, match=name):
        TASKS[task](*clouds, checkpoint=f"{tmp_path}/{name}", progress=(stop := Stop(np.inf)))
    assert not stop.shares
    assert {each.name for each in tmp_path.iterdir()} == {"file", "folder", "link"}


def press_ctrl_c(done):
    raise KeyboardInterrupt


@pytest.mark.parametrize("kind", [NetworkClassifier, NetworkRegressor, Matcher])
def test_a_failed_fit_changes_nothing(kind, clouds):
    x, other = pd.DataFrame(clouds[0], columns=list("abc")), clouds[1][:, :2]
    labels, use = np.arange(40) % 2, "transform" if kind is Matcher else "predict"
    estimator, bad = kind(), -np.ones(30)
    with pytest.raises(ValueError, match="egative"):
        estimator.fit(other, 7 + labels[:30], bad)
    with pytest.raises(NotFittedError):
        getattr(estimator, use)(other)

    before = getattr(estimator.fit(x, labels), use)(x)
    with pytest.raises(ValueError, match="egative"):
        estimator.fit(other, 7 + labels[:30], bad)
    if kind is not Matcher:
        with pytest.raises(KeyboardInterrupt):
            estimator.set_params(progress=press_ctrl_c).fit(other, 7 + labels[:30])
    assert_array_equal(getattr(estimator, use)(x), before)
    assert list(estimator.feature_names_in_) == list("abc")
