"""Summarise, match and compare clouds of points, by optimisation over probability measures."""

from . import _blas  # noqa: F401, I001  (it loads the library)
from . import _core, _threadpoolctl  # noqa: F401
from ._compare import Column, Comparison, compare
from ._context import Context, devices
from ._discrepancy import Discrepancy, drmmd, mmd
from ._map import Map
from ._match import Alignment, Match, align, match
from ._model import Model
from ._norm import Norm
from ._objective import Call, Kernel, Objective
from ._particles import Particles, median_bandwidth, principal_components
from ._sample import Diagnostics, Sample, diagnose, sample, svgd
from ._sinkhorn import Divergence, sinkhorn, transfer
from ._stepper import Report, Stepper
from ._summarise import Summary, summarise
from ._train import TrainedModel, train

__version__ = _core.version_string()

# In the order of the reference.
__all__ = [
    "summarise",
    "Summary",
    "match",
    "Match",
    "align",
    "Alignment",
    "Map",
    "compare",
    "Comparison",
    "Column",
    "sample",
    "Sample",
    "diagnose",
    "Diagnostics",
    "svgd",
    "train",
    "TrainedModel",
    "Model",
    "mmd",
    "drmmd",
    "Discrepancy",
    "sinkhorn",
    "Divergence",
    "transfer",
    "median_bandwidth",
    "principal_components",
    "Particles",
    "Kernel",
    "Objective",
    "Call",
    "Norm",
    "Stepper",
    "Report",
    "Context",
    "devices",
]
