"""Two-sample tests: speed beside the peers, and the long studies of level and power."""

import time
from functools import partial

import liblmo
import numpy as np
from report import Row, peak_megabytes, race_peers

PERMUTATIONS = 999
METHODS = {
    "nine bandwidths": {},
    "energy": {"kernel": "energy"},
    "one Gaussian": {"kernel": "gaussian"},
    "DrMMD": {"objective": "drmmd", "rank": 32},
    "linear": {"rank": 32},
}
LAWS = {
    "normal": lambda rng, rows: rng.normal(size=(rows, 3)),
    "Cauchy": lambda rng, rows: rng.standard_cauchy((rows, 3)),
    "discrete": lambda rng, rows: rng.poisson([0.2, 1, 3], (rows, 3)),
    "mixed units": lambda rng, rows: rng.normal([1.7e9, 20, 0], [1e7, 5, 1e-3], (rows, 3)),
}


def mixture(rows, cols, seed):
    """Draws from 8 axis-aligned Gaussians of unequal weight and width."""
    shape, rng = np.random.default_rng([0, cols]), np.random.default_rng([seed, rows])
    centres, widths = 2 * shape.normal(size=(8, cols)), shape.uniform(0.5, 1.5, (8, cols))
    part = rng.choice(8, rows, p=shape.dirichlet(np.full(8, 5.0)))
    return centres[part] + widths[part] * rng.normal(size=(rows, cols))


def two_samples(rows, cols, seed=0, change="shift"):
    """`shift` moves the second sample by 4/√rows in each column; `narrow` shrinks 4% of it."""
    x, y = mixture(rows, cols, 2 * seed), mixture(rows, cols, 2 * seed + 1)
    if change == "shift":
        y += 4 / rows**0.5
    elif change == "narrow":
        y[np.random.default_rng(seed).random(rows) < 0.04] *= 0.3
    return x, y


def bins_in_torch(x, y, sigma, scales=9, size=40):
    """The same test in PyTorch, given the bandwidth: 40 bins a side, and repeated squaring."""
    import torch

    width, rng = len(x) // size, np.random.default_rng(0)
    z = np.vstack([rng.permutation(side)[: width * size] for side in (x, y)])
    rows = torch.from_numpy(((z - z.mean(0)) / (2 * sigma)).astype("f4"))
    half, sums = -0.5 * rows.square().sum(1), torch.zeros(scales, 2 * size, 2 * size)
    for k in range(2 * size - 1):
        i, rest = slice(k * width, (k + 1) * width), slice((k + 1) * width, None)
        tile = torch.addmm(half[rest], rows[i], rows[rest].T).add_(half[i, None]).exp_()
        for scale in range(scales):
            tile = tile.clamp_(1e-18).square_() if scale else tile
            sums[scale, k, k + 1 :] = tile.sum(0).view(-1, width).sum(1)
    given = np.repeat([1.0, -1.0], size)
    splits = np.vstack([given, rng.permuted(np.tile(given, (PERMUTATIONS, 1)), axis=1)])
    statistics = (splits @ sums.double().numpy() * splits).sum(2)
    statistics -= statistics.mean(1, keepdims=True)
    largest = (statistics / statistics.std(1, keepdims=True)).max(0)
    return np.mean(largest >= largest[0])


def timed(call):
    start = time.perf_counter()
    result = call()
    return time.perf_counter() - start, result


def with_where(ours):
    """A note of the time that the witness, the rows in excess and the columns add."""
    result = ours()
    seconds, _ = timed(lambda: (result.excess, result.columns))
    return f"where they differ takes {seconds * 1e3:.0f} ms more"


def race_once(work, ours, peer, call, required=None):
    """For a peer that is too slow to repeat."""
    megabytes = peak_megabytes(ours)
    seconds = min(timed(ours)[0] for _ in range(3))
    note = with_where(ours)
    return Row(work, seconds, peer, timed(call)[0], required, note=note, megabytes=megabytes)


