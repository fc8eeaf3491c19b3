import os
import pickle
import subprocess
from pathlib import Path

import liblmo
import numpy as np
import pytest
import reference
from numpy.testing import assert_array_equal
from pytest import approx


@pytest.mark.parametrize("kernel", reference.PROFILES)
@pytest.mark.parametrize("is_weighted", [False, True])
def test_value_and_gradient_follow_the_definition(clouds, random, kernel, is_weighted):
    x, y = clouds
    a, b = (random.random(len(each)) if is_weighted else None for each in clouds)
    direction = random.normal(size=x.shape)
    cases = [(liblmo.mmd(x, y, kernel, 1.3, a, b), reference.mmd, ())]
    if kernel != "energy":
        cases.append((liblmo.drmmd(x, y, kernel, 1.3, a, b, lambda_=0.1), reference.drmmd, (0.1,)))
    for result, definition, rest in cases:

        def value(x, definition=definition, rest=rest):
            return definition(x, y, kernel, 1.3, a, b, *rest)

        assert float(result) == approx(value(x), rel=1e-10)
        assert np.vdot(result.gradient, direction) == approx(
            reference.slope(value, x, direction), rel=1e-6
        )


def test_the_bits_are_those_of_c(random):
    x, y = both = random.normal(size=(2, 300, 3))
    program = Path(os.environ["LMO_BUILD"], "tests/python/mmd_from_c")
    run = subprocess.run([program, "300", "3", "0"], input=both.tobytes(), capture_output=True)
    numbers, result = np.frombuffer(run.stdout), liblmo.mmd(x, y)
    assert result.value == 2 * numbers[1]
    assert_array_equal(result.gradient.ravel(), numbers[2:] * (2 / 300))


def test_the_default_bandwidth_is_the_pooled_median(clouds):
    x, y = clouds[0], clouds[1][:-1]  # an even number of pairs would leave a choice
    z = np.r_[x[:-2], y]
    median = np.median(reference.distances(z, z)[np.triu_indices(len(z), 1)])
    assert liblmo.mmd(x[:-2], y, "gaussian").bandwidth == approx(median)
    assert liblmo.median_bandwidth(z) == liblmo.median_bandwidth(x[:-2], y) == approx(median)


def test_the_faster_methods_are_near_and_not_equal(random):
    x, y = random.normal(size=(4000, 2)), random.normal(1, size=(4000, 2))
    for kernel, setting in (("energy", {"slices": 64}), ("gaussian", {"tolerance": 1e-3})):
        exact, quick = (liblmo.mmd(x, y, kernel, 1, **each).value for each in ({}, setting))
        assert 0 < abs(quick - exact) < 0.1 * exact


def test_the_value_alone(clouds):
    result = liblmo.mmd(*clouds, gradient=False)
    assert result.gradient is None
    assert result.value == approx(reference.mmd(*clouds))


def test_a_result_prints_plots_and_pickles_without_its_inputs(clouds):
    result = liblmo.mmd(*clouds)
    assert f"{result.value:.6g}" in repr(result)
    assert "40 x 3 float64 array" in repr(result)
    assert_array_equal(
        result.plot(columns=(2, 0)).collections[1].get_offsets(), clouds[0][:, [2, 0]]
    )
    saved = pickle.dumps(result)
    assert clouds[1][0].tobytes() not in saved
    assert pickle.loads(saved).value == result.value
    assert_array_equal(pickle.loads(saved).gradient, result.gradient)


def test_many_columns_are_drawn_along_their_widest_axes(random):
    x = random.normal(size=(500, 4)) * [1, 1, 30, 5]
    drawn = liblmo.mmd(x, x + 0.1).plot().collections[1].get_offsets()
    assert abs(np.corrcoef(drawn.T, x[:, 2:].T).diagonal(2)).min() > 0.99


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"kernel": "rbf"}, ValueError, "'rbf'; it must be one of energy, gaussian"),
        ({"bandwidth": -1}, ValueError, "bandwidth is -1"),
        ({"y_weights": -np.ones(30)}, ValueError, "y_weights has the negative value -1 in row 0"),
        ({"x_weights": np.ones(3)}, ValueError, "x_weights is 3 x 1; it must be 40 x 1"),
        ({"kernel": "imq", "slices": 3}, NotImplementedError, "energy kernel"),
        ({"seed": 1.5}, TypeError, "integer"),
    ],
)
def test_errors_name_their_cause(clouds, settings, error, words):
    with pytest.raises(error, match=words):
        liblmo.mmd(*clouds, **settings)


def test_too_much_is_a_memory_error():
    with pytest.raises(MemoryError, match="GB"):
        liblmo.Particles(np.broadcast_to(1.0, (2**40, 2)))
