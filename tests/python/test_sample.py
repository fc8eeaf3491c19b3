"""Sampling from Python, against quadrature and ArviZ."""

import pickle
import warnings

import liblmo
import numpy as np
import pytest

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    import arviz


def standard(x):
    return -(x * x).sum(1) / 2, -x


def assert_moments(result, columns, mean, variance):
    """Within the Monte Carlo error, which the spread of the independent chains gives."""
    assert result.converged
    z = (result.draws[..., columns] - mean) / np.sqrt(variance)
    for errors in (z.mean(1), (z * z).mean(1) - 1):
        standard_error = errors.std(0, ddof=1) / len(errors) ** 0.5
        assert np.all(abs(errors.mean(0)) < 4.5 * standard_error)
        assert np.all(standard_error < 0.06)


def moments(values, log_weights):
    weights = np.exp(log_weights - log_weights.max())
    mean = np.average(values, 0, weights)
    return mean, np.average((values - mean) ** 2, 0, weights)


def test_eight_schools():
    """Rubin's (1981) model, non-centred. Two of its ten coordinates integrate on a grid."""
    y, error = np.array([[28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]])

    def prior(mu, tau):
        return -(mu**2) / 50 - np.log1p(tau**2 / 25)

    def f(x):
        mu, tau, z = np.split(x, [1, 2], 1)
        r = (y - mu - tau * z) / error
        by_mu = (r / error).sum(1, keepdims=True) - mu / 25
        by_tau = (r / error * z).sum(1, keepdims=True) - 2 * tau / (25 + tau**2)
        value = prior(mu, tau)[:, 0] - (z * z + r * r).sum(1) / 2
        return value, np.hstack([by_mu, by_tau, r / error * tau - z])

    grid = np.mgrid[-20:30:0.5, 0.05:100:0.1].reshape(2, -1)
    total = error**2 + grid[1, :, None] ** 2
    log = prior(*grid) - ((y - grid[0, :, None]) ** 2 / total + np.log(total)).sum(1) / 2
    result = liblmo.sample(f, np.ones(10), lower=[-np.inf, 0] + [-np.inf] * 8)
    assert result.draws.shape == (128, 200, 10)
    assert_moments(result, slice(2), *moments(grid.T, log))


def test_a_regression_on_raw_columns(random):
    """With flat priors on the weights and on log σ, the weights follow Student's law."""
    design = np.c_[np.ones(60), random.uniform(1990, 2020, 60), random.normal(5e4, 2e4, 60)]
    y = design @ [-1e6, 600, 3] + random.normal(0, 2e4, 60)

    def f(x):
        r, sigma = y - x[:, :3] @ design.T, x[:, 3]
        squares = (r * r).sum(1) / sigma**2
        slopes = np.c_[r @ design / sigma[:, None] ** 2, (squares - 61) / sigma]
        return -61 * np.log(sigma) - squares / 2, slopes

    fitted, residual = np.linalg.lstsq(design, y)[:2]
    variance = np.diag(np.linalg.inv(design.T @ design)) * residual / (57 - 2)
    result = liblmo.sample(f, random.uniform(-2, 2, (64, 4)), lower=[-np.inf] * 3 + [0])
    assert_moments(result, slice(3), fitted, variance)


def test_a_curved_density_runs_longer_by_itself(random):
    def banana(x):
        r = x[:, 1] - 0.03 * (x[:, 0] ** 2 - 100)
        return -(x[:, 0] ** 2 / 100 + r * r) / 2, np.c_[x[:, 0] * (0.06 * r - 0.01), -r]

    result = liblmo.sample(banana, random.uniform(-2, 2, (256, 2)).astype("f4"), draws=60)
    assert result.thinning > 1
    assert result.draws.dtype == np.float32
    assert_moments(result, slice(2), 0, [100, 19])


def test_a_bound_may_be_one_number():
    result = liblmo.sample(lambda x: ((np.log(x) - x).sum(1), 1 / x - 1), 1.0, lower=0)
    assert result.draws.min() > 0
    assert_moments(result, 0, 2, 2)


def test_a_run_that_has_not_converged_warns():
    def improper(x):
        return -(x[:, 0] ** 2) / 2, x * [-1, 0]

    with pytest.warns(RuntimeWarning, match="not converged.*coordinate 1.*improper") as caught:
        result = liblmo.sample(improper, [0, 0], chains=16)
    assert caught[0].filename == __file__
    assert (result.converged, result.outcome) == (False, "not_converged")
    assert "NOT converged" in result.plot().get_title()


def assert_as_arviz(found, draws):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        data = arviz.convert_to_dataset(draws)
        tail = arviz.ess(data, method="tail", prob=(0.05, 0.95))
        expected = arviz.rhat(data), arviz.ess(data), tail
    for ours, theirs in zip((found.rhat, found.ess, found.tail_ess), expected, strict=True):
        np.testing.assert_allclose(ours, theirs["x"].values, rtol=1e-9)


