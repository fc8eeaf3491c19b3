"""The stepper as a PyTorch optimiser, with one stepper for each parameter."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from typing import Any, NamedTuple, overload

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

from .. import _stepper
from .._arrays import Array
from .._norm import Norm
from .._particles import Particles
from ._tensors import on_host, to_array, working_type

Group = dict[str, Any]
State = dict[str, Tensor]
MOMENTUM = "momentum_buffer"
EXPONENTS = {"l1": 1, "l2": 2, "linf": math.inf}


class Geometry(NamedTuple):
    """How a parameter is cut into particles, and the norm on each."""

    kind: str
    rows: int
    cols: int
    radius: float = 1
    newton_schulz: tuple[int, float, float, float] | None = None
    particles: int = 1

    def norm(self) -> Norm:
        if self.kind in EXPONENTS:
            norm = Norm.lp(EXPONENTS[self.kind])
        else:
            norm = Norm.matrix(self.kind, self.rows, self.cols)
        norm.set_radius(self.radius)
        if self.newton_schulz:
            norm.set_newton_schulz(*self.newton_schulz)
        return norm


class Settings(NamedTuple):
    """A parameter group's settings, in the stepper's terms."""

    geometry: Geometry
    step_size: float
    momentum: float
    weight_decay: float
    nesterov: bool = False
    tau: int = 0
    temperature: float = 0
    seed: int = 0


def _layout(tensor: Tensor | None) -> object:
    """It changes if the tensor is given other memory, or reads its memory in another way."""
    return (
        None if tensor is None else (tensor.data_ptr(), tensor.dtype, tensor.shape, tensor.stride())
    )


def _momentum(saved: Tensor | None, parameter: Tensor) -> Tensor:
    """A buffer that the stepper can update in place: the saved one itself, if that will do."""
    dtype = working_type(parameter)
    if saved is None:
        return torch.zeros(parameter.shape, dtype=dtype, device="cpu")
    if saved.shape != parameter.shape:
        shapes = f"{tuple(saved.shape)}, and its parameter {tuple(parameter.shape)}"
        raise ValueError(f"a momentum buffer has the shape {shapes}")
    return saved.to("cpu", dtype).contiguous()


class Descent:
    """One parameter's stepper. It moves the parameter's own memory if it can, or else a copy.

    It has no state of its own, so it is simply made again when a tensor's memory changes.
    """

    def __init__(self, parameter: Tensor, state: State, settings: Settings) -> None:
        self.memory = on_host(parameter).contiguous()
        self.is_shared = self.memory.data_ptr() == parameter.data_ptr()
        self.rows = settings.geometry.particles
        particles = Particles(self._rows_of(self.memory), copy=False)
        self.stepper = _stepper.Stepper(particles, settings.geometry.norm(), settings.tau, 1)
        self.settings = settings
        self.update(settings)
        if settings.momentum > 0:
            state[MOMENTUM] = _momentum(state.get(MOMENTUM), parameter)
            self.stepper.wrap_momenta(self._rows_of(state[MOMENTUM]))
        else:
            state.pop(MOMENTUM, None)
        self.basis = self.basis_of(parameter, state, settings)

    @staticmethod
    def basis_of(parameter: Tensor, state: State, settings: Settings) -> object:
        """All that :meth:`update` cannot change."""
        layouts = _layout(parameter), _layout(state.get(MOMENTUM))
        return layouts, settings.geometry.particles, settings.momentum > 0

    def _rows_of(self, tensor: Tensor) -> Array:
        return to_array(tensor).reshape(self.rows, -1)

    def update(self, settings: Settings) -> None:
        stepper = self.stepper
        if (settings.geometry, settings.tau) != (self.settings.geometry, self.settings.tau):
            stepper.set_norm(settings.geometry.norm(), settings.tau)
        stepper.set_step_size(settings.step_size)
        stepper.set_momentum(settings.momentum)
        stepper.set_nesterov(settings.nesterov and settings.momentum > 0)
        stepper.set_weight_decay(settings.weight_decay)
        stepper.set_temperature(settings.temperature)
        stepper.set_seed(settings.seed)
        self.settings = settings

    def check(self, gradient: Tensor) -> Array:
        """Returns it as :meth:`step` takes it."""
        self.stepper.check_step(rows := self._rows_of(gradient))
        return rows

    def step(self, parameter: Tensor, gradient: Array, count: Tensor) -> None:
        if not self.is_shared:
            self.memory.copy_(parameter)
        self.stepper.steps_taken = number = int(count)
        self.stepper.step(gradient, check=False)
        count.fill_(number + 1)
        if self.is_shared:
            torch.autograd.graph.increment_version(parameter)
        else:
            parameter.copy_(self.memory)


class Optimizer(torch.optim.Optimizer):
    """What the optimisers share. Each translates a group's arguments into the stepper's settings.

    A parameter's state is the tensors ``"step"`` and, with a momentum, ``"momentum_buffer"``.
    """

    def __init__(self, params: ParamsT, defaults: Group) -> None:
        self._descents: dict[int, Descent] = {}
        super().__init__(params, defaults)

    def _settings(self, group: Group, parameter: Tensor, index: int) -> Settings:
        raise NotImplementedError

    def add_param_group(self, param_group: Group) -> None:
        """Adds a group of parameters, and checks its settings.

        Parameters
        ----------
        param_group : dict
            The ``"params"``, and the settings in which they differ from the optimiser's.
        """
        super().add_param_group(param_group)
        try:
            for parameter in self.param_groups[-1]["params"]:
                self._settings(self.param_groups[-1], parameter, 0).geometry.norm()
            for name in ("lr", "momentum", "weight_decay"):
                if not param_group.get(name, 0) >= 0:
                    raise ValueError(f"{name} is {param_group[name]}; it must be at least 0")
        except Exception:
            self.param_groups.pop()
            raise

    def _parameters(self) -> list[tuple[Group, Tensor]]:
        return [(group, each) for group in self.param_groups for each in group["params"]]

    def _descent(self, group: Group, parameter: Tensor, index: int) -> Descent:
        """The parameter's stepper, brought up to date."""
        state, settings = self.state[parameter], self._settings(group, parameter, index)
        descent = self._descents.get(index)
        if descent is None or descent.basis != Descent.basis_of(parameter, state, settings):
            descent = self._descents[index] = Descent(parameter, state, settings)
        elif settings != descent.settings:
            descent.update(settings)
        return descent

    @overload
    def step(self, closure: None = None) -> None: ...

    @overload
    def step(self, closure: Callable[[], float]) -> float: ...

    def step(self, closure: Callable[[], float] | None = None) -> float | None:
        """Takes one step.

        Parameters
        ----------
        closure : callable, optional
            Computes the gradients afresh, and returns the loss.

        Returns
        -------
        float or None
            What `closure` returned.

        Raises
        ------
        ValueError
            If a gradient is not finite. Then no parameter moves.
        """
        with torch.enable_grad():
            loss = closure() if closure else None
        with torch.no_grad():
            # The gradients that were checked last are still in the cache.
            for descent, parameter, gradient, count in reversed(self._check_step()):
                descent.step(parameter, gradient, count)
        return loss

    def _check_step(self) -> list[tuple[Descent, Tensor, Array, Tensor]]:
        moves = []
        for index, (group, parameter) in enumerate(self._parameters()):
            if (gradient := parameter.grad) is None:
                continue
            if "step" not in (state := self.state[parameter]):
                # PyTorch's Muon keeps no count, and step 0 would ignore the momentum that it left.
                state["step"] = torch.tensor(int(MOMENTUM in state), device="cpu")
            if parameter.numel():
                try:
                    descent = self._descent(group, parameter, index)
                    moves.append((descent, parameter, descent.check(gradient), state["step"]))
                except ValueError as error:
                    raise ValueError(f"parameter {index}: {error}") from None
        return moves

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Resumes a run, with the same bits.

        Parameters
        ----------
        state_dict : dict
            What ``state_dict()`` returned.
        """
        given: dict[str, Any] = {}

        # PyTorch would round the momentum to a half-precision parameter's type. So the state goes
        # round that, after the user's own pre-hooks and before their post-hooks.
        def hold_back(_: object, saved: dict[str, Any]) -> dict[str, Any]:
            for group in saved["param_groups"]:
                if missing := self.defaults.keys() - group.keys() - {"differentiable"}:
                    raise ValueError(
                        f"the state dict is another optimiser's: it lacks {min(missing)}"
                    )
            given.update(saved)
            return saved | {"state": {}}

        with (
            self.register_load_state_dict_pre_hook(hold_back),
            self.register_load_state_dict_post_hook(lambda _: self._restore(given), prepend=True),
        ):
            super().load_state_dict(state_dict)

    def _restore(self, saved: dict[str, Any]) -> None:
        parameters = self._parameters()
        keys = [key for group in saved["param_groups"] for key in group["params"]]
        for key, (_, parameter) in zip(keys, parameters, strict=True):
            if key in saved["state"]:
                self.state[parameter] = copy.deepcopy(saved["state"][key])
        # Release 1.1 kept a stepper's checkpoint, which holds the parameter's values too.
        for index, checkpoint in saved.get("checkpoints", {}).items():
            group, parameter = parameters[index]
            state, settings = self.state[parameter], self._settings(group, parameter, index)
            stepper = Descent(parameter.detach().clone(), state, settings).stepper
            stepper.load(checkpoint.cpu().numpy().tobytes())
            state["step"] = torch.tensor(stepper.steps_taken, device="cpu")

    def __setstate__(self, state: dict[str, Any]) -> None:
        saved = state.pop("saved", None)  # in a pickle of release 1.1
        super().__setstate__(state | {"_descents": {}})
        if saved:
            self.load_state_dict(saved)


def matrix_shape(parameter: Tensor) -> tuple[int, int]:
    """The first axis, and all the others."""
    return math.prod(parameter.shape[:1]), math.prod(parameter.shape[1:])


class Stepper(Optimizer):
    """Steepest descent in any norm: :class:`liblmo.Stepper` on each parameter.

    Parameters
    ----------
    params : iterable of Tensor or of dict
        The parameters, or groups of them.
    lr : float
        The step size η.
    norm : str, default="l2"
        ``"l1"``, ``"l2"`` or ``"linf"``; or ``"spectral"``, ``"nuclear"``, ``"row"`` or
        ``"column"``, for the matrix whose rows are the parameter's first axis.
    tau : {0, 1}, default=0
        0 for steps of length η, or 1 for steps in proportion to the gradient.
    momentum : float, default=0
        The momentum β, from 0 to under 1.
    nesterov : bool, default=False
        Whether the momentum is Nesterov's.
    weight_decay : float, default=0
        The decoupled weight decay.
    rows : bool, default=False
        Whether each row is a particle with a step of its own, as suits a cloud of points.
    temperature : float, default=0
        The temperature of Langevin noise.
    seed : int, default=0
        Draws that noise.

    Examples
    --------
    A step in ℓ∞ follows the signs of the gradient:

    >>> import liblmo.torch
    >>> import torch
    >>> weight = torch.zeros(2, requires_grad=True)
    >>> optimiser = liblmo.torch.Stepper([weight], lr=0.5, norm="linf")
    >>> (3 * weight[0] - 40 * weight[1]).backward()
    >>> optimiser.step()
    >>> weight.tolist()
    [-0.5, 0.5]
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float,
        norm: str = "l2",
        tau: int = 0,
        *,
        momentum: float = 0,
        nesterov: bool = False,
        weight_decay: float = 0,
        rows: bool = False,
        temperature: float = 0,
        seed: int = 0,
    ) -> None:
        defaults = {"lr": lr, "norm": norm, "tau": tau, "momentum": momentum, "nesterov": nesterov}
        defaults |= {"weight_decay": weight_decay, "rows": rows, "temperature": temperature}
        super().__init__(params, defaults | {"seed": seed})

    def _settings(self, group: Group, parameter: Tensor, index: int) -> Settings:
        if group["rows"]:
            shape = matrix_shape(parameter[0])
            geometry = Geometry(group["norm"], *shape, particles=len(parameter))
        else:
            geometry = Geometry(group["norm"], *matrix_shape(parameter))
        names = ("momentum", "weight_decay", "nesterov", "tau", "temperature")
        seed = (group["seed"] + (index << 32)) % 2**64  # parameters must not share their noise
        return Settings(geometry, float(group["lr"]), seed=seed, **{k: group[k] for k in names})
