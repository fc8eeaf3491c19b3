"""The spectral oracle: Muon's steps, the exact polar factor, and many small matrices."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import peers
import torch
from liblmo import Norm
from report import check_agreement, race_peers

A, B, C = 3.4445, -4.775, 2.0315


def oracle(context, g, method):
    """A call that gives minus the polar factor of a matrix, or of each in a stack of them."""
    norm = Norm.matrix("spectral", *g.shape[-2:], context=context)
    norm.set_polar_method(method)
    gradients = g.reshape(-1, g.shape[-2] * g.shape[-1])
    return partial(norm.oracle, gradients, out=np.empty_like(gradients))


def in_jax(function, g):
    compiled, g = jax.jit(function), jnp.asarray(g)
    return lambda: compiled(g).block_until_ready()


def muon_jax(g):
    x = g / jnp.linalg.norm(g)
    for _ in range(5):
        a = x @ x.T
        x = A * x + (B * a + C * a @ a) @ x
    return x


def polar_jax(g):
    u, _, vt = jnp.linalg.svd(g, full_matrices=False)
    return u @ vt


def muon_bf16(g):
    """Muon as its users run it, from f32 gradients to an f32 direction."""
    g = torch.from_numpy(g)

    def call():
        x = (g / g.norm()).bfloat16()
        for _ in range(5):
            a = x @ x.T
            x = torch.addmm(x, torch.addmm(a, a, a, beta=B, alpha=C), x, beta=A)
        return x.float()

    return call


def race(work, ours, others, tolerance, **details):
    for other in others.values():
        check_agreement(-ours(), other(), tolerance)
    return race_peers(work, ours, others, **details)


def muon_multiply_adds(rows, cols):
    """A symmetric product counts half. A wide matrix takes runs of three and two steps."""
    runs = 5 if rows == cols else 2
    return rows**2 * (1.5 * runs * cols + (10 - 1.5 * runs) * rows)


def muon_rows(context):
    random = np.random.default_rng(0)
    for shape, required in (((1024, 1024), 1.2), ((768, 3072), 1.8)):
        g = random.standard_normal(shape, np.float32)
        yield race(
            f"Muon's five steps, {shape[0]:,} x {shape[1]:,}, float32",
            oracle(context, g, "muon"),
            {"PyTorch": peers.muon_torch(g), "JAX": in_jax(muon_jax, g)},
            2e-4,
            required=required,
            multiply_adds=muon_multiply_adds(*shape),
            dtype=np.float32,
        )


def bf16_rows(context):
    """Where PyTorch has no fast bf16 product, the full size would take it many minutes."""
    random = np.random.default_rng(0)
    g = random.standard_normal((256, 256), np.float32)
    narrow, single = peers.race([muon_bf16(g), peers.muon_torch(g)], rounds=2)
    is_fast = narrow < 2 * single
    if is_fast:
        g = random.standard_normal((1024, 1024), np.float32)
    yield race(
        f"Muon's five steps, {len(g):,} x {len(g):,}, float32 against bfloat16",
        oracle(context, g, "muon"),
        {"PyTorch bf16": muon_bf16(g)},
        0.1,
        note="" if is_fast else "bf16 is slower than f32 in PyTorch on this processor",
    )


def exact_rows(context):
    random = np.random.default_rng(0)
    g = random.standard_normal((768, 3072), np.float32)
    yield race(
        "exact polar factor, 768 x 3,072, float32",
        oracle(context, g, "exact"),
        {"PyTorch": peers.polar_svd_torch(g)},
        2e-4,
        required=1.0,
    )


def small_rows(context):
    random = np.random.default_rng(0)
    for side in (3, 8):
        # Near-singular matrices would make the peers' f32 answers too rough to compare.
        g = random.standard_normal((100_000, side, side), np.float32)
        g += 3 * np.float32(side) * np.eye(side, dtype=np.float32)[random.permutation(side)]
        ours, copy = oracle(context, g, "exact"), np.empty_like(g)
        row = race(
            f"exact polar factors of 100,000 matrices, {side} x {side}, float32",
            ours,
            {"PyTorch": peers.polar_svd_torch(g), "JAX": in_jax(polar_jax, g)},
            2e-4,
        )
        (copying,) = peers.race([lambda g=g, copy=copy: np.copyto(copy, g)], rounds=2)
        row.note = f"{row.seconds / copying:.0f} times a plain copy of its bytes"
        yield row
