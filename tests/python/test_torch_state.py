"""The optimisers' state, and what may happen to a model between their steps."""

import copy
import pickle
import random
from pathlib import Path

import liblmo.torch
import pytest
import torch
from liblmo.torch import Muon, Scion, Stepper
from torch.distributed.checkpoint import state_dict as helpers
from torch.testing import assert_close

OPTIMISERS = {
    "muon": lambda parameters: Muon(parameters, 0.02),
    "scion": lambda parameters: Scion(parameters, 0.05, 0.1),
    "noisy": lambda parameters: Stepper(parameters, 0.1, momentum=0.5, temperature=0.1),
    "plain": lambda parameters: Stepper(parameters, 0.1, "linf"),
}


def new_model(dtype=torch.float32):
    torch.manual_seed(0)
    return torch.nn.Sequential(*(torch.nn.Linear(6, 6, False, dtype=dtype) for _ in range(3)))


def give_gradients(model, seed):
    torch.manual_seed(seed)
    for each in model.parameters():
        each.grad = torch.randn(each.shape).to(each.dtype)


def train(model, optimiser, seeds):
    for seed in seeds:
        give_gradients(model, seed)
        optimiser.step()
    return [each.detach().clone() for each in model.parameters()]


def assert_same(found, expected):
    assert_close(found, expected, rtol=0, atol=0)


def each_parameter(change):
    def apply(model, optimiser):
        for each in model.parameters():
            each.data = change(each.data)

    return apply


def each_buffer(change):
    def apply(model, optimiser):
        for state in optimiser.state.values():
            state["momentum_buffer"] = change(state["momentum_buffer"])

    return apply


CHANGES = {
    "share": lambda model, optimiser: model.share_memory(),
    "double": lambda model, optimiser: model.double(),
    "float": lambda model, optimiser: model.float(),
    "transpose": each_parameter(torch.t),
    "copy": each_parameter(torch.clone),
    "halve": each_parameter(lambda data: data.mul_(0.5)),
    "share state": each_buffer(torch.Tensor.share_memory_),
    "transpose state": each_buffer(torch.t),
    "zero state": each_buffer(torch.Tensor.zero_),
}


@pytest.mark.parametrize(
    "names",
    [[name] * 3 for name in CHANGES]
    + [random.Random(k).choices(list(CHANGES), k=8) for k in range(10)],
    ids=", ".join,
)
def test_moved_storage_is_followed_as_by_sgd(names):
    ends = []
    # SGD's buffer is the stepper's over 1 − β.
    for make in (
        lambda parameters: Stepper(parameters, 0.4, tau=1, momentum=0.75),
        lambda parameters: torch.optim.SGD(parameters, 0.1, 0.75),
    ):
        model = new_model()
        optimiser = make(model.parameters())
        for seed, name in enumerate(names):
            train(model, optimiser, [seed])
            CHANGES[name](model, optimiser)
        ends.append(train(model, optimiser, [100, 101]))
    assert_close(*ends, rtol=1e-5, atol=1e-5)


def test_a_parameter_of_a_new_shape_needs_a_new_momentum():
    parameter = torch.zeros(2, 3)
    optimiser, parameter.grad = Stepper([parameter], 1, "linf", momentum=0.5), torch.ones(2, 3)
    optimiser.step()
    parameter.data = parameter.data.view(3, 2)
    parameter.grad = torch.ones(3, 2)
    with pytest.raises(ValueError, match=r"shape \(2, 3\), and its parameter \(3, 2\)"):
        optimiser.step()
    optimiser.state.clear()
    optimiser.step()
    assert_same(parameter, torch.full((3, 2), -2.0))


