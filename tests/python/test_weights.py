"""Only the ratios of weights count."""

import shutil
from pathlib import Path

import liblmo
import liblmo.torch
import numpy as np
import pytest
import torch
from liblmo.sklearn import Matcher, NetworkClassifier, NetworkRegressor
from numpy.testing import assert_allclose, assert_array_equal


def loss(x, y, a, b):
    x, y, a, b = map(torch.from_numpy, (x, y, a, b))
    return torch.autograd.grad(liblmo.torch.mmd(x.requires_grad_(), y, "imq", 1, a, b), x)[0]


USES = {
    "particles": lambda x, y, a, b: liblmo.Particles(x, a).weights,
    "mmd": lambda x, y, a, b: liblmo.mmd(x, y, x_weights=a, y_weights=b).gradient,
    "drmmd": lambda x, y, a, b: liblmo.drmmd(x, y, x_weights=a, y_weights=b).gradient,
    "sinkhorn": lambda x, y, a, b: liblmo.sinkhorn(x, y, x_weights=a, y_weights=b).gradient,
    "transfer": lambda x, y, a, b: liblmo.transfer(x, y, y, x_weights=a, y_weights=b),
    "summarise": lambda x, y, a, b: liblmo.summarise(x, 5, weights=a, steps=10).points,
    "match": lambda x, y, a, b: liblmo.match(x, y, a, b).points,
    "matcher": lambda x, y, a, b: Matcher(y, target_weights=b).fit(x, None, a).transform(x),
    "regressor": lambda x, y, a, b: NetworkRegressor(steps=20).fit(x, x, a).predict(x),
    "classifier": lambda x, y, a, b: (
        NetworkClassifier(steps=20).fit(x, x[:, 0] > 0, a).predict_proba(x)
    ),
    "loss": loss,
}


@pytest.mark.parametrize("name", USES)
def test_a_power_of_two_in_the_weights_changes_no_bit(name, clouds, random):
    x, y = (each.astype(np.float32) for each in clouds)
    a, b = random.lognormal(size=len(x)), random.lognormal(size=len(y))
    expected = USES[name](x, y, a, b)
    for power in (144, -159, -146, *random.integers(-1000, 1000, 2)):  # e¹⁰⁰ is about 2¹⁴⁴
        assert_array_equal(USES[name](x, y, np.ldexp(a, power), np.ldexp(b, -power)), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_exponentials_of_log_weights_are_their_softmax(dtype, random):
    for offset in (100, -110, *random.uniform(-700, 700, 20)):
        logs = random.normal(size=50)
        found = liblmo.Particles(np.zeros(50, dtype), np.exp(logs + offset)).weights
        assert_allclose(found, np.exp(logs) / np.exp(logs).sum(), rtol=3e-7)


def test_release_1_1s_checkpoint_of_single_points_and_double_weights_resumes(tmp_path):
    path = shutil.copy(Path(__file__).with_name("release-1.1") / "weighted.lmo", tmp_path)
    data, weights = np.arange(24, dtype=np.float32).reshape(12, 2) ** 2, 1 / np.arange(1, 13)
    liblmo.summarise(data, 3, weights=weights, steps=5, checkpoint=path, progress=pytest.fail)
