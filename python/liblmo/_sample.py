"""Drawing from a density that is known up to a factor."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _task
from ._arrays import F64, Array, as_array, fill
from ._context import Context, for_call
from ._objective import Call, Objective
from ._plot import Columns, Picture
from ._result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LogDensity = Callable[[Array], tuple[ArrayLike, ArrayLike]]


class Diagnostics(NamedTuple):
    """The result of :func:`diagnose`. Each has a number for each coordinate."""

    rhat: Array
    """The rank-normalised split R̂."""
    ess: Array
    """The bulk effective sample size."""
    tail_ess: Array
    """The lesser of the effective sample sizes of the 5% and 95% quantiles."""


@dataclass(eq=False, repr=False)
class Sample(Result):
    """The result of :func:`sample`."""

    converged: bool
    """Whether the draws passed every test. If not, do not use them."""
    verdict: str | None
    """Why they did not, and what may help."""
    draws: Array
    """By chain, draw and coordinate."""
    rhat: Array
    """The rank-normalised split R̂ of each coordinate."""
    ess: Array
    """The bulk effective sample size of each."""
    tail_ess: Array
    """The lesser of the effective sample sizes of its 5% and 95% quantiles."""
    divergences: int
    """The transitions, since the warm-up, whose error in the energy passed 1,000."""
    acceptance: float
    """Their mean chance of acceptance."""
    thinning: int
    """The transitions from one draw to the next."""
    gradients: int
    """The calls of `f` since the warm-up."""
    warm_up_gradients: int
    """Those before."""
    outcome: str
    """``"converged"``, ``"not_converged"``, or ``"stopped"`` by a `progress` function."""

    def to_arviz(self, names: Sequence[str] | None = None) -> Any:
        """The draws as ArviZ's posterior: one vector ``x``, or a variable for each of `names`."""
        arviz = import_module("arviz")
        columns = np.moveaxis(self.draws, 2, 0)
        posterior = {"x": self.draws} if names is None else dict(zip(names, columns, strict=True))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "More chains")
            return arviz.convert_to_inference_data(posterior)

    def plot(self, axes: "Axes | None" = None, columns: Columns = None) -> "Axes":
        """Draws the draws, in two `columns` or principal components."""
        picture = Picture.start(self.draws.reshape(-1, self.draws.shape[2]), None, axes, columns)
        picture.cloud("draws", picture.values, "C0")
        state = "" if self.converged else ", NOT converged"
        return picture.finish(f"{len(picture.values):,} draws of {len(self.draws):,} chains{state}")


def _ask(f: LogDensity, points: Array, log_density: Array, gradient: Array) -> None:
    result = f(points)
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise TypeError("f must return two arrays: the log density at each row, and its gradient")
    fill(log_density, result[0], "f's log density")
    fill(gradient, result[1], "f's gradient")


def _bound(values: ArrayLike | None, name: str, dimension: int) -> Array | None:
    if values is None:
        return None
    row = as_array(np.atleast_1d(values), name, F64)
    if row.shape not in ((1,), (dimension,)):
        raise ValueError(f"{name} has the shape {row.shape}; it must have 1 or {dimension} numbers")
    return np.broadcast_to(row, (1, dimension))


def sample(
    f: LogDensity,
    start: ArrayLike,
    draws: int = 200,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    seed: int = 0,
    *,
    chains: int | None = None,
    progress: _task.Watcher = None,
    context: Context | None = None,
) -> Sample:
    """Draws from a density by Hamiltonian Monte Carlo, with nothing to tune.

    A run that has not converged gives a `RuntimeWarning`, and a wrong gradient a `ValueError`.

    :param f: takes N x d points, and returns the log density at each (N), up to a constant, and its
        gradient (N x d). A log density of −∞ or NaN is a density of zero.
    :param start: a row for each chain, or one point for 128 chains to start around. `f` gets
        float32 if this is float32, and otherwise float64.
    :param draws: from each chain.
    :param lower: a bound for all coordinates or for each, with −∞ for none. So is `upper`.
    :param chains: another number of chains than `start` implies.
    :param progress: whether to show a bar; or a function of the share that is done, which ends the
        work by returning True.
    """
    points = np.atleast_2d(as_array(np.atleast_1d(start), "start"))
    dimension = points.shape[1]
    task = _core.task_create_sample(
        for_call(context)._handle, lambda *arrays: _ask(f, *arrays), points
    )
    bounds = _bound(lower, "lower", dimension), _bound(upper, "upper", dimension)
    _task.configure(task, seed=seed, draws=draws, chains=chains, bounds=bounds)
    with np.errstate(all="ignore"):  # a path that overflows is rejected, and counted
        outcome = _task.run(task, "sample", progress)

    def count(figure: str) -> int:
        return int(_core.task_measure(task, figure))

    found = np.empty((count("chains"), count("draws"), dimension), points.dtype)
    if found.size:
        _core.task_read_draws(task, found.reshape(-1, dimension))
    table = np.empty((3, 1, dimension))
    _core.task_read_diagnostics(task, *table)
    verdict = _core.task_verdict(task) or None
    if verdict:
        warnings.warn(f"the sample has not converged: {verdict}", RuntimeWarning, stacklevel=2)
    return Sample(
        converged=outcome == "converged",
        verdict=verdict,
        draws=found,
        rhat=table[0, 0],
        ess=table[1, 0],
        tail_ess=table[2, 0],
        divergences=count("divergences"),
        acceptance=_core.task_measure(task, "acceptance"),
        thinning=count("thinning"),
        gradients=count("gradients"),
        warm_up_gradients=count("warm_up_gradients"),
        outcome=outcome,
    )


def diagnose(draws: ArrayLike, *, context: Context | None = None) -> Diagnostics:
    """Judges any sampler's draws, by chain and draw, or by chain, draw and coordinate."""
    given = np.asarray(draws)
    if given.ndim not in (2, 3):
        raise ValueError(f"draws has the shape {given.shape}; it must have two axes or three")
    rows = as_array(
        given.reshape(given.shape[0] * given.shape[1], *given.shape[2:] or [1]), "draws"
    )
    table = np.empty((3, 1, rows.shape[1]))
    _core.diagnose_chains(for_call(context)._handle, rows, len(given), *table)
    return Diagnostics(*table[:, 0])


def svgd(
    f: LogDensity | Objective,
    kernel: str = "gaussian",
    bandwidth: float | None = None,
    *,
    context: Context | None = None,
) -> Objective:
    """Stein variational gradient descent, as an objective for a :class:`Stepper`.

    :param f: as in :func:`sample`; or an objective whose gradient is −∇log p.
    :param kernel: any kind of :class:`Kernel` but energy.
    :param bandwidth: by default it follows the particles' median distance.
    """

    def slope(call: Call) -> Array:
        assert not isinstance(f, Objective)
        score = np.empty_like(call.at)
        _ask(f, call.at, np.empty(len(score)), score)
        return np.negative(score, out=score)

    potential = f if isinstance(f, Objective) else Objective.callback(slope, context=context)
    context = potential.context
    handle = _core.objective_create_svgd(context._handle, potential._handle, kernel, bandwidth or 0)
    return Objective(context, handle)
