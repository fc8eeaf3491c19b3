"""Drawing from a density that is known up to a factor."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _task
from ._arrays import F64, Array, as_array, fill
from ._context import Context, for_call
from ._objective import Call, Objective
from ._plot import Columns, Picture
from ._result import Result
from ._summarise import summarise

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
    """That in words, with what may help and the number of modes."""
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
    # A sample that release 1.1 pickled has the defaults.
    log_density: Array = None  # type: ignore[assignment]
    """What `f` gave at each draw, by chain and draw."""
    diverging: NDArray[np.bool_] = None  # type: ignore[assignment]
    """Whether its chain diverged since the draw before."""
    mode: NDArray[np.int64] = None  # type: ignore[assignment]
    """The number of its mode."""
    mode_weights: Array = None  # type: ignore[assignment]
    """The share of the draws in each mode that was found."""
    mcse: Array = None  # type: ignore[assignment]
    """The Monte Carlo standard error of each coordinate's mean."""
    _run: "Run | None" = field(default=None, kw_only=True)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_run": None}

    def extend(self, effective: int, *, progress: _task.Watcher = None) -> Self:
        """Goes on with the same chains until all the draws have this effective size, and returns
        them as a new result."""
        if self._run is None:
            raise ValueError("a sample that was pickled has no chains to go on with")
        _task.configure(self._run.task, effective=effective)
        return cast(Self, self._run.finish(progress))

    def thin(self, count: int, *, seed: int = 0, context: Context | None = None) -> Any:
        """`count` of the draws, one to a row, that stand for them all far better than every nth."""
        return self.draws.reshape(-1, self.draws.shape[2])[self._choose(count, seed, context)]

    def _choose(self, count: int, seed: int, context: Context | None) -> NDArray[np.int64]:
        rows = self.draws.reshape(-1, self.draws.shape[2])
        summary = summarise(rows, count, rows=True, standardise=True, seed=seed, context=context)
        return np.asarray(summary.indices)

    def to_arviz(self, names: Sequence[str] | None = None) -> Any:
        """The draws as ArviZ's posterior: one vector ``x``, or a variable for each of `names`."""
        columns = np.moveaxis(self.draws, 2, 0)
        return self._as_arviz(
            {"x": self.draws} if names is None else dict(zip(names, columns, strict=True))
        )

    def _as_arviz(self, posterior: dict[str, Array], **options: Any) -> Any:
        arviz = import_module("arviz")
        groups: dict[str, Any] = {"posterior": posterior}
        if self.log_density is not None:
            groups["sample_stats"] = {"lp": self.log_density, "diverging": self.diverging}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "More chains|Found chain dimension")
            if arviz.__version__.startswith("0."):
                return arviz.from_dict(**groups, **options)
            return arviz.from_dict(groups, **options)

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


@dataclass
class Run:
    """A sampling task, which can go on after it has given a result."""

    task: _core.Task
    start: Array
    describe: Callable[..., Sample] = Sample

    @classmethod
    def of(cls, f: LogDensity, start: ArrayLike, context: Context | None) -> Self:
        points = np.atleast_2d(as_array(np.atleast_1d(start), "start"))
        handle = for_call(context)._handle
        return cls(
            _core.task_create_sample(handle, lambda *arrays: _ask(f, *arrays), points), points
        )

    def finish(self, progress: _task.Watcher) -> Sample:
        task, dimension = self.task, self.start.shape[1]
        _core.task_set_progress(task, None)  # that of an earlier run
        with np.errstate(all="ignore"):  # a path that overflows is rejected, and counted
            outcome = _task.run(task, "sample", progress)

        def count(figure: str) -> int:
            return int(_core.task_measure(task, figure))

        draws = np.empty((count("chains"), count("draws"), dimension), self.start.dtype)
        statistics, table = np.empty((3, *draws.shape[:2])), np.empty((4, 1, dimension))
        if draws.size:
            _core.task_read_draws(task, draws.reshape(-1, dimension))
            _core.task_read_draw_statistics(task, *statistics.reshape(3, -1))
        _core.task_read_diagnostics(task, *table[:3])
        _core.task_read_mcse(task, table[3])
        mode = statistics[2].astype(np.int64)
        result = self.describe(
            converged=outcome == "converged",
            verdict=_core.task_verdict(task) or None,
            draws=draws,
            rhat=table[0, 0],
            ess=table[1, 0],
            tail_ess=table[2, 0],
            divergences=count("divergences"),
            acceptance=_core.task_measure(task, "acceptance"),
            thinning=count("thinning"),
            gradients=count("gradients"),
            warm_up_gradients=count("warm_up_gradients"),
            outcome=outcome,
            log_density=statistics[0].copy(),
            diverging=statistics[1] > 0,
            mode=mode,
            mode_weights=np.bincount(mode.ravel(), minlength=count("modes")) / max(mode.size, 1),
            mcse=table[3, 0],
            _run=self,
        )
        if outcome == "not_converged":
            warnings.warn(
                f"the sample has not converged: {result.verdict}", RuntimeWarning, stacklevel=3
            )
        return result


def sample(
    f: LogDensity,
    start: ArrayLike,
    draws: int | None = None,
    lower: ArrayLike | None = None,
    upper: ArrayLike | None = None,
    seed: int = 0,
    *,
    effective: int | None = None,
    chains: int | None = None,
    scouts: int | None = None,
    progress: _task.Watcher = None,
    context: Context | None = None,
) -> Sample:
    """Draws from a density by Hamiltonian Monte Carlo, with nothing to tune.

    A run that has not converged gives a `RuntimeWarning`, and a wrong gradient a `ValueError`.

    :param f: takes N x d points, and returns the log density at each (N), up to a constant, and its
        gradient (N x d). A log density of −∞ or NaN is a density of zero.
    :param start: a row for each chain, or one point for 128 chains to start around. `f` gets
        float32 if this is float32, and otherwise float64.
    :param draws: from each chain; by default 200. With `effective` it is the least number.
    :param lower: a bound for all coordinates or for each, with −∞ for none. So is `upper`.
    :param effective: the effective sample size that every coordinate needs. The run then chooses
        its chains and their length, for the fewest gradients.
    :param chains: another number of chains than `start` or `effective` implies.
    :param scouts: how many points climb from afar around each mode, to look for others. By default
        there are as many as chains, and at least 32.
    :param progress: whether to show a bar; or a function of the share that is done, which ends the
        work by returning True.
    """
    run = Run.of(f, start, context)
    dimension = run.start.shape[1]
    bounds = _bound(lower, "lower", dimension), _bound(upper, "upper", dimension)
    _task.configure(run.task, seed=seed, draws=draws, chains=chains, bounds=bounds)
    _task.configure(run.task, effective=effective, scouts=scouts)
    return run.finish(progress)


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
