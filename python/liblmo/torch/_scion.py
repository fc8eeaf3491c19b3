"""Scion (Pethick et al., 2025), with the arguments of its authors' optimiser."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.optim.optimizer import ParamsT

from ._muon import COEFFICIENTS
from ._optimizer import Geometry, Group, Optimizer, Settings, matrix_shape
from ._tensors import to_array


def _matrix(parameter: Tensor) -> tuple[int, int]:
    if parameter.ndim != 2:
        raise ValueError(f"this norm takes a matrix, and not the shape {tuple(parameter.shape)}")
    return matrix_shape(parameter)


def _spectral(p: Tensor, max: bool = False, normalized: bool = True, steps: int = 5) -> Geometry:
    outputs, inputs = _matrix(p)
    radius = math.sqrt(outputs / inputs if normalized else outputs)
    radius = 1 if max and radius < 1 else radius
    return Geometry("spectral", outputs, inputs, radius, (steps, *COEFFICIENTS))


def _convolution(p: Tensor, steps: int = 5) -> Geometry:
    radius = math.sqrt(p.shape[0] / p.shape[1]) / p.shape[2] ** (p.ndim - 2) if p.ndim > 2 else 1
    return Geometry("spectral", *matrix_shape(p), radius, (steps, *COEFFICIENTS))


def _columns(p: Tensor, normalized: bool = False, transpose: bool = False) -> Geometry:
    outputs, inputs = _matrix(p.T if transpose else p)
    radius = math.sqrt(outputs) / (inputs if normalized else 1)
    return Geometry("row" if transpose else "column", *_matrix(p), radius)


def _rows(p: Tensor, normalized: bool = True, transpose: bool = False) -> Geometry:
    _, inputs = _matrix(p.T if transpose else p)
    radius = 1 / math.sqrt(inputs) if normalized else 1
    return Geometry("column" if transpose else "row", *_matrix(p), radius)


def _sign(p: Tensor, zero_init: bool = False, normalized: bool = True) -> Geometry:
    outputs, inputs = _matrix(p)
    return Geometry("linf", outputs, inputs, 1 / inputs if normalized else 1)


def _bias(p: Tensor) -> Geometry:
    outputs, inputs = matrix_shape(p)
    return Geometry("column", outputs, inputs, math.sqrt(outputs))


NORMS: dict[str, Callable[..., Geometry]] = {
    "Spectral": _spectral,
    "SpectralConv": _convolution,
    "ColNorm": _columns,
    "RowNorm": _rows,
    "Sign": _sign,
    "BiasRMS": _bias,
}


def _norm_name(group: Group, parameter: Tensor) -> str:
    name: str = group["norm"]
    if name == "Auto":
        return {0: "BiasRMS", 1: "BiasRMS", 2: "Spectral"}.get(parameter.ndim, "SpectralConv")
    if name not in NORMS:
        raise ValueError(f"norm is {name!r}; it must be Auto, or one of {', '.join(NORMS)}")
    return name


class Scion(Optimizer):
    """Scion (Pethick et al., 2025), with the arguments and defaults of its authors' optimiser.

    Parameters
    ----------
    params : iterable of Tensor or of dict
        The parameters, or groups of them.
    lr : float, default=0.001
        The step size.
    momentum : float, default=1.0
        1 − β, so 0.1 is the usual momentum of 0.9, and 1 is none.
    norm : str, default="Auto"
        ``"Auto"``, ``"Spectral"``, ``"SpectralConv"``, ``"ColNorm"``, ``"RowNorm"``, ``"Sign"`` or
        ``"BiasRMS"``.
    norm_kwargs : dict, optional
        That norm's ``normalized``, ``transpose``, ``max``, ``steps`` or ``zero_init``.
    scale : float, default=1.0
        The radius of the norm's ball.
    unconstrained : bool, default=False
        If false, the steps keep each parameter inside that ball.

    Examples
    --------
    The loss pulls each weight up without end, and the ball holds it at `scale` over the inputs:

    >>> import liblmo.torch
    >>> import torch
    >>> weight = torch.zeros(1, 2, requires_grad=True)
    >>> optimiser = liblmo.torch.Scion([weight], lr=0.2, norm="Sign", scale=3)
    >>> for _ in range(50):
    ...     optimiser.zero_grad()
    ...     (-weight.sum()).backward()
    ...     optimiser.step()
    >>> weight.round(decimals=2).tolist()
    [[1.5, 1.5]]
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float = 1e-3,
        momentum: float = 1.0,
        norm: str = "Auto",
        norm_kwargs: dict[str, Any] | None = None,
        scale: float = 1.0,
        unconstrained: bool = False,
    ) -> None:
        defaults = {"lr": lr, "momentum": momentum, "scale": scale, "unconstrained": unconstrained}
        super().__init__(params, defaults | {"norm": norm, "norm_kwargs": norm_kwargs or {}})

    def _settings(self, group: Group, parameter: Tensor, index: int) -> Settings:
        geometry = NORMS[_norm_name(group, parameter)](parameter, **group["norm_kwargs"])
        return Settings(
            geometry._replace(radius=geometry.radius * group["scale"]),
            float(group["lr"]),
            momentum=1 - group["momentum"],
            weight_decay=0 if group["unconstrained"] else 1,
        )

    def init(self) -> None:
        """Starts each weight at a random extreme point of its ball, and each bias at 0."""
        for group, parameter in self._parameters():
            start = torch.zeros(parameter.shape, dtype=torch.float64)
            is_bias = _norm_name(group, parameter) == "BiasRMS"
            if not is_bias and not group["norm_kwargs"].get("zero_init"):
                # One matrix for each position of a convolution's window.
                rows, cols, *_ = parameter.shape
                geometry = self._settings(group, parameter, 0).geometry
                norm = geometry._replace(cols=cols, newton_schulz=None).norm()
                noise = torch.randn(parameter.numel() // (rows * cols), rows * cols).double()
                start = torch.from_numpy(norm.oracle(to_array(noise))).T.reshape(parameter.shape)
            parameter.detach().copy_(start)
