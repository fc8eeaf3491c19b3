"""Tensors as arrays that the library can read."""

import torch

from .._arrays import Array

PRECISIONS = (torch.float32, torch.float64)


def working_type(tensor: torch.Tensor) -> torch.dtype:
    is_single = tensor.is_floating_point() and tensor.dtype != torch.float64
    return torch.float32 if is_single else torch.float64


def on_host(tensor: torch.Tensor) -> torch.Tensor:
    """The tensor's own memory if that is f32 or f64 on the CPU, and otherwise a copy that is."""
    if tensor.is_cpu and tensor.layout == torch.strided and tensor.dtype in PRECISIONS:
        return tensor.detach()
    if tensor.is_complex() or tensor.layout != torch.strided:
        raise TypeError("liblmo takes dense tensors of real numbers")
    return tensor.detach().to("cpu", working_type(tensor))


def to_array(tensor: torch.Tensor) -> Array:
    return on_host(tensor).numpy()
