"""liblmo's side of a race: calls whose set-up is done, as a peer's compilation is."""

import numpy as np
from liblmo import Kernel, Objective, Particles

KERNELS = ["energy", "gaussian", "imq", "laplace", "matern32", "matern52"]


def discrepancy(context, kernel, bandwidth, target, lam=None):
    """MMD, or with `lam` DrMMD, to the rows of `target`."""
    radial, cloud = Kernel(kernel, bandwidth), Particles(target, context=context)
    return Objective.mmd(radial, cloud) if lam is None else Objective.drmmd(radial, cloud, lam)


def gradient_call(objective, positions):
    """A call that computes the gradient at `positions`, and returns it."""
    particles, out = Particles(positions, context=objective.context), np.empty_like(positions)
    return lambda: objective.gradient(particles, out=out)
