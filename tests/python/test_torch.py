import copy
import io

import liblmo.torch
import pytest
import torch
from liblmo.torch import Muon, Scion, Stepper
from torch.autograd import gradcheck
from torch.testing import assert_close

KERNELS = ["energy", "gaussian", "imq", "laplace", "matern32", "matern52"]
LOSSES = [liblmo.torch.mmd, liblmo.torch.drmmd, liblmo.torch.sinkhorn]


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
    assert gradcheck(lambda x, y: 3 * liblmo.torch.mmd(x, y), (x, y))
    assert gradcheck(lambda x, y: liblmo.torch.mmd(x, y, "imq", 1, a, b), (x, y))
    assert gradcheck(lambda x: liblmo.torch.drmmd(x, y.detach(), bandwidth=1), x)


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
    length, weights = x.norm(), x[:, 0] ** 2
    for loss, settings in [
        (liblmo.torch.mmd, {"slices": 4, "x_weights": weights}),
        (liblmo.torch.drmmd, {"y_weights": weights}),
        (liblmo.torch.drmmd, {"bandwidth": length}),
        (liblmo.torch.drmmd, {"lambda_": length}),
        (liblmo.torch.sinkhorn, {"x_weights": weights}),
        (liblmo.torch.sinkhorn, {"blur": length}),
        (liblmo.torch.sinkhorn, {"reach": length}),
    ]:
        with pytest.raises(NotImplementedError, match=list(settings)[-1]):
            loss(x, x.detach() + 1, **settings)
        with torch.no_grad():
            assert loss(x, x + 1, **settings) > 0


def learnt(*tensors):
    return tuple(each.double().requires_grad_() for each in tensors)


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_bandwidth_and_the_weights_can_be_learnt(kernel):
    x, y, a, b = torch.randn(5, 2) + 50, torch.randn(4, 2) + 50, torch.rand(5), 9 * torch.rand(4)
    inputs = learnt(x, y, torch.tensor(0.8), a, b)
    assert gradcheck(lambda x, y, *more: liblmo.torch.mmd(x, y, kernel, *more), inputs)
    assert gradcheck(
        lambda s: liblmo.torch.mmd(x[:, 0], y[:, 0].double(), kernel, s), learnt(torch.ones(1))
    )
    if kernel != "energy":
        assert gradcheck(lambda x, a: liblmo.torch.drmmd(x, y, kernel, 1, a), learnt(x, a))


def test_single_precision_gradients_in_the_bandwidth_and_weights_are_those_of_the_formula():
    x, y = torch.randn(300, 3) + 1000, 1.5 * torch.randn(200, 3) + 1000
    sigma, logits = torch.tensor(1.3, requires_grad=True), torch.randn(300, requires_grad=True)
    z, signed = torch.cat([x, y]).double(), torch.cat([logits.softmax(0), -torch.ones(200) / 200])
    gram = torch.exp(-((z[:, None] - z) ** 2).sum(2) / (2 * sigma**2))
    expected = torch.autograd.grad(signed.double() @ gram @ signed.double(), (sigma, logits))
    loss = liblmo.torch.mmd(x, y, "gaussian", sigma, logits.exp())
    assert_close(torch.autograd.grad(loss, (sigma, logits)), expected, rtol=1e-4, atol=1e-8)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_second_derivative_is_an_error_and_not_zero(loss):
    x, y = torch.randn(2, 4, 2).double()
    with pytest.raises(NotImplementedError, match="second"):
        torch.autograd.functional.hessian(lambda x: loss(x, y), x)
    value = loss(x.requires_grad_(), y)
    (gradient,) = torch.autograd.grad(value, x, create_graph=True)
    with pytest.raises(NotImplementedError, match="second"):
        (value + gradient.square().sum()).backward()
    # This differentiates the gradient too, but only in its factor.
    _, slope = torch.autograd.functional.jvp(lambda x: loss(x, y), x, y)
    assert_close(slope, (gradient * y).sum())


def test_half_precision_gradients_are_scaled_before_they_are_rounded():
    x, y = torch.randn(2, 8000, 3).half()
    exact, scaler = x.double().requires_grad_(), torch.amp.GradScaler("cpu")
    liblmo.torch.mmd(exact, y.double()).backward()
    scaler.scale(liblmo.torch.mmd(x.requires_grad_(), y)).backward()
    assert (x.grad.double() / scaler.get_scale() - exact.grad).norm() < 2**-11 * exact.grad.norm()


