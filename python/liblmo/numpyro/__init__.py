"""Sampling the posterior of a NumPyro model."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import jax
import numpy as np
from jax.flatten_util import ravel_pytree

# ArviZ 1 loads NumPyro lazily, and importing a submodule first would then load that twice.
from numpyro import infer  # type: ignore[import-untyped]

from .. import _sample, _task
from .._arrays import Array
from .._context import Context

__all__ = ["sample", "Sample"]


@dataclass(eq=False, repr=False, kw_only=True)
class Sample(_sample.Sample):
    """The result of :func:`sample`: a NumPyro model's posterior, and whether to trust it.

    Check `converged` first, and then read `posterior`. It has the attributes of
    :class:`liblmo.Sample` too. Its `draws`, and the diagnostics of each coordinate, are of the
    unconstrained variables in which the chains move.

    Attributes
    ----------
    posterior : dict of ndarray of shape (n_chains, n_draws, ...)
        Each latent and deterministic site, in its own shape and within its constraints.
    coordinates : list of str
        The name of each coordinate of `draws`, such as ``theta[2]``.

    Examples
    --------
    >>> import liblmo.numpyro
    >>> import numpyro
    >>> def model():
    ...     numpyro.sample("rate", numpyro.distributions.Gamma(2).expand([2]))
    >>> result = liblmo.numpyro.sample(model)
    >>> result.converged, result.coordinates
    (True, ['rate[0]', 'rate[1]'])
    >>> result.posterior["rate"].shape, result.thin(50)["rate"].shape
    ((128, 200, 2), (50, 2))
    """

    posterior: dict[str, Array]
    coordinates: list[str]

    def thin(self, count: int, *, seed: int = 0, context: Context | None = None) -> Any:
        """Chooses a coreset of the draws, as :class:`numpyro.infer.Predictive` takes them.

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
        dict of ndarray of shape (count, ...)
            The same draws of each site.
        """
        chosen = np.unravel_index(self._choose(count, seed, context), self.draws.shape[:2])
        return {name: values[chosen] for name, values in self.posterior.items()}

    def to_arviz(
        self, names: Sequence[str] | None = None, *, coords: Any = None, dims: Any = None
    ) -> Any:
        """Gives the sites to ArviZ, with the draws' log densities and divergences.

        Parameters
        ----------
        names : sequence of str, optional
            The sites to give. By default it is all of them.
        coords, dims : dict, optional
            The labels of the sites' axes, as ArviZ takes them.

        Returns
        -------
        arviz.InferenceData or xarray.DataTree
            The first under ArviZ 0.x, and the second under ArviZ 1.
        """
        posterior = {name: self.posterior[name] for name in names or self.posterior}
        return self._as_arviz(posterior, coords=coords, dims=dims)


def sample(
    model: Callable[..., object],
    /,
    *args: Any,
    effective: int | None = None,
    draws: int | None = None,
    chains: int | None = None,
    scouts: int | None = None,
    seed: int = 0,
    init_strategy: Callable[..., Any] = infer.init_to_uniform,
    progress: _task.Watcher = None,
    context: Context | None = None,
    **kwargs: Any,
) -> Sample:
    """Draws from the posterior of a NumPyro model by MCMC, in JAX's precision.

    The constraints, gradients, names and shapes come from the model. If one of its arguments has
    the name of a setting here, bind it with :func:`functools.partial`.

    Parameters
    ----------
    model : callable
        The model, whose latent sites are continuous.
    *args
        The model's arguments.
    effective, draws, chains, scouts : int, optional
        As in :func:`liblmo.sample`.
    seed : int, default=0
        The same seed gives the same result, on any number of threads.
    init_strategy : callable, default=init_to_uniform
        How NumPyro chooses the start, such as ``init_to_value(values=...)``.
    progress : bool or callable, optional
        Whether to show a bar, or a function that watches the work, as in :func:`~liblmo.summarise`.
    context : Context, optional
        The threads and the device to work on.
    **kwargs
        The model's keyword arguments.

    Returns
    -------
    Sample
        The `posterior` of each site, and whether it `converged`.

    Warns
    -----
    RuntimeWarning
        If the run has not converged.

    Examples
    --------
    After 7 heads in 8 tosses, the posterior is Beta(8, 2), whose mean is 0.8:

    >>> import liblmo.numpyro
    >>> import numpyro
    >>> import numpyro.distributions as dist
    >>> def coin(tosses, heads):
    ...     chance = numpyro.sample("chance", dist.Uniform())
    ...     numpyro.sample("heads", dist.Binomial(tosses, chance), obs=heads)
    >>> result = liblmo.numpyro.sample(coin, 8, heads=7)
    >>> round(float(result.posterior["chance"].mean()), 2)
    0.8
    """
    key = jax.random.key(seed % 2**31)
    info = infer.util.initialize_model(
        key, model, init_strategy=init_strategy, model_args=args, model_kwargs=kwargs
    )
    sites = info.param_info.z
    if not sites:
        raise ValueError("the model has no latent site to sample")
    start, unravel = ravel_pytree(sites)
    coordinates = [
        f"{name}{list(index) or ''}"
        for name, value in sorted(sites.items())
        for index in np.ndindex(np.shape(value))
    ]
    density = jax.jit(jax.vmap(jax.value_and_grad(lambda x: -info.potential_fn(unravel(x)))))
    constrain = jax.jit(
        lambda draws: jax.lax.map(jax.vmap(lambda x: info.postprocess_fn(unravel(x))), draws)
    )

    def describe(verdict: str | None, **fields: Any) -> Sample:
        return Sample(
            verdict=verdict
            and re.sub(r"coordinate (\d+)", lambda found: coordinates[int(found[1])], verdict),
            posterior={name: np.array(each) for name, each in constrain(fields["draws"]).items()},
            coordinates=coordinates,
            **fields,
        )

    run = _sample.Run.of(density, np.asarray(start), context)
    run.describe = describe
    _task.configure(
        run.task, seed=seed, effective=effective, draws=draws, chains=chains, scouts=scouts
    )
    return cast(Sample, run.finish(progress))
