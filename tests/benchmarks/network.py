"""The gradient of the mean-field network with plain tanh neurons and the squared loss."""

import jax
import jax.numpy as jnp
import numpy as np
import peers
import torch
from calls import gradient_call
from liblmo import Objective
from report import check_agreement, race_peers

# N, M, d, the precision, and the least ratio.
CASES = [
    (100, 1000, 2, np.float64, 4),
    (1024, 4096, 100, np.float32, 1.8),
    (1024, 4096, 100, np.float64, 2.5),
]


def network_jax_blocked(x, z, y, block):
    """The gradient by hand and in blocks of rows, which spares JAX an N x M array."""

    def gradient(x, z, y):
        def add(total, data):
            inputs, labels = data
            h = jnp.tanh(inputs @ x.T)
            return total + (1 - h * h).T @ (inputs * (h.mean(1) - labels)[:, None]), None

        blocks = z.reshape(-1, block, z.shape[1]), y.reshape(-1, block)
        return jax.lax.scan(add, jnp.zeros_like(x), blocks)[0] * (2 / len(z))

    return peers._compiled(gradient, x, z, y)


def network_torch(x, z, y, block):
    """The same in PyTorch, in place."""
    x, z, y = map(torch.from_numpy, (x, z, y))

    def call():
        gradient = torch.zeros_like(x)
        for inputs, labels in zip(z.split(block), y.split(block), strict=True):
            h = (inputs @ x.T).tanh_()
            pulls = inputs * (h.mean(1) - labels)[:, None]
            gradient.addmm_(h.square_().T, pulls, alpha=-1).add_(pulls.sum(0))
        return gradient.mul_(2 / len(z))

    return call


def rows(context):
    random = np.random.default_rng(0)
    for n, m, d, dtype, required in CASES:
        x = random.normal(size=(n, d)).astype(dtype)
        z = random.normal(scale=d**-0.5, size=(m, d)).astype(dtype)
        y = np.sin(z @ random.normal(size=d)).astype(dtype)
        network = Objective.network(
            z, y, activation="tanh", loss="squared", bias=False, outputs=0, context=context
        )
        ours = gradient_call(network, x)
        block = min(m, 1024)
        automatic = {"jax.grad": peers.network_jax(x, z, y)}
        by_hand = {
            "JAX, by hand": network_jax_blocked(x, z, y, block),
            "PyTorch, by hand": network_torch(x, z, y, block),
        }
        for other in (automatic | by_hand).values():
            check_agreement(ours(), other(), 100 * np.finfo(dtype).eps)
        work = f"tanh network gradient, N = {n:,}, M = {m:,}, d = {d}, {dtype.__name__}"
        details = {"required": required, "multiply_adds": 2 * n * m * d, "dtype": dtype}
        yield race_peers(work, ours, automatic, **details)
        yield race_peers(work, ours, by_hand, **details)
