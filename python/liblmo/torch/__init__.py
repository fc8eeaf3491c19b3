"""The discrepancies as PyTorch losses, and the stepper as a PyTorch optimiser.

The work is done on the CPU, in float32 or float64. Other tensors are copied there and back.
"""

from ._losses import drmmd, mmd, sinkhorn
from ._muon import Muon
from ._optimizer import Stepper
from ._scion import Scion

__all__ = ["Muon", "Scion", "Stepper", "drmmd", "mmd", "sinkhorn"]