@pytest.mark.parametrize("shape", [(2, 4), (3, 5), (2, 9), (4, 11), (5, 64), (4, 1001), (128, 200)])
def test_diagnostics_agree_with_arviz(random, shape):
    noise = random.normal(size=(*shape, 6))
    draws = noise.copy()
    for k in range(1, shape[1]):
        draws[:, k] += [0, 0.5, 0.99, -0.9, 1, 0.7] * draws[:, k - 1]
    draws[..., 5] = draws[..., 5].round(1)
    assert_as_arviz(liblmo.diagnose(draws), draws)
    assert liblmo.diagnose(draws[..., 0]).ess == liblmo.diagnose(draws).ess[0]


def test_a_sample_goes_into_arviz_and_pickles():
    result = liblmo.sample(lambda x: (-(x**4).sum(1), -4 * x**3), np.zeros(2), draws=101)
    assert result.acceptance < 0.95  # so the draws have ties
    assert_as_arviz(result, result.draws)
    assert result.to_arviz().posterior["x"].shape == (128, 101, 2)
    np.testing.assert_array_equal(result.to_arviz("ab").posterior["b"], result.draws[..., 1])
    data = result.to_arviz()
    np.testing.assert_allclose(data.sample_stats["lp"], -(result.draws**4).sum(2))
    assert data.sample_stats["diverging"].sum() == result.divergences
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(result)).draws, result.draws)
    assert "128 x 101 x 2" in repr(result)


def test_the_monte_carlo_error_agrees_with_arviz():
    result = liblmo.sample(lambda x: (-(x**4).sum(1), -4 * x**3), np.zeros(2), chains=8)
    np.testing.assert_allclose(result.mcse, arviz.mcse(result.to_arviz())["x"], rtol=1e-9)


def test_a_run_goes_on_for_more():
    first = liblmo.sample(standard, np.zeros(3), effective=400, progress=lambda done: False)
    shares = []
    more = first.extend(3000, progress=shares.append)
    assert 400 <= min(*first.ess, *first.tail_ess) < 1000
    assert 3000 <= min(*more.ess, *more.tail_ess) < 5000
    assert more.warm_up_gradients == first.warm_up_gradients
    np.testing.assert_array_equal(more.draws[:, : first.draws.shape[1]], first.draws)
    assert shares == sorted(shares) and shares[0] < 1 == shares[-1]
    with pytest.raises(ValueError, match="pickled"):
        pickle.loads(pickle.dumps(more)).extend(5000)


def test_thinning_picks_real_draws_that_beat_every_nth():
    scales = np.array([1, 1e-3])
    result = liblmo.sample(lambda x: (standard(x / scales)[0], -x / scales**2), [0, 0], chains=16)
    rows, few = result.draws.reshape(-1, 2), result.thin(50)
    assert len({*map(tuple, few)} & {*map(tuple, rows)}) == 50
    # The mean of 50 independent draws would be off by 0.14 deviations.
    assert abs((few.mean(0) - rows.mean(0)) / scales).max() < 0.03


def test_modes_get_their_weights():
    def two_modes(x):
        left, right = np.log(0.25) - (x + 9) ** 2 / 2, np.log(0.75) - (x - 9) ** 2 / 2
        return np.logaddexp(left, right), 9 * np.tanh((right - left) / 2) - x

    result = liblmo.sample(two_modes, [-9])
    assert result.converged and "2 modes" in result.verdict
    np.testing.assert_allclose(result.mode_weights, [0.25, 0.75], atol=0.015)
    np.testing.assert_array_equal(result.mode, result.draws[..., 0] > 0)
    assert liblmo.sample(two_modes, [-9], scouts=0).draws.max() < 0


@pytest.mark.parametrize("share", [0, 0.5])
def test_a_stop_gives_the_draws_so_far(share):
    result = liblmo.sample(standard, np.zeros(2), progress=lambda done: done > share)
    assert (result.converged, result.outcome) == (False, "stopped")
    assert 200 * share / 2 <= result.draws.shape[1] <= 200 * share


@pytest.mark.parametrize(
    ("f", "options", "error", "words"),
    [
        (lambda x: (standard(x)[0], x), {}, ValueError, "the gradient is wrong"),
        (lambda x: (np.log(-x * x).sum(1), x), {}, ValueError, "finite log density"),
        (lambda x: -x, {}, TypeError, "two arrays"),
        (lambda x: (x.sum(), x), {}, ValueError, "f's log density has the shape"),
        (lambda x: 1 / 0, {}, ZeroDivisionError, "division"),
        (standard, {"lower": [0, 0, 0]}, ValueError, "1 or 2 numbers"),
        (standard, {"lower": 0}, ValueError, "strictly within"),
        (standard, {"draws": 0}, ValueError, "draws"),
    ],
)
def test_mistakes_are_named(f, options, error, words):
    with pytest.raises(error, match=words):
        liblmo.sample(f, np.zeros(2), **options)


def test_svgd_takes_a_density_or_an_objective():
    for f in (standard, liblmo.Objective.callback(lambda call: call.at)):
        field = liblmo.svgd(f, bandwidth=1).gradient([[-1.0], [1.0]])
        np.testing.assert_allclose(field, [[-0.296997075145], [0.296997075145]], atol=1e-12)
