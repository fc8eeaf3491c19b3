"""Summarise, match and compare clouds of points, by optimisation over probability measures."""

from . import _blas  # noqa: F401, I001  (it loads the library)
from . import _core
from ._context import Context
from ._discrepancy import Discrepancy, drmmd, mmd
from ._norm import Norm
from ._objective import Call, Kernel, Objective
from ._particles import Particles, median_bandwidth
from ._stepper import Report, Stepper

__version__ = _core.version_string()

__all__ = [
    "Call",
    "Context",
    "Discrepancy",
    "Kernel",
    "Norm",
    "Objective",
    "Particles",
    "Report",
    "Stepper",
    "drmmd",
    "median_bandwidth",
    "mmd",
]
