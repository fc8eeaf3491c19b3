"""Wrote the files beside it, when it was run with release 1.1 of the package."""

import pickle
from pathlib import Path

import liblmo
import numpy as np
from liblmo.sklearn import Matcher, NetworkClassifier, NetworkRegressor

assert liblmo.__version__ == "1.1.0"
HERE = Path(__file__).parent

data, weights = np.arange(24, dtype=np.float32).reshape(12, 2) ** 2, 1 / np.arange(1, 13)
liblmo.summarise(data, 3, weights=weights, steps=5, checkpoint=HERE / "weighted.lmo")

x = np.random.default_rng(0).normal(size=(12, 2))
labels, saved = (x[:, 0] > 0).astype(int), []
for estimator, use in [
    (NetworkRegressor(4, steps=50), "predict"),
    (NetworkClassifier(4, steps=50), "predict_proba"),
    (Matcher(2 * x + 1), "transform"),
]:
    saved.append((estimator, use, getattr(estimator.fit(x, labels), use)(x)))
(HERE / "estimators.pickle").write_bytes(pickle.dumps((x, labels, saved)))
