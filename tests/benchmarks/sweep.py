"""Looking for cliffs: time per pair against d and N for every kernel, and on awkward clouds."""

import time

import numpy as np
from calls import KERNELS, discrepancy, gradient_call
from peers import race
from report import Row

DIMENSIONS = [1, 2, 3, 4, 5, 8, 11, 12, 16, 17, 24, 33, 48, 64, 65, 100, 128, 255, 256, 500, 1024]
COUNTS = [10, 20, 33, 65, 100, 200, 300, 513, 1000, 2049, 5000, 10_000, 30_000, 100_000]


def gradient(context, kernel, x, y):
    return gradient_call(discrepancy(context, kernel, x.shape[1] ** 0.5, y), x)


def nanoseconds_per_pair(context, kernel, count, dimension):
    x, y = np.random.default_rng(0).standard_normal((2, count, dimension), np.float32)
    call, times = gradient(context, kernel, x, y), []
    while sum(times) < 0.04 or (len(times) < 3 and sum(times) < 0.3):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times) * 1e9 / (2 * count**2)


def plot(context, folder):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4.2), layout="constrained")
    by_dimension, by_count = figure.subplots(1, 2)
    for kernel in KERNELS:
        times = [nanoseconds_per_pair(context, kernel, 1536, d) for d in DIMENSIONS]
        by_dimension.loglog(DIMENSIONS, times, ".-", label=kernel)
        by_count.loglog(COUNTS, [nanoseconds_per_pair(context, kernel, n, 3) for n in COUNTS], ".-")
    by_dimension.set(xlabel="d, at N = M = 1,536", ylabel="ns for each of the 2N² pairs")
    by_count.set(xlabel="N = M, at d = 3")
    by_dimension.legend()
    for axes in (by_dimension, by_count):
        axes.grid(alpha=0.3)
    figure.suptitle(f"One MMD gradient in f32, on two threads with {context.isa.upper()}")
    figure.savefig(folder / "sweep.png", dpi=100)


def worst_row(context, name, make_clouds, required):
    """The worst ratio to ordinary clouds, over kernels, precisions and both kinds of tile."""
    found = []
    for d, dtype in ((3, np.float32), (3, np.float64), (64, np.float32), (64, np.float64)):
        x, y = np.random.default_rng(0).normal(size=(2, 1536, d))
        for kernel in KERNELS:
            pairs = (make_clouds(x, y, kernel, dtype), (x, y))
            calls = [gradient(context, kernel, *np.array(pair, dtype)) for pair in pairs]
            seconds, usual = race(calls, rounds=1)
            note = f"the worst case: {kernel}, d = {d}, {dtype.__name__}"
            found.append(Row(name, seconds, "ordinary clouds", usual, required, note=note))
    return min(found, key=lambda row: row.ratio)


def far_apart(x, y, kernel, dtype):
    """At the distance where the kernel's values would be subnormal."""
    exponent = -np.log(np.finfo(dtype).tiny) + 3
    rates = {"matern32": 3**0.5, "matern52": 5**0.5}
    return x, y + (
        (2 * exponent) ** 0.5 if kernel == "gaussian" else exponent / rates.get(kernel, 1)
    )


def coincident(x, y, *_):
    return x, x + 1e-5 * y


def clustered(x, y, *_):
    sides = np.arange(len(x))[:, None] % 2
    return sides + 1e-3 * x, sides + 1e-3 * y


def rows(context):
    yield worst_row(context, "MMD gradient of far-apart clouds", far_apart, 0.5)
    yield worst_row(context, "MMD gradient of nearly coincident clouds", coincident, 0.5)
    yield worst_row(context, "MMD gradient of two tight clusters", clustered, None)
