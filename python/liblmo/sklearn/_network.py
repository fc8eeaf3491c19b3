"""The training task as a regressor and a classifier."""

# mypy: disable-error-code="import-untyped"

from __future__ import annotations

import numbers
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from .. import _core, _task
from .._arrays import F64, Array, as_array
from .._context import Context, for_call, jobs
from .._model import Model
from .._norm import Norm
from .._table import Table
from ._estimator import Estimator

Constructor = Callable[[_core.Context, _core.Table, Array], _core.Task]


class _Network(Estimator):
    """A two-layer network that takes raw tables, with their categories, dates and missing values,
    and chooses every setting that is left as None.

    :param width: the number of neurons.
    :param activation: ``"relu"``, ``"tanh"`` or ``"sigmoid"``.
    :param regularisation: multiplies the chosen weight decay. More gives a smoother model.
    :param standardise: if false, the columns share one scale, and so keep their proportions.
    :param steps: by default they go on while the loss falls.
    :param step_size: a constant one, in place of the chosen schedule.
    :param momentum: from 0 to under 1.
    :param minibatch: the number of rows that a step draws.
    :param norm: the p of an ℓp norm on a neuron, or a function that takes the keyword ``context``
        and returns a :class:`~liblmo.Norm`.
    :param tau: 0 for steps of one length, or 1 for steps in proportion to each neuron's gradient.
    :param neurons: to start from, as :attr:`liblmo.Model.neurons` has them.
    :param precision: of the training: ``"f32"`` or ``"f64"``.
    :param random_state: a seed, or as elsewhere in scikit-learn.
    :param progress: as for :func:`~liblmo.summarise`.
    :param n_jobs: the number of threads. None and -1 are one for each processor, within the limits
        of ``OMP_NUM_THREADS`` and threadpoolctl, and -2 is one fewer. It changes no result.

    Fitting sets ``model_``, a :class:`~liblmo.Model`; ``n_iter_``, the number of steps; and
    ``relative_loss_``, the training loss over that of a constant prediction.
    """

    def __init__(
        self,
        width: int | None = None,
        *,
        activation: str = "relu",
        regularisation: float | None = None,
        standardise: bool | None = None,
        steps: int | None = None,
        step_size: float | None = None,
        momentum: float | None = None,
        minibatch: int | None = None,
        norm: float | Callable[..., Norm] = 2,
        tau: int = 0,
        neurons: ArrayLike | None = None,
        precision: str = "f32",
        random_state: int | np.random.RandomState | None = 0,
        progress: _task.Watcher = False,
        n_jobs: int | None = None,
    ) -> None:
        self.width = width
        self.activation = activation
        self.regularisation = regularisation
        self.standardise = standardise
        self.steps = steps
        self.step_size = step_size
        self.momentum = momentum
        self.minibatch = minibatch
        self.norm = norm
        self.tau = tau
        self.neurons = neurons
        self.precision = precision
        self.random_state = random_state
        self.progress = progress
        self.n_jobs = n_jobs

    def _configure(self, task: _core.Task, context: Context) -> None:
        as_they_are = "width activation regularisation steps step_size momentum minibatch precision"
        _task.configure(task, **{name: getattr(self, name) for name in as_they_are.split()})
        seed = self.random_state
        if not isinstance(seed, numbers.Integral):
            seed = check_random_state(seed).randint(2**31)
        _task.configure(task, seed=seed, units=_task.units(self.standardise))
        if callable(self.norm):
            _task.configure(task, norm=(self.norm(context=context), self.tau))
        elif (self.norm, self.tau) != (2, 0):
            _task.configure(task, norm=(Norm.lp(self.norm, context=context), self.tau))
        if self.neurons is not None:
            _task.configure(task, neurons=as_array(self.neurons, "neurons"))

    def _train(
        self, create: Constructor, X: ArrayLike, labels: ArrayLike, weights: ArrayLike | None
    ) -> Self:
        context = for_call(None)
        inputs = self._validated(X, reset=True)
        check_consistent_length(inputs, labels)
        if weights is not None:
            weights = _check_sample_weight(weights, labels, ensure_non_negative=True)
        table = Table(inputs, "X").describe(context, weights, "sample_weight")
        task = create(context._handle, table, as_array(labels, "y"))
        self._configure(task, context)
        if _task.watch(task, "fit", self.progress) == "stalled":
            warnings.warn(_core.task_verdict(task), ConvergenceWarning, stacklevel=3)
        self.model_ = Model._of(_core.model_create(context._handle, task))
        self.n_iter_ = int(_core.task_measure(task, "steps_taken"))
        self.relative_loss_ = _core.task_measure(task, "relative_loss")
        return self

    def _read_inputs(self, X: ArrayLike) -> Any:
        check_is_fitted(self, "model_")
        return self._validated(X, reset=False)


class NetworkRegressor(RegressorMixin, _Network):  # type: ignore[misc]
    __doc__ = _Network.__doc__

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Trains on raw labels, of one column or several, under the squared loss."""
        with self._fitting():
            labels = validate_data(self, y=y, multi_output=True, y_numeric=True)
            return self._train(_core.task_create_table_regression, X, labels, sample_weight)

    def predict(self, X: ArrayLike) -> Array:
        """The labels that the network expects."""
        inputs = self._read_inputs(X)
        with jobs(self.n_jobs):
            return self.model_.predict(inputs)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class NetworkClassifier(ClassifierMixin, _Network):  # type: ignore[misc]
    __doc__ = _Network.__doc__

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Trains under the softmax loss. ``model_`` knows classes that are numbers as they are,
        and others by their places in ``classes_``."""
        with self._fitting():
            labels = validate_data(self, y=y)
            check_classification_targets(labels)
            self.classes_, places = np.unique(labels, return_inverse=True)
            is_exact = (
                labels.dtype.kind in "biuf" and np.abs(self.classes_.astype(F64)).max() < 2**53
            )
            numbered = labels if is_exact else places
            return self._train(_core.task_create_table_classification, X, numbered, sample_weight)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likeliest class of each row."""
        inputs = self._read_inputs(X)
        with jobs(self.n_jobs):
            places = np.searchsorted(self.model_.classes, self.model_.predict(inputs))
        return np.asarray(self.classes_[places])

    def predict_proba(self, X: ArrayLike) -> Array:
        """The probability of each of ``classes_``, for each row."""
        inputs = self._read_inputs(X)
        with jobs(self.n_jobs):
            return self.model_.predict_probabilities(inputs)
