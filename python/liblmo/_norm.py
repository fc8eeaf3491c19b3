"""Norms, and their linear minimization oracles."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, as_array, fill
from ._context import Context, for_handle


class Norm:
    """A norm on one particle, whose oracle gives the direction of steepest descent.

    Make one with a class method, such as :meth:`lp`. Arrays have one particle to a row, and a
    matrix norm reads each row as a row-major matrix.

    Examples
    --------
    >>> import math
    >>> from liblmo import Norm
    >>> Norm.lp(2).oracle([[3, -4]])  # normalized gradient descent
    array([[-0.6,  0.8]])
    >>> Norm.lp(math.inf).oracle([[3, -4]])  # SignGD
    array([[-1.,  1.]])
    >>> Norm.matrix("spectral", 2, 2).primal([[3, 0, 0, -4]])
    array([4.])
    """

    def __init__(self, context: Context, handle: _core.Norm) -> None:
        self.context, self._handle = context, handle

    @classmethod
    def lp(cls, p: float, *, context: Context | None = None) -> Self:
        """Makes the ℓp norm. ℓ2 gives gradient descent, and ℓ∞ SignGD.

        Parameters
        ----------
        p : float
            From 1 to ``math.inf``.
        context : Context, optional
            The threads and the device to work on.

        Returns
        -------
        Norm
            For particles of any dimension.
        """
        context = for_handle(context)
        return cls(context, _core.norm_create_lp(context._handle, p))

    @classmethod
    def matrix(cls, kind: str, rows: int, cols: int, *, context: Context | None = None) -> Self:
        """Makes a norm of matrices. The spectral norm gives Muon's step.

        Parameters
        ----------
        kind : {"spectral", "nuclear", "row", "column"}
            The largest singular value, their sum, or the largest ℓ2 norm of a row or of a column.
        rows, cols : int
            The matrix's shape.
        context : Context, optional
            The threads and the device to work on.

        Returns
        -------
        Norm
            For particles of dimension ``rows * cols``.
        """
        context = for_handle(context)
        return cls(context, _core.norm_create_matrix(context._handle, kind, rows, cols))

    @classmethod
    def scion(cls, kind: str, outputs: int, inputs: int, *, context: Context | None = None) -> Self:
        """Makes one of Scion's norms, which are scaled so that one step size serves every width.

        Parameters
        ----------
        kind : {"spectral", "row", "column", "sign", "bias"}
            The norm.
        outputs, inputs : int
            The shape of the layer's weights. A bias has one input.
        context : Context, optional
            The threads and the device to work on.

        Returns
        -------
        Norm
            For particles of dimension ``outputs * inputs``.
        """
        context = for_handle(context)
        return cls(context, _core.norm_create_scion(context._handle, kind, outputs, inputs))

    @classmethod
    def blocks(cls, blocks: Sequence[tuple["Norm", int]]) -> Self:
        """Makes the largest of the norms of consecutive blocks, such as a network's layers.

        Parameters
        ----------
        blocks : sequence of (Norm, int)
            Each block's norm and its number of coordinates. The norms are copied, with their
            present settings.

        Returns
        -------
        Norm
            For particles whose dimension is the sum of those numbers.
        """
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
        """Makes a norm of your own.

        Parameters
        ----------
        steepest : callable
            Takes gradients of shape (n, d). Returns, for each row g, the unit vector s that makes
            ⟨g, s⟩ largest.
        primal : callable, optional
            Takes points of shape (n, d), and returns their n norms. Only :meth:`primal` needs it.
        context : Context, optional
            The threads and the device to work on.

        Returns
        -------
        Norm
            For particles of any dimension.

        Examples
        --------
        >>> import liblmo
        >>> import numpy as np
        >>> liblmo.Norm.callback(np.sign).dual([[3, -4]])  # ℓ∞, whose dual is ℓ1
        array([7.])
        """
        context = for_handle(context)
        handle = _core.norm_create_callback(
            context._handle,
            lambda g, out: fill(out, steepest(g), "the result of steepest"),
            primal and (lambda x, out: fill(out, primal(x), "the result of primal")),
        )
        return cls(context, handle)

    def set_radius(self, radius: float) -> None:
        """Divides the norm by a radius, which multiplies the oracle's steps by it.

        Parameters
        ----------
        radius : float
            It is positive, and at first 1.
        """
        _core.norm_set_radius(self._handle, radius)

    def set_polar_method(self, method: str, tolerance: float = 0) -> None:
        """Chooses how a spectral norm finds UVᵀ.

        Parameters
        ----------
        method : {"exact", "express", "muon"}
            By a decomposition, as at first; by Polar Express; or by Muon's five steps.
        tolerance : float, default=0
            Between 0 and 1 for ``"express"``, and 0 for the others.
        """
        _core.norm_set_polar_method(self._handle, method, tolerance)

    def set_newton_schulz(self, steps: int, a: float, b: float, c: float) -> None:
        """Makes a spectral norm find UVᵀ as Muon does, by steps of σ ← aσ + bσ³ + cσ⁵.

        Parameters
        ----------
        steps : int
            From 1 to 100. Muon takes 5.
        a, b, c : float
            The coefficients. Muon's are 3.4445, −4.7750 and 2.0315.
        """
        _core.norm_set_newton_schulz(self._handle, steps, a, b, c)

    def oracle(self, gradients: ArrayLike, tau: int = 0, *, out: Array | None = None) -> Array:
        """Computes the linear minimization oracle: the direction of steepest descent.

        Parameters
        ----------
        gradients : array-like of shape (n, d)
            One gradient to a row.
        tau : {0, 1}, default=0
            A direction's norm is 1 for τ = 0, and the dual norm of its gradient for τ = 1.
        out : ndarray of shape (n, d), optional
            Where to write them.

        Returns
        -------
        ndarray of shape (n, d)
            The direction for each row.
        """
        array = as_array(gradients, "gradients")
        out = np.empty(array.shape, array.dtype) if out is None else out
        _core.norm_oracle(self._handle, tau, array, out, None)
        return out

    def primal(self, points: ArrayLike) -> Array:
        """Computes the norm.

        Parameters
        ----------
        points : array-like of shape (n, d)
            One point to a row.

        Returns
        -------
        ndarray of shape (n,)
            The norm of each row.
        """
        array = as_array(points, "points")
        out = np.empty(len(array), array.dtype)
        _core.norm_primal(self._handle, array, out)
        return out

    def dual(self, gradients: ArrayLike) -> Array:
        """Computes the dual norm.

        Parameters
        ----------
        gradients : array-like of shape (n, d)
            One gradient to a row.

        Returns
        -------
        ndarray of shape (n,)
            The dual norm of each row.
        """
        array = as_array(gradients, "gradients")
        out = np.empty(len(array), array.dtype)
        _core.norm_dual(self._handle, array, out)
        return out
