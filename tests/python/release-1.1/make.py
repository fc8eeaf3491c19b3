"""Wrote the files beside it, when it was run with release 1.1 of the package."""

import pickle
from pathlib import Path

import liblmo.torch
import numpy as np
import torch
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

# Each optimiser took three steps, was saved, and took three more.
torch.manual_seed(0)
runs = []
for name, settings, dtype in [
    ("Muon", {"lr": 0.02}, torch.float32),
    ("Scion", {"lr": 0.05, "momentum": 0.1}, torch.bfloat16),
    ("Stepper", {"lr": 0.1, "momentum": 0.5, "rows": True, "temperature": 0.1}, torch.float64),
    ("Stepper", {"lr": 0.1, "temperature": 0.1, "seed": 7}, torch.float32),
]:
    parameters = [torch.randn(shape, dtype=dtype) for shape in [(2, 2), (3, 4), (4, 2)]]
    optimiser = getattr(liblmo.torch, name)(parameters, **settings)
    run = {"name": name, "gradients": [], "after": []}
    for step in range(6):
        if step == 3:
            run["start"] = [each.clone() for each in parameters]
            run["state_dict"], run["pickle"] = optimiser.state_dict(), pickle.dumps(optimiser)
        for each in parameters[1:]:  # the first has no state
            each.grad = torch.randn_like(each)
        optimiser.step()
        if step >= 3:
            run["gradients"].append([each.grad for each in parameters])
            run["after"].append([each.clone() for each in parameters])
    runs.append(run)
torch.save(runs, HERE / "optimisers.pt")
