"""The discrepancies, as functions that autograd can differentiate once."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from .. import _discrepancy, _sinkhorn
from .._arrays import Array
from .._context import for_call, for_gpu
from .._objective import Kernel, Objective
from .._particles import Particles
from ._tensors import to_array

ARRAYS = ("x", "y", "x_weights", "y_weights")
BATCH_TOLERANCE = 0.005


class _LastDerivative(torch.autograd.Function):
    """Ties a gradient to its inputs, or autograd would take it for a constant."""

    @staticmethod
    def forward(ctx: Any, gradient: Tensor, *inputs: Tensor) -> Tensor:
        return gradient.view_as(gradient)

    @staticmethod
    def backward(ctx: Any, *_: Tensor) -> None:
        raise NotImplementedError("the loss has no second derivatives")


class _KnownGradients(torch.autograd.Function):
    """A value, or a batch of them, whose gradients the library found along with it."""

    @staticmethod
    def forward(ctx: Any, value: Any, gradients: list[Any], *inputs: Tensor) -> Tensor:
        ctx.save_for_backward(*(g if g is None else torch.from_numpy(g) for g in gradients))
        ctx.inputs = inputs  # their values are not needed, so they may be changed in place
        dtype = torch.promote_types(inputs[0].dtype, inputs[1].dtype)
        dtype = torch.float32 if dtype == torch.float16 else dtype  # to hold a scaler's factor
        return inputs[0].new_tensor(
            value, dtype=dtype if dtype.is_floating_point else torch.float64
        )

    @staticmethod
    def backward(ctx: Any, factor: Tensor) -> tuple[Tensor | None, ...]:
        def scale(gradient: Tensor, like: Tensor) -> Tensor:
            if torch.is_grad_enabled():
                gradient = _LastDerivative.apply(gradient, *ctx.inputs)
            # Rounding comes last, or a gradient would underflow in half precision.
            scaled = gradient.reshape(*factor.shape, -1) * factor.to(gradient)[..., None]
            if scaled.numel() != like.numel():  # the batch shares this input
                scaled = scaled.sum(0)
            return scaled.reshape(like.shape).to(like)

        pairs = zip(ctx.saved_tensors, ctx.inputs, strict=True)
        return None, None, *(g if g is None else scale(g, like) for g, like in pairs)


def _in_weights(name: str, given: dict[str, Any], result: Any) -> Array:
    """From the witness, which is the derivative in the weights once they sum to 1."""
    context, dtype = for_call(given.get("context")), np.result_type(given["x"], given["y"])
    x, y = (
        Particles(given[side].astype(dtype), given[f"{side}_weights"], context=context)
        for side in "xy"
    )
    kernel, lambda_ = Kernel(result.kernel, result.bandwidth), given.get("lambda_")
    objective = Objective.drmmd(kernel, y, lambda_) if lambda_ else Objective.mmd(kernel, y)
    objective.set_tolerance(given.get("tolerance", 0))
    cloud, factor = (x, 2 * (1 + (lambda_ or 0))) if name == "x_weights" else (y, -2)
    witness = objective.witness(x, cloud.positions)[0].astype(np.float64)
    slopes: Array = factor * (witness - cloud.weights @ witness) / given[name].sum(dtype=np.float64)
    return slopes


def _in_bandwidth(given: dict[str, Any], gradients: dict[str, Array]) -> Array:
    """MMD is unchanged if the clouds and the bandwidth grow alike, about any centre."""
    centre = given["x"].mean(axis=0, dtype=np.float64)
    growth = sum(((given[side] - centre) * gradients[side]).sum() for side in "xy")
    return np.asarray(-growth / given["bandwidth"])


def _evaluate(
    measure: Callable[..., Any], given: dict[str, Any], learnt: set[str]
) -> tuple[float, dict[str, Array]]:
    result = measure(**given, gradient=bool(learnt & {"x", "bandwidth"}))
    gradients = {"x": result.gradient}
    if learnt & {"y", "bandwidth"}:
        swapped = dict(
            zip(("y", "x", "y_weights", "x_weights"), map(given.get, ARRAYS), strict=True)
        )
        lengths = {name: getattr(result, name) for name in given.keys() & {"bandwidth", "blur"}}
        gradients["y"] = measure(**given | swapped | lengths).gradient
    if "bandwidth" in learnt:
        gradients["bandwidth"] = _in_bandwidth(given, gradients)
    for name in learnt & {"x_weights", "y_weights"}:
        gradients[name] = _in_weights(name, given, result)
    return result.value, gradients


def _is_batch(given: dict[str, Any]) -> bool:
    return any(getattr(given[side], "ndim", 0) == 3 for side in "xy")


def _evaluate_all(
    measure: Callable[..., Any], given: dict[str, Any], learnt: set[str], computed: list[str]
) -> tuple[Any, dict[str, Any]]:
    """Of one pair of clouds, or of each in a batch. An array with one axis fewer serves all."""

    def evaluate(one: dict[str, Any]) -> tuple[float, dict[str, Array]]:
        try:
            return _evaluate(measure, one, learnt)
        except ValueError:
            # An overflow in the model goes on as a NaN, so that a GradScaler can skip the step.
            if all(np.isfinite(one[name]).all() for name in computed):
                raise
            return math.nan, {name: np.full(np.shape(one[name]), math.nan) for name in learnt}

    if not _is_batch(given):
        return evaluate(given)
    batches = {k: given[k] for k in ARRAYS if np.ndim(given[k]) > (2 if k in ("x", "y") else 1)}
    sizes = {name: len(each) for name, each in batches.items()}
    if len(set(sizes.values())) > 1 or 0 in sizes.values():
        raise ValueError(f"the batch has the sizes {sizes}; they must be equal, and not 0")
    found = []
    for index, arrays in enumerate(zip(*batches.values(), strict=True)):
        try:
            found.append(evaluate(given | dict(zip(batches, arrays, strict=True))))
        except (ValueError, FloatingPointError) as error:
            raise type(error)(f"in item {index} of the batch, {error}") from None
    values, gradients = zip(*found, strict=True)
    return values, {name: np.array([each[name] for each in gradients]) for name in learnt}


def differentiate(measure: Callable[..., Any], learnable: set[str], **arguments: Any) -> Tensor:
    """Makes a loss of a function like liblmo.mmd. The arguments start with x and y."""
    tensors = {name: each for name, each in arguments.items() if isinstance(each, Tensor)}
    learnt = {name for name in tensors if tensors[name].requires_grad and torch.is_grad_enabled()}
    if lacking := learnt - learnable:
        name = "its target y" if "y" in lacking else min(lacking)
        raise NotImplementedError(f"the loss has no gradient in {name}; detach that")
    computed = [k for k, v in tensors.items() if k in learnt or v.dtype == torch.float16]
    given = {"progress": False} | arguments
    given |= {k: to_array(v) if k in ARRAYS else v.item() for k, v in tensors.items()}
    gpus = [each.get_device() for each in tensors.values() if each.is_cuda]
    chosen = for_gpu(gpus[0]) if gpus and not given.get("context") else None
    given["context"] = chosen or given.get("context")
    try:
        value, gradients = _evaluate_all(measure, given, learnt, computed)
    except (MemoryError, RuntimeError) as error:
        # The caller named no device, and PyTorch may hold all of this one's memory.
        if not chosen or chosen.device == "cpu" or isinstance(error, NotImplementedError):
            raise
        warnings.warn(f"{error}; the losses go on with the CPU", RuntimeWarning, stacklevel=3)
        chosen.device = "cpu"
        value, gradients = _evaluate_all(measure, given, learnt, computed)
    known = [gradients[name] if name in learnt else None for name in tensors]
    loss: Tensor = _KnownGradients.apply(value, known, *tensors.values())
    return loss


def mmd(
    x: Tensor,
    y: Tensor,
    kernel: str = "energy",
    bandwidth: float | Tensor | None = None,
    x_weights: Tensor | None = None,
    y_weights: Tensor | None = None,
    **settings: Any,
) -> Tensor:
    """:func:`liblmo.mmd` as a loss, in linear memory, with gradients in all of its tensors.

    Parameters
    ----------
    x, y : Tensor of shape (n, d) and (m, d), or (b, n, d) and (b, m, d)
        Two clouds, or a batch of them. An argument without the batch's axis serves all of it.
    kernel : str, default="energy"
        One of the kinds of :class:`liblmo.Kernel`.
    bandwidth : float or Tensor, optional
        The default counts as a constant, so give one to keep the loss the same function throughout
        training.
    x_weights, y_weights : Tensor of shape (n,) and (m,), or (b, n) and (b, m), optional
        The rows' weights, at least 0. Only their ratios count.
    **settings
        Those of :func:`liblmo.mmd`. With `slices`, each call draws new directions from PyTorch's
        generator, unless it is given a `seed`, and the weights have no gradient.

    Returns
    -------
    Tensor of shape () or (b,)
        MMD².

    Examples
    --------
    >>> import liblmo.torch
    >>> import torch
    >>> liblmo.torch.mmd(torch.tensor([[[1.0]], [[3.0]]]), torch.zeros(1, 1))
    tensor([2., 6.])
    """
    learnable = {"x", "y", "bandwidth"}
    if not settings.get("slices"):
        learnable |= {"x_weights", "y_weights"}
    elif "seed" not in settings:
        settings["seed"] = int(torch.randint(2**62, (), device="cpu"))
    settings |= {"kernel": kernel, "bandwidth": bandwidth}
    settings |= {"x_weights": x_weights, "y_weights": y_weights}
    return differentiate(_discrepancy.mmd, learnable, x=x, y=y, **settings)


def sinkhorn(
    x: Tensor,
    y: Tensor,
    blur: float | None = None,
    x_weights: Tensor | None = None,
    y_weights: Tensor | None = None,
    **settings: Any,
) -> Tensor:
    """:func:`liblmo.sinkhorn` as a loss, with gradients in `x` and `y`, in linear memory.

    Parameters
    ----------
    x, y : Tensor of shape (n, d) and (m, d), or (b, n, d) and (b, m, d)
        Two clouds, or a batch of them, as in :func:`mmd`.
    blur : float, optional
        The length under which detail is ignored. The default counts as a constant, so give one to
        keep the loss the same function throughout training.
    x_weights, y_weights : Tensor of shape (n,) and (m,), or (b, n) and (b, m), optional
        The rows' weights, at least 0. Only their ratios count.
    **settings
        Those of :func:`liblmo.sinkhorn`. A batch is solved to a `tolerance` of 0.005 by default;
        with 0, small clouds go on to rounding, as they do alone.

    Returns
    -------
    Tensor of shape () or (b,)
        The Sinkhorn divergence.

    Examples
    --------
    >>> import liblmo.torch
    >>> import torch
    >>> x = torch.zeros(1, 2, requires_grad=True)
    >>> loss = liblmo.torch.sinkhorn(x, torch.tensor([[3.0, 4.0]]), blur=0.1)
    >>> loss.backward()
    >>> round(loss.item(), 2), x.grad.round().tolist()
    (12.5, [[-3.0, -4.0]])
    """
    if _is_batch({"x": x, "y": y}):
        settings.setdefault("tolerance", BATCH_TOLERANCE)
    settings |= {"blur": blur, "x_weights": x_weights, "y_weights": y_weights}
    return differentiate(_sinkhorn.sinkhorn, {"x", "y"}, x=x, y=y, **settings)


def drmmd(
    x: Tensor,
    y: Tensor,
    kernel: str = "gaussian",
    bandwidth: float | None = None,
    x_weights: Tensor | None = None,
    y_weights: Tensor | None = None,
    *,
    lambda_: float = _discrepancy.LAMBDA,
    **settings: Any,
) -> Tensor:
    """:func:`liblmo.drmmd` as a loss, with gradients in `x` and its weights.

    Parameters
    ----------
    x, y : Tensor of shape (n, d) and (m, d), or (b, n, d) and (b, m, d)
        A cloud and its target, or a batch of them, as in :func:`mmd`.
    kernel : str, default="gaussian"
        Any kind of :class:`liblmo.Kernel` but energy.
    bandwidth : float, optional
        The default counts as a constant, so give one to keep the loss the same function throughout
        training.
    x_weights, y_weights : Tensor of shape (n,) and (m,), or (b, n) and (b, m), optional
        The rows' weights, at least 0. Only their ratios count.
    lambda_ : float, default=0.001
        The regularisation λ > 0.
    **settings
        Those of :func:`liblmo.drmmd`.

    Returns
    -------
    Tensor of shape () or (b,)
        DrMMD.

    Examples
    --------
    >>> import liblmo.torch
    >>> import torch
    >>> x = torch.zeros(1, 2, requires_grad=True)
    >>> liblmo.torch.drmmd(x, torch.tensor([[3.0, -4.0]]), bandwidth=5).backward()
    >>> (-x.grad).sign().tolist()  # downhill is toward the target
    [[1.0, -1.0]]
    """
    settings |= {"kernel": kernel, "bandwidth": bandwidth, "lambda_": lambda_}
    settings |= {"x_weights": x_weights, "y_weights": y_weights}
    return differentiate(_discrepancy.drmmd, {"x", "x_weights"}, x=x, y=y, **settings)
