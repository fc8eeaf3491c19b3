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
    """A transformer that learns the map of :func:`~liblmo.match`, from the fitted rows to `target`.

    Parameters
    ----------
    target : array-like or data frame of shape (m, n_features), optional
        Rows with the same columns, such as a reference batch, or those that the next step of a
        pipeline was trained on. By default they are draws from the standard normal law.
    target_weights : array-like of shape (m,), optional
        The weights of those rows.
    blur : float, optional
        The finest detail to match, as in :func:`~liblmo.match`.
    standardise : bool, optional
        Whether to bring the columns to one scale. By default that is done unless they share a unit.
    random_state : int, RandomState or None, default=0
        A seed, or as elsewhere in scikit-learn.
    n_jobs : int, optional
        The number of threads. None and -1 are one for each processor, within the limits of
        ``OMP_NUM_THREADS`` and threadpoolctl, and -2 is one fewer. It changes no result.

    Attributes
    ----------
    map_ : liblmo.Map
        The fitted map, which can be saved.
    distance_ : float
        The energy distance that is left.
    blur_ : float
        The finest detail that the map matches.
    n_iter_ : int
        The number of steps taken.
    n_features_in_ : int
        The number of columns that were fitted.

    Examples
    --------
    >>> import numpy as np
    >>> from liblmo.sklearn import Matcher
    >>> random = np.random.default_rng(0)
    >>> X, reference = random.lognormal(size=(500, 2)), random.normal(10, 2, size=(500, 2))
    >>> moved = Matcher(reference).fit_transform(X)
    >>> moved.mean(axis=0).round(), moved.std(axis=0).round()
    (array([10., 10.]), array([2., 2.]))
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
        """Finds the map.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The source.
        y : object, optional
            It is ignored.
        sample_weight : array-like of shape (n_samples,), optional
            The weights of the rows.

        Returns
        -------
        Matcher
            This transformer, fitted.
        """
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
        """Moves each row, whatever the others are.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            Rows with the fitted columns.

        Returns
        -------
        ndarray or data frame of shape (n_samples, n_features)
            The moved rows. A frame that has more than numbers stays a frame.
        """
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
