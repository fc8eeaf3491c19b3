"""The energy kernel by slicing: a step on a million points, and a whole colour transfer."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import peers
from calls import discrepancy, gradient_call
from liblmo import Norm, Particles, Stepper
from report import Row, check_agreement, peak_megabytes, seconds_of

SLICES = 12
SLICING_CONSTANTS = {1: 1, 3: 2}
STEP_SIZE, MOMENTUM = 1e-3, 0.9


def frames(random, slices, dimension):
    normal = random.normal(size=(slices // dimension, dimension, dimension))
    return np.linalg.qr(normal)[0].reshape(slices, dimension).astype(np.float32)


def ordered(keys):
    """Integers in the order of f32 keys. Both peers sort these with an index packed under them,
    which is several times faster than their argsort."""
    bits = keys.view(np.int32)
    return bits ^ ((bits >> 31) & 0x7FFFFFFF)


def gradient_numpy(x, y, directions):
    """For equal weights, with a slice on each of two threads."""
    points = np.concatenate([x, y]).T.copy()
    indices = np.arange(points.shape[1], dtype=np.int32)
    ranks = indices[: len(x)].astype(np.float32)

    def slope(direction):
        pairs = np.empty((len(indices), 2), np.int32)
        pairs[:, 0], pairs[:, 1] = indices, ordered(np.einsum("k,ki->i", direction, points))
        pairs.view(np.int64).ravel().sort()
        is_particle, keys = pairs[:, 0] < len(x), pairs[:, 1]
        places = np.flatnonzero(is_particle)
        slopes = (places.astype(np.float32) - ranks) * (2 / len(y)) - (2 * ranks + 1) / len(x)
        out = np.empty(len(indices), np.float32)
        out[pairs[places, 0]] = slopes

        # Ties count 0. Mending those few afterwards is faster than grouping every key.
        same = np.concatenate([[False], keys[1:] == keys[:-1], [False]])
        tied = np.flatnonzero(same[1:] | same[:-1])
        weights = np.where(is_particle[tied], 1 / len(x), -1 / len(y))
        totals = np.concatenate([[0], weights.cumsum()])
        edges = np.append(np.flatnonzero(~same[tied]), len(tied))
        ends = np.repeat(totals[edges[:-1]] + totals[edges[1:]], np.diff(edges))
        out[pairs[tied, 0]] += totals[:-1] + totals[1:] - ends
        return out[: len(x)]

    with ThreadPoolExecutor(2) as threads:
        slopes = np.stack(list(threads.map(slope, directions)))
    return slopes.T @ (directions * (SLICING_CONSTANTS[x.shape[1]] / len(directions)))


@jax.jit
def gradient_jax(x, y, directions):
    points = jnp.concatenate([x, y])
    places = jnp.arange(len(points), dtype=jnp.int32)

    def slope(direction):
        packed = jnp.sort(
            ordered(points @ direction).astype(jnp.int64) << 32 | places, stable=False
        )
        indices, changes = packed.astype(jnp.int32), jnp.diff(packed >> 32) != 0
        weights = jnp.where(indices < len(x), 1 / len(x), -1 / len(y))
        totals = jnp.concatenate([jnp.zeros(1), weights.cumsum()])
        first = jax.lax.cummax(jnp.where(jnp.append(True, changes), places, 0))
        last = jax.lax.cummin(
            jnp.where(jnp.append(changes, True), places, len(points)), reverse=True
        )
        slopes = -(totals[first] + totals[last + 1]).astype(x.dtype)
        return jnp.zeros(len(x), x.dtype).at[indices].set(slopes, mode="drop")

    slopes = jax.vmap(slope)(directions)
    return slopes.T @ (directions * (SLICING_CONSTANTS[x.shape[1]] / len(directions)))


def peer_step(gradient, x, y, random):
    x, momenta = x.copy(), np.zeros_like(x)

    def step():
        field = np.asarray(gradient(x, y, frames(random, SLICES, x.shape[1])))
        momenta[:] = MOMENTUM * momenta + (1 - MOMENTUM) * field
        x[:] -= momenta * (STEP_SIZE / np.sqrt(np.einsum("ik,ik->i", momenta, momenta)))[:, None]

    return step


def sliced_energy(context, target, slices):
    objective = discrepancy(context, "energy", 1, target)
    objective.set_slices(slices)
    return objective


def our_step(context, x, y):
    particles, norm = Particles(x, context=context), Norm.lp(2, context=context)
    stepper = Stepper(particles, norm, 0, STEP_SIZE)
    stepper.set_momentum(MOMENTUM)
    return partial(stepper.run, sliced_energy(context, y, SLICES), 1)


def clouds(random, count, dimension):
    return [random.normal(mean, size=(count, dimension)).astype(np.float32) for mean in (0, 0.5)]


def check_peer(context, gradient, random):
    """The sides draw their own directions, so they agree to rounding only on a line."""
    for count, dimension, slices, tolerance in ((20_000, 1, 1, 1e-5), (200, 3, 1500, 0.05)):
        x, y = (np.round(10 * cloud + 100) for cloud in clouds(random, count, dimension))
        ours = gradient_call(sliced_energy(context, y, slices), x)
        check_agreement(ours(), gradient(x, y, frames(random, slices, dimension)), tolerance)


def rows(context):
    random = np.random.default_rng(0)
    check_peer(context, gradient_numpy, random)
    check_peer(context, gradient_jax, random)
    x, y = clouds(random, 1_000_000, 3)
    ours, smaller = our_step(context, x, y), our_step(context, x[:100_000], y[:100_000])
    seconds, smaller_seconds, numpy_seconds = peers.race(
        [ours, smaller, peer_step(gradient_numpy, x, y, random)]
    )
    compiled = gradient_jax.lower(x, y, frames(random, SLICES, 3)).compile()
    times = {"NumPy": numpy_seconds, "JAX": seconds_of(peer_step(compiled, x, y, random))}
    peer = min(times, key=times.__getitem__)
    work = f"Sliced energy step, N = M = 1,000,000, d = 3, {SLICES} slices, float32"
    note = ", ".join(f"{name} {taken:.2f} s" for name, taken in times.items())
    yield Row(
        work, seconds, peer, times[peer], required=4, note=note, megabytes=peak_megabytes(ours)
    )
    note = f"{seconds / smaller_seconds:.1f} times the time at 100,000"
    yield Row(work, seconds, "13 steps at 100,000", 13 * smaller_seconds, required=1, note=note)


def pixels(path):
    from matplotlib.image import imread

    image = imread(path)
    scale = 255 if image.dtype == np.uint8 else 1
    return image[..., :3].reshape(-1, 3).astype(np.float32) / scale


def sliced_distance(x, y):
    """The root mean square of W₂ along random lines, at as many quantiles as x has points."""
    picks = ((np.arange(len(x)) + 0.5) * len(y) / len(x)).astype(int)
    lines = frames(np.random.default_rng(0), 192, 3)
    return np.sqrt(np.mean([np.mean((np.sort(x @ u) - np.sort(y @ u)[picks]) ** 2) for u in lines]))


def photograph_rows(context, source_path, target_path):
    source, target = pixels(source_path), pixels(target_path)
    moved, steps = source.copy(), 300

    def transfer():
        objective = sliced_energy(context, target, SLICES)
        particles = Particles(moved, copy=False, context=context)
        stepper = Stepper.auto(particles, objective, steps)
        stepper.run(objective, steps)

    seconds = seconds_of(transfer)
    before, after = sliced_distance(source, target), sliced_distance(moved, target)
    if not after <= 0.01:
        raise AssertionError(f"the transfer ends at a sliced W₂ of {after:.2g}, above 0.01")
    direct_seconds = seconds_of(gradient_call(sliced_energy(context, target, 0), source))
    work = f"Colour transfer, {len(source):,} pixels, {steps} automatic steps, {SLICES} slices"
    note = f"sliced W₂ from {before:.2f} to {after:.2g}"
    yield Row(work, seconds, "two direct gradients", 2 * direct_seconds, required=1, note=note)
