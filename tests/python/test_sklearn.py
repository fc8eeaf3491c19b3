"""The network's estimators, and their models."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import liblmo
import numpy as np
import pandas as pd
import pytest
from liblmo.sklearn import NetworkClassifier, NetworkRegressor
from sklearn.datasets import load_diabetes, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

WINE = load_wine(return_X_y=True)


@parametrize_with_checks(
    [
        kind(two_layer=each)
        for kind in (NetworkRegressor, NetworkClassifier)
        for each in (False, True)
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_raw_real_data_needs_no_setting():
    assert cross_val_score(NetworkClassifier(), *WINE).mean() > 0.95
    # Few rows and much noise, on which a linear model is about the best there is.
    x, y = load_diabetes(return_X_y=True, scaled=False)
    linear = cross_val_score(make_pipeline(StandardScaler(), RidgeCV()), x, y).mean()
    assert cross_val_score(NetworkRegressor(), x, y).mean() > linear - 0.1


@pytest.mark.parametrize(
    "settings",
    [
        {"norm": np.inf},
        {"tau": 1},
        {"norm": partial(liblmo.Norm.matrix, "spectral", 1, 17), "tau": 1, "steps": 100},
        {"activation": "tanh"},
        {"activation": "sigmoid"},
        {"width": 8},
        {"members": 2},
        {"two_layer": True},
        {"momentum": 0},
        {"minibatch": 16},
        {"step_size": 0.05},
        {"regularisation": 0},
        {"precision": "f64"},
        {"random_state": 1},
    ],
    ids=str,
)
def test_each_setting_acts_and_still_learns(settings):
    fitted = NetworkClassifier(**settings).fit(*WINE)
    assert fitted.score(*WINE) > 0.97
    assert bytes(fitted.model_) != bytes(NetworkClassifier().fit(*WINE).model_)


@pytest.mark.parametrize("two_layer", [False, True])
def test_a_model_goes_on_from_its_neurons(two_layer):
    first = NetworkClassifier(two_layer=two_layer).fit(*WINE)
    second = NetworkClassifier(neurons=first.model_.neurons, steps=0).fit(*WINE)
    assert bytes(second.model_) == bytes(first.model_)


def test_a_diverging_fit_warns():
    with pytest.warns(ConvergenceWarning, match="step size"):
        NetworkRegressor(step_size=50, steps=50).fit(*WINE)


def test_another_program_predicts_from_the_file_alone(tmp_path):
    x, y = WINE[0], 10 * WINE[1] - 5
    fitted = NetworkClassifier(activation="tanh").fit(x, y)
    fitted.model_.save(tmp_path / "wine.lmo")
    program = f"""import sys, liblmo
model = liblmo.Model.load(sys.argv[1])
print(model, model.predict({x[[0, 100, 177]].tolist()}), "sklearn" in sys.modules)"""
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path / "wine.lmo"])
    assert output == b"Model(inputs=13, width=32, classes=3) [-5.  5. 15.] False\n"
    with pytest.raises(ValueError, match="checksum"):
        liblmo.Model(bytes(fitted.model_)[:-1] + b"?")


def test_frames_with_named_classes_pickle_and_predict_on_threads():
    frame = pd.DataFrame(WINE[0], columns=[f"c{k}" for k in range(13)])
    names = pd.Series(np.array(["rosso", "bianco", "nero"])[WINE[1]], dtype="category")
    fitted = pickle.loads(pickle.dumps(NetworkClassifier().fit(frame, names)))
    with ThreadPoolExecutor(2) as pool:
        for predicted in pool.map(fitted.predict, [frame] * 4):
            assert (predicted == names).mean() > 0.97
    assert (fitted.model_.predict(frame) == fitted.predict(frame)).all()
    with pytest.raises(ValueError, match="same order"):
        fitted.predict(frame.iloc[:, ::-1])
