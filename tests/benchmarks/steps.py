"""A whole step on a million particles, when the gradient costs nothing."""

from functools import partial

import numpy as np
from liblmo import Norm, Particles, Stepper
from report import race_peers


def rows(context):
    random = np.random.default_rng(0)
    for d, p, temperature in ((3, 2.0, 0.0), (3, 2.0, 1.0), (32, np.inf, 1.0)):
        x, gradients = random.standard_normal((2, 1_000_000, d), np.float32)
        particles, norm = Particles(x, copy=False, context=context), Norm.lp(p, context=context)
        stepper = Stepper(particles, norm, 0, 1e-3)
        stepper.set_momentum(0.9)
        stepper.set_temperature(temperature)
        # The least that a step touches: it reads three arrays of this size and writes two.
        source, copy = np.ones((2, x.nbytes * 5 // 2), np.uint8)
        yield race_peers(
            f"step with momentum{' and noise' * (temperature > 0)}, ℓ{'2' if p == 2 else '∞'}, "
            f"N = 1,000,000, d = {d}, float32",
            partial(stepper.step, gradients),
            {"a copy of as many bytes": lambda to=copy, source=source: np.copyto(to, source)},
        )
