"""Kernels, and objectives: functions of a probability measure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import F64, Array, as_array, fill
from ._context import Context, for_handle
from ._particles import Particles


@dataclass(frozen=True)
class Kernel:
    """A radial kernel and its bandwidth.

    Parameters
    ----------
    kind : str, default="energy"
        ``"energy"``, ``"gaussian"``, ``"imq"``, ``"laplace"``, ``"matern32"`` or ``"matern52"``.
    bandwidth : float, default=1.0
        Its length, in the data's units. :func:`median_bandwidth` gives a first choice.

    Examples
    --------
    For two single points, ½ MMD² is 1 less the kernel's value, here 1 − exp(−½):

    >>> import liblmo
    >>> kernel = liblmo.Kernel("gaussian", bandwidth=5)
    >>> round(liblmo.Objective.mmd(kernel, [[0, 0]]).value([[3, 4]]), 4)
    0.3935
    """

    kind: str = "energy"
    bandwidth: float = 1.0

    def _create(self, context: Context) -> _core.Kernel:
        return _core.kernel_create(context._handle, self.kind, self.bandwidth)


@dataclass(frozen=True)
class Call:
    """What the function of :meth:`Objective.callback` is asked.

    Take the objective's value from `positions` and `weights`, and give its gradient at `at`.

    Attributes
    ----------
    at : ndarray of shape (m, d)
        The points where the gradient is wanted. They are usually the positions.
    positions : ndarray of shape (n, d)
        The points of the measure.
    weights : ndarray of shape (n,)
        Their weights, which sum to 1.
    wants_value : bool
        Whether anything will read the objective's value.
    step : int
        The number of the step, or 0 outside a run.
    seed : int
        Random numbers that are drawn from this and `step` keep a run repeatable.

    Examples
    --------
    The gradient of half the variance leads away from the mean:

    >>> import liblmo
    >>> spread = liblmo.Objective.callback(lambda call: call.at - call.weights @ call.positions)
    >>> spread.gradient_at([[0], [2]], at=[[5]])
    array([[4.]])
    """

    at: Array
    positions: Array
    weights: Array
    wants_value: bool
    step: int
    seed: int


class Objective:
    """A function F of a probability measure, for a :class:`Stepper` to lower.

    Make one with a class method, such as :meth:`mmd` or :meth:`callback`. Its gradient is the
    Wasserstein gradient: at a particle, ∂F/∂x over the particle's weight. Wherever a method takes
    particles, an array of equally weighted points will do.

    Examples
    --------
    >>> import liblmo
    >>> objective = liblmo.Objective.mmd(liblmo.Kernel(), target=[[3, 4]])
    >>> value, gradient = objective.evaluate([[0, 0]])
    >>> round(value, 6), gradient
    (5.0, array([[-0.6, -0.8]]))
    """

    def __init__(self, context: Context, handle: _core.Objective, outputs: int = 1) -> None:
        self.context, self._handle, self._outputs = context, handle, outputs

    @classmethod
    def mmd(cls, kernel: Kernel, target: Particles | ArrayLike) -> Self:
        """Makes F = ½ MMD² to a target.

        Parameters
        ----------
        kernel : Kernel
            The kernel and its bandwidth.
        target : Particles or array-like of shape (m, d)
            It is copied.

        Returns
        -------
        Objective
            In the target's context.
        """
        target = target if isinstance(target, Particles) else Particles(target)
        context = target.context
        radial = kernel._create(context)
        return cls(context, _core.objective_create_mmd(context._handle, radial, target._handle))

    @classmethod
    def drmmd(cls, kernel: Kernel, target: Particles | ArrayLike, lambda_: float) -> Self:
        """Makes F = ½ DrMMD to a target; see :func:`liblmo.drmmd`.

        Parameters
        ----------
        kernel : Kernel
            Of any kind but energy.
        target : Particles or array-like of shape (m, d)
            It is copied.
        lambda_ : float
            The regularisation λ > 0. DrMMD tends to MMD² as it grows, and to χ² as it shrinks.

        Returns
        -------
        Objective
            In the target's context.
        """
        target = target if isinstance(target, Particles) else Particles(target)
        context = target.context
        radial = kernel._create(context)
        handle = _core.objective_create_drmmd(context._handle, radial, target._handle, lambda_)
        return cls(context, handle)

    @classmethod
    def sinkhorn(
        cls, target: Particles | ArrayLike, blur: float = 0, reach: float = np.inf
    ) -> Self:
        """Makes F the divergence of :func:`liblmo.sinkhorn` to a target.

        Each step of a run starts from the last one's solution.

        Parameters
        ----------
        target : Particles or array-like of shape (m, d)
            It is copied.
        blur : float, default=0
            The length under which detail is ignored. 0 is a tenth of the median distance within the
            target.
        reach : float, default=inf
            Mass stays behind rather than travel much farther than this.

        Returns
        -------
        Objective
            In the target's context.
        """
        target = target if isinstance(target, Particles) else Particles(target)
        context = target.context
        handle = _core.objective_create_sinkhorn(context._handle, target._handle, blur, reach)
        return cls(context, handle)

    @classmethod
    def network(
        cls,
        inputs: ArrayLike,
        labels: ArrayLike,
        *,
        activation: str,
        loss: str,
        bias: bool,
        outputs: int,
        context: Context | None = None,
    ) -> Self:
        """Makes F the loss of a two-layer network whose neurons are the particles.

        Each particle has a weight for each column of `inputs`, then a bias if there is one, and
        then `outputs` output weights.

        Parameters
        ----------
        inputs : array-like of shape (m, n_inputs)
            The training rows.
        labels : array-like of shape (m,) or (m, outputs)
            A column for each output under the squared loss, and otherwise one.
        activation : {"tanh", "sigmoid", "relu"}
            The neurons' function.
        loss : {"squared", "logistic", "softmax"}
            The logistic loss takes labels of ±1, and softmax takes classes from 0.
        bias : bool
            Whether each neuron has a bias.
        outputs : int
            The number of outputs. 0 is the plain neuron, with one output and no weight for it.
        context : Context, optional
            The threads and the device to work on.

        Returns
        -------
        Objective
            It also offers :meth:`predict` and :meth:`set_ridge`.

        Examples
        --------
        >>> import liblmo
        >>> import numpy as np
        >>> random = np.random.default_rng(0)
        >>> z = np.linspace(-2, 2, 50)
        >>> fit = liblmo.Objective.network(
        ...     z, np.abs(z), activation="relu", loss="squared", bias=True, outputs=1
        ... )
        >>> neurons = liblmo.Particles(random.normal(size=(32, 3)))
        >>> liblmo.Stepper(neurons, liblmo.Norm.lp(2), 1, 0.1).run(fit, 500)
        'steps_done'
        >>> fit.predict(neurons, [-1, 2]).ravel().round(1)
        array([1., 2.])
        """
        context, z = for_handle(context), as_array(inputs, "inputs")
        y = as_array(labels, "labels", z.dtype)
        handle = _core.objective_create_network(
            context._handle, activation, bias, outputs, loss, z, y
        )
        return cls(context, handle, max(outputs, 1))

    @classmethod
    def callback(
        cls,
        function: Callable[[Call], tuple[float, ArrayLike] | Array],
        *,
        context: Context | None = None,
    ) -> Self:
        """Makes an objective of your own.

        Parameters
        ----------
        function : callable
            Takes a :class:`Call`. Returns the Wasserstein gradient at each row of ``call.at``, in
            that array's shape, or the tuple of F and that. An exception in it ends the call that
            needed the gradient, and reaches that caller.
        context : Context, optional
            The threads and the device to work on.

        Returns
        -------
        Objective
            Test it with :meth:`check_gradient`.

        Examples
        --------
        >>> import liblmo
        >>> def bowl(call):
        ...     return call.weights @ (call.positions**2).sum(axis=1) / 2, call.at
        >>> error, _, _ = liblmo.Objective.callback(bowl).check_gradient([[1, 2], [3, 4]])
        >>> error < 1e-6
        True
        """

        def answer(
            call: _core.Call, x: Array, a: Array, at: Array, gradient: Array, value: Array | None
        ) -> None:
            step, seed = _core.call_step(call), _core.call_seed(call)
            result = function(Call(at, x, a[:, 0], value is not None, step, seed))
            number, field = result if isinstance(result, tuple) else (np.nan, result)
            fill(gradient, field, "the callback's gradient")
            if value is not None:
                value[0] = number

        context = for_handle(context)
        return cls(context, _core.objective_create_callback(context._handle, answer))

    @classmethod
    def sum(cls, terms: Sequence["Objective"], coefficients: ArrayLike) -> Self:
        """Makes a weighted sum of objectives.

        Parameters
        ----------
        terms : sequence of Objective
            They are shared and not copied, so their settings still apply.
        coefficients : array-like of shape (n_terms,)
            The factor of each.

        Returns
        -------
        Objective
            In the terms' context.
        """
        context = for_handle(terms[0].context if terms else None)
        factors = np.ascontiguousarray(coefficients, F64)
        handles = [term._handle for term in terms]
        return cls(context, _core.objective_create_sum(context._handle, handles, factors))

    @classmethod
    def gaussian_score(cls, *, context: Context | None = None) -> Self:
        """Estimates a cloud's score, ∇log μ, by that of the Gaussian with its moments.

        Parameters
        ----------
        context : Context, optional
            The threads and the device to work on.

        Returns
        -------
        Objective
            Its gradient is the estimate, for :meth:`Stepper.set_drift`.
        """
        context = for_handle(context)
        return cls(context, _core.objective_create_gaussian_score(context._handle))

    @classmethod
    def kde_score(cls, bandwidth: float = 0, *, context: Context | None = None) -> Self:
        """Estimates a cloud's score, ∇log μ, by that of a kernel density estimate.

        Parameters
        ----------
        bandwidth : float, default=0
            The kernel's length. 0 follows Silverman's rule.
        context : Context, optional
            The threads and the device to work on.

        Returns
        -------
        Objective
            Its gradient is the estimate, for :meth:`Stepper.set_drift`.
        """
        context = for_handle(context)
        return cls(context, _core.objective_create_kde_score(context._handle, bandwidth))

    def value(self, particles: Particles | ArrayLike, seed: int = 0) -> float:
        """Computes F.

        Parameters
        ----------
        particles : Particles or array-like of shape (n, d)
            The measure.
        seed : int, default=0
            For an objective that draws random numbers.

        Returns
        -------
        float
            F at the particles.
        """
        return _core.objective_evaluate_seeded(
            self._handle, self._cloud(particles)._handle, seed, None
        )

    def gradient(
        self, particles: Particles | ArrayLike, seed: int = 0, *, out: Array | None = None
    ) -> Array:
        """Computes the Wasserstein gradient.

        Parameters
        ----------
        particles : Particles or array-like of shape (n, d)
            The measure.
        seed : int, default=0
            For an objective that draws random numbers.
        out : ndarray of shape (n, d), optional
            Where to write it.

        Returns
        -------
        ndarray of shape (n, d)
            The gradient at each particle.
        """
        cloud = self._cloud(particles)
        out = np.empty((len(cloud), cloud.dimension), cloud.dtype) if out is None else out
        _core.objective_evaluate_seeded(self._handle, cloud._handle, seed, out, value=False)
        return out

    def evaluate(self, particles: Particles | ArrayLike, seed: int = 0) -> tuple[float, Array]:
        """Computes F and the gradient, in less time than one after the other.

        Parameters
        ----------
        particles : Particles or array-like of shape (n, d)
            The measure.
        seed : int, default=0
            For an objective that draws random numbers.

        Returns
        -------
        value : float
            F at the particles.
        gradient : ndarray of shape (n, d)
            The gradient at each particle.
        """
        cloud = self._cloud(particles)
        out = np.empty((len(cloud), cloud.dimension), cloud.dtype)
        return _core.objective_evaluate_seeded(self._handle, cloud._handle, seed, out), out

    def gradient_at(self, particles: Particles | ArrayLike, at: ArrayLike) -> Array:
        """Computes the gradient at other points than the particles.

        Parameters
        ----------
        particles : Particles or array-like of shape (n, d)
            The measure.
        at : array-like of shape (m, d)
            The points.

        Returns
        -------
        ndarray of shape (m, d)
            The gradient at each point.
        """
        cloud = self._cloud(particles)
        points = as_array(at, "at", cloud.dtype)
        out = np.empty(points.shape, cloud.dtype)
        _core.objective_gradient_at(self._handle, cloud._handle, points, out)
        return out

    def witness(self, particles: Particles | ArrayLike, at: ArrayLike) -> tuple[Array, Array]:
        """Computes the witness of MMD or DrMMD. It is positive where the particles are in excess.

        Parameters
        ----------
        particles : Particles or array-like of shape (n, d)
            The measure.
        at : array-like of shape (m, d)
            The points.

        Returns
        -------
        values : ndarray of shape (m,)
            The witness at each point.
        gradient : ndarray of shape (m, d)
            Its gradient there.
        """
        cloud = self._cloud(particles)
        points = as_array(at, "at", cloud.dtype)
        values, slopes = np.empty(len(points), cloud.dtype), np.empty(points.shape, cloud.dtype)
        _core.objective_witness(self._handle, cloud._handle, points, values, slopes)
        return values, slopes

    def predict(self, particles: Particles | ArrayLike, inputs: ArrayLike) -> Array:
        """Computes a network's outputs.

        Parameters
        ----------
        particles : Particles or array-like of shape (n, d)
            The neurons.
        inputs : array-like of shape (m, n_inputs)
            The rows to predict for.

        Returns
        -------
        ndarray of shape (m, n_outputs)
            The outputs. For classes they are logits.
        """
        cloud = self._cloud(particles)
        z = as_array(inputs, "inputs", cloud.dtype)
        out = np.empty((len(z), self._outputs), cloud.dtype)
        _core.objective_predict(self._handle, cloud._handle, z, out)
        return out

    def check_gradient(
        self, particles: Particles | ArrayLike, spacing: float = 0
    ) -> tuple[float, int, int]:
        """Compares the gradient with central differences of the value.

        Parameters
        ----------
        particles : Particles or array-like of shape (n, d)
            A few particles, as it evaluates F twice for each coordinate of each. Give at least two.
        spacing : float, default=0
            The differences' step. 0 leaves it to the library.

        Returns
        -------
        error : float
            The worst relative error. A right gradient gives about 10⁻⁸ in float64, and a wrong one
            about 1.
        particle, coordinate : int
            Where it is worst.
        """
        return _core.objective_check_gradient(self._handle, self._cloud(particles)._handle, spacing)

    @property
    def method(self) -> str:
        """str: How the last kernel sum was computed, such as ``"direct"`` or ``"grid"``."""
        return _core.objective_method(self._handle)

    @property
    def rank(self) -> int:
        """int: The rank to which DrMMD has factored its target, or 0."""
        return _core.objective_rank(self._handle)

    def set_tolerance(self, tolerance: float) -> None:
        """Permits a faster method.

        Parameters
        ----------
        tolerance : float
            The relative error that the gradient may have, under 1. At first it is 0, which is
            exact.
        """
        _core.objective_set_tolerance(self._handle, tolerance)

    def set_slices(self, slices: int) -> None:
        """Estimates MMD with the energy kernel in linear time.

        Parameters
        ----------
        slices : int
            The number of random directions. At first it is 0, which is exact.
        """
        _core.objective_set_slices(self._handle, slices)

    def set_lambda(self, lambda_: float) -> None:
        """Changes DrMMD's regularisation.

        Parameters
        ----------
        lambda_ : float
            The new λ > 0.
        """
        _core.objective_set_lambda(self._handle, lambda_)

    def set_adaptive_lambda(self, regularity: float, least_ratio: float) -> None:
        """Lets DrMMD's λ fall as a run closes in.

        Parameters
        ----------
        regularity : float
            In (0, 1], and usually 1. λ falls as DrMMD does, to the power 1/(1 + `regularity`).
        least_ratio : float
            The least λ over its first value, in (0, 1]. 0.01 is usual, and 1 holds λ fixed.
        """
        _core.objective_set_adaptive_lambda(self._handle, regularity, least_ratio)

    def set_least_step_ratio(self, ratio: float) -> None:
        """Sets the floor of the step under adaptive λ.

        Parameters
        ----------
        ratio : float
            Steps with τ = 1 shrink with λ, but not below this part of their size. It lies in
            [0, 1], and is 0.1 until it is set. With 1 the step keeps its size, and with 0 it
            follows λ all the way.
        """
        _core.objective_set_least_step_ratio(self._handle, ratio)

    def set_max_rank(self, max_rank: int) -> None:
        """Caps the rank of DrMMD's factor under a tolerance.

        Parameters
        ----------
        max_rank : int
            The cap. At first it is 0, which leaves it to the library.
        """
        _core.objective_set_max_rank(self._handle, max_rank)

    def set_ridge(self, ridge: float) -> None:
        """Sets a network's penalty on the squared norm of its neurons.

        Parameters
        ----------
        ridge : float
            The c ≥ 0 of the penalty (c/2) Σ aᵢ‖xᵢ‖². At first it is 0.
        """
        _core.objective_set_ridge(self._handle, ridge)

    def set_minibatch(self, rows: int) -> None:
        """Makes each step of a run use random rows of a network's data or of MMD's target.

        Parameters
        ----------
        rows : int
            How many. At first it is 0, which uses all.
        """
        _core.objective_set_minibatch(self._handle, rows)

    def _cloud(self, particles: Particles | ArrayLike) -> Particles:
        if isinstance(particles, Particles):
            return particles
        return Particles(particles, context=self.context)
