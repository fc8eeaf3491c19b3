"""What the Python package costs over C, and the package as a PyTorch loss and optimiser."""

import os
import subprocess
from functools import partial

import liblmo
import liblmo.torch
import numpy as np
import torch
from peers import race
from report import BUILD, Row, check_agreement, race_peers


def from_c(clouds):
    """The least time of one call, and the value."""
    command = [BUILD / "tests/python/mmd_from_c", *map(str, clouds.shape[1:]), "0.5"]
    # A new process would return its heap to the system after each call, which this one does not.
    heap = {"MALLOC_TRIM_THRESHOLD_": str(2**26), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
    output = subprocess.check_output(command, input=clouds.tobytes(), env=os.environ | heap)
    seconds, half = np.frombuffer(output)[:2]
    return seconds, 2 * half


def call_rows(_context):
    for count in (10, 1000):
        clouds = np.random.default_rng(0).normal(size=(2, count, 3))
        ours = partial(liblmo.mmd, *clouds)
        assert ours().value == from_c(clouds)[1]
        turns = [(race([ours])[0], from_c(clouds)[0]) for _ in range(3)]
        seconds, in_c = np.min(turns, axis=0)
        required = in_c / (in_c + 30e-6) if count == 10 else 1 / 1.1
        work, note = (
            f"liblmo.mmd, N = M = {count:,}, d = 3, float64",
            f"{(seconds - in_c) * 1e6:.1f} µs more",
        )
        yield Row(work, seconds, "the same from C", in_c, round(required, 2), note=note)


def backward(loss, x, y):
    def call():
        value = loss(x, y)
        return value.item(), torch.autograd.grad(value, x)[0].numpy()

    return call


def loss_rows(context):
    """GeomLoss's value is half of MMD². Its tensorized back end is many times slower than these."""
    from geomloss import SamplesLoss

    x, y = torch.randn(2, 10_000, 3, generator=torch.Generator().manual_seed(0))
    x, y = x.clone().requires_grad_(), y + 0.5
    for kernel in ("energy", "gaussian"):
        ours = backward(
            partial(liblmo.torch.mmd, kernel=kernel, bandwidth=1, context=context), x, y
        )
        others = {
            f"GeomLoss, {backend}": backward(SamplesLoss(kernel, blur=1, backend=backend), x, y)
            for backend in ("online", "multiscale")
        }
        for other in others.values():
            for mine, theirs in zip(ours(), other(), strict=True):
                check_agreement(np.array(mine) / 2, theirs, 1e-3)
        work = f"PyTorch loss and backward, {kernel}, N = M = 10,000, d = 3, float32"
        yield race_peers(work, ours, others, required=20)


def batch_rows(context):
    """The notes give each side's error, beside a divergence that is solved to rounding."""
    from geomloss import SamplesLoss

    x, y = torch.randn(2, 64, 64, 3, generator=torch.Generator().manual_seed(0))
    x, y = x.clone().requires_grad_(), y + 0.5
    for name, length in (("energy", 1), ("gaussian", 1), ("sinkhorn", 0.05), ("sinkhorn", 0.3)):
        if name == "sinkhorn":
            loss = partial(liblmo.torch.sinkhorn, blur=length, context=context)
            right, factor = loss(x, y, tolerance=0).sum().item(), 1
        else:
            loss = partial(liblmo.torch.mmd, kernel=name, bandwidth=length, context=context)
            right, factor = loss(x.double(), y.double()).sum().item(), 2
        peer = SamplesLoss(name, blur=length, backend="tensorized")
        ours = backward(lambda x, y, loss=loss: loss(x, y).sum(), x, y)
        theirs = backward(lambda x, y, peer=peer: peer(x, y).sum(), x, y)
        note = (
            f"errors {abs(ours()[0] / right - 1):.0e}, {abs(factor * theirs()[0] / right - 1):.0e}"
        )
        work = f"PyTorch loss and backward, {name} at {length}, 64 clouds of 64 x 3, float32"
        yield race_peers(work, ours, {"GeomLoss": theirs}, required=1, note=note)


def muon_rows(_context):
    for shape in ((256, 256), (768, 3072)):
        gradient = torch.randn(shape, generator=torch.Generator().manual_seed(0))
        parameters = [torch.zeros(shape, requires_grad=True) for _ in range(2)]
        steps = []
        for kind, parameter in zip((liblmo.torch.Muon, torch.optim.Muon), parameters, strict=True):
            parameter.grad = gradient
            steps.append(kind([parameter]).step)
            steps[-1]()
        check_agreement(*(each.detach().numpy() for each in parameters), 0.1)
        work = f"a step of Muon, {shape[0]:,} x {shape[1]:,}, float32"
        yield race_peers(work, steps[0], {"torch.optim.Muon, in bf16": steps[1]})
