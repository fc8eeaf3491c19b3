"""Exact kernel flows."""

from dataclasses import replace

import numpy as np
import peers
from calls import discrepancy, gradient_call
from liblmo import Norm, Particles, Stepper
from report import check_agreement, race_peers

# XLA's speed on each form of the kernel varies severalfold between processors. The required ratios
# were set against the first; the second group is there so that the table has JAX at its best.
FORMS = {
    "JAX, broadcast": [peers.gaussian_by_broadcast],
    "JAX, tuned": [peers.gaussian_by_axes, peers.gaussian_by_products],
}


def clouds(count, dimension, dtype):
    random = np.random.default_rng(0)
    return [random.normal(mean, size=(count, dimension)).astype(dtype) for mean in (0, 0.5)]


def fastest(calls):
    return calls[int(np.argmin(peers.race(calls, rounds=1)))] if len(calls) > 1 else calls[0]


def gradient_row(context, x, y, bandwidth, others, **details):
    ours = gradient_call(discrepancy(context, "gaussian", bandwidth, y), x)
    for other in others.values():
        check_agreement(ours(), other(), 2e-4 if x.dtype == np.float32 else 1e-10)
    (count, d), dtype = x.shape, x.dtype.type
    work = f"Gaussian MMD gradient, N = M = {count:,}, d = {d}, {dtype.__name__}"
    # A distance and a pull for each pair, and one distance for both orders among the particles.
    return race_peers(work, ours, others, multiply_adds=3.5 * count**2 * d, dtype=dtype, **details)


def low_dimension_rows(context):
    for dtype in (np.float32, np.float64):
        x, y = clouds(10_000, 3, dtype)
        for name, forms in FORMS.items():
            calls = [peers.mmd_jax(x, y, 1.0, block, form) for form in forms for block in (50, 200)]
            required = 6 if "broadcast" in name else None
            yield gradient_row(context, x, y, 1.0, {name: fastest(calls)}, required=required)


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

    for name, forms in FORMS.items():
        calls = [peers.drmmd_descent_jax(x, y, bandwidth, lam, step_size, steps, f) for f in forms]
        other = fastest(calls)
        check_agreement(ours(), other(), 1e-6)
        required = 5 if "broadcast" in name else None
        row = race_peers("three-rings DrMMD step, float64", ours, {name: other}, required=required)
        yield replace(row, seconds=row.seconds / steps, peer_seconds=row.peer_seconds / steps)


def high_dimension_rows(context):
    for d, dtype, required in (
        (64, np.float32, 1.2),
        (784, np.float32, 1.0),
        (64, np.float64, 2.5),
    ):
        x, y = clouds(4096, d, dtype)
        s, blocks = d**0.5, (64, 128, 512) if d < 100 else (256, 1024)
        others = {
            "JAX": fastest([peers.mmd_jax(x, y, s, b, peers.gaussian_by_products) for b in blocks]),
            "PyTorch": fastest([peers.mmd_torch(x, y, s, b) for b in blocks]),
        }
        yield gradient_row(context, x, y, s, others, required=required)