def speed_rows(context):
    for cols, required in ((10, 2), (384, 1.3)):
        for rows in (2000, 10_000):
            x, y = two_samples(rows, cols)
            ours = partial(liblmo.compare, x, y, context=context)
            peers = {"the same in PyTorch": partial(bins_in_torch, x, y, ours().bandwidth)}
            work = f"compare, {rows:,} rows each, d = {cols}"
            yield race_peers(work, ours, peers, required=required, note=with_where(ours))


def ctt(x, y, seed, g):
    """goodpoints' Compress Then Test, at the median bandwidth. A larger g buys power with time."""
    from goodpoints import ctt

    width = 2**0.5 * liblmo.median_bandwidth(x[:200], y[:200])
    result = ctt.ctt(x, y, g, B=PERMUTATIONS, lam=width, null_seed=seed, statistic_seed=seed)
    return np.mean(result.estimator_values >= result.statistic_values)


def million_rows(context):
    """The goal is against g = 2. The part `ctt` shows how little g = 0 finds."""
    x, y = two_samples(10**6, 10)
    ours = partial(liblmo.compare, x, y, context=context)
    for g, required in ((2, 30), (0, None)):
        peer, call = f"goodpoints' CTT, g = {g}", partial(ctt, x, y, 0, g)
        yield race_once("compare, 1,000,000 rows each, d = 10", ours, peer, call, required)


def study(work, repeats, draw, tests, note):
    """A row whose note has the share of the repeats that each test rejects at 5%."""
    rejected, seconds = dict.fromkeys(tests, 0), 0
    for seed in range(repeats):
        x, y = draw(seed)
        for name, test in tests.items():
            took, pvalue = timed(partial(test, x, y, seed))
            rejected[name] += pvalue <= 0.05
            seconds += took / repeats / len(tests)
    shares = ", ".join(f"{name} {count / repeats:.1%}" for name, count in rejected.items())
    return Row(f"{work}, {repeats:,} repeats", seconds, "", np.nan, note=f"{shares}; {note}")


def method(context, **settings):
    return lambda x, y, seed: liblmo.compare(x, y, seed=seed, context=context, **settings).pvalue


def level_study(context, law, sizes):
    def draw(seed):
        """Sorted, as files often are."""
        rng = np.random.default_rng([seed, *sizes, list(LAWS).index(law)])
        return [each[each[:, 0].argsort()] for each in (LAWS[law](rng, rows) for rows in sizes)]

    tests = {name: method(context, permutations=199, **each) for name, each in METHODS.items()}
    work = f"level, {law}, {sizes[0]:,} against {sizes[1]:,} rows"
    return study(work, 2000, draw, tests, "the goal is 3.5 to 6.5%")


def level_rows(context):
    for law in LAWS:
        yield level_study(context, law, (67, 80))


def unequal_rows(context):
    yield level_study(context, "normal", (20, 2000))


def power_rows(context):
    for change, rows, goal in (("shift", 2000, 82), ("narrow", 1000, 93)):
        draw = partial(two_samples, rows, 10, change=change)
        tests = {"all pairs": method(context), "rank 128": method(context, rank=128)}
        yield study(f"power, {change}, {rows:,} rows, d = 10", 200, draw, tests, f"goal {goal}%")


def ctt_rows(_context):
    tests = {f"g = {g}": partial(ctt, g=g) for g in (0, 2)}
    draw = partial(two_samples, 2000, 10)
    yield study("power of CTT, shift, 2,000 rows, d = 10", 200, draw, tests, "a peer's")


def wide_rows(context):
    """One small shift, at the rank that a million rows would get."""

    def draw(rows, seed):
        x, y = two_samples(rows, 384, seed, None)
        return x, y + 0.07

    for name, rows, settings in (("all pairs", 500, {}), ("rank 512", 1000, {"rank": 512})):
        work, tests = f"power, {rows:,} rows, d = 384", {name: method(context, **settings)}
        note = "twice the rows should make up for the rank"
        yield study(work, 200, partial(draw, rows), tests, note)
