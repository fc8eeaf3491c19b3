"""Muon (Jordan et al., 2024), with the arguments of torch.optim.Muon."""

from __future__ import annotations

import math

from torch import Tensor
from torch.optim.optimizer import ParamsT

from ._optimizer import Geometry, Group, Optimizer, Settings

COEFFICIENTS = (3.4445, -4.7750, 2.0315)


def _radius(rule: str | None, rows: int, cols: int) -> float:
    radii = {
        "original": math.sqrt(max(1, rows / cols)),
        "match_rms_adamw": 0.2 * math.sqrt(max(rows, cols)),
        "spectral_unclamped": math.sqrt(rows / cols),
    }
    if rule is not None and rule not in radii:
        raise ValueError(f"adjust_lr_fn is {rule!r}; it must be one of {', '.join(radii)}")
    return radii[rule or "original"]


class Muon(Optimizer):
    """Muon (Jordan et al., 2024), with the arguments and defaults of ``torch.optim.Muon``.

    It iterates in the parameter's precision, and not in bfloat16.

    Parameters
    ----------
    params : iterable of Tensor or of dict
        The parameters, which are matrices, or groups of them.
    lr : float, default=0.001
        The step size.
    weight_decay : float, default=0.1
        The decoupled weight decay.
    momentum : float, default=0.95
        The momentum β.
    nesterov : bool, default=True
        Whether the momentum is Nesterov's.
    ns_coefficients : tuple of float, default=(3.4445, -4.775, 2.0315)
        The a, b and c of the Newton-Schulz step σ ← aσ + bσ³ + cσ⁵.
    eps : float, default=1e-07
        It has no effect, since the library scales a gradient of any size exactly.
    ns_steps : int, default=5
        The number of Newton-Schulz steps.
    adjust_lr_fn : {"original", "match_rms_adamw", "spectral_unclamped"}, optional
        Multiplies the step by √max(1, rows/cols), as by default; by 0.2·√max(rows, cols); or by
        √(rows/cols).

    Examples
    --------
    >>> import liblmo.torch
    >>> import torch
    >>> weight = torch.zeros(2, 2, requires_grad=True)
    >>> optimiser = liblmo.torch.Muon([weight], lr=1)
    >>> (3 * weight[0, 0] - 40 * weight[1, 1]).backward()
    >>> optimiser.step()
    >>> weight.round().int().tolist()  # a step of about 1 along each singular direction
    [[-1, 0], [0, 1]]
    """

    def __init__(
        self,
        params: ParamsT,
        lr: float = 1e-3,
        weight_decay: float = 0.1,
        momentum: float = 0.95,
        nesterov: bool = True,
        ns_coefficients: tuple[float, float, float] = COEFFICIENTS,
        eps: float = 1e-7,
        ns_steps: int = 5,
        adjust_lr_fn: str | None = None,
    ) -> None:
        defaults = {"lr": lr, "weight_decay": weight_decay, "momentum": momentum, "eps": eps}
        iteration = {"ns_coefficients": ns_coefficients, "ns_steps": ns_steps}
        super().__init__(
            params, defaults | iteration | {"nesterov": nesterov, "adjust_lr_fn": adjust_lr_fn}
        )

    def _settings(self, group: Group, parameter: Tensor, index: int) -> Settings:
        if parameter.ndim != 2:
            raise ValueError(f"Muon takes matrices, and not the shape {tuple(parameter.shape)}")
        rows, cols = parameter.shape
        radius = _radius(group["adjust_lr_fn"], rows, cols)
        iteration = (group["ns_steps"], *group["ns_coefficients"])
        return Settings(
            Geometry("spectral", rows, cols, radius, iteration),
            float(group["lr"]),
            group["momentum"],
            group["weight_decay"],
            group["nesterov"],
        )
