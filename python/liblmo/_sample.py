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
    """The result of :func:`diagnose`: whether MCMC chains have converged.

    Trust the draws if every `rhat` is at most 1.01, and every `ess` and `tail_ess` at least 400. A
    larger R̂ means that the chains disagree, and a small size that they should be longer.

    Attributes
    ----------
    rhat : ndarray of shape (d,)
        The rank-normalised split R̂ of each coordinate.
    ess : ndarray of shape (d,)
        The bulk effective sample size: how many independent draws would tell as much of the centre.
    tail_ess : ndarray of shape (d,)
        The lesser of the effective sample sizes of the 5% and 95% quantiles.

    Examples
    --------
    >>> import liblmo
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> rhat, ess, tail_ess = liblmo.diagnose(random.normal(size=(4, 1000, 3)))
    >>> bool(rhat.max() <= 1.01 and min(ess.min(), tail_ess.min()) >= 400)
    True
    """

    rhat: Array
    ess: Array
    tail_ess: Array


@dataclass(eq=False, repr=False)
class Sample(Result):
    """The result of :func:`sample`: MCMC draws, and whether to trust them.

    Check `converged` first. If it is false, do not use the draws; the `verdict` gives the cause and
    what may help. If it is true, take means and quantiles over the first two axes of `draws`.
    `mcse` is the error of each mean, and :meth:`extend` lowers it. No test can see a mode that was
    never found.

    Attributes
    ----------
    converged : bool
        Whether the draws passed every test.
    verdict : str or None
        That in words, with what may help and the number of modes.
    draws : ndarray of shape (n_chains, n_draws, d)
        The draws after the warm-up.
    rhat : ndarray of shape (d,)
        The rank-normalised split R̂ of each coordinate, which passes at 1.01 or less.
    ess : ndarray of shape (d,)
        The bulk effective sample size of each.
    tail_ess : ndarray of shape (d,)
        The lesser of the effective sample sizes of its 5% and 95% quantiles.
    mcse : ndarray of shape (d,)
        The Monte Carlo standard error of each coordinate's mean.
    log_density : ndarray of shape (n_chains, n_draws)
        What `f` gave at each draw.
    diverging : ndarray of bool of shape (n_chains, n_draws)
        Whether the chain diverged since the draw before.
    mode : ndarray of int of shape (n_chains, n_draws)
        The number of each draw's mode.
    mode_weights : ndarray of shape (n_modes,)
        The share of the draws in each mode that was found.
    divergences : int
        The transitions, since the warm-up, whose error in the energy passed 1,000.
    acceptance : float
        The transitions' mean chance of acceptance.
    thinning : int
        The transitions from one draw to the next.
    gradients : int
        The calls of `f` since the warm-up.
    warm_up_gradients : int
        The calls before.
    outcome : str
        ``"converged"``, ``"not_converged"``, or ``"stopped"`` by a `progress` function.

    Examples
    --------
    >>> import liblmo
    >>> def normal(x):
    ...     return -(x**2).sum(axis=1) / 2, -x
    >>> result = liblmo.sample(normal, [0.0, 0.0], effective=400)
    >>> result.converged
    True
    >>> result = result.extend(4000)
    >>> bool(result.ess.min() >= 4000), result.thin(50).shape
    (True, (50, 2))
    """

    converged: bool
    verdict: str | None
    draws: Array
    rhat: Array
    ess: Array
    tail_ess: Array
    divergences: int
    acceptance: float
    thinning: int
    gradients: int
    warm_up_gradients: int
    outcome: str
    # A sample that release 1.1 pickled has the defaults.
    log_density: Array = None  # type: ignore[assignment]
    diverging: NDArray[np.bool_] = None  # type: ignore[assignment]
    mode: NDArray[np.int64] = None  # type: ignore[assignment]
    mode_weights: Array = None  # type: ignore[assignment]
    mcse: Array = None  # type: ignore[assignment]
    _run: "Run | None" = field(default=None, kw_only=True)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_run": None}

    def extend(self, effective: int, *, progress: _task.Watcher = None) -> Self:
        """Goes on with the same chains. A result that was pickled cannot.

        Parameters
        ----------
        effective : int
            The effective sample size that all the draws together must reach.
        progress : bool or callable, optional
            Whether to show a bar, or a function that watches the work, as in
            :func:`~liblmo.summarise`.

        Returns
        -------
        Sample
            A new result, of the longer run.
        """
        if self._run is None:
            raise ValueError("a sample that was pickled has no chains to go on with")
        _task.configure(self._run.task, effective=effective)
        return cast(Self, self._run.finish(progress))

    def thin(self, count: int, *, seed: int = 0, context: Context | None = None) -> Any:
        """Chooses a coreset of the draws, which stands for them far better than every nth does.

        Parameters
        ----------
        count : int
            The number of draws to keep.
        seed : int, default=0
            The same seed gives the same result, on any number of threads.
        context : Context, optional
            The threads and the device to work on.

        Returns
        -------
        ndarray of shape (count, d)
            Distinct draws, of equal weight.
        """
        return self.draws.reshape(-1, self.draws.shape[2])[self._choose(count, seed, context)]

    def _choose(self, count: int, seed: int, context: Context | None) -> NDArray[np.int64]:
        rows = self.draws.reshape(-1, self.draws.shape[2])
        summary = summarise(rows, count, rows=True, standardise=True, seed=seed, context=context)
        return np.asarray(summary.indices)

    def to_arviz(self, names: Sequence[str] | None = None) -> Any:
        """Gives the draws to ArviZ, with their log densities and divergences.

        Parameters
        ----------
        names : sequence of str, optional
            A variable's name for each coordinate. By default there is one vector, ``x``.

        Returns
        -------
        arviz.InferenceData or xarray.DataTree
            The first under ArviZ 0.x, and the second under ArviZ 1.
        """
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
        """Draws a scatter plot of the draws.

        Parameters
        ----------
        axes : matplotlib.axes.Axes, optional
            Where to draw. By default it is a new figure.
        columns : pair of str or int, optional
            The two columns to draw. By default, more than two are drawn in principal components.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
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
    """Draws from a density by MCMC (Hamiltonian Monte Carlo), with nothing to tune.

    All chains move in step, so each gradient is one call of `f` for all of them. The run looks for
    other modes, gives each its weight, and tests its own convergence.

    Parameters
    ----------
    f : callable
        Takes points of shape (n, d). Returns the log density at each, up to a constant, of shape
        (n,), and its gradient, of shape (n, d). A log density of −∞ or NaN is a density of zero.
    start : array-like of shape (d,) or (n_chains, d)
        One point for 128 chains to start around, or a row for each chain. `f` gets float32 if this
        is float32, and otherwise float64.
    draws : int, optional
        The draws from each chain, by default 200. With `effective` it is the least number.
    lower, upper : float or array-like of shape (d,), optional
        Bounds for all coordinates or for each, with an infinity for none.
    seed : int, default=0
        The same seed gives the same result, on any number of threads.
    effective : int, optional
        The effective sample size that every coordinate needs. The run then chooses its chains and
        their length, for the fewest gradients.
    chains : int, optional
        Another number of chains than `start` or `effective` implies.
    scouts : int, optional
        How many points climb from afar around each mode, to look for others. By default there are
        as many as chains, and at least 32.
    progress : bool or callable, optional
        Whether to show a bar, or a function that watches the work, as in :func:`~liblmo.summarise`.
    context : Context, optional
        The threads and the device to work on.

    Returns
    -------
    Sample
        The `draws`, whether they `converged`, and their diagnostics.

    Raises
    ------
    ValueError
        If the gradient disagrees with finite differences of the log density.

    Warns
    -----
    RuntimeWarning
        If the run has not converged.

    See Also
    --------
    liblmo.numpyro.sample : The same for a NumPyro model.

    Examples
    --------
    The law Gamma(2, 1), whose mean is 2:

    >>> import liblmo
    >>> import numpy as np
    >>> def gamma(x):
    ...     return (np.log(x) - x).sum(axis=1), 1 / x - 1
    >>> result = liblmo.sample(gamma, start=[1.0], lower=0)
    >>> result.converged, result.draws.shape, round(float(result.draws.mean()), 1)
    (True, (128, 200, 1), 2.0)
    """
    run = Run.of(f, start, context)
    dimension = run.start.shape[1]
    bounds = _bound(lower, "lower", dimension), _bound(upper, "upper", dimension)
    _task.configure(run.task, seed=seed, draws=draws, chains=chains, bounds=bounds)
    _task.configure(run.task, effective=effective, scouts=scouts)
    return run.finish(progress)


def diagnose(draws: ArrayLike, *, context: Context | None = None) -> Diagnostics:
    """Computes R̂ and the effective sample sizes of any MCMC sampler's draws.

    They are those of Vehtari et al. (2021), and agree with ArviZ's.

    Parameters
    ----------
    draws : array-like of shape (n_chains, n_draws) or (n_chains, n_draws, d)
        The draws after the warm-up.
    context : Context, optional
        The threads and the device to work on.

    Returns
    -------
    Diagnostics
        `rhat`, `ess` and `tail_ess`, each of shape (d,).

    Examples
    --------
    >>> import liblmo
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> draws = random.normal(size=(4, 1000, 2))
    >>> draws[0, :, 1] += 2  # one chain is astray in the second coordinate
    >>> liblmo.diagnose(draws).rhat <= 1.01
    array([ True, False])
    """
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
    """Stein variational gradient descent (Liu and Wang, 2016), as an objective for a stepper.

    It spreads a few particles evenly over a density. It needs a step size and gives no verdict, and
    in high dimension its cloud is too narrow.

    Parameters
    ----------
    f : callable or Objective
        The log density and its gradient, as in :func:`sample`; or an objective whose gradient is
        −∇log p.
    kernel : str, default="gaussian"
        Any kind of :class:`Kernel` but energy.
    bandwidth : float, optional
        The kernel's length. By default it follows the particles' median distance.
    context : Context, optional
        The threads and the device to work on.

    Returns
    -------
    Objective
        The field that a :class:`Stepper` follows.

    See Also
    --------
    sample : Draws without bias, and with a verdict.

    Examples
    --------
    >>> import liblmo
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> objective = liblmo.svgd(lambda x: (-((x - 3) ** 2).sum(axis=1) / 2, 3 - x))
    >>> particles = liblmo.Particles(random.normal(size=(50, 2)))
    >>> liblmo.Stepper(particles, liblmo.Norm.lp(2), 1, 0.5).run(objective, 500)
    'steps_done'
    >>> particles.positions.mean(axis=0).round(1)
    array([3., 3.])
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
