import copy
import io

import liblmo.torch
import pytest
import torch
from liblmo.torch import Muon, Scion, Stepper
from torch.testing import assert_close


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def train(make, start, gradients, each_step=lambda optimiser: None):
    parameter = start.clone().requires_grad_()
    optimiser = make([parameter])
    for gradient in gradients:
        parameter.grad = gradient + 0.1 * parameter.detach()
        optimiser.step()
        each_step(optimiser)
    return parameter.detach()


def test_the_losses_pass_the_check_of_gradients():
    x, y = (torch.randn(n, 2, dtype=torch.float64, requires_grad=True) for n in (5, 4))
    a, b = torch.rand(5), torch.rand(4)
    assert torch.autograd.gradcheck(lambda x, y: 3 * liblmo.torch.mmd(x, y), (x, y))
    assert torch.autograd.gradcheck(lambda x, y: liblmo.torch.mmd(x, y, "imq", 1, a, b), (x, y))
    assert torch.autograd.gradcheck(lambda x: liblmo.torch.drmmd(x, y.detach(), bandwidth=1), x)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64])
def test_a_loss_keeps_the_type(dtype):
    x, y = torch.randn(2, 6, 3, dtype=dtype).unbind()
    loss = liblmo.torch.mmd(x.requires_grad_(), y)
    loss.backward()
    u, v = x.detach().double(), y.double()
    energy = 2 * torch.cdist(u, v).mean() - torch.cdist(u, u).mean() - torch.cdist(v, v).mean()
    assert_close(loss, energy.to(dtype))
    assert x.grad.dtype == dtype


def test_a_missing_gradient_is_an_error_and_not_zero():
    x = torch.randn(3, 2, requires_grad=True)
    with pytest.raises(NotImplementedError, match="target"):
        liblmo.torch.drmmd(x, x + 1)
    with pytest.raises(NotImplementedError, match="weights"):
        liblmo.torch.mmd(x, x, x_weights=x[:, 0] ** 2)


def gap_from_pytorchs_muon(shape, settings):
    """After 20 steps, as a share of the distance travelled."""
    start, gradients = torch.randn(shape) / 10, torch.randn(20, *shape)
    ours, theirs = (
        train(lambda p, kind=kind: kind(p, **settings), start, gradients)
        for kind in (Muon, torch.optim.Muon)
    )
    return (ours - theirs).norm() / (theirs - start).norm()


@pytest.mark.parametrize("shape", [(96, 32), (32, 96)])
def test_muon_follows_pytorchs(shape):
    assert gap_from_pytorchs_muon(shape, {}) < 0.01


@pytest.mark.parametrize("shape", [(96, 32), (32, 96)])
@pytest.mark.parametrize(
    "settings",
    [
        {"lr": 0.02},
        {"lr": 0.02, "adjust_lr_fn": "match_rms_adamw", "nesterov": False},
        {"lr": 0.02, "momentum": 0, "weight_decay": 0, "adjust_lr_fn": "spectral_unclamped"},
        {"lr": 0.02, "ns_steps": 3, "ns_coefficients": (2, -1.5, 0.5)},
    ],
)
def test_the_gap_is_pytorchs_rounding_to_bfloat16(shape, settings, monkeypatch):
    monkeypatch.setattr(torch, "bfloat16", torch.float32)
    assert gap_from_pytorchs_muon(shape, settings) < 1e-5


def five_steps(g):
    u, s, vt = torch.linalg.svd(g.flatten(1), full_matrices=False)
    s = s / s.norm()
    for _ in range(5):
        s = 3.4445 * s - 4.775 * s**3 + 2.0315 * s**5
    return (u * s @ vt).view(g.shape)


def unit(g, axis):
    return g / g.norm(dim=axis, keepdim=True)


