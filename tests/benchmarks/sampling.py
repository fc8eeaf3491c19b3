"""The sampling task beside BlackJAX, and a step of SVGD beside JAX.

A sampler's effective size comes from the errors of each chain's variances against their true
values, in the worst coordinate, so a bias counts against it. Both sides' times include warm-up.
"""

import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import blackjax
import jax
import jax.numpy as jnp
import liblmo
import numpy as np
import optax
from blackjax.adaptation.base import get_filter_adapt_info_fn
from report import BUILD, Row, check_agreement, race_peers

CHAINS, DRAWS, SEEDS = 128, 200, 5


@dataclass
class Target:
    name: str
    log_density: Callable  # of one point, in JAX
    matrix: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    kurtosis: np.ndarray

    def start(self):
        return np.random.default_rng(3).uniform(-2, 2, (CHAINS, len(self.mean))).astype("f4")

    def effective_size(self, draws):
        """Of each chain, from draws by chain, draw and coordinate."""
        errors = (((draws - self.mean) / self.deviation) ** 2).mean(1) - 1
        return 1 / (errors**2 / (self.kurtosis - 1)).mean(0).max()


def moments(x, weights=None):
    mean = np.average(x, 0, weights)
    variance, fourth = (np.average((x - mean) ** k, 0, weights) for k in (2, 4))
    return mean, variance**0.5, fourth / variance**2


def gaussian():
    axes = np.linalg.qr(np.random.default_rng(1).normal(size=(50, 50)))[0]
    variances = np.logspace(-2, 2, 50)
    precision = (axes / variances @ axes.T).astype("f4")
    truth = np.zeros(50), (axes**2 @ variances) ** 0.5, np.full(50, 3)
    return Target("gaussian", lambda x: -x @ precision @ x / 2, precision, *truth)


def banana():
    def log_density(x):
        return -jnp.sum((x[:10] / 10) ** 2 + (x[10:] - 0.03 * (x[:10] ** 2 - 100)) ** 2) / 2

    # The bent coordinate is 3(z² − 1) + z′, for standard normal z and z′.
    truth = np.repeat([[0, 0], [10, 19**0.5], [3, (81 * 60 + 6 * 18 + 3) / 19**2]], 10, 1)
    return Target("banana", log_density, np.empty(0, "f4"), *truth)


def logistic():
    """Its moments come from importance sampling about Laplace's approximation."""
    random = np.random.default_rng(1)
    design = random.normal(size=(1000, 25)) @ (np.eye(25) + 0.3 * random.normal(size=(25, 25))) / 2
    design *= np.sign(design @ random.normal(0, 0.3, 25) + random.logistic(size=1000))[:, None]
    mode, narrow = np.zeros(25), design.astype("f4")
    for _ in range(20):
        miss = 1 / (1 + np.exp(design @ mode))
        hessian = design.T * (miss * (1 - miss)) @ design + np.eye(25)
        mode += np.linalg.solve(hessian, miss @ design - mode)
    z = random.normal(size=(200_000, 25))
    x = mode + 1.05 * z @ np.linalg.inv(np.linalg.cholesky(hessian))
    loss = [np.log1p(np.exp(-part @ design.T)).sum(1) for part in np.split(x, 400)]
    log = (z * z - x * x).sum(1) / 2 - np.hstack(loss)

    def log_density(x):
        return -jnp.logaddexp(0, -jnp.asarray(narrow) @ x).sum() - x @ x / 2

    return Target("logistic", log_density, narrow, *moments(x, np.exp(log - log.max())))


def run_chains(step, states, draws, thinning=1):
    """The positions, and the mean gradients that a chain took for each."""

    def once(states, key):
        states, info = jax.vmap(step)(jax.random.split(key, CHAINS), states)
        return states, jnp.mean(getattr(info, "num_integration_steps", 1))

    def several(states, keys):
        states, counts = jax.lax.scan(once, states, keys)
        return states, (states.position, counts.sum())

    return jax.lax.scan(several, states, jax.random.split(jax.random.key(2), (draws, thinning)))[1]


def nuts(adaptation, target, start):
    """One chain warms up alone and all share its metric, which is the cheapest use."""
    adapt = adaptation(blackjax.nuts, target.log_density)
    last, settings = adapt.run(jax.random.key(1), start[0], 1000)[0]
    kernel = blackjax.nuts(target.log_density, **settings)
    states = jax.vmap(kernel.init)(jnp.tile(last.position, (CHAINS, 1)))
    return [each[10:] for each in run_chains(kernel.step, states, DRAWS + 10)]


def chees(target, start):
    adapt = blackjax.chees_adaptation(target.log_density, CHAINS, mass_matrix_estimation="diagonal")
    states, settings = adapt.run(jax.random.key(1), start, 0.1, optax.adam(0.25), 300)[0]
    return run_chains(blackjax.dhmc(target.log_density, **settings).step, states, DRAWS)


