# What the functions that generate.py writes have in common.

from cpython.buffer cimport PyBUF_RECORDS, PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from libc.string cimport memcpy, strchr, strlen

cdef extern from "lmo/array.h" nogil:
    lmo_span lmo_span_f64(double *data, int64_t rows, int64_t cols)
    lmo_view lmo_view_of(lmo_span span)

cdef extern from *:
    """
    /* threadpoolctl tells this file from others of its name by a symbol. */
    #ifdef _WIN32
    __declspec(dllexport)
    #else
    __attribute__((visibility("default")))
    #endif
    const char liblmo_extension = 0;
    """

import atexit
import os
from operator import index as to_integer
from threading import RLock, get_ident
from time import sleep

from numpy import empty

choices = {}  # for each enum, the number of each name

cdef dict EXCEPTIONS = {
    LMO_ERROR_ARGUMENT: ValueError,
    LMO_ERROR_MEMORY: MemoryError,
    LMO_ERROR_NUMERICAL: FloatingPointError,
    LMO_ERROR_UNSUPPORTED: NotImplementedError,
    LMO_ERROR_FORMAT: ValueError,
    LMO_ERROR_IO: OSError,
}


cdef str decode(const char *text):
    return text.decode(errors="replace")  # a message may quote a path, or be cut short


cdef const char *text_of(bytes text) except NULL:
    if strlen(text) != <size_t>len(text):
        raise ValueError("embedded null byte")
    return text


cdef int number_of(str enum, name) except? -1:
    try:
        return choices[enum][name]
    except KeyError:
        noun, names = enum.removeprefix("lmo_").replace("_", " "), ", ".join(choices[enum])
        raise ValueError(f"the {noun} is {name!r}; it must be one of {names}") from None


cdef name_of(str enum, int number):
    for name, each in choices[enum].items():
        if each == number:
            return name


cdef set working = set()  # the guards of the calls that are in the library's own code
cdef object last_thread = None  # the one that ends Python, once it has begun to


cdef class Ending:
    """Python ends by killing daemon threads, whose stacks the library's workers may be reading, and
    OpenBLAS then unmaps its buffers. So other threads' calls are ended first, by a SystemExit.

    That is done as atexit drops this object, which is after every handler that may need them."""

    cdef bint is_due

    def __call__(self):
        self.is_due = True

    def __dealloc__(self):
        global last_thread
        if self.is_due:
            last_thread = get_ident()
            while working:
                sleep(0.001)


atexit.register(Ending())
if hasattr(os, "fork"):
    os.register_at_fork(after_in_child=working.clear)


cdef class Guard:
    """What a context shares with its handles: the lock that makes threads take turns, and the
    exception of a callback, which waits here while the library unwinds."""

    cdef public object lock
    cdef object error
    cdef lmo_context *context

    def __cinit__(self):
        self.lock = RLock()

    cdef turn(self):
        if self.lock is None:
            raise RuntimeError("another thread was using this context when the process forked")
        return self.lock

    cdef enter(self):
        if last_thread is not None and last_thread != get_ident():
            raise SystemExit
        working.add(self)

    cdef int fail(self, error) noexcept:
        if self.error is None:
            self.error = error
        return 1

    cdef check(self, lmo_status status):
        error, self.error = self.error, None
        if error is not None:
            raise error
        if status != LMO_OK:
            raise EXCEPTIONS.get(status, RuntimeError)(decode(lmo_context_message(self.context)))


cdef class Handle:
    cdef void *pointer
    cdef readonly Guard guard
    cdef dict borrowings  # by the function that took them

    def __cinit__(self):
        self.borrowings = {}

    def __reduce__(self):
        raise TypeError("a handle cannot be pickled or copied; results and checkpoints can")

    cdef keep(self, Guard guard, function, list borrowed):
        self.guard = guard
        self.borrowings[function] = borrowed


cdef void *pointer_of(Handle handle) noexcept:
    return NULL if handle is None else handle.pointer


cdef borrowings_of(Handle handle):
    return None if handle is None else handle.borrowings


cdef Guard guard_of(Handle handle):
    if handle is None or handle.guard is None:
        raise TypeError("the first argument must be a handle that the library made")
    return handle.guard


cdef lend(Handle handle, void *pointer):
    """For a handle that lasts only while a callback runs."""
    if handle is not None:
        handle.pointer = pointer
    return handle


cdef class Block:
    """The memory of a Python object, pinned for as long as this lives."""

    cdef Py_buffer view
    cdef int64_t count

    def __dealloc__(self):
        PyBuffer_Release(&self.view)


cdef Block pin(array, const char *formats, bint writes):
    cdef Block block = Block()
    PyObject_GetBuffer(array, &block.view, PyBUF_RECORDS if writes else PyBUF_RECORDS_RO)
    if strlen(block.view.format) != 1 or not strchr(formats, block.view.format[0]):
        raise TypeError(f"an array has the format {decode(block.view.format)!r}, "
                        f"and not one of {decode(formats)!r}")
    return block


cdef Block matrix_block(array, bint writes):
    if array is None:
        return None
    cdef Block block = pin(array, b"fd", writes)
    if block.view.ndim not in (1, 2):
        raise ValueError(f"an array has {block.view.ndim} axes; it must have 1 or 2")
    return block


cdef Block vector_block(array, const char *formats, bint writes):
    cdef Block block = pin(array, formats, writes)
    if block.view.ndim != 1 or block.view.strides[0] != block.view.itemsize:
        raise ValueError("an array must be contiguous, with one axis")
    block.count = block.view.shape[0]
    return block


cdef Block blank_block(int64_t count, int64_t size):
    cdef Block block = pin(bytearray(count * size), b"B", True)
    block.count = count
    return block


cdef Block texts_block(tuple texts):
    cdef Block block = blank_block(len(texts), sizeof(char *))
    for i, text in enumerate(texts):
        (<const char **>block.view.buf)[i] = text_of(<bytes?>text)
    return block


cdef int64_t common_length(dict lengths) except -1:
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the lengths differ: {lengths}")
    return max(lengths.values())


cdef lmo_span span_of(Block block) noexcept:
    cdef lmo_span span = lmo_span_f64(NULL, 0, 0)
    if block is None:
        return span
    cdef Py_buffer *view = &block.view
    span.data, span.dtype = view.buf, LMO_F32 if view.itemsize == 4 else LMO_F64
    span.rows, span.row_stride = view.shape[0], view.strides[0] // view.itemsize
    span.cols = view.shape[1] if view.ndim == 2 else 1
    span.col_stride = view.strides[1] // view.itemsize if view.ndim == 2 else 1
    return span


cdef lmo_view view_of(Block block) noexcept:
    return lmo_view_of(span_of(block))


# A callback gets copies of its dense arrays, since Python code, or a traceback, may keep them.
cdef copy_in(lmo_view view):
    if view.data == NULL:
        return None
    array = empty((view.rows, view.cols), "f" if view.dtype == LMO_F32 else "d")
    cdef Block block = matrix_block(array, True)
    memcpy(block.view.buf, view.data, block.view.len)
    return array


cdef copy_out(lmo_span span, array):
    cdef Block block = matrix_block(array, False)
    if block is not None:
        memcpy(span.data, block.view.buf, block.view.len)