@pytest.mark.parametrize("name", OPTIMISERS)
@pytest.mark.parametrize("fault", [torch.nan, torch.inf, "sparse", "lr"])
def test_a_fault_in_the_last_layer_changes_nothing(name, fault):
    def start():
        model = new_model()
        return model, OPTIMISERS[name]([{"params": layer.parameters()} for layer in model])

    expected = train(*start(), range(4))
    model, optimiser = start()
    before, last = train(model, optimiser, range(2)), optimiser.param_groups[-1]
    settings = last.copy()
    if fault == "lr":
        last.update(lr=20, weight_decay=1)
    elif fault == "sparse":
        model[2].weight.grad = model[2].weight.grad.to_sparse()
    else:
        model[2].weight.grad[5, 5] = fault
    with pytest.raises((ValueError, TypeError)):
        optimiser.step()
    assert_same(list(model.parameters()), before)
    last.update(settings)
    assert_same(train(model, optimiser, range(2, 4)), expected)


@pytest.mark.parametrize("name", OPTIMISERS)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64])
@pytest.mark.parametrize("flatten", [False, True])
def test_pytorchs_checkpoint_helpers_resume_with_the_same_bits(name, dtype, flatten):
    models = new_model(dtype), new_model(dtype)
    first, second = ((model, OPTIMISERS[name](model.parameters())) for model in models)
    options = helpers.StateDictOptions(flatten_optimizer_state_dict=flatten)
    train(*first, range(3))
    of_model, of_optimiser = helpers.get_state_dict(*first, options=options)
    helpers.set_state_dict(
        *second, model_state_dict=of_model, optim_state_dict=of_optimiser, options=options
    )
    assert_same(train(*second, range(3, 6)), train(*first, range(3, 6)))
    assert_same(second[1].state_dict()["state"], first[1].state_dict()["state"])
    assert second[1].state[models[1][0].weight]["step"] == 6


def test_muon_and_pytorchs_load_each_others_state(monkeypatch):
    monkeypatch.setattr(torch, "bfloat16", torch.float32)
    ends = []
    for kinds in [(Muon, Muon), (Muon, torch.optim.Muon), (torch.optim.Muon, Muon)]:
        model = new_model()
        first, second = (kind(model.parameters(), 0.02) for kind in kinds)
        train(model, first, range(3))
        second.load_state_dict(first.state_dict())
        ends.append(train(model, second, range(3, 6)))
    assert_close(ends[1:], ends[:1] * 2)
    with pytest.raises(ValueError, match="another optimiser's"):
        second.load_state_dict(torch.optim.Adam(model.parameters()).state_dict())


def test_hooks_see_the_state_that_is_loaded():
    model, seen = new_model(), []
    optimiser = Muon(model.parameters())
    train(model, optimiser, range(2))
    saved = copy.deepcopy(optimiser.state_dict())
    optimiser.register_load_state_dict_pre_hook(lambda _, given: given["state"].pop(0) and None)
    optimiser.register_load_state_dict_post_hook(lambda loaded: seen.append(len(loaded.state)))
    optimiser.load_state_dict(saved)
    assert seen == [2]


@pytest.mark.parametrize("number", range(4))
@pytest.mark.parametrize("form", ["state_dict", "pickle"])
def test_release_1_1s_state_leads_to_its_steps(number, form):
    run = torch.load(Path(__file__).with_name("release-1.1") / "optimisers.pt")[number]
    if form == "pickle":
        optimiser = pickle.loads(run["pickle"])
        parameters = optimiser.param_groups[0]["params"]
    else:
        parameters = [torch.zeros_like(each) for each in run["start"]]
        optimiser = getattr(liblmo.torch, run["name"])(parameters, lr=1)
        optimiser.load_state_dict(run["state_dict"])
        for parameter, start in zip(parameters, run["start"], strict=True):
            assert not parameter.any()
            parameter.copy_(start)
    for gradients, expected in zip(run["gradients"], run["after"], strict=True):
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.grad = gradient
        optimiser.step()
        assert_close(parameters, expected)  # another processor's last bits may differ
    assert [each["step"] for each in optimiser.state_dict()["state"].values()] == [6, 6]
