"""The match task as a transformer."""

# mypy: disable-error-code="import-untyped"

from __future__ import annotations

import numbers
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import _check_sample_weight, check_is_fitted

from .._context import jobs
from .._match import match
from .._numbers import read_numbers
from ._estimator import Estimator


class Matcher(OneToOneFeatureMixin, TransformerMixin, Estimator):  # type: ignore[misc]
    """Learns the smooth map of :func:`~liblmo.match` from the fitted rows to `target`.

    :param target: rows with the same columns, such as a reference batch, or those that the next
        step of a pipeline was trained on. By default they are draws from the standard normal law.
    :param target_weights: one for each of those rows.
    :param blur: the finest detail to match. By default it falls for as long as that pays.
    :param standardise: whether to give all columns an equal say. By default it does unless they
        share a unit.
    :param random_state: a seed, or as elsewhere in scikit-learn.
    :param n_jobs: the number of threads. None and -1 are one for each processor, within the limits
        of ``OMP_NUM_THREADS`` and threadpoolctl, and -2 is one fewer. It changes no result.

    Fitting sets ``map_``, a :class:`~liblmo.Map`; ``distance_``, the energy distance that is left;
    ``blur_``; and ``n_iter_``, the number of steps.
    """

    def __init__(
        self,
        target: ArrayLike | None = None,
        *,
        target_weights: ArrayLike | None = None,
        blur: float | None = None,
        standardise: bool | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.target = target
        self.target_weights = target_weights
        self.blur = blur
        self.standardise = standardise
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Finds the map. `y` is ignored."""
        with self._fitting():
            return self._fit(X, sample_weight)

    def _fit(self, X: ArrayLike, sample_weight: ArrayLike | None) -> Self:
        rows = self._validated(X, reset=True)
        if sample_weight is not None:
            sample_weight = _check_sample_weight(sample_weight, rows)
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        target = self.target
        if target is None:
            target = np.random.default_rng(int(seed)).normal(
                size=read_numbers(rows, "X", True).values.shape
            )
        found = match(
            rows,
            target,
            sample_weight,
            self.target_weights,
            self.standardise,
            int(seed),
            form="map",
            blur=self.blur,
            progress=False,
        )
        assert found.map is not None
        self.map_, self.distance_, self.blur_ = found.map, found.distance, found.blur
        self.n_iter_ = found.steps
        return self

    def transform(self, X: ArrayLike) -> Any:
        """Moves each row, whatever the others are. A frame that has more than numbers stays one."""
        check_is_fitted(self)
        rows = self._validated(X, reset=False)
        with jobs(self.n_jobs):
            moved = self.map_.transform(rows, progress=False)
        is_numbers = len(self.map_._names) == self.n_features_in_
        return np.asarray(moved) if is_numbers else moved

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