@pytest.mark.parametrize(
    ("shape", "norm", "options", "oracle"),
    [
        ((4, 9), "Auto", {}, lambda g: five_steps(g) * 2 / 3),
        ((4, 9), "Spectral", {"max": True}, five_steps),
        ((4, 9), "Spectral", {"normalized": False}, lambda g: five_steps(g) * 2),
        ((4, 9, 3, 3), "Auto", {}, lambda g: five_steps(g) * 2 / 3 / 9),
        ((4, 9, 5), "SpectralConv", {}, lambda g: five_steps(g) * 2 / 3 / 5),
        ((4,), "Auto", {}, lambda g: unit(g, 0) * 2),
        ((4, 9), "ColNorm", {}, lambda g: unit(g, 0) * 2),
        ((4, 9), "ColNorm", {"transpose": True, "normalized": True}, lambda g: unit(g, 1) * 3 / 4),
        ((4, 9), "RowNorm", {}, lambda g: unit(g, 1) / 3),
        ((4, 9), "RowNorm", {"transpose": True}, lambda g: unit(g, 0) / 2),
        ((4, 9), "Sign", {}, lambda g: g.sign() / 9),
    ],
)
def test_scion_follows_its_definition(shape, norm, options, oracle):
    start, gradients = torch.randn(shape).double(), torch.randn(5, *shape).double()
    for is_free in (False, True):
        x, mean = start, 0
        for gradient in gradients:
            mean = 0.9 * mean + 0.1 * (gradient + 0.1 * x)
            x = (1 if is_free else 0.95) * x - 0.05 * 3 * oracle(mean)
        arguments = (0.05, 0.1, norm, options, 3, is_free)
        assert_close(train(lambda p, given=arguments: Scion(p, *given), start, gradients), x)


def test_scion_starts_on_the_boundary():
    layer, convolution = torch.nn.Linear(9, 4), torch.nn.Conv2d(9, 4, 3)
    Scion([*layer.parameters(), convolution.weight], scale=3).init()
    assert_close(torch.linalg.svdvals(layer.weight), torch.full([4], 2.0))
    assert_close(torch.linalg.svdvals(convolution.weight[..., 1, 2]), torch.full([4], 2 / 9))
    assert not layer.bias.any()


def test_the_stepper_is_sgd_under_a_schedule_that_reaches_zero():
    start, gradients = torch.randn(5, 3), torch.randn(6, 5, 3)
    ends = []
    for make in (lambda p: Stepper(p, 0.1, tau=1), lambda p: torch.optim.SGD(p, 0.1)):
        rates = iter([0, 0.3, 0.2, 0, 0.1, 0])
        ends.append(
            train(make, start, gradients, lambda o, r=rates: o.param_groups[0].update(lr=next(r)))
        )
    assert_close(*ends)


def test_rows_step_each_by_itself():
    gradients = torch.randn(1, 5, 3)
    end = train(lambda p: Stepper(p, 0.5, rows=True), torch.zeros(5, 3), gradients)
    assert_close(end, -0.5 * unit(gradients[0], 1))


def test_a_change_of_norm_keeps_the_momentum():
    gradients = torch.tensor([[9.0], [-1.0]])
    end = train(
        lambda p: Scion(p, 1, 0.5, unconstrained=True),
        torch.zeros(1),
        gradients,
        lambda optimiser: optimiser.param_groups[0].update(scale=2),
    )
    assert end.item() == -3


def test_an_optimiser_survives_saving_copying_and_new_memory():
    start, gradients = torch.randn(6, 4), torch.randn(6, 6, 4)
    expected = train(Muon, start, gradients)

    def reload(optimiser):
        file = io.BytesIO()
        torch.save(optimiser.state_dict(), file)
        optimiser.state.clear()
        optimiser.load_state_dict(torch.load(io.BytesIO(file.getvalue())))

    def adopt_a_copy(optimiser):
        (parameter,), twin = optimiser.param_groups[0]["params"], copy.deepcopy(optimiser)
        optimiser.state.clear()
        optimiser.load_state_dict(twin.state_dict())
        parameter.data = parameter.data.T.contiguous().T

    for change in (reload, adopt_a_copy):
        assert torch.equal(train(Muon, start, gradients, change), expected)


def test_autograd_sees_that_a_step_changed_the_parameter():
    parameter = torch.ones(2, requires_grad=True)
    stale, parameter.grad = (parameter**2).sum(), torch.ones(2)
    Stepper([parameter], 0.1).step()
    with pytest.raises(RuntimeError, match="modified"):
        stale.backward()
