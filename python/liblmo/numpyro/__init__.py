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
    """The result of :func:`sample`. Its `draws`, and the diagnostics of each coordinate, are of the
    unconstrained variables in which the chains move."""

    posterior: dict[str, Array]
    """Each latent and deterministic site, by chain, draw and its own shape."""
    coordinates: list[str]
    """The name of each coordinate of `draws`, such as ``theta[2]``."""

    def thin(self, count: int, *, seed: int = 0, context: Context | None = None) -> Any:
        """`count` draws of each site, as :class:`numpyro.infer.Predictive` takes them."""
        chosen = np.unravel_index(self._choose(count, seed, context), self.draws.shape[:2])
        return {name: values[chosen] for name, values in self.posterior.items()}

    def to_arviz(
        self, names: Sequence[str] | None = None, *, coords: Any = None, dims: Any = None
    ) -> Any:
        """The sites, or those with these `names`, as ArviZ's posterior. The rest is for ArviZ."""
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
    """Draws from the posterior of ``model(*args, **kwargs)``, in JAX's precision.

    The named settings are those of :func:`liblmo.sample`. If an argument of the model has one of
    their names, bind it with :func:`functools.partial`.

    :param init_strategy: how NumPyro chooses the start, such as ``init_to_value(values=...)``.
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
