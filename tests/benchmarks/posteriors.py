"""Models of posteriordb (Magnusson et al., 2025), in NumPyro, with their reference moments.

The folder LMO_POSTERIORS holds NAME.json for each: its `data`, named as the model's arguments, and
the `mean` and `sd` of its site `reported`. Without that folder there are only the two models of the
eight schools, whose moments come from quadrature.
"""

import json
import os
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from numpyro import deterministic, factor, sample
from numpyro import distributions as dist

constraints = dist.constraints


def flat(name, support=constraints.real, shape=()):
    return sample(name, dist.ImproperUniform(support, (), shape))


def half_student(name, scale):
    value = flat(name, constraints.positive)
    factor(f"prior of {name}", dist.StudentT(3, 0, scale).log_prob(value))
    return value


def report(*values):
    deterministic("reported", jnp.hstack(values))


def residuals(squares, n, sigma):
    factor("likelihood", -n * jnp.log(sigma) - squares / (2 * sigma**2))


def regression(beta, sigma, R, fit, rss, n):
    """From the design's triangular factor, and the least-squares fit with its sum of squares."""
    residuals(rss + jnp.sum((R @ (beta - fit)) ** 2), n, sigma)
    report(beta, sigma)


def kidiq(fit, **data):
    regression(
        flat("beta", shape=fit.shape), sample("sigma", dist.HalfCauchy(2.5)), fit=fit, **data
    )


def earnings(fit, **data):
    regression(flat("beta", shape=fit.shape), flat("sigma", constraints.positive), fit=fit, **data)


def diamonds(fit, **data):
    slopes = sample("b", dist.Normal().expand([len(fit) - 1]))
    beta = jnp.append(slopes, sample("intercept", dist.StudentT(3, 8, 10)))
    regression(beta, half_student("sigma", 10), fit=fit, **data)


def eight_schools(y, sigma, centred):
    mu, tau = sample("mu", dist.Normal(0, 5)), sample("tau", dist.HalfCauchy(5))
    if centred:
        theta = sample("theta", dist.Normal(mu, tau).expand([8]))
    else:
        theta = mu + tau * sample("z", dist.Normal().expand([8]))
    sample("y", dist.Normal(theta, sigma), obs=y)
    report(theta, mu, tau)


def garch11(y, sigma1):
    mu, alpha0 = flat("mu"), flat("alpha0", constraints.positive)
    alpha1 = flat("alpha1", constraints.unit_interval)
    beta1 = flat("beta1", constraints.interval(0, 1 - alpha1))

    def step(variance, value):
        return alpha0 + alpha1 * (value - mu) ** 2 + beta1 * variance, variance

    sample("y", dist.Normal(mu, jnp.sqrt(jax.lax.scan(step, sigma1**2, y)[1])), obs=y)
    report(mu, alpha0, alpha1, beta1)


def low_dim_gauss_mix(y):
    mu = flat("mu", constraints.ordered_vector, (2,))
    sigma, theta = sample("sigma", dist.HalfNormal(2).expand([2])), sample("theta", dist.Beta(5, 5))
    first, second = (dist.Normal(mu[k], sigma[k]).log_prob(y) for k in (0, 1))
    factor("prior", dist.Normal(0, 2).log_prob(mu).sum())
    factor("likelihood", jnp.logaddexp(jnp.log(theta) + first, jnp.log1p(-theta) + second).sum())
    report(mu, sigma, theta)


def gp_pois_regr(x, k):
    rho, alpha = sample("rho", dist.Gamma(25, 4)), sample("alpha", dist.HalfNormal(2))
    covariance = alpha**2 * jnp.exp(-(((x[:, None] - x) / rho) ** 2) / 2) + 1e-10 * np.eye(len(x))
    f = jnp.linalg.cholesky(covariance) @ sample("z", dist.Normal().expand([len(x)]))
    factor("likelihood", jnp.sum(k * f - jnp.exp(f)))
    report(rho, alpha, f)


def accel_gp(y, X1, w1, X2, w2):
    """Each process has a basis X, with the frequencies w."""

    def process(name, X, w, intercept_prior):
        intercept, sd = sample(f"{name} intercept", intercept_prior), half_student(f"{name} sd", 36)
        length = sample(f"{name} length", dist.InverseGamma(1.124909, 0.0177))
        z = sample(f"{name} z", dist.Normal().expand([len(w)]))
        root = sd * jnp.sqrt(np.sqrt(2 * np.pi) * length) * jnp.exp(-((length * w) ** 2) / 4)
        return intercept + X @ (root * z), intercept, sd, length, z

    mean, *first = process("mean", X1, w1, dist.StudentT(3, -13, 36))
    log_sd, *second = process("noise", X2, w2, dist.StudentT(3, 0, 10))
    factor("likelihood", -jnp.sum(log_sd + ((y - mean) * jnp.exp(-log_sd)) ** 2 / 2))
    report(*first, *second)


def radon_all(n, sx, sy, sxx, sxy, syy):
    """From each county's count and sums of the floors x and the readings y, and their products."""
    beta, mu = sample("beta", dist.Normal(0, 10)), sample("mu", dist.Normal(0, 10))
    tau, sigma = sample("tau", dist.HalfNormal()), sample("sigma", dist.HalfNormal())
    alpha = mu + tau * sample("z", dist.Normal().expand([len(n)]))
    squares = syy + beta * (beta * sxx - 2 * sxy + 2 * alpha @ sx) + alpha**2 @ n - 2 * alpha @ sy
    residuals(squares, n.sum(), sigma)
    report(alpha, beta, mu, tau, sigma)


MODELS = {
    "kidiq": kidiq,
    "earnings": earnings,
    "diamonds": diamonds,
    "eight_schools_noncentred": partial(eight_schools, centred=False),
    "garch11": garch11,
    "low_dim_gauss_mix": low_dim_gauss_mix,
    "gp_pois_regr": gp_pois_regr,
    "radon_all_noncentred": radon_all,
    "eight_schools_centred": partial(eight_schools, centred=True),
    "accel_gp": accel_gp,
}
HARD = ("eight_schools_centred", "accel_gp")


def schools_by_quadrature():
    """Rubin's (1981) estimates. Given mu and tau, each school's effect is normal."""
    y, sigma = np.array([[28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]])
    mu, tau = np.mgrid[-20:30:0.5, 0.025:150:0.05].reshape(2, -1, 1)
    total = sigma**2 + tau**2
    log = -(mu**2) / 50 - np.log1p(tau**2 / 25)
    weights = np.exp(log[:, 0] - ((y - mu) ** 2 / total + np.log(total)).sum(1) / 2)
    means = np.hstack([(y * tau**2 + mu * sigma**2) / total, mu, tau])
    variances = np.hstack([(sigma * tau) ** 2 / total, 0 * mu, 0 * tau])
    mean = np.average(means, 0, weights)
    sd = np.average(variances + (means - mean) ** 2, 0, weights) ** 0.5
    return {"data": {"y": y, "sigma": sigma}, "mean": mean, "sd": sd}


def load():
    """For each name that has data: the model with its data bound, and the reference moments."""
    if folder := os.environ.get("LMO_POSTERIORS"):
        paths = {name: Path(folder, f"{name}.json") for name in MODELS}
        files = {
            name: json.loads(path.read_text()) for name, path in paths.items() if path.exists()
        }
    else:
        files = {name: schools_by_quadrature() for name in MODELS if "schools" in name}
    return {
        name: (
            partial(MODELS[name], **{k: np.array(v, float) for k, v in file["data"].items()}),
            np.array(file["mean"]),
            np.array(file["sd"]),
        )
        for name, file in files.items()
    }
