"""What the estimators share."""

# mypy: disable-error-code="import-untyped"

from collections.abc import Iterator
from contextlib import contextmanager

from sklearn.base import BaseEstimator

from .._context import jobs


class Estimator(BaseEstimator):  # type: ignore[misc]
    n_jobs: int | None = None  # which the pickles of release 1.1 lack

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
