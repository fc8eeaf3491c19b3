"""Norms, and their linear minimization oracles."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, as_array, fill
from ._context import Context, for_handle


class Norm:
    """A norm on one particle. Make one with a class method, such as ``Norm.lp(2)``.

    Its oracle gives the direction of steepest descent. Arrays have one particle per row, and a
    matrix norm reads each row as a row-major matrix.
    """

    def __init__(self, context: Context, handle: _core.Norm) -> None:
        self.context, self._handle = context, handle

    @classmethod
    def lp(cls, p: float, *, context: Context | None = None) -> Self:
        """The ℓp norm, for 1 ≤ p ≤ ``math.inf``. ℓ2 gives gradient descent, and ℓ∞ SignGD."""
        context = for_handle(context)
        return cls(context, _core.norm_create_lp(context._handle, p))

    @classmethod
    def matrix(cls, kind: str, rows: int, cols: int, *, context: Context | None = None) -> Self:
        """The ``"spectral"``, ``"nuclear"``, ``"row"`` or ``"column"`` norm of a matrix."""
        context = for_handle(context)
        return cls(context, _core.norm_create_matrix(context._handle, kind, rows, cols))

    @classmethod
    def scion(cls, kind: str, outputs: int, inputs: int, *, context: Context | None = None) -> Self:
        """Scion's ``"spectral"``, ``"row"``, ``"column"``, ``"sign"`` or ``"bias"`` norm for a
        layer's weights, which is scaled so that one step size serves every width."""
        context = for_handle(context)
        return cls(context, _core.norm_create_scion(context._handle, kind, outputs, inputs))

    @classmethod
    def blocks(cls, blocks: Sequence[tuple["Norm", int]]) -> Self:
        """The largest of the norms of consecutive blocks, each a norm and its number of
        coordinates. The norms are copied, with their present settings."""
        context = for_handle(blocks[0][0].context if blocks else None)
        pairs = [(norm._handle, size) for norm, size in blocks]
        return cls(context, _core.norm_create_blocks(context._handle, pairs))

    @classmethod
    def callback(
        cls,
        steepest: Callable[[Array], ArrayLike],
        primal: Callable[[Array], ArrayLike] | None = None,
        *,
        context: Context | None = None,
    ) -> Self:
        """A norm of your own.

        :param steepest: gives, for each row g, the unit vector s that makes ⟨g, s⟩ largest.
        :param primal: gives the norm of each row. Only :meth:`primal` needs it.
        """
        context = for_handle(context)
        handle = _core.norm_create_callback(
            context._handle,
            lambda g, out: fill(out, steepest(g), "the result of steepest"),
            primal and (lambda x, out: fill(out, primal(x), "the result of primal")),
        )
        return cls(context, handle)

    def set_radius(self, radius: float) -> None:
        """Divides the norm by `radius`, which multiplies the oracle's steps by it."""
        _core.norm_set_radius(self._handle, radius)

    def set_polar_method(self, method: str, tolerance: float = 0) -> None:
        """Chooses how a spectral norm finds UVᵀ: ``"exact"``; ``"express"``, to a `tolerance`; or
        ``"muon"``, by Muon's five steps."""
        _core.norm_set_polar_method(self._handle, method, tolerance)

    def set_newton_schulz(self, steps: int, a: float, b: float, c: float) -> None:
        """Muon's method, with so many steps of σ ← aσ + bσ³ + cσ⁵."""
        _core.norm_set_newton_schulz(self._handle, steps, a, b, c)

    def oracle(self, gradients: ArrayLike, tau: int = 0, *, out: Array | None = None) -> Array:
        """The direction of steepest descent for each row. Its norm is 1 for τ = 0, and the dual
        norm of the gradient for τ = 1. It is written to `out`, if that is given."""
        array = as_array(gradients, "gradients")
        out = np.empty(array.shape, array.dtype) if out is None else out
        _core.norm_oracle(self._handle, tau, array, out, None)
        return out

    def primal(self, points: ArrayLike) -> Array:
        """The norm of each row."""
        array = as_array(points, "points")
        out = np.empty(len(array), array.dtype)
        _core.norm_primal(self._handle, array, out)
        return out

    def dual(self, gradients: ArrayLike) -> Array:
        """The dual norm of each row."""
        array = as_array(gradients, "gradients")
        out = np.empty(len(array), array.dtype)
        _core.norm_dual(self._handle, array, out)
        return out