@pytest.mark.parametrize("loss", LOSSES)
def test_a_scaler_skips_the_step_of_an_overflow(loss):
    weight, (x, y) = torch.ones(2, requires_grad=True), torch.randn(2, 6, 2)
    optimiser, scaler = Stepper([weight], 0.1), torch.amp.GradScaler("cpu", init_scale=8)
    for size in (1e6, 1):
        optimiser.zero_grad()
        scaler.scale(loss((size * x * weight).half(), y.half())).backward()
        scaler.step(optimiser)
        scaler.update()
        assert (scaler.get_scale(), bool((weight == 1).all())) == (4, size > 1)
    with pytest.raises(ValueError, match="row 0"):
        loss(x * weight, y / 0)


def test_slices_are_drawn_afresh_from_pytorchs_generator():
    x, y = torch.randn(2, 50, 4).double()
    runs = []
    for _ in range(2):
        torch.manual_seed(1)
        runs.append(torch.stack([liblmo.torch.mmd(x, y, slices=2) for _ in range(400)]))
    assert torch.equal(*runs) and len(runs[0].unique()) == 400
    assert abs(runs[0].mean() - liblmo.torch.mmd(x, y)) < 4 * runs[0].std() / 20

    def sliced(x, y, bandwidth):
        torch.manual_seed(2)
        return liblmo.torch.mmd(x, y, bandwidth=bandwidth, slices=3)

    assert gradcheck(sliced, learnt(x[:5], y[:4], torch.tensor(2)))
    before = torch.get_rng_state()
    assert liblmo.torch.mmd(x, y, slices=2, seed=5) == liblmo.mmd(x, y, slices=2, seed=5).value
    assert torch.equal(torch.get_rng_state(), before)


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


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("shared", [(), ("y", "y_weights"), ("x",), ("x_weights",)])
def test_a_batch_gives_what_its_clouds_give_alone(loss, shared):
    shapes = {"x": (3, 6, 2), "y": (3, 5, 2), "x_weights": (3, 6), "y_weights": (3, 5)}
    given = {k: torch.rand(v[k in shared :], dtype=torch.float64) for k, v in shapes.items()}
    learnt = {liblmo.torch.drmmd: ["x", "x_weights"], liblmo.torch.sinkhorn: ["x", "y"]}
    inputs = [given[name].requires_grad_() for name in learnt.get(loss, shapes)]
    items = [{k: v if k in shared else v[b] for k, v in given.items()} for b in range(3)]
    alone, together = torch.stack([loss(**each) for each in items]), loss(**given, tolerance=0)
    assert_close(together, alone)
    factors = torch.tensor([1, -2, 0.5], dtype=torch.float64)
    assert_close(*(torch.autograd.grad(each, inputs, factors) for each in (together, alone)))


def test_a_batch_passes_the_check_of_gradients_with_one_bandwidth():
    x, y = (torch.randn(2, n, 2, dtype=torch.float64, requires_grad=True) for n in (5, 4))
    bandwidth = torch.tensor(0.8, dtype=torch.float64, requires_grad=True)
    assert gradcheck(lambda *a: liblmo.torch.mmd(a[0], a[1], "gaussian", a[2]), (x, y, bandwidth))
    assert liblmo.torch.mmd(x[:1], y[:1]).shape == (1,)


def test_a_batch_of_divergences_keeps_to_the_default_tolerance():
    x, y = torch.randn(2, 4, 30, 3)
    exact = liblmo.torch.sinkhorn(x, y, 0.2, tolerance=0)
    assert_close(liblmo.torch.sinkhorn(x, y, 0.2), exact, rtol=0.005, atol=0)


def test_a_fault_in_a_batch_is_named_and_an_overflow_stays_in_its_item():
    x, y = torch.randn(2, 3, 5, 2)
    with pytest.raises(ValueError, match="sizes {'x': 3, 'y': 2}"):
        liblmo.torch.mmd(x, y[:2])
    x[1, 4, 0] = torch.inf
    with pytest.raises(ValueError, match="item 1 of the batch.*row 4"):
        liblmo.torch.mmd(x, y)
    assert liblmo.torch.mmd(x.requires_grad_(), y).isnan().tolist() == [False, True, False]
