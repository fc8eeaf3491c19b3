"""What the estimators share."""

# mypy: disable-error-code="import-untyped"

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from .._arrays import F32, F64
from .._context import jobs
from .._table import frame_of


class Estimator(BaseEstimator):  # type: ignore[misc]
    n_jobs: int | None = None  # which the pickles of release 1.1 lack

    def _validated(self, X: Any, reset: bool) -> Any:
        """A data frame stays as it is, for the library to read."""
        if frame_of(X):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(self, X, reset=reset, dtype=[F64, F32], ensure_all_finite="allow-nan")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """A fit that fails or is interrupted leaves the estimator as it was."""
        before = dict(vars(self))
        try:
            with jobs(self.n_jobs):
                yield
        except BaseException:
            self.__dict__ = before
            raise
