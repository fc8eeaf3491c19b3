"""The first OpenCL device: its sums are checked against f64 on the CPU, and then timed.

liblmo goes from host arrays to a host array, and the peers' arrays stay on the card. They need
their builds for CUDA. A device that is no GPU gets a small problem, and meets the peers on the CPU.
"""

import subprocess
from functools import partial

import liblmo
import numpy as np
from report import BUILD, Row, check_agreement


def torch_peers(x, y, width, place):
    import peers

    calls = {"PyTorch": peers.mmd_torch(x, y, width, 2000, place)}
    if x.shape[1] <= 64 and place == "cuda":
        calls["KeOps"] = peers.mmd_keops(x, y, width, place)
    # Fetching one row waits for the card.
    return {name: lambda call=call: call()[:1].cpu().numpy() for name, call in calls.items()}


def jax_peers(x, y, width):
    import jax
    import peers

    forms = [peers.gaussian_by_products] + [peers.gaussian_by_axes] * (x.shape[1] <= 10)
    calls = {}
    for form in forms:

        def call(find=peers.mmd_jax(x, y, width, 2000, form)):  # noqa: B008
            return np.asarray(find()[0, :1])

        calls[f"JAX, {form.__name__.removeprefix('gaussian_').replace('_', ' ')}"] = call
    return calls if (jax.default_backend() == "cpu") != ("gpu:0" in liblmo.devices()) else {}


def sum_rows(context):
    import jax
    import torch
    from peers import race

    if not liblmo.devices():
        print("There is no OpenCL device: see docs/gpu.md.")
        return
    name, description = next(iter(liblmo.devices().items()))
    is_gpu = name.startswith("gpu")
    device = liblmo.Context(context.threads, device=name)
    for d in (3, 10, 30, 64, 384):
        count = 100_000 if is_gpu else 4000 if d == 3 else 2000
        x, y = np.random.default_rng(0).normal(size=(2, count, d)).astype(np.float32)
        y, width = y + np.float32(0.3), (d / np.log(2)) ** 0.5  # a typical pair has 1/2

        def objective_on(context, dtype, y=y, width=width):
            target = liblmo.Particles(y.astype(dtype), context=context)
            return liblmo.Objective.mmd(liblmo.Kernel("gaussian", width), target)

        objective, particles = objective_on(device, np.float32), liblmo.Particles(x, context=device)
        ours = partial(objective.gradient, particles)
        wide = liblmo.Particles(x.astype(np.float64), context=context)
        right = objective_on(context, np.float64).gradient_at(wide, wide.positions[::100])
        error = np.linalg.norm(ours()[::100] - right) / np.linalg.norm(right)
        assert objective.method == "device" and error < 1e-4, (objective.method, error)

        with jax.default_matmul_precision("highest"):  # f32, and not TF32
            calls = jax_peers(x, y, width)
            if not is_gpu or torch.cuda.is_available():
                calls |= torch_peers(x, y, width, "cuda" if is_gpu else "cpu")
            for call in calls.values():
                check_agreement(right[:1], call(), 1e-2)
            seconds, *others = race([ours, *calls.values()], rounds=2)
        peer_seconds, peer = min(zip(others, calls, strict=True), default=(np.nan, ""))
        work = f"Gaussian MMD gradient on {description}, N = M = {count:,}, d = {d}, float32"
        goal = 2 if is_gpu and calls else None
        yield Row(work, seconds, peer, peer_seconds, goal, note=f"error {error:.0e}")


def serial_rows(_context):
    """What no device and no number of threads can shorten. The goal is under 5%."""
    for task in ("summary", "rows", "match", "comparison", "sinkhorn"):
        rows, dimensions = (100_000, (2, 3)) if task == "sinkhorn" else (1_000_000, (2, 3, 10))
        for d in dimensions:
            command = [BUILD / "tests/benchmarks/serial", task, str(rows), str(d)]
            seconds, serial = map(float, subprocess.check_output(command).split())
            note = f"{serial / seconds:.1%} is serial"
            yield Row(f"{task}, {rows:,} x {d}, on one thread", seconds, "", np.nan, note=note)
