"""Kernel flows in low dimension. Like every benchmark module, it offers rows(context)."""

import numpy as np
import peers
from report import check_agreement, race_peers


def rows(context):
    random = np.random.default_rng(0)
    for dtype in (np.float32, np.float64):
        x, y = (random.normal(mean, size=(10_000, 3)).astype(dtype) for mean in (0, 0.5))
        ours = context.gradient(context.discrepancy("gaussian", 1, y), x)
        jax = peers.mmd_jax(x, y, 1.0, 100)
        check_agreement(ours(), jax(), 2e-4)
        work = f"Gaussian MMD gradient, N = M = 10,000, d = 3, {dtype.__name__}"
        yield race_peers(work, ours, {"JAX": jax}, required=6)
