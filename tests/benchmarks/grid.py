"""The Gaussian grid and low-rank DrMMD beside the direct sum, and a plot of time against N.

Run as a program, it does one piece of work and prints its peak resident size. That is why the
peers, which are large, are imported only where they are needed.
"""

import subprocess
import sys
import time

import numpy as np
from calls import discrepancy, gradient_call
from liblmo import Context, Norm, Particles, Stepper
from report import Row, check_agreement, peak_megabytes, resident_megabytes

WIDTH = 8  # of the clouds, in bandwidths
LAMBDA = 1e-3
MILLION = 1_000_000


def clouds(count, dimension):
    """The particles are uniform, and the target is denser on one side."""
    random = np.random.default_rng(0)
    return (
        random.uniform(0, WIDTH, (count, dimension)),
        random.triangular(0, WIDTH / 4, WIDTH, (count, dimension)),
    )


def gaussian(context, target, tolerance, lam=None):
    objective = discrepancy(context, "gaussian", 1, target, lam)
    objective.set_tolerance(float(tolerance))
    return objective


def gaussian_gradient(context, count, dimension, tolerance, lam=None):
    x, y = clouds(count, dimension)
    return gradient_call(gaussian(context, y, tolerance, lam), x)


def timed(call):
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def million_gradient(context):
    gaussian_gradient(context, MILLION, 2, 1e-6)()


def drmmd_run(context):
    """Returns the seconds for set-up and 100 steps, the rank, and the value before and after."""
    x, y = clouds(100_000, 2)
    moved = x.copy()

    def run():
        objective = gaussian(context, y, 1e-4, LAMBDA)
        particles = Particles(moved, copy=False, context=context)
        norm = Norm.lp(2, context=context)
        stepper = Stepper(particles, norm, 0, 0.02)
        stepper.run(objective, 100)
        return objective

    seconds, objective = timed(run)
    values = [objective.value(positions) for positions in (x, moved)]
    return seconds, objective.rank, *values


def peak_note(context, work, megabytes):
    """Does the work again in a process of its own, which must stay under this size."""
    command = [sys.executable, __file__, work.__name__, context.isa]
    peak = float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    if not peak < megabytes:
        raise AssertionError(f"{work.__name__} took {peak:.0f} MB, above {megabytes}")
    return f"{peak:.0f} MB with Python and the data"


def grid_rows(context):
    from peers import race

    for dimension, tolerance, required in ((2, 1e-6, 50), (3, 1e-4, 15)):
        ours = gaussian_gradient(context, 60_000, dimension, tolerance)
        direct_seconds, exact = timed(gaussian_gradient(context, 60_000, dimension, 0))
        check_agreement(ours(), exact, tolerance)
        work = f"Gaussian gradient to {tolerance:.0e}, N = M = 60,000, d = {dimension}, float64"
        megabytes = peak_megabytes(ours)
        yield Row(
            work, race([ours])[0], "the direct sum", direct_seconds, required, megabytes=megabytes
        )


def real_cloud_rows(context):
    from peers import race

    random, count, tolerance = np.random.default_rng(0), 40_000, 1e-4
    with_strays = random.normal(size=(2, count, 2))
    with_strays[0, :10] *= 1000
    with_strays[1] += 0.5
    for name, pair, bandwidth, required in (
        ("normal with ten strays, d = 2", with_strays, 1, 50),
        ("lognormal(0, 1.5), d = 3", random.lognormal(0, 1.5, (2, count, 3)), 1, 8),
        ("the unit cube, σ = 0.004", random.random((2, count, 3)), 0.004, 20),
    ):
        x, y = pair.astype(np.float32)
        objectives = [discrepancy(context, "gaussian", bandwidth, y) for _ in range(2)]
        objectives[0].set_tolerance(tolerance)
        ours, direct = (gradient_call(objective, x) for objective in objectives)
        check_agreement(ours(), direct(), tolerance)
        work = f"Gaussian gradient to {tolerance:.0e}, N = M = {count:,}, {name}, float32"
        seconds, direct_seconds = race([ours, direct], rounds=2)
        yield Row(
            work, seconds, "the direct sum", direct_seconds, required, note=objectives[0].method
        )


