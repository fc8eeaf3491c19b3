"""Sampling the posteriors of posteriors.py beside nutpie and NumPyro, and densities with modes.

All three samplers get one JAX density in f64. Times include the warm-up and leave out compilation.
An effective size is the least, bulk or tail, of any reported variable. The peers run four chains of
their default length on two threads, with a full metric where that serves them better.
"""

import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import liblmo
import numpy as np
import nutpie
import posteriors
from jax.flatten_util import ravel_pytree
from numpyro.infer import MCMC, NUTS
from numpyro.infer.util import initialize_model
from report import Row

jax.config.update("jax_enable_x64", True)

SEEDS, SIZE = 5, 400
CORRELATED = ("kidiq", "earnings", "diamonds", "gp_pois_regr")


def batched(log_density):
    return jax.jit(jax.vmap(jax.value_and_grad(log_density)))


class Posterior:
    def __init__(self, name, model, mean, sd):
        self.name, self.mean, self.sd = name, mean, sd
        info = initialize_model(jax.random.key(0), model)
        start, unravel = ravel_pytree(info.param_info.z)
        self.dimension = len(start)
        self.log_density = lambda x: -info.potential_fn(unravel(x))
        self.f = batched(self.log_density)
        report = jax.jit(jax.vmap(lambda x: info.postprocess_fn(unravel(x))["reported"]))
        self.report = lambda draws: np.array([report(chain) for chain in draws])

    def start(self, seed):
        return np.random.default_rng(seed).uniform(-2, 2, self.dimension)

    def errors(self, draws):
        """Of each variable's mean in deviations, and of its deviation as a share."""
        values = self.report(draws)
        return abs(values.mean((0, 1)) - self.mean) / self.sd, abs(values.std((0, 1)) / self.sd - 1)

    def size(self, draws):
        found = liblmo.diagnose(self.report(draws))
        return min(*found.ess, *found.tail_ess)


def timed(f, start, **settings):
    begin = time.perf_counter()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the sample has not converged")
        result = liblmo.sample(f, start, **settings)
    return result, time.perf_counter() - begin


def gradients(result):
    return len(result.draws) * (result.gradients + result.warm_up_gradients)


def missed(passes):
    return "" if passes else ", **missed**"


def accuracy_rows(context):
    for name, parts in posteriors.load().items():
        p = Posterior(name, *parts)
        runs = [timed(p.f, p.start(seed), seed=seed, context=context) for seed in range(SEEDS)]
        errors = [p.errors(result.draws) for result, _ in runs if result.converged]
        mean, sd = np.max(errors, (0, 2)) if errors else (0, 0)
        costs = [gradients(result) for result, _ in runs]
        passes = mean <= 0.05 and sd <= 0.05 and (len(errors) == SEEDS or name in posteriors.HARD)
        passes &= name != "eight_schools_centred" or max(costs) <= 2e6
        note = f"{len(errors)} of {SEEDS} converged"
        note += f", with means within {mean:.3f} and deviations within {sd:.1%}" * bool(errors)
        note += f"; {np.mean(costs):,.0f} gradients, and at most {max(costs):,}{missed(passes)}"
        yield Row(f"{name}, no setting", np.median([each for _, each in runs]), "", 0, note=note)


def run_nutpie(p):
    """From a seed to the draws, the seconds, and the gradients in and after the warm-up."""
    both, calls = jax.jit(jax.value_and_grad(p.log_density)), []
    both(p.start(0))

    def f(x):
        calls.append(None)
        value, gradient = both(x)
        return float(value), np.asarray(gradient)

    model = nutpie.compiled_pyfunc.from_pyfunc(
        p.dimension,
        lambda: f,
        lambda *_: lambda x: {"x": x.copy()},
        [np.dtype("f8")],
        [(p.dimension,)],
        ["x"],
    )
    adaptation = "low_rank" if p.name in CORRELATED else "diag"

    def run(seed):
        calls.clear()
        begin = time.perf_counter()
        trace = nutpie.sample(
            model, chains=4, cores=2, seed=seed, adaptation=adaptation, progress_bar=False
        )
        seconds, steps = time.perf_counter() - begin, int(trace.sample_stats["n_steps"].sum())
        return trace.posterior["x"].values, seconds, len(calls) - steps, steps

    return run


def run_numpyro(p):
    def chain(key):
        kernel = NUTS(potential_fn=lambda x: -p.log_density(x), dense_mass=p.name in CORRELATED)
        mcmc = MCMC(kernel, num_warmup=1000, num_samples=1000, progress_bar=False)
        first, second = jax.random.split(key)
        mcmc.run(first, init_params=jax.random.uniform(second, (p.dimension,), minval=-2, maxval=2))
        return mcmc.get_samples()

    compiled = jax.jit(chain).lower(jax.random.key(0)).compile()

    def run(seed):
        keys, begin = list(jax.random.split(jax.random.key(seed), 4)), time.perf_counter()
        with ThreadPoolExecutor(2) as pool:
            draws = list(pool.map(lambda key: np.asarray(compiled(key)), keys))
        return np.array(draws), time.perf_counter() - begin

    return run


