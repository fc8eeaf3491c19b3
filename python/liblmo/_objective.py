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

    :param kind: ``"energy"``, ``"gaussian"``, ``"imq"``, ``"laplace"``, ``"matern32"`` or
        ``"matern52"``.
    :param bandwidth: see :func:`median_bandwidth` for a first choice.
    """

    kind: str = "energy"
    bandwidth: float = 1.0

    def _create(self, context: Context) -> _core.Kernel:
        return _core.kernel_create(context._handle, self.kind, self.bandwidth)


@dataclass(frozen=True)
class Call:
    """What the function of :meth:`Objective.callback` is asked."""

    at: Array
    """The points where the gradient is wanted. They are usually the positions."""
    positions: Array
    """The points of the measure."""
    weights: Array
    """Their weights, which sum to 1."""
    wants_value: bool
    """Whether anything will read the objective's value."""
    step: int
    """The number of the step, or 0 outside a run."""
    seed: int
    """Random numbers that are drawn from this and `step` keep a run repeatable."""


class Objective:
    """A function F of a probability measure. Make one with a class method, such as
    ``Objective.mmd(Kernel(), target)``.

    Its gradient is the Wasserstein gradient: at a particle, ∂F/∂x over the particle's weight.
    Wherever a method takes particles, an array of equally weighted points will do.
    """

    def __init__(self, context: Context, handle: _core.Objective, outputs: int = 1) -> None:
        self.context, self._handle, self._outputs = context, handle, outputs

    @classmethod
    def mmd(cls, kernel: Kernel, target: Particles | ArrayLike) -> Self:
        """F = ½ MMD², to a copy of `target`, and in its context."""
        target = target if isinstance(target, Particles) else Particles(target)
        context = target.context
        radial = kernel._create(context)
        return cls(context, _core.objective_create_mmd(context._handle, radial, target._handle))

    @classmethod
    def drmmd(cls, kernel: Kernel, target: Particles | ArrayLike, lambda_: float) -> Self:
        """F = ½ DrMMD, for λ > 0 and any kernel but energy. It tends to MMD as λ grows, and to χ²
        as λ shrinks."""
        target = target if isinstance(target, Particles) else Particles(target)
        context = target.context
        radial = kernel._create(context)
        handle = _core.objective_create_drmmd(context._handle, radial, target._handle, lambda_)
        return cls(context, handle)

    @classmethod
    def sinkhorn(
        cls, target: Particles | ArrayLike, blur: float = 0, reach: float = np.inf
    ) -> Self:
        """F = the divergence of :func:`sinkhorn`. A blur of 0 is a tenth of the median distance
        within `target`. Each step of a run starts from the last one's solution."""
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
        """The loss of a two-layer network whose neurons are the particles. Each has a weight for
        each column of `inputs`, then a bias if there is one, and then `outputs` output weights.

        :param activation: ``"tanh"``, ``"sigmoid"`` or ``"relu"``.
        :param loss: ``"squared"``; ``"logistic"``, for labels of ±1; or ``"softmax"``, for classes.
        :param outputs: 0 is the plain neuron, with one output and no weight for it.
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
        """An objective of your own. `function` takes a :class:`Call`, and returns the Wasserstein
        gradient at each row of ``call.at``, or the tuple of F and that. An exception in it ends the
        call that needed the gradient, and reaches that caller."""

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
        """A weighted sum of objectives. It shares them, so their settings still apply."""
        context = for_handle(terms[0].context if terms else None)
        factors = np.ascontiguousarray(coefficients, F64)
        handles = [term._handle for term in terms]
        return cls(context, _core.objective_create_sum(context._handle, handles, factors))

    @classmethod
    def gaussian_score(cls, *, context: Context | None = None) -> Self:
        """The score of the Gaussian with the cloud's moments, for :meth:`Stepper.set_drift`."""
        context = for_handle(context)
        return cls(context, _core.objective_create_gaussian_score(context._handle))

    @classmethod
    def kde_score(cls, bandwidth: float = 0, *, context: Context | None = None) -> Self:
        """The score of a kernel density estimate. A bandwidth of 0 follows Silverman's rule."""
        context = for_handle(context)
        return cls(context, _core.objective_create_kde_score(context._handle, bandwidth))

    def value(self, particles: Particles | ArrayLike, seed: int = 0) -> float:
        """F at the particles."""
        return _core.objective_evaluate_seeded(
            self._handle, self._cloud(particles)._handle, seed, None
        )

    def gradient(
        self, particles: Particles | ArrayLike, seed: int = 0, *, out: Array | None = None
    ) -> Array:
        """The gradient at each particle. It is written to `out`, if that is given."""
        cloud = self._cloud(particles)
        out = np.empty((len(cloud), cloud.dimension), cloud.dtype) if out is None else out
        _core.objective_evaluate_seeded(self._handle, cloud._handle, seed, out, value=False)
        return out

    def evaluate(self, particles: Particles | ArrayLike, seed: int = 0) -> tuple[float, Array]:
        """F and the gradient, in less time than one after the other."""
        cloud = self._cloud(particles)
        out = np.empty((len(cloud), cloud.dimension), cloud.dtype)
        return _core.objective_evaluate_seeded(self._handle, cloud._handle, seed, out), out

    def gradient_at(self, particles: Particles | ArrayLike, at: ArrayLike) -> Array:
        """The gradient of F at the measure `particles`, evaluated at each row of `at`."""
        cloud = self._cloud(particles)
        points = as_array(at, "at", cloud.dtype)
        out = np.empty(points.shape, cloud.dtype)
        _core.objective_gradient_at(self._handle, cloud._handle, points, out)
        return out

    def witness(self, particles: Particles | ArrayLike, at: ArrayLike) -> tuple[Array, Array]:
        """The witness of MMD or DrMMD at each row of `at`, and its gradient. It is positive where
        the particles are in excess."""
        cloud = self._cloud(particles)
        points = as_array(at, "at", cloud.dtype)
        values, slopes = np.empty(len(points), cloud.dtype), np.empty(points.shape, cloud.dtype)
        _core.objective_witness(self._handle, cloud._handle, points, values, slopes)
        return values, slopes

    def predict(self, particles: Particles | ArrayLike, inputs: ArrayLike) -> Array:
        """A network's outputs, one row for each row of `inputs`. For classes they are logits."""
        cloud = self._cloud(particles)
        z = as_array(inputs, "inputs", cloud.dtype)
        out = np.empty((len(z), self._outputs), cloud.dtype)
        _core.objective_predict(self._handle, cloud._handle, z, out)
        return out

    def check_gradient(
        self, particles: Particles | ArrayLike, spacing: float = 0
    ) -> tuple[float, int, int]:
        """Compares the gradient with central differences of the value, for a few particles.

        :return: the relative error, and the particle and coordinate where it is worst. A right
            gradient gives about 10⁻⁸ in float64, and a wrong one about 1.
        """
        return _core.objective_check_gradient(self._handle, self._cloud(particles)._handle, spacing)

    @property
    def method(self) -> str:
        """How the last kernel sum was computed, such as ``"direct"`` or ``"grid"``."""
        return _core.objective_method(self._handle)

    @property
    def rank(self) -> int:
        """The rank to which DrMMD has factored its target, or 0."""
        return _core.objective_rank(self._handle)

    def set_tolerance(self, tolerance: float) -> None:
        """Permits a faster method, with this relative error in the gradient. 0 is exact."""
        _core.objective_set_tolerance(self._handle, tolerance)

    def set_slices(self, slices: int) -> None:
        """Estimates MMD with the energy kernel from so many random directions. 0 is exact."""
        _core.objective_set_slices(self._handle, slices)

    def set_lambda(self, lambda_: float) -> None:
        """Changes DrMMD's λ."""
        _core.objective_set_lambda(self._handle, lambda_)

    def set_adaptive_lambda(self, regularity: float, least_ratio: float) -> None:
        """Lets DrMMD's λ fall as a run closes in, to `least_ratio` of its own. 1 and 0.01 are
        usual."""
        _core.objective_set_adaptive_lambda(self._handle, regularity, least_ratio)

    def set_max_rank(self, max_rank: int) -> None:
        """Caps the rank of DrMMD's factor under a tolerance. 0 leaves it to the library."""
        _core.objective_set_max_rank(self._handle, max_rank)

    def set_ridge(self, ridge: float) -> None:
        """Sets a network's penalty on the squared norm of its neurons."""
        _core.objective_set_ridge(self._handle, ridge)

    def set_minibatch(self, rows: int) -> None:
        """Makes each step of a run use so many random rows of the data or target. 0 uses all."""
        _core.objective_set_minibatch(self._handle, rows)

    def _cloud(self, particles: Particles | ArrayLike) -> Particles:
        if isinstance(particles, Particles):
            return particles
        return Particles(particles, context=self.context)
