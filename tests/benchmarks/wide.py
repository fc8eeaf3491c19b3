"""A quick survey of every norm, stepper setting and objective, on sizes that nothing was tuned to.

Each row sets a call beside its limit: a plain copy of the bytes that it must move, or the plain
NumPy form of the same work. A ratio under 0.5 is a gap. Run as a script, it ranks the gaps on one
thread by processor time, which a busy machine disturbs little; arguments pick rows by their words.
"""

import sys
import time
from functools import partial

import liblmo
import numpy as np
from liblmo import Norm, Objective, Particles, Stepper
from report import Row

# Tiny, usual and tenfold, in numbers.
SIZES = (301, 300_007, 3_000_017)
CLOCK = time.perf_counter


def usual_time(call):
    """The median, as a virtual machine's processor clock sometimes skips a beat."""
    call()
    times = []
    while len(times) < 3 or sum(times) < 0.02:
        start = CLOCK()
        call()
        times.append(CLOCK() - start)
    return float(np.median(times))


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape, dtype)


def copy_of(size):
    """Reads half of so many bytes, and writes the other half."""
    source, to = np.ones((2, int(size) // 2), np.uint8)
    return "a copy", partial(np.copyto, to, source)


def oracle(make, d, numbers, context, order="C"):
    g = np.asarray(normal(numbers // d + 1, d), order=order)
    return partial(make(context=context).oracle, g, out=np.empty_like(g)), *copy_of(2 * g.nbytes)


def two_blocks(context):
    return Norm.blocks([(Norm.lp(2, context=context), 4), (Norm.lp(np.inf, context=context), 3)])


def norm_cases():
    for p in (1, 2, 3, np.inf):
        for d in (3, 7, 33, 1001):
            yield f"oracle ℓ{p}, d = {d}", partial(oracle, partial(Norm.lp, p), d)
    yield "oracle ℓ2 by columns, d = 33", partial(oracle, partial(Norm.lp, 2), 33, order="F")
    for kind in ("row", "column"):
        for rows, cols in ((5, 7), (129, 67)):
            make = partial(Norm.matrix, kind, rows, cols)
            yield f"oracle {kind}, {rows} x {cols}", partial(oracle, make, rows * cols)
    yield "oracle blocks, d = 4 + 3", partial(oracle, two_blocks, 7)


def step(d, arrays, settings, numbers, context):
    """`arrays` counts the reads and writes that the step cannot do without."""
    x, g = normal(2, numbers // d + 1, d)
    stepper = Stepper(Particles(x, context=context), Norm.lp(2, context=context), 0, 1e-3)
    for name, *arguments in settings:
        getattr(stepper, f"set_{name}")(*arguments)
    if ("temperature", 1.0) in settings:  # the noise is most of the work
        noise = partial(np.random.default_rng(0).standard_normal, dtype=np.float32, out=x)
        return partial(stepper.step, g), "NumPy", noise
    return partial(stepper.step, g), *copy_of(arrays * x.nbytes)


def step_cases():
    momentum = ("momentum", 0.9)
    for name, arrays, *settings in (
        ("plain", 3),
        ("momentum", 5, momentum),
        ("Nesterov and decay", 5, momentum, ("nesterov", True), ("weight_decay", 0.1)),
        ("noise", 3, ("temperature", 1.0)),
        ("bounds", 3, ("bounds", -1, 1)),
        ("AdaGrad", 3, ("adaptive", "global", 1.0)),
        ("AdaGrad for each", 3, ("adaptive", "per_particle", 1.0)),
    ):
        for d in (3, 33):
            yield f"step {name}, d = {d}", partial(step, d, arrays, settings)


def gaussian_score(d, numbers, context):
    x = normal(numbers // d + 2 * d, d, dtype=np.float64)
    score, cloud = Objective.gaussian_score(context=context), Particles(x, context=context)

    def plain():
        centred = x - x.mean(0)
        return centred @ np.linalg.inv(centred.T @ centred / -len(x))

    return partial(score.gradient, cloud), "NumPy", plain


def median(d, numbers, context):
    x = normal(numbers // d + 2, d)
    if len(x) <= 1448:
        pairs = np.triu_indices(len(x), 1)
    else:
        pairs = np.random.default_rng(0).integers(len(x), size=(2, 2**20))

    def plain():
        offsets = x.take(pairs[0], 0) - x.take(pairs[1], 0)
        return np.median(np.einsum("ij,ij->i", offsets, offsets))

    return partial(liblmo.median_bandwidth, x, context=context), "NumPy", plain


def callback(numbers, context):
    x = normal(numbers // 7 + 1, 7)
    objective = Objective.callback(lambda call: call.at, context=context)
    call = partial(objective.gradient, Particles(x, context=context), out=np.empty_like(x))
    return call, *copy_of(2 * x.nbytes)


def particles(layout, numbers, context):
    x = layout(normal(numbers // 33 + 1, 33))
    return partial(Particles, x, context=context), "NumPy", partial(np.array, x, order="C")


def other_cases():
    for d in (3, 33):
        yield f"Gaussian score, d = {d}", partial(gaussian_score, d)
        yield f"median bandwidth, d = {d}", partial(median, d)
    yield "callback, d = 7", callback
    for name, layout in (
        ("rows", np.asarray),
        ("columns", np.asfortranarray),
        ("some columns", lambda x: x[:, 2:]),
    ):
        yield f"particles from {name}, d = 33", partial(particles, layout)


def survey(context, words):
    for name, make in (*norm_cases(), *step_cases(), *other_cases()):
        for numbers in SIZES:
            work = f"{name}, {numbers:,} numbers"
            if all(word in work for word in words):
                ours, peer, other = make(numbers, context)
                yield Row(work, usual_time(ours), peer, usual_time(other))


def rows(context):
    yield from survey(context, ())


if __name__ == "__main__":
    CLOCK = time.thread_time
    for row in sorted(survey(liblmo.Context(1), sys.argv[1:]), key=lambda row: row.ratio):
        print(f"{1 / row.ratio:6.1f} x {row.peer:7} {row.seconds * 1e6:9.1f} µs  {row.work}")
