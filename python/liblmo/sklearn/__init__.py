"""Estimators for scikit-learn's pipelines and searches."""

from ._matcher import Matcher
from ._network import NetworkClassifier, NetworkRegressor

__all__ = ["Matcher", "NetworkClassifier", "NetworkRegressor"]
