"""The stepper as a PyTorch optimiser, with one stepper for each parameter."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, overload

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

from .. import _stepper
from .._norm import Norm
from .._particles import Particles
from ._tensors import on_host

Group = dict[str, Any]
EXPONENTS = {"l1": 1, "l2": 2, "linf": math.inf}


@dataclass(frozen=True)
class Geometry:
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


@dataclass(frozen=True)
class Settings:
    """A parameter group's settings, in the stepper's terms."""

    geometry: Geometry
    step_size: float
    momentum: float
    weight_decay: float
    nesterov: bool = False
    tau: int = 0
    temperature: float = 0
    seed: int = 0


class Descent:
    """One parameter's stepper. It moves the parameter's own memory if it can, or else a copy."""

    def __init__(self, parameter: Tensor, settings: Settings) -> None:
        self.memory = on_host(parameter).contiguous()
        self.is_shared = self.memory.data_ptr() == parameter.data_ptr()
        positions = self.memory.view(settings.geometry.particles, -1).numpy()
        norm = settings.geometry.norm()
        self.stepper = _stepper.Stepper(Particles(positions, copy=False), norm, settings.tau, 1)
        self.settings = settings
        self._configure()

    def update(self, settings: Settings) -> None:
        if (settings.geometry, settings.tau) != (self.settings.geometry, self.settings.tau):
            self.stepper.set_norm(settings.geometry.norm(), settings.tau)
        self.settings = settings
        self._configure()

    def _configure(self) -> None:
        stepper, settings = self.stepper, self.settings
        stepper.set_step_size(settings.step_size)
        stepper.set_momentum(settings.momentum)
        stepper.set_nesterov(settings.nesterov and settings.momentum > 0)
        stepper.set_weight_decay(settings.weight_decay)
        stepper.set_temperature(settings.temperature)
        stepper.set_seed(settings.seed)

    def has_lost(self, parameter: Tensor) -> bool:
        """Whether the parameter has been given other memory, as by ``parameter.data = ...``."""
        return self.is_shared and self.memory.data_ptr() != parameter.data_ptr()

    def load(self, checkpoint: bytes) -> None:
        """A checkpoint holds the particles too, but in PyTorch those belong to the model."""
        before = self.memory.clone()
        self.stepper.load(checkpoint)
        self.memory.copy_(before)

    def step(self, parameter: Tensor, gradient: Tensor) -> None:
        if not self.is_shared:
            self.memory.copy_(parameter)
        self.stepper.step(on_host(gradient).reshape(self.settings.geometry.particles, -1).numpy())
        if self.is_shared:
            torch.autograd.graph.increment_version(parameter)
        else:
            parameter.copy_(self.memory)


class Optimizer(torch.optim.Optimizer):
    """What the optimisers share. Each translates a group's arguments into the stepper's settings.

    The state of a parameter is its `Descent`, which a state dict holds as a checkpoint.
    """

    def _settings(self, group: Group, parameter: Tensor, index: int) -> Settings:
        raise NotImplementedError

    def add_param_group(self, param_group: Group) -> None:
        """Adds a group of parameters, and checks its settings."""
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
        descent: Descent | None = state.get("descent")
        if descent is None:
            descent = Descent(parameter, settings)
        elif descent.has_lost(parameter):
            old, descent = descent, Descent(parameter, descent.settings)
            descent.load(old.stepper.save())
        if settings != descent.settings:
            descent.update(settings)
        state["descent"] = descent
        return descent

    @overload
    def step(self, closure: None = None) -> None: ...

    @overload
    def step(self, closure: Callable[[], float]) -> float: ...

    def step(self, closure: Callable[[], float] | None = None) -> float | None:
        """Takes one step. A gradient that is not finite is a ValueError."""
        with torch.enable_grad():
            loss = closure() if closure else None
        with torch.no_grad():
            for index, (group, parameter) in enumerate(self._parameters()):
                if parameter.grad is not None and parameter.numel():
                    self._descent(group, parameter, index).step(parameter, parameter.grad)
        return loss

    def state_dict(self) -> dict[str, Any]:
        """The groups, and under ``"checkpoints"`` the state of each parameter's stepper."""
        checkpoints = {
            index: bytearray(self._descent(group, parameter, index).stepper.save())
            for index, (group, parameter) in enumerate(self._parameters())
            if self.state.get(parameter)
        }
        # Not under "state", where PyTorch would cast the bytes to the parameter's type.
        tensors = {k: torch.frombuffer(v, dtype=torch.uint8) for k, v in checkpoints.items()}
        return super().state_dict() | {"state": {}, "checkpoints": tensors}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Resumes from :meth:`state_dict`, with the same bits."""
        if "checkpoints" not in state_dict:
            raise ValueError("the state dict is not that of one of liblmo's optimisers")
        super().load_state_dict(state_dict)
        parameters = self._parameters()
        for index, checkpoint in state_dict["checkpoints"].items():
            group, parameter = parameters[index]
            self._descent(group, parameter, index).load(checkpoint.cpu().numpy().tobytes())

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"state": defaultdict(dict), "saved": self.state_dict()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        saved = state.pop("saved", None)
        super().__setstate__(state)
        if saved:
            self.load_state_dict(saved)


def matrix_shape(parameter: Tensor) -> tuple[int, int]:
    """The first axis, and all the others."""
    return math.prod(parameter.shape[:1]), math.prod(parameter.shape[1:])


class Stepper(Optimizer):
    """Steepest descent in any norm: :class:`liblmo.Stepper` on each parameter.

    :param lr: the step size η.
    :param norm: ``"l1"``, ``"l2"`` or ``"linf"``; or ``"spectral"``, ``"nuclear"``, ``"row"`` or
        ``"column"``, for the matrix whose rows are the parameter's first axis.
    :param tau: 0 for steps of length η, or 1 for steps in proportion to the gradient.
    :param rows: if true each row is a particle, with a step of its own, as suits a cloud of points.
    :param temperature: adds Langevin noise, which `seed` draws.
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
