"""Each task and objective, on tiny, usual and tenfold inputs that nothing was tuned to.

The limit of an interface is the task itself: one call on dense rows in memory, to which Python adds
some microseconds. A program is timed as a whole process, with its report, beside that call between
the reader and the writer of pandas or NumPy. A ratio under 0.5 is a gap.
"""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

import liblmo
import numpy as np
import pandas as pd
from calls import KERNELS, discrepancy, gradient_call
from liblmo import Objective
from liblmo.sklearn import NetworkRegressor
from peers import race
from report import BUILD, Row

ROWS = (311, 30_011, 300_007)
COLUMNS = 7
ROUNDS = 3
LAYOUTS = {
    "a data frame": pd.DataFrame,
    "every other column": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
}
FORMATS = {
    "csv": ("pandas", pd.read_csv, lambda path, x: pd.DataFrame(x).to_csv(path, index=False)),
    "npy": ("NumPy", np.load, np.save),
}


def samples(rows):
    """Skewed clusters, and more of them that are stretched and shifted."""
    random = np.random.default_rng(rows)
    centres = 3 * random.normal(size=(5, COLUMNS))
    x, y = centres[random.integers(5, size=(2, rows))] + random.gamma(3, size=(2, rows, COLUMNS))
    return x, 1.1 * y + 0.3


def summarise(x, *, context, **form):
    return liblmo.summarise(x, 101, **form, context=context).points


def match(x, y, *, context):
    return liblmo.match(x, y, context=context).points


def compare(x, y, *, context):
    """With all that the program prints."""
    found = liblmo.compare(x, y, context=context)
    return found.excess[0], found.columns


def tasks(context, fitted):
    """The name of each, its call, the number of samples that it takes, and its program's flags."""
    for name, form in ("new points", []), ("rows", ["rows"]), ("weighted", ["rows", "weighted"]):
        call = partial(summarise, **dict.fromkeys(form, True), context=context)
        yield f"summarise, {name}", call, 1, ["--count", "101", *(f"--{word}" for word in form)]
    yield "match", partial(match, context=context), 2, []
    yield "apply a map", liblmo.Map.load(fitted).transform, 1, ["--apply", fitted]
    yield "compare", partial(compare, context=context), 2, None


def cases(context, folder):
    for rows in ROWS:
        pair = samples(rows)
        liblmo.match(*pair, context=context).map.save(fitted := folder / "fitted.map")
        for name, call, count, flags in tasks(context, fitted):
            yield f"{name}, {rows:,} x {COLUMNS}", call, pair[:count], flags


def layouts_of(work, call, arrays):
    calls = [partial(call, *map(layout, arrays)) for layout in (np.asarray, *LAYOUTS.values())]
    dense, *others = race(calls, ROUNDS)
    for name, seconds in zip(LAYOUTS, others, strict=True):
        yield Row(f"{work}, from {name}", seconds, "dense rows", dense, 0.5)


def layouts_rows(context):
    with tempfile.TemporaryDirectory() as folder:
        for work, call, arrays, _ in cases(context, Path(folder)):
            yield from layouts_of(work, call, arrays)
    for rows in ROWS:
        x, _ = samples(rows)
        fit = partial(NetworkRegressor().fit, y=np.sin(x[:, 0] / 3) * x[:, 1])
        yield from layouts_of(f"train, {rows:,} x {COLUMNS}", fit, [x])
        yield from layouts_of(f"predict, {rows:,} x {COLUMNS}", fit(x).predict, [x])


def race_program(work, call, arrays, flags, folder, suffix):
    peer, read, write = FORMATS[suffix]
    paths = [folder / f"{i}.{suffix}" for i in range(len(arrays))]
    out = folder / f"out.{suffix}"
    for path, array in zip(paths, arrays, strict=True):
        write(path, pd.DataFrame(array).add_prefix("x"))
    command = (
        [BUILD / "tools/compare/lmo-compare", *paths]
        if flags is None
        else [BUILD / "tools/flow/lmo-flow", *flags, *paths, "-o", out]
    )

    def script():
        result = call(*(np.asarray(read(path)) for path in paths))
        if flags is not None:
            write(out, result)

    program = partial(subprocess.run, command, check=True, capture_output=True)
    ours, other, alone = race([program, script, partial(call, *arrays)], ROUNDS)
    note = f"the task alone takes {alone / ours:.0%}"
    return Row(f"{work}, {suffix}", ours, f"the call and {peer}", other, 0.5, note=note)


def programs_rows(context):
    with tempfile.TemporaryDirectory() as folder:
        for case in cases(context, Path(folder)):
            for suffix in FORMATS:
                yield race_program(*case, Path(folder), suffix)


def objectives(context):
    """The name of each, and what makes its gradient's call for particles x and data y."""

    def of_data(make):
        return lambda x, y: gradient_call(make(y), x)

    def network(activation, loss, y):
        labels = np.where(y[:, :1] > 0, 1, -1)
        form = {"activation": activation, "loss": loss, "bias": False, "outputs": 0}
        return Objective.network(y, labels, **form, context=context)

    for kernel in KERNELS:
        yield f"MMD, {kernel}", of_data(partial(discrepancy, context, kernel, 3.0))
    yield "DrMMD", of_data(lambda y: discrepancy(context, "gaussian", 3.0, y[: len(y) // 4], 1e-3))
    yield "Sinkhorn", of_data(lambda y: Objective.sinkhorn(liblmo.Particles(y, context=context), 1))
    yield "KDE score", of_data(lambda _: Objective.kde_score(context=context))
    for activation, loss in ("tanh", "squared"), ("sigmoid", "logistic"), ("relu", "squared"):
        yield f"network, {activation}, {loss}", of_data(partial(network, activation, loss))


def shapes_rows(context):
    """Odd sizes, beside the next round ones."""
    random = np.random.default_rng(0)
    for name, make in objectives(context):
        for rows, cols in (61, 7), (1_009, 7), (1_009, 31), (10_007, 7):
            round_rows, round_cols = -(-rows // 64) * 64, cols + 1
            x, y = random.standard_normal((2, round_rows, round_cols), np.float32)
            odd = make(x[:rows, :cols].copy(), y[:rows, :cols].copy())
            seconds, other = race([odd, make(x, y)], ROUNDS)
            yield Row(f"{name}, {rows:,} x {cols}", seconds, "round sizes", other, 0.5)