def first_that_mixes(p, run):
    """A run in which a peer's chain stays in a minor mode is not counted against it."""
    for seed in range(1, 11):
        draws, *costs = run(seed)
        if (size := p.size(draws)) > 100:
            break
    return size, *costs


def cost_rows(context):
    table = []
    for name, parts in posteriors.load().items():
        if name in posteriors.HARD:
            continue
        p = Posterior(name, *parts)
        small = [
            timed(p.f, p.start(seed), seed=seed, effective=SIZE, context=context)[0]
            for seed in range(SEEDS)
        ]
        error = np.mean([p.errors(result.draws)[0] ** 2 for result in small]) ** 0.5
        p.f(np.zeros((128, p.dimension)))
        result, seconds = timed(p.f, p.start(0), context=context)
        ours = 1000 * seconds / p.size(result.draws)
        size, seconds, warm_up, steps = first_that_mixes(p, run_nutpie(p))
        # It is charged its warm-up, and just the draws that the size needs.
        counts = np.mean([gradients(each) for each in small]), warm_up + steps * SIZE / size
        other_size, other_seconds = first_that_mixes(p, run_numpyro(p))
        table.append([ours, 1000 * seconds / size, 1000 * other_seconds / other_size, *counts])
        note = f"{sum(each.converged for each in small)} of {SEEDS} converged"
        note += f", with an rms error of {error:.3f}"
        yield from cost_pair(name, *table[-1], note)
    means = np.exp(np.log(table).mean(0))
    yield from cost_pair(
        "geometric mean", *means, f"the goal is half{missed(2 * means[3] <= means[4])}", (2, 5)
    )


def cost_pair(name, ours, by_nutpie, by_numpyro, count, peer_count, note, goals=(None, None)):
    work = f"1,000 effective samples, {name}"
    note = f"for {SIZE}: {count:,.0f} gradients, and nutpie {peer_count:,.0f}; {note}"
    yield Row(work, ours, "nutpie", by_nutpie, goals[0], note=note)
    yield Row(work, ours, "NumPyro", by_numpyro, goals[1])


def turned(seed, scales):
    """A square root of a precision, with these scales along random axes."""
    return np.linalg.qr(np.random.default_rng(seed).normal(size=(len(scales),) * 2))[0] / scales


def mixture_row(context, work, weights, parts, start):
    """Each part is a normalised log density."""

    def each(x):
        return jnp.stack([part(x) for part in parts]) + np.log(weights)

    f, error, times = batched(lambda x: jax.nn.logsumexp(each(x))), 0, []
    for seed in range(SEEDS):
        result, seconds = timed(f, start, chains=128, seed=seed, context=context)
        assert result.converged
        nearest = jax.vmap(each)(result.draws.reshape(-1, result.draws.shape[2])).argmax(1)
        error = max(
            error, *abs(np.bincount(nearest, minlength=len(parts)) / len(nearest) - weights)
        )
        times.append(seconds)
    note = f"weights within {100 * error:.1f} points{missed(error <= 0.03)}"
    return Row(work, np.median(times), "", 0, note=note)


def shaped(centre, root, law=jax.scipy.stats.norm.logpdf):
    return lambda x: law((x - np.array(centre)) @ root).sum() + np.linalg.slogdet(root)[1]


def mode_rows(context):
    plane, logistic = np.eye(2), jax.scipy.stats.logistic.logpdf
    far = [shaped([15, 15], plane), shaped([-15, -15], plane)]
    yield mixture_row(context, "modes of 90% and 10%, from between", [0.9, 0.1], far, [0.0, 0.0])
    near = [shaped([0, 0], plane), shaped([8, 8], plane)]
    yield mixture_row(context, "equal modes, from one", [0.5, 0.5], near, [0.0, 0.0])
    centres = np.random.default_rng(0).normal(0, 15, (3, 10))
    unlike = [
        shaped(centres[0], np.eye(10), lambda z: jax.scipy.stats.t.logpdf(z, 8)),
        shaped(centres[1], turned(1, np.logspace(-2, 0, 10))),
        shaped(centres[2], turned(2, np.logspace(-1, 0.5, 10)), logistic),
    ]
    yield mixture_row(context, "three unlike modes, d = 10", [0.5, 0.3, 0.2], unlike, centres)

    root, centre = turned(0, np.logspace(-2, 1, 30)), np.random.default_rng(1).normal(0, 10, 30)
    f = batched(lambda x: -21 * jnp.log(12 + jnp.sum(((x - centre) @ root) ** 2)))
    sd = np.sqrt(np.diag(np.linalg.inv(root @ root.T)) * 12 / 10)
    runs = [timed(f, np.zeros(30), seed=seed, context=context) for seed in range(20)]
    error = max(abs(result.draws.std((0, 1)) / sd - 1).max() for result, _ in runs)
    most = max(gradients(result) for result, _ in runs) // 128
    note = f"{sum(result.converged for result, _ in runs)} of 20 converged, with deviations within "
    note += f"{error:.1%}, in at most {most:,} gradients a chain{missed(most < 3000)}"
    yield Row("Student's t, d = 30", np.median([each for _, each in runs]), "", 0, note=note)