def million_rows(context):
    from peers import race

    x, y = clouds(MILLION, 2)
    ours = gradient_call(gaussian(context, y, 1e-6), x)
    check_agreement(ours()[:500], gaussian(context, y, 0).gradient_at(x, x[:500]), 1e-6)
    seconds, smaller = race([ours, gaussian_gradient(context, 60_000, 2, 1e-6)])
    work = "Gaussian gradient to 1e-06, N = M = 1,000,000, d = 2, float64"
    note = f"{seconds / smaller:.1f} times the time at 60,000"
    note += "; " + peak_note(context, million_gradient, 300)
    yield Row(work, seconds, "25 gradients at 60,000", 25 * smaller, required=1, note=note)


def drmmd_rows(context):
    low_rank, dense = (gaussian_gradient(context, 2000, 2, each, LAMBDA)() for each in (1e-4, 0))
    check_agreement(low_rank, dense, 1e-4)
    seconds, rank, before, after = drmmd_run(context)
    if not after < before / 10:
        raise AssertionError(f"DrMMD fell only from {before:.2g} to {after:.2g}")
    direct_seconds, _ = timed(gaussian_gradient(context, 100_000, 2, 0))
    work = "DrMMD to 1e-04, set-up and 100 steps, N = M = 100,000, d = 2, float64"
    note = f"rank {rank}; {peak_note(context, drmmd_run, 1000)}"
    yield Row(work, seconds, "10 direct MMD gradients", 10 * direct_seconds, required=1, note=note)


def energy_gradient(context, count, dimension, slices):
    x, y = clouds(count, dimension)
    objective = discrepancy(context, "energy", 1, y)
    objective.set_slices(slices)
    return gradient_call(objective, x)


def sweep(gradient_of, largest):
    """The counts up to `largest`, with the seconds of each one's first gradient and later ones."""
    counts = [round(1000 * 10 ** (step / 4)) for step in range(13)]
    for count in (count for count in counts if count <= largest):
        gradient = gradient_of(count)
        first, _ = timed(gradient)
        repeats = min(20, 1 + int(0.1 / first))
        yield count, first, min(timed(gradient)[0] for _ in range(repeats))


def plot(context, folder):
    """Draws time against N for each method."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 5), layout="constrained")
    mmd, drmmd = figure.subplots(1, 2, sharex=True, sharey=True)
    for label, largest, gradient_of in (
        ("direct: Gaussian, d = 2", 32_000, lambda n: gaussian_gradient(context, n, 2, 0)),
        ("sliced: energy, d = 3, 12 slices", MILLION, lambda n: energy_gradient(context, n, 3, 12)),
        ("sorted: energy, d = 1", MILLION, lambda n: energy_gradient(context, n, 1, 0)),
        ("grid: d = 2, to 1e-6", MILLION, lambda n: gaussian_gradient(context, n, 2, 1e-6)),
        ("grid: d = 3, to 1e-4", MILLION, lambda n: gaussian_gradient(context, n, 3, 1e-4)),
    ):
        counts, _, later = zip(*sweep(gradient_of, largest), strict=True)
        mmd.loglog(counts, later, ".-", label=label)
    for label, largest, tolerance in (("dense", 3200, 0), ("low rank, to 1e-4", 180_000, 1e-4)):
        times = sweep(lambda n, to=tolerance: gaussian_gradient(context, n, 2, to, LAMBDA), largest)
        counts, first, later = zip(*times, strict=True)
        (line,) = drmmd.loglog(counts, later, ".-", label=label)
        drmmd.loglog(counts, first, ".--", color=line.get_color(), label=f"{label}, with set-up")
    mmd.set(title="One MMD gradient", ylabel="seconds")
    drmmd.set(title=f"One DrMMD gradient: Gaussian, d = 2, λ = {LAMBDA}")
    for axes in (mmd, drmmd):
        axes.set_xlabel("N = M")
        axes.grid(alpha=0.3)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2, frameon=False)
    figure.suptitle(f"Clouds {WIDTH}σ wide, in f64, on two threads with {context.isa.upper()}")
    figure.savefig(folder / "methods.png", dpi=100)


if __name__ == "__main__":
    name, isa = sys.argv[1:]
    {work.__name__: work for work in (million_gradient, drmmd_run)}[name](Context(2, isa=isa))
    print(resident_megabytes("VmHWM"))  # unlike getrusage(), without the parent at the fork
