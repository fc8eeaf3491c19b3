"""Exact kernel flows."""

from dataclasses import replace

import numpy as np
import peers
from calls import discrepancy, gradient_call
from liblmo import Norm, Particles, Stepper, _core
from report import check_agreement, race_peers

# XLA's speed on each form of the kernel varies severalfold between processors, so all are tried.
FORMS = (peers.gaussian_by_axes, peers.gaussian_by_products)


def clouds(count, dimension, dtype):
    random = np.random.default_rng(0)
    return [random.normal(mean, size=(count, dimension)).astype(dtype) for mean in (0, 0.5)]


def fastest(calls):
    return calls[int(np.argmin(peers.race(calls, rounds=1)))] if len(calls) > 1 else calls[0]


def goal(context, ratio):
    """The peers keep their own instruction set, so the goals are for the widest."""
    return ratio if context.isa == "avx512" else None


def gradient_row(context, x, y, bandwidth, others, **details):
    ours = gradient_call(discrepancy(context, "gaussian", bandwidth, y), x)
    for other in others.values():
        check_agreement(ours(), other(), 2e-4 if x.dtype == np.float32 else 1e-10)
    (count, d), dtype = x.shape, x.dtype.type
    work = f"Gaussian MMD gradient, N = M = {count:,}, d = {d}, {dtype.__name__}"
    # A distance and a pull for each pair, and one distance for both orders among the particles.
    return race_peers(work, ours, others, multiply_adds=3.5 * count**2 * d, dtype=dtype, **details)


def best_peers_row(context, count, d, dtype, blocks, required):
    x, y = clouds(count, d, dtype)
    s, forms = (1.0, FORMS) if d <= 3 else (d**0.5, FORMS[1:])
    others = {
        "JAX": fastest([peers.mmd_jax(x, y, s, b, form) for form in forms for b in blocks]),
        "PyTorch": fastest([peers.mmd_torch(x, y, s, b) for b in blocks]),
    }
    return gradient_row(context, x, y, s, others, required=goal(context, required))


def low_dimension_rows(context):
    for dtype in (np.float32, np.float64):
        yield best_peers_row(context, 10_000, 3, dtype, (50, 200), 6.5)


def middle_dimension_rows(context):
    for d in (10, 30):
        yield best_peers_row(context, 10_000, d, np.float32, (50, 200), 4)


def library_rows(context):
    x, y = clouds(10_000, 3, np.float32)
    for name, peer in (("KeOps", peers.mmd_keops), ("GeomLoss", peers.mmd_geomloss)):
        yield gradient_row(context, x, y, 1.0, {name: peer(x, y, 1.0)})


def rings_rows(context):
    angles = 2 * np.pi * np.arange(100) / 100
    y = np.concatenate(
        [0.3 * np.c_[np.cos(angles), np.sin(angles)] - [0, 0.75 * k] for k in range(3)]
    )
    x = np.random.default_rng(0).normal([0, -0.3], 0.01, y.shape)
    bandwidth, lam, step_size, steps = 0.15, 1e-3, 2e-4, 200
    moved = x.copy()
    particles, norm = Particles(moved, copy=False, context=context), Norm.lp(2, context=context)
    stepper = Stepper(particles, norm, 1, step_size)
    objective = discrepancy(context, "gaussian", bandwidth, y, lam)

    def ours():
        moved[:] = x
        stepper.run(objective, steps)
        return moved

    other = fastest(
        [peers.drmmd_descent_jax(x, y, bandwidth, lam, step_size, steps, f) for f in FORMS]
    )
    check_agreement(ours(), other(), 1e-6)
    row = race_peers(
        "three-rings DrMMD step, float64", ours, {"JAX": other}, required=goal(context, 5)
    )
    yield replace(row, seconds=row.seconds / steps, peer_seconds=row.peer_seconds / steps)


def high_dimension_rows(context):
    yield best_peers_row(context, 4096, 64, np.float32, (64, 128, 512), 2.5)
    yield best_peers_row(context, 4096, 64, np.float64, (64, 128, 512), 2.1)
    yield best_peers_row(context, 4096, 784, np.float32, (256, 1024), 1.3)


def witness_row(context, count, places, blocks, with_gradient):
    d, s = 300, 300**0.5
    x, y = clouds(count // 2, d, np.float32)
    at = np.random.default_rng(1).normal(size=(places, d)).astype(np.float32)
    objective, particles = discrepancy(context, "gaussian", s, y), Particles(x, context=context)
    values, gradient = np.empty(places, np.float32), np.empty_like(at) if with_gradient else None

    def ours():  # Objective.witness() always finds the gradient too
        _core.objective_witness(objective._handle, particles._handle, at, values, gradient)
        return (values, gradient)[: 1 + with_gradient]

    field = np.r_[x, y], np.repeat(np.float32([2, -2]) / count, count // 2), at, s
    others = {
        "JAX": fastest([peers.witness_jax(*field, b, with_gradient) for b in blocks]),
        "PyTorch": fastest([peers.witness_torch(*field, b, with_gradient) for b in blocks]),
    }
    for other in others.values():
        for mine, theirs in zip(ours(), other(), strict=True):
            check_agreement(mine, theirs, 2e-4)
    what = "the witness and its gradient" if with_gradient else "the witness"
    work = f"{what} of {count:,} points at {places:,}, d = {d}, float32"
    multiply_adds = (1 + with_gradient) * count * places * d
    return race_peers(
        work, ours, others, required=1.2, multiply_adds=multiply_adds, dtype=np.float32
    )


def witness_rows(context):
    """Few points against many, either way round."""
    for with_gradient in (False, True):
        yield witness_row(context, 200, 8000, (250, 1000, 8000), with_gradient)
        yield witness_row(context, 8000, 200, (50, 200), with_gradient)
