"""Loads the library so that its OpenBLAS and NumPy's do not spin against each other.

An idle OpenBLAS thread spins for 2^n cycles before it sleeps, and reads n from the environment as
it loads. The default is some 30 ms, which stalls whatever runs next. 18 is about 100 µs.
NumPy's gets the same, unless it is loaded already.
"""

import importlib
import os

_VARIABLE = "OPENBLAS_THREAD_TIMEOUT"

_is_set = _VARIABLE in os.environ
os.environ.setdefault(_VARIABLE, "18")
try:
    importlib.import_module("liblmo._core")
finally:
    if not _is_set:
        del os.environ[_VARIABLE]
