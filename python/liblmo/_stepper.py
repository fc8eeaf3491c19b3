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

    A figure that does not apply is NaN.
    """

    step: int
    """The step's number, from 0."""
    value: float
    """The objective's value."""
    stationarity: float
    """The mean dual norm of the gradients."""
    kappa: float
    """How evenly the gradient is spread over the particles, from 0 to 1."""
    step_size: float
    """The mean step size."""
    temperature: float
    """The temperature of the step."""
    lambda_: float
    """DrMMD's λ."""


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
    """Moves particles along a norm's oracle. Gradient descent, SignGD, Muon and Langevin are
    settings of its one rule::

        m ← β m + (1 − β) g
        x ← (1 − η w) x + η lmo(m; τ) + √(2 T η) ξ

    A step that fails, or that Ctrl-C ends, changes nothing, and the steps before it stand.

    :param norm: it is copied, with its present settings.
    :param tau: 0 for steps of length η, or 1 for steps in proportion to the gradient.
    :param step_size: η.
    """

    _stopped_at: int | None = None  # the step at which `progress` ended the last run

    def __init__(self, particles: Particles, norm: Norm, tau: int, step_size: float) -> None:
        self.particles = particles
        self._handle = _core.stepper_create(
            particles.context._handle, particles._handle, norm._handle, tau, step_size
        )

    @classmethod
    def auto(cls, particles: Particles, objective: Objective, steps: int) -> Self:
        """A stepper that chooses its settings from the data, for so many steps on `objective`."""
        self = cls.__new__(cls)
        self.particles = particles
        self._handle = _core.stepper_create_auto(
            particles.context._handle, particles._handle, objective._handle, steps
        )
        return self

    def run(self, objective: Objective, steps: int, *, progress: Watcher = None) -> str:
        """Takes `steps` more steps, and returns the :attr:`outcome`.

        :param progress: whether to show a bar. By default a terminal or a notebook gets one. Or a
            function of the share that is done, which ends the run by returning true.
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
        """Takes one step from Wasserstein gradients of your own, one row for each particle.

        :param check: false saves a pass over gradients that :meth:`check_step` has passed.
        """
        step = _core.stepper_step if check else _core.stepper_step_unchecked
        step(self._handle, as_array(gradients, "gradients", self.particles.dtype))

    def check_step(self, gradients: ArrayLike) -> None:
        """Refuses the gradients and settings that :meth:`step` would, and moves nothing."""
        array = as_array(gradients, "gradients", self.particles.dtype)
        _core.stepper_check_step(self._handle, array)

    @property
    def steps_taken(self) -> int:
        """The number of steps so far, on which noise and schedules depend. It can be set."""
        return _core.stepper_steps_taken(self._handle)

    @steps_taken.setter
    def steps_taken(self, steps: int) -> None:
        _core.stepper_set_steps_taken(self._handle, steps)

    def wrap_momenta(self, momenta: Array) -> None:
        """Keeps m in your own contiguous array, like the positions in shape and type, for as long
        as β stays above 0. A step that fails may have advanced it."""
        _core.stepper_wrap_momenta(self._handle, momenta)

    @property
    def outcome(self) -> str:
        """Why the last run ended: ``"steps_done"``, ``"stopped"`` by the monitor or `progress`,
        ``"converged"``, ``"stalled"``, or ``"none"`` after a failure."""
        outcome = _core.stepper_outcome(self._handle)
        is_stopped = outcome == "steps_done" and self._stopped_at == self.steps_taken
        return "stopped" if is_stopped else outcome

    def set_norm(self, norm: Norm, tau: int) -> None:
        """Replaces the norm by a copy of `norm`, and sets τ."""
        _core.stepper_set_norm(self._handle, norm._handle, tau)

    def set_bounds(self, lower: ArrayLike | None = None, upper: ArrayLike | None = None) -> None:
        """Keeps the particles within bounds. Each is a number, or has one for each coordinate."""
        shape, dtype = (1, self.particles.dimension), self.particles.dtype
        least, most = (
            None if each is None else np.broadcast_to(np.asarray(each, dtype), shape)
            for each in (lower, upper)
        )
        _core.stepper_set_bounds(self._handle, least, most)

    def set_step_size(self, step_size: float) -> None:
        """Sets η. With a schedule it is the value at step 0."""
        _core.stepper_set_step_size(self._handle, step_size)

    def set_momentum(self, beta: float) -> None:
        """Sets β, from 0 to under 1."""
        _core.stepper_set_momentum(self._handle, beta)

    def set_nesterov(self, enabled: bool) -> None:
        """Makes the oracle read β m + (1 − β) g."""
        _core.stepper_set_nesterov(self._handle, enabled)

    def set_weight_decay(self, decay: float) -> None:
        """Sets the decoupled weight decay w. With τ = 0, 1 gives Scion's constrained step."""
        _core.stepper_set_weight_decay(self._handle, decay)

    def set_adaptive(self, scope: str, s_init: float) -> None:
        """Divides η by the root of the summed squared steps, which start at `s_init`. `scope` is
        ``"global"``, ``"per_particle"`` or ``"off"``."""
        _core.stepper_set_adaptive(self._handle, scope, s_init)

    def set_seed(self, seed: int) -> None:
        """Sets the seed of the noise, and of the objective's random choices."""
        _core.stepper_set_seed(self._handle, seed)

    def set_temperature(self, temperature: float) -> None:
        """Sets T. With ℓ2 and τ = 1 the steps are then mean-field Langevin dynamics."""
        _core.stepper_set_temperature(self._handle, temperature)

    def set_annealing(self, enabled: bool) -> None:
        """Divides T by the logarithm of the time that has passed."""
        _core.stepper_set_annealing(self._handle, enabled)

    def set_drift(self, drift: str, score: Objective | None = None) -> None:
        """Chooses how entropy enters a step: ``"plain"``, or with an estimate of the `score`,
        ``"score_corrected"`` or ``"deterministic"``."""
        _core.stepper_set_drift(self._handle, drift, None if score is None else score._handle)

    def set_injection(self, deviation: float) -> None:
        """Takes each gradient at its particle plus noise of this deviation."""
        _core.stepper_set_injection(self._handle, deviation)

    def set_schedule(self, setting: str, schedule: str, last: float, steps: int) -> None:
        """Takes a setting from its own value to `last`, over `steps` steps.

        :param setting: ``"step_size"``, ``"temperature"`` or ``"injection"``.
        :param schedule: ``"constant"``, ``"linear"``, ``"geometric"`` or ``"cosine"``.
        """
        _core.stepper_set_schedule(self._handle, setting, schedule, last, steps)

    def set_monitor(self, monitor: Callable[[Report], object] | None, every: int = 1) -> None:
        """Calls `monitor` after steps 0, `every`, and so on. A true result ends the run, and an
        exception reaches the caller of :meth:`run`. None removes the monitor."""
        watch = None if monitor is None else lambda report: monitor(_read_report(report))
        _core.stepper_set_monitor(self._handle, watch, every)

    def set_stopping_rule(self, rule: str, threshold: float) -> None:
        """Ends a run when the ``"value"`` or the ``"stationarity"`` is at most `threshold`."""
        _core.stepper_set_stopping_rule(self._handle, rule, threshold)

    def save(self) -> bytes:
        """A checkpoint of the particles and the stepper, from which a run resumes bit for bit."""
        buffer = bytearray(_core.stepper_checkpoint_size(self._handle))
        _core.stepper_save(self._handle, buffer)
        return bytes(buffer)

    def load(self, checkpoint: bytes) -> None:
        """Restores a checkpoint. Make the stepper with the same settings first."""
        _core.stepper_load(self._handle, checkpoint)

    def save_file(self, path: str | os.PathLike[str]) -> None:
        """Saves a checkpoint, so that a kill or a full disk leaves an earlier one whole."""
        _core.stepper_save_file(self._handle, os.fsencode(path))

    def load_file(self, path: str | os.PathLike[str]) -> None:
        """:meth:`load` from a file."""
        _core.stepper_load_file(self._handle, os.fsencode(path))
