"""The discrepancies, as functions that autograd can differentiate once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from .. import _discrepancy, _sinkhorn
from ._tensors import to_array


class _KnownGradients(torch.autograd.Function):
    """A value whose gradients the library found along with it."""

    @staticmethod
    def forward(ctx: Any, value: float, gradients: list[Any], x: Tensor, y: Tensor) -> Tensor:
        pairs = zip(gradients, (x, y), strict=True)
        ctx.save_for_backward(*(g if g is None else torch.from_numpy(g).to(t) for g, t in pairs))
        dtype = torch.promote_types(x.dtype, y.dtype)
        return x.new_tensor(value, dtype=dtype if dtype.is_floating_point else torch.float64)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, factor: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(g if g is None else g * factor.to(g) for g in ctx.saved_tensors)


def _is_learnt(tensor: Tensor | None) -> bool:
    return tensor is not None and tensor.requires_grad and torch.is_grad_enabled()


def differentiate(
    measure: Callable[..., Any],
    is_symmetric: bool,
    x: Tensor,
    y: Tensor,
    x_weights: Tensor | None,
    y_weights: Tensor | None,
    **settings: Any,
) -> Tensor:
    """Makes a loss of a function that takes the arguments of liblmo.mmd."""
    if _is_learnt(x_weights) or _is_learnt(y_weights):
        raise NotImplementedError("the loss has no gradient in the weights; detach them")
    if _is_learnt(y) and not is_symmetric:
        raise NotImplementedError("the loss has no gradient in its target y; detach that")
    u, v, a, b = (each if each is None else to_array(each) for each in (x, y, x_weights, y_weights))
    settings = {"progress": False} | settings
    result = measure(u, v, x_weights=a, y_weights=b, gradient=_is_learnt(x), **settings)
    gradients = [result.gradient, None]
    if _is_learnt(y):
        for length in settings.keys() & {"bandwidth", "blur"}:
            settings[length] = getattr(result, length)
        gradients[1] = measure(v, u, x_weights=b, y_weights=a, **settings).gradient
    loss: Tensor = _KnownGradients.apply(result.value, gradients, x, y)
    return loss


def mmd(
    x: Tensor,
    y: Tensor,
    kernel: str = "energy",
    bandwidth: float | None = None,
    x_weights: Tensor | None = None,
    y_weights: Tensor | None = None,
    **settings: Any,
) -> Tensor:
    """:func:`liblmo.mmd` as a loss, with gradients in `x` and `y`, in linear memory.

    The gradients treat the bandwidth as a constant, so give one to keep the loss the same function
    throughout training.
    """
    settings |= {"kernel": kernel, "bandwidth": bandwidth}
    return differentiate(_discrepancy.mmd, True, x, y, x_weights, y_weights, **settings)


def sinkhorn(
    x: Tensor,
    y: Tensor,
    blur: float | None = None,
    x_weights: Tensor | None = None,
    y_weights: Tensor | None = None,
    **settings: Any,
) -> Tensor:
    """:func:`liblmo.sinkhorn` as a loss, with gradients in `x` and `y`, in linear memory.

    The gradients treat the blur as a constant, so give one to keep the loss the same function
    throughout training.
    """
    return differentiate(
        _sinkhorn.sinkhorn, True, x, y, x_weights, y_weights, blur=blur, **settings
    )


def drmmd(
    x: Tensor,
    y: Tensor,
    kernel: str = "gaussian",
    bandwidth: float | None = None,
    x_weights: Tensor | None = None,
    y_weights: Tensor | None = None,
    **settings: Any,
) -> Tensor:
    """:func:`liblmo.drmmd` as a loss, with a gradient in `x`."""
    settings |= {"kernel": kernel, "bandwidth": bandwidth}
    return differentiate(_discrepancy.drmmd, False, x, y, x_weights, y_weights, **settings)
