"""The stepper, its monitor and its checkpoints."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, as_array
from ._norm import Norm
from ._objective import Objective
from ._particles import Particles
from ._progress import Progress, Watcher


@dataclass(frozen=True)
class Report:
    """What a monitor is told of the measure that a step started from.

    A run is going well while `value` falls, and is near a stationary point once `stationarity` is a
    small part of what it was. A figure that does not apply is NaN.

    Attributes
    ----------
    step : int
        The step's number, from 0.
    value : float
        The objective's value.
    stationarity : float
        The mean dual norm of the gradients.
    kappa : float
        How evenly the gradient is spread over the particles, from 0 to 1.
    step_size : float
        The mean step size.
    temperature : float
        The temperature of the step.
    lambda_ : float
        DrMMD's λ.

    Examples
    --------
    >>> from liblmo import Kernel, Norm, Objective, Particles, Stepper
    >>> stepper = Stepper(Particles([[0, 0]]), Norm.lp(2), tau=0, step_size=1)
    >>> stepper.set_monitor(lambda report: print(report.step, round(report.value, 6)))
    >>> stepper.run(Objective.mmd(Kernel(), [[3, 4]]), 3)
    0 5.0
    1 4.0
    2 3.0
    'steps_done'
    """

    step: int
    value: float
    stationarity: float
    kappa: float
    step_size: float
    temperature: float
    lambda_: float


def _read_report(report: _core.Report) -> Report:
    return Report(
        _core.report_step(report),
        _core.report_value(report),
        _core.report_stationarity(report),
        _core.report_kappa(report),
        _core.report_step_size(report),
        _core.report_temperature(report),
        _core.report_lambda(report),
    )


class Stepper:
    """Moves particles along a norm's oracle.

    Gradient descent, SignGD, Muon and Langevin dynamics are settings of its one rule::

        m ← β m + (1 − β) g
        x ← (1 − η w) x + η lmo(m; τ) + √(2 T η) ξ

    At first β, w and T are 0. A step that fails, or that Ctrl-C ends, changes nothing, and the
    steps before it stand.

    Parameters
    ----------
    particles : Particles
        What it moves. They stay at hand as ``stepper.particles``.
    norm : Norm
        It is copied, with its present settings.
    tau : {0, 1}
        0 for steps of length η, or 1 for steps in proportion to the gradient.
    step_size : float
        The step size η.

    Examples
    --------
    Langevin dynamics in the potential ‖x‖²/2 settle at the standard normal law:

    >>> import numpy as np
    >>> from liblmo import Norm, Objective, Particles, Stepper
    >>> stepper = Stepper(Particles(np.zeros((2000, 2))), Norm.lp(2), tau=1, step_size=0.02)
    >>> stepper.set_temperature(1)
    >>> stepper.run(Objective.callback(lambda call: call.at), 300)
    'steps_done'
    >>> round(float(stepper.particles.positions.std()), 1)
    1.0
    """

    _stopped_at: int | None = None  # the step at which `progress` ended the last run

    def __init__(self, particles: Particles, norm: Norm, tau: int, step_size: float) -> None:
        self.particles = particles
        self._handle = _core.stepper_create(
            particles.context._handle, particles._handle, norm._handle, tau, step_size
        )

    @classmethod
    def auto(cls, particles: Particles, objective: Objective, steps: int) -> Self:
        """Makes a stepper that chooses its settings from the data.

        Parameters
        ----------
        particles : Particles
            What it moves. If the objective has no target, start them about as far apart as the
            details that matter.
        objective : Objective
            What it will lower.
        steps : int
            The number of steps to plan for.

        Returns
        -------
        Stepper
            It has taken no step yet.

        Examples
        --------
        >>> import liblmo
        >>> import numpy as np
        >>> random = np.random.default_rng(0)
        >>> objective = liblmo.Objective.mmd(liblmo.Kernel(), random.normal(5, size=(500, 2)))
        >>> particles = liblmo.Particles(random.normal(size=(50, 2)))
        >>> outcome = liblmo.Stepper.auto(particles, objective, 200).run(objective, 200)
        >>> particles.positions.mean(axis=0).round()
        array([5., 5.])
        """
        self = cls.__new__(cls)
        self.particles = particles
        self._handle = _core.stepper_create_auto(
            particles.context._handle, particles._handle, objective._handle, steps
        )
        return self

    def run(self, objective: Objective, steps: int, *, progress: Watcher = None) -> str:
        """Takes more steps. Runs add up: 40 steps and then 60 give the bits of 100.

        Parameters
        ----------
        objective : Objective
            What to lower.
        steps : int
            How many steps to take, unless the monitor or a stopping rule ends the run.
        progress : bool or callable, optional
            Whether to show a bar, or a function that watches the work, as in
            :func:`~liblmo.summarise`.

        Returns
        -------
        str
            The :attr:`outcome`.
        """
        first, self._stopped_at = self.steps_taken, None

        def share() -> float:
            return (self.steps_taken - first) / max(steps, 1)

        if not callable(progress) or steps < 1:
            with Progress("run", False if callable(progress) else progress, share):
                _core.stepper_run(self._handle, objective._handle, steps)
            return self.outcome
        for _ in range(steps):
            self.run(objective, 1, progress=False)
            if progress(share()) and self.outcome == "steps_done":
                self._stopped_at = self.steps_taken
            if self.outcome != "steps_done":
                break
        return self.outcome

    def step(self, gradients: ArrayLike, *, check: bool = True) -> None:
        """Takes one step from gradients of your own.

        Parameters
        ----------
        gradients : array-like of shape (n, d)
            The Wasserstein gradient at each particle.
        check : bool, default=True
            False saves a pass over gradients that :meth:`check_step` has passed.
        """
        step = _core.stepper_step if check else _core.stepper_step_unchecked
        step(self._handle, as_array(gradients, "gradients", self.particles.dtype))

    def check_step(self, gradients: ArrayLike) -> None:
        """Refuses the gradients and settings that :meth:`step` would, and moves nothing.

        Parameters
        ----------
        gradients : array-like of shape (n, d)
            The Wasserstein gradient at each particle.
        """
        array = as_array(gradients, "gradients", self.particles.dtype)
        _core.stepper_check_step(self._handle, array)

    @property
    def steps_taken(self) -> int:
        """int: The number of steps so far, on which noise and schedules depend. It can be set."""
        return _core.stepper_steps_taken(self._handle)

    @steps_taken.setter
    def steps_taken(self, steps: int) -> None:
        _core.stepper_set_steps_taken(self._handle, steps)

    def wrap_momenta(self, momenta: Array) -> None:
        """Keeps m in your own array, for as long as β stays above 0.

        Parameters
        ----------
        momenta : ndarray of shape (n, d)
            A contiguous array of the positions' type. A step that fails may have advanced it.
        """
        _core.stepper_wrap_momenta(self._handle, momenta)

    @property
    def outcome(self) -> str:
        """str: Why the last run ended.

        It is ``"steps_done"``, ``"stopped"`` by the monitor or `progress`, ``"converged"`` by a
        stopping rule, ``"stalled"`` far from the target, or ``"none"`` after a failure.
        """
        outcome = _core.stepper_outcome(self._handle)
        is_stopped = outcome == "steps_done" and self._stopped_at == self.steps_taken
        return "stopped" if is_stopped else outcome

    def set_norm(self, norm: Norm, tau: int) -> None:
        """Replaces the norm and τ.

        Parameters
        ----------
        norm : Norm
            It is copied, with its present settings.
        tau : {0, 1}
            0 for steps of length η, or 1 for steps in proportion to the gradient.
        """
        _core.stepper_set_norm(self._handle, norm._handle, tau)

    def set_bounds(self, lower: ArrayLike | None = None, upper: ArrayLike | None = None) -> None:
        """Keeps the particles within bounds.

        Parameters
        ----------
        lower, upper : float or array-like of shape (d,), optional
            Bounds for all coordinates or for each, with an infinity for none.
        """
        shape, dtype = (1, self.particles.dimension), self.particles.dtype
        least, most = (
            None if each is None else np.broadcast_to(np.asarray(each, dtype), shape)
            for each in (lower, upper)
        )
        _core.stepper_set_bounds(self._handle, least, most)

    def set_step_size(self, step_size: float) -> None:
        """Sets the step size.

        Parameters
        ----------
        step_size : float
            η ≥ 0. With a schedule it is the value at step 0.
        """
        _core.stepper_set_step_size(self._handle, step_size)

    def set_momentum(self, beta: float) -> None:
        """Sets the momentum. Sample without it, as it changes the law that noise settles at.

        Parameters
        ----------
        beta : float
            β, from 0 to under 1.
        """
        _core.stepper_set_momentum(self._handle, beta)

    def set_nesterov(self, enabled: bool) -> None:
        """Turns Nesterov's momentum on or off.

        Parameters
        ----------
        enabled : bool
            Whether the oracle reads β m + (1 − β) g. It needs β > 0.
        """
        _core.stepper_set_nesterov(self._handle, enabled)

    def set_weight_decay(self, decay: float) -> None:
        """Sets the decoupled weight decay.

        Parameters
        ----------
        decay : float
            w ≥ 0. With τ = 0, 1 gives Scion's constrained step.
        """
        _core.stepper_set_weight_decay(self._handle, decay)

    def set_adaptive(self, scope: str, s_init: float) -> None:
        """Divides η by the root of the summed squared steps.

        Parameters
        ----------
        scope : {"global", "per_particle", "off"}
            Whether there is one sum, one for each particle, or none.
        s_init : float
            The positive value at which a sum starts.
        """
        _core.stepper_set_adaptive(self._handle, scope, s_init)

    def set_seed(self, seed: int) -> None:
        """Sets the seed of the noise, and of the objective's random choices.

        Parameters
        ----------
        seed : int
            At first it is 0.
        """
        _core.stepper_set_seed(self._handle, seed)

    def set_temperature(self, temperature: float) -> None:
        """Sets the temperature. With ℓ2 and τ = 1 the steps are then mean-field Langevin dynamics.

        Parameters
        ----------
        temperature : float
            T ≥ 0, the weight of the entropy.
        """
        _core.stepper_set_temperature(self._handle, temperature)

    def set_annealing(self, enabled: bool) -> None:
        """Turns annealing on or off.

        Parameters
        ----------
        enabled : bool
            Whether T is divided by log(e + t), where t sums the step sizes so far. It needs T > 0.
        """
        _core.stepper_set_annealing(self._handle, enabled)

    def set_drift(self, drift: str, score: Objective | None = None) -> None:
        """Chooses how entropy enters a step.

        Parameters
        ----------
        drift : {"plain", "score_corrected", "deterministic"}
            The last two need T > 0 and a `score`. They rest at the Gibbs measure under any norm, as
            far as that estimate is right.
        score : Objective, optional
            An estimate of ∇log μ, such as :meth:`Objective.gaussian_score`.
        """
        _core.stepper_set_drift(self._handle, drift, None if score is None else score._handle)

    def set_injection(self, deviation: float) -> None:
        """Takes each gradient at its particle plus noise (Arbel et al., 2019).

        Parameters
        ----------
        deviation : float
            The noise's standard deviation. At first it is 0.
        """
        _core.stepper_set_injection(self._handle, deviation)

    def set_schedule(self, setting: str, schedule: str, last: float, steps: int) -> None:
        """Takes a setting from its own value to another, where it stays.

        Parameters
        ----------
        setting : {"step_size", "temperature", "injection"}
            What changes.
        schedule : {"constant", "linear", "geometric", "cosine"}
            How it changes.
        last : float
            Its last value.
        steps : int
            The number of steps that this takes.
        """
        _core.stepper_set_schedule(self._handle, setting, schedule, last, steps)

    def set_monitor(self, monitor: Callable[[Report], object] | None, every: int = 1) -> None:
        """Sets a function that watches the runs.

        Parameters
        ----------
        monitor : callable or None
            Takes a :class:`Report`. A true result ends the run, and an exception reaches the caller
            of :meth:`run`. None removes the monitor.
        every : int, default=1
            It is called after steps 0, `every`, and so on.
        """
        watch = None if monitor is None else lambda report: monitor(_read_report(report))
        _core.stepper_set_monitor(self._handle, watch, every)

    def set_stopping_rule(self, rule: str, threshold: float) -> None:
        """Ends a run, as ``"converged"``, once a figure is low enough.

        Parameters
        ----------
        rule : {"value", "stationarity"}
            The figure of the :class:`Report`.
        threshold : float
            The run ends when the figure is at most this.
        """
        _core.stepper_set_stopping_rule(self._handle, rule, threshold)

    def save(self) -> bytes:
        """Makes a checkpoint of the particles and the stepper.

        Returns
        -------
        bytes
            What :meth:`load` resumes from, bit for bit.
        """
        buffer = bytearray(_core.stepper_checkpoint_size(self._handle))
        _core.stepper_save(self._handle, buffer)
        return bytes(buffer)

    def load(self, checkpoint: bytes) -> None:
        """Restores a checkpoint. Make the stepper with the same settings first.

        Parameters
        ----------
        checkpoint : bytes
            What :meth:`save` returned.
        """
        _core.stepper_load(self._handle, checkpoint)

    def save_file(self, path: str | os.PathLike[str]) -> None:
        """Saves a checkpoint, so that a kill or a full disk leaves an earlier one whole.

        Parameters
        ----------
        path : path-like
            The file to write.
        """
        _core.stepper_save_file(self._handle, os.fsencode(path))

    def load_file(self, path: str | os.PathLike[str]) -> None:
        """Restores a checkpoint from a file, as :meth:`load` does.

        Parameters
        ----------
        path : path-like
            What :meth:`save_file` wrote.
        """
        _core.stepper_load_file(self._handle, os.fsencode(path))
