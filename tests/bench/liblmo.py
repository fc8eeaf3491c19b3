"""Just enough of a ctypes binding to call liblmo from the benchmarks, in the peers' process.

A function goes by its C name without the prefix. Arrays become views, floats doubles, and integers
64-bit ones, which the calling conventions narrow as needed.
"""

import ctypes
import os
import weakref
from pathlib import Path

import numpy as np

ISAS = {"portable": 1, "avx2": 2, "avx512": 3}
KERNELS = {"energy": 1, "gaussian": 2, "imq": 3, "laplace": 4, "matern32": 5, "matern52": 6}

BUILD = Path(os.environ.get("LMO_BUILD", Path(__file__).parents[2] / "build"))
library = ctypes.CDLL(str(BUILD / "lib" / "liblmo.so"))
library.lmo_context_message.restype = ctypes.c_char_p


class View(ctypes.Structure):
    """lmo_view, and equally lmo_span."""

    _fields_ = [
        ("data", ctypes.c_void_p),
        *((name, ctypes.c_int64) for name in ("rows", "cols", "row_stride", "col_stride")),
        ("dtype", ctypes.c_int32),
        ("memory", ctypes.c_int32),
    ]


NO_ARRAY = View()


def _convert(value):
    if isinstance(value, np.ndarray):
        array = value[:, None] if value.ndim == 1 else value
        strides = (stride // array.itemsize for stride in array.strides)
        return View(array.ctypes.data, *array.shape, *strides, array.itemsize // 4, 0)
    if isinstance(value, (float, np.floating)):
        return ctypes.c_double(value)
    if isinstance(value, (int, np.integer)):
        return ctypes.c_int64(value)
    return value


class Handle(ctypes.c_void_p):
    noun = "context"

    def __del__(self):
        getattr(library, f"lmo_{self.noun}_destroy")(self)


class Context:
    _all = weakref.WeakSet()

    @classmethod
    def release_working_memory(cls):
        """A context does that whenever one of its handles is destroyed."""
        for context in cls._all:
            context.create("norm_create_lp", 2.0)

    def __init__(self, threads=2, isa="avx512"):
        self._all.add(self)
        self.handle = Handle()
        self.call("context_create", ctypes.byref(self.handle))
        self.call("context_set_threads", self.handle, threads)
        self.call("context_set_isa_limit", self.handle, ISAS[isa])
        self.isa = list(ISAS)[library.lmo_context_isa(self.handle) - 1]

    def bind(self, name, *arguments):
        """A call with its arguments converted ahead of time, and kept alive."""
        function = getattr(library, f"lmo_{name}")
        converted = [_convert(argument) for argument in arguments]

        def call(_alive=arguments):
            if function(*converted) != 0:
                raise RuntimeError(library.lmo_context_message(self.handle).decode())

        return call

    def call(self, name, *arguments):
        self.bind(name, *arguments)()

    def create(self, name, *arguments):
        """Calls a constructor, such as create("kernel_create", kind, bandwidth)."""
        handle = Handle()
        handle.noun, handle.arguments = name.split("_")[0], arguments
        self.call(name, self.handle, *arguments, ctypes.byref(handle))
        return handle

    def discrepancy(self, kernel, bandwidth, target, lam=None):
        """MMD, or with `lam` DrMMD, to the rows of `target`."""
        radial = self.create("kernel_create", KERNELS[kernel], float(bandwidth))
        cloud = self.create("particles_create", target)
        if lam is None:
            return self.create("objective_create_mmd", radial, cloud)
        return self.create("objective_create_drmmd", radial, cloud, float(lam))

    def gradient(self, objective, positions):
        """A call that computes the gradient at `positions`, and returns it."""
        out = np.empty_like(positions)
        particles = self.create("particles_create", positions)
        evaluate = self.bind("objective_evaluate", objective, particles, None, out)
        return lambda: (evaluate(), out)[1]

    def value(self, objective, positions):
        value = ctypes.c_double()
        particles = self.create("particles_create", positions)
        self.call("objective_evaluate", objective, particles, ctypes.byref(value), NO_ARRAY)
        return value.value