def meads(target, start):
    quiet = get_filter_adapt_info_fn()
    adapt = blackjax.meads_adaptation(target.log_density, CHAINS, adaptation_info_fn=quiet)
    states, settings = adapt.run(jax.random.key(1), start, 2000)[0]
    return run_chains(blackjax.ghmc(target.log_density, **settings).step, states, DRAWS, 20)


def peer_costs(target):
    """For each peer, the seconds for 1,000 effective samples, and the gradients for one."""
    fisher = partial(blackjax.window_adaptation_low_rank, max_rank=len(target.mean))
    peers = {
        "NUTS": partial(nuts, blackjax.window_adaptation),
        "NUTS with a Fisher metric": partial(nuts, fisher),
        "ChEES": chees,
        "MEADS": meads,
    }
    costs, start = {}, target.start()
    for name, peer in peers.items():
        with jax.enable_x64(False):
            compiled = jax.jit(partial(peer, target)).lower(start).compile()
            begin = time.perf_counter()
            draws, counts = map(np.asarray, jax.block_until_ready(compiled(start)))
            seconds = time.perf_counter() - begin
        size = target.effective_size(draws.swapaxes(0, 1))
        costs[name] = 1000 * seconds / (CHAINS * size), counts.sum() / size
    return costs


def own_costs(target):
    """The same, as the median over seeds."""
    start, costs = target.start(), []
    for seed in range(SEEDS):
        command = [
            BUILD / "tests/benchmarks/sample_from_c",
            target.name,
            *map(str, [*start.shape, seed]),
        ]
        output = subprocess.check_output(command, input=start.tobytes() + target.matrix.tobytes())
        numbers = np.frombuffer(output, "f4")
        seconds, _, gradients, converged = numbers[:4]
        assert converged
        size = target.effective_size(numbers[4:].reshape(CHAINS, DRAWS, -1))
        costs.append((1000 * seconds / (CHAINS * size), gradients / size))
    return np.median(costs, 0)


def comparison(work, ours, theirs, peer, thriftiest, required=None):
    note = f"{ours[1]:.3g} gradients for each; {thriftiest}, {theirs[1]:.3g}"
    if required and theirs[1] < required * ours[1]:
        note += ", **missed**"
    return Row(f"1,000 effective samples, {work}", ours[0], peer, theirs[0], required, note=note)


def chain_rows(_context):
    pairs = []
    for target in (gaussian(), logistic(), banana()):
        ours, costs = own_costs(target), peer_costs(target)
        fastest, thriftiest = (list(costs)[k] for k in np.nanargmin(list(costs.values()), 0))
        pairs.append((ours, (costs[fastest][0], costs[thriftiest][1])))
        work = f"{target.name}, d = {len(target.mean)}, float32"
        yield comparison(work, *pairs[-1], f"BlackJAX's {fastest}", thriftiest)
    means = np.exp(np.log(pairs).mean(0))
    yield comparison("geometric mean", *means, "BlackJAX's best", "the best", required=2)


def svgd_by_products(x):
    """A step toward the standard Gaussian, with a kernel of variance d."""
    variance, half = x.shape[1], (x * x).sum(1) / 2
    kernel = jnp.exp((x @ x.T - half - half[:, None]) / variance)
    sums = kernel @ jnp.column_stack([-x - x / variance, jnp.ones(len(x), x.dtype)])
    return x + 0.1 * (sums[:, :-1] + sums[:, -1:] * x / variance) / len(x)


def svgd_row(context, cols, required):
    x = np.random.default_rng(0).uniform(-2, 2, (5000, cols)).astype("f4")
    objective = liblmo.svgd(
        lambda z: (-(z * z).sum(1) / 2, -z), bandwidth=cols**0.5, context=context
    )
    moved = x.copy()
    particles = liblmo.Particles(moved, copy=False, context=context)
    stepper = liblmo.Stepper(particles, liblmo.Norm.lp(2, context=context), 1, 0.1)
    stepper.run(objective, 1)
    if required:
        name, step, state = "JAX, by two products", jax.jit(svgd_by_products), jnp.asarray(x)
        theirs = step(state)
    else:
        svgd = blackjax.svgd(lambda z: -z, optax.sgd(0.1), update_kernel_parameters=lambda s: s)
        name, step = "BlackJAX", jax.jit(svgd.step)
        state = svgd.init(x, {"length_scale": 2.0 * cols})
        theirs = step(state).particles
    check_agreement(moved - x, theirs - x, 1e-3)
    peers = {name: lambda: jax.block_until_ready(step(state))}
    work = f"a step of SVGD, N = 5,000, d = {cols}, float32"
    return race_peers(work, partial(stepper.run, objective, 1), peers, required=required)


def svgd_rows(context):
    for required in (2, None):
        for cols in (2, 50):
            with jax.enable_x64(False):
                row = svgd_row(context, cols, required)
            yield row
