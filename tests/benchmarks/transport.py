"""The Sinkhorn divergence and the match. The slowest peers run once, after a small warm-up."""

import gzip
import signal
import time
import warnings
from functools import partial
from pathlib import Path

import liblmo
import numpy as np
from report import Row, peak_megabytes

FASHION = Path("/usr/share/datasets/fashion-mnist")
PATIENCE = 60  # seconds. At a blur of 1%, GeomLoss would need hours.


def mixture(rows, cols, law):
    """Draws from 8 axis-aligned Gaussians of unequal weight and width, which `law` fixes."""
    shape, rng = np.random.default_rng([law, cols]), np.random.default_rng([law, rows])
    centres, widths = 2 * shape.normal(size=(8, cols)), shape.uniform(0.5, 1.5, (8, cols))
    part = rng.choice(8, rows, p=shape.dirichlet(np.full(8, 5.0)))
    return centres[part] + widths[part] * rng.normal(size=(rows, cols))


def clouds(rows, cols):
    """Two mixtures in a box whose diagonal is 1."""
    both = np.vstack([mixture(rows, cols, 1), mixture(rows, cols, 2)])
    return np.split((both - both.mean(0)) / np.linalg.norm(np.ptp(both, axis=0)), 2)


def timed(call, turns=1):
    """The least time, and the result."""
    best = np.inf
    for _ in range(turns):
        start = time.perf_counter()
        result = call()
        best = min(best, time.perf_counter() - start)
    return best, result


def timed_or_stopped(call):
    """The same for one turn. After a minute it gives up, and the result is None."""

    def stop(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, stop)
    signal.alarm(PATIENCE)
    try:
        return timed(call)
    except TimeoutError:
        return PATIENCE, None
    finally:
        signal.alarm(0)


def geomloss(x, y, blur):
    import torch
    from geomloss import SamplesLoss

    moving = torch.tensor(x, dtype=torch.float32, requires_grad=True)
    loss = SamplesLoss(blur=blur, diameter=1.0, scaling=0.99, backend="multiscale")
    value = loss(moving, torch.tensor(y, dtype=torch.float32))
    return torch.autograd.grad(value, moving)[0].numpy()


def pot(x, y, blur):
    """Three dense solves in f32, to 1% of a marginal."""
    import ot

    x, y, a = x.astype("f4"), y.astype("f4"), np.full(len(x), 1 / len(x), "f4")
    images = [
        ot.sinkhorn(a, a, ot.dist(p, q), 2 * blur**2, stopThr=0.01 / len(x) ** 0.5) @ q
        for p, q in ((x, y), (x, x), (y, y))
    ]
    return images[1] - images[0]


def compiled_ott(x, y, blur):
    """Without logarithms, which is its faster form, and to 1% of a marginal."""
    import jax
    from ott.geometry.pointcloud import PointCloud
    from ott.tools.sinkhorn_divergence import sinkhorn_divergence

    def half(p, q):
        solve = {"lse_mode": False, "threshold": 1e-2, "inner_iterations": 5}
        return sinkhorn_divergence(PointCloud, p, q, epsilon=2 * blur**2, solve_kwargs=solve)[0] / 2

    x, y = x.astype("f4"), y.astype("f4")
    gradient = jax.jit(jax.grad(half)).lower(x, y).compile()
    return lambda: np.asarray(gradient(x, y))


def divergence_row(context, x, y, blur, tolerance, peers, required):
    """The errors are from liblmo's own gradient at a much lower tolerance, and so a finer grid."""
    ours = partial(liblmo.sinkhorn, x, y, blur, progress=False, context=context)
    converged = ours(tolerance=tolerance).gradient
    megabytes = peak_megabytes(ours)
    seconds, found = timed(ours, 3 if blur > 0.02 else 1)
    results = {name: timed_or_stopped(peer) for name, peer in peers.items()}
    best = min(results, key=lambda name: results[name][0])
    errors = [
        np.linalg.norm(gradient - converged) / np.linalg.norm(converged)
        for gradient in (found.gradient, results[best][1])
        if gradient is not None
    ]
    assert errors[0] < 0.01
    work = (
        f"Sinkhorn divergence and gradient, {len(x):,} x {x.shape[1]}, blur {blur:.0%} of the box"
    )
    theirs = f"{errors[1]:.2%}" if errors[1:] else "none, as the peer did not finish"
    note = f"errors {errors[0]:.2%} and {theirs}"
    return Row(work, seconds, best, results[best][0], required, note=note, megabytes=megabytes)


def race_geomloss(context, blur, tolerance, required):
    x, y = clouds(100_000, 3)
    geomloss(x[:500], y[:500], blur)  # KeOps compiles
    peers = {"GeomLoss, multiscale": partial(geomloss, x, y, blur)}
    return divergence_row(context, x, y, blur, tolerance, peers, required)


def grid_rows(context):
    yield race_geomloss(context, 0.05, 5e-4, 25)


def sharp_rows(context):
    yield race_geomloss(context, 0.01, 2e-3, 3)


def wide_rows(context):
    x, y = clouds(10_000, 50)
    pot(x[:100], y[:100], 0.05)
    peers = {"POT": partial(pot, x, y, 0.05), "OTT-JAX": compiled_ott(x, y, 0.05)}
    yield divergence_row(context, x, y, 0.05, 2e-4, peers, 6)


def fashion():
    """50 principal components and the labels, or None without Debian's dataset-fashion-mnist."""
    if not FASHION.exists():
        return None
    images, labels = (
        np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), np.uint8, offset=offset)
        for name, offset in (("train-images-idx3-ubyte.gz", 16), ("train-labels-idx1-ubyte.gz", 8))
    )
    pixels = images.reshape(-1, 784).astype("f4") / 255
    pixels -= pixels.mean(0)
    axes = np.linalg.eigh(pixels[:10_000].T @ pixels[:10_000])[1][:, :-51:-1]
    return (pixels @ axes).astype(float), labels


def shifted(components, rows, cols):
    """The source, the target and unseen rows: scaled by 1.2, and shifted by half a deviation."""
    y, x, unseen = np.split(components[: 3 * rows, :cols], 3)
    return 1.2 * x + y.std(0) / 2, y.copy(), 1.2 * unseen + y.std(0) / 2


def pot_transport(x, y, blur):
    """The debiased map x + T(x) - S(x), after a shift and a stretch. POT solves for T to 1% of a
    marginal, without logarithms, and in f32 if that has the range. S takes the symmetric iteration,
    which POT lacks and which is far faster."""
    import ot

    x = (x - x.mean(0)) * np.sqrt(y.var(0).sum() / x.var(0).sum()) + y.mean(0)
    p, q = x.astype("f4"), y.astype("f4")
    cost = ot.dist(p, q) / np.float32(2 * blur**2)
    cost -= cost.min(1, keepdims=True)
    cost -= cost.min(0)
    own = np.exp(-np.minimum(ot.dist(p, p) / np.float32(2 * blur**2), 60))
    scales, a = np.ones(len(p), "f4"), np.full(len(p), 1 / len(p), "f4")
    for _ in range(6):
        scales = np.sqrt(scales / (own @ scales))
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        plan = ot.sinkhorn(a, a, np.minimum(cost, 60), 1, stopThr=0.01 / len(p) ** 0.5)
    if complaints:
        plan = ot.sinkhorn([], [], cost.astype(float), 1, stopThr=0.01 / len(p) ** 0.5)
    onto = plan @ q / plan.sum(1)[:, None]
    return x + onto - own @ (scales[:, None] * p) / (own @ scales)[:, None]


def race_pot(context, name, x, y, required=None):
    """POT gets the map's finest blur, or its first if it kept no step."""
    time.sleep(0.15)  # the last contender's threads stop spinning
    ours = partial(liblmo.match, x, y, standardise=False, progress=False, context=context)
    seconds, found = timed(ours, 3)
    blur = min(found.blur, 0.4 * liblmo.median_bandwidth(y))
    pot_transport(x[:100], y[:100], blur)
    peer_seconds, moved = timed(partial(pot_transport, x, y, blur), 3 if len(x) < 2000 else 1)
    work = f"match, {name}, {len(x):,} x {x.shape[1]}"
    note = f"{floors(found.points, y):.2g} floors to {floors(moved, y):.2g}"
    return Row(work, seconds, "POT, debiased", peer_seconds, required, note=note)


def batch(rows, cols, kind, unequal, seed):
    """A source, a target, and where the source truly belongs. There are six classes, which share
    five factors, and with `unequal` three are four times rarer in the source."""
    rng = np.random.default_rng(seed)
    centres, factors = 1.5 * rng.normal(size=(6, 5)), rng.normal(size=(5, cols)) / 4
    shares = np.array([1, 1, 1] + [0.25 if unequal else 1] * 3)
    labels = np.r_[rng.choice(6, rows, p=shares / shares.sum()), rng.choice(6, rows)]
    latent = centres[labels] + 0.6 * rng.normal(size=(2 * rows, 5))
    truth, y = np.split(latent @ factors + 0.3 * rng.normal(size=(2 * rows, cols)), 2)
    mixing = rng.normal(size=(cols, cols)) * 0.3 / np.sqrt(2 * cols)
    distort = {
        "gains": lambda: truth * np.exp(0.3 * rng.normal(size=cols)),
        "linear": lambda: truth + truth @ (mixing + mixing.T),
        "curves": lambda: truth + rng.uniform(-0.6, 0.6, cols) * np.hypot(truth, 0.5),
        "by class": lambda: truth + 0.3 * rng.normal(size=(6, cols))[labels[:rows]],
    }
    return distort[kind]() + 0.5 * rng.normal(size=cols), y, truth


def harmony(x, y):
    """Both clouds, corrected."""
    import harmonypy
    import pandas as pd

    both, batches = np.vstack([x, y]), pd.DataFrame({"b": ["x"] * len(x) + ["y"] * len(y)})
    found = harmonypy.run_harmony(both - both.mean(0), batches, "b", verbose=False)
    return np.split(np.asarray(found.Z_corr), [len(x)])


def harmony_onto_target(x, y):
    """Harmony moves the target too. That move is undone, by its 20 nearest rows."""
    from sklearn.neighbors import KNeighborsRegressor

    source, target = harmony(x, y)
    return source + KNeighborsRegressor(20).fit(target, y - target).predict(source)


def recovery_rows(context):
    """The root mean square miss from the true map, over the target's radius."""
    from ot.da import LinearTransport

    peers = {
        "harmonypy": harmony_onto_target,
        "linear transport": lambda x, y: LinearTransport().fit(Xs=x, Xt=y).transform(Xs=x),
        "debiased POT": lambda x, y: pot_transport(x, y, 0.2 * liblmo.median_bandwidth(y)),
    }
    for task, unequal in ((liblmo.match, False), (liblmo.align, False), (liblmo.align, True)):
        cases = [
            batch(1000, 30, kind, unequal, seed)
            for kind in ("gains", "linear", "curves", "by class")
            for seed in range(2)
        ]
        ours = {
            "liblmo": lambda x, y, task=task: task(x, y, progress=False, context=context).points
        }
        seconds, misses = {}, {}
        for name, method in (ours | peers).items():
            runs = [(*timed(partial(method, x, y)), truth, y) for x, y, truth in cases]
            seconds[name] = np.median([run[0] for run in runs])
            misses[name] = np.mean(
                [np.sqrt(((p - t) ** 2).sum(1).mean() / y.var(0).sum()) for _, p, t, y in runs]
            )
        work = f"{task.__name__}, known distortions, {'unequal' if unequal else 'equal'} shares"
        note = "misses: " + ", ".join(f"{name} {miss:.2f}" for name, miss in misses.items())
        yield Row(work, seconds["liblmo"], "harmonypy", seconds["harmonypy"], note=note)


def align_rows(context):
    for rows in (1000, 50_000):
        x, y, _ = batch(rows, 30, "by class", True, 0)
        time.sleep(0.15)
        seconds, _ = timed(partial(liblmo.align, x, y, progress=False, context=context), 5)
        peer_seconds, _ = timed(partial(harmony, x, y), 5 if rows == 1000 else 1)
        yield Row(f"align, {2 * rows:,} x 30 in all", seconds, "harmonypy", peer_seconds, 3)


def match_rows(context):
    images = fashion()
    for cols in (2, 10, 50):
        yield race_pot(context, "mixtures", *clouds(5000, cols), 5)
        if images:
            yield race_pot(context, "Fashion-MNIST", *shifted(images[0], 5000, cols)[:2], 5)


def small_rows(context):
    for rows, cols in ((200, 10), (1000, 2), (1000, 50), (2000, 300)):
        yield race_pot(context, "mixtures", *clouds(rows, cols))


def million_rows(context):
    for cols in (3, 10):
        x, y = clouds(1_000_000, cols)
        call = partial(liblmo.match, progress=False, context=context)
        tenth, _ = timed(partial(call, x[:100_000], y[:100_000]))
        start = time.perf_counter()
        megabytes = peak_megabytes(partial(call, x, y))
        seconds = time.perf_counter() - start
        note = f"{megabytes * 1e6 / (x.nbytes + y.nbytes):.1f} times the data's memory"
        work = f"match, 1,000,000 x {cols}"
        yield Row(work, seconds, "a tenth of it", tenth, 1 / 12, note=note, megabytes=megabytes)


def floors(x, y):
    """The energy distance, over that of two independent samples."""
    spread = np.linalg.norm(y - np.roll(y, 1, axis=0), axis=1).mean()
    return liblmo.mmd(x, y, gradient=False).value / (spread * (1 / len(x) + 1 / len(y)))


def neighbours_kept(before, after):
    """Of the ten nearest, for the first 2,000 rows."""
    from sklearn.neighbors import NearestNeighbors

    old, new = (
        NearestNeighbors(n_neighbors=11).fit(rows).kneighbors(rows[:2000])[1][:, 1:]
        for rows in (before, after)
    )
    return (old[:, :, None] == new[:, None]).any(2).mean()


def quality_rows(context):
    """A classifier of ten neighbours is fitted on the target, and scored on the moved source."""
    import ot
    from sklearn.neighbors import KNeighborsClassifier

    if not (images := fashion()):
        return
    components, labels = images

    def accuracy(moved, y):
        classifier = KNeighborsClassifier(10).fit(y, labels[: len(y)])
        return classifier.score(moved, labels[len(y) : 2 * len(y)])

    def transport(x, y):
        return y[ot.emd([], [], ot.dist(x, y), numItermax=10**7).argmax(1)]

    for cols in (2, 10, 50):
        x, y, _ = shifted(components, 2000, cols)
        peer_seconds, exact = timed(partial(transport, x, y))
        theirs = f"{neighbours_kept(x, exact):.0%}, {accuracy(exact, y):.3f}"
        for rows in (2000, 20_000):
            x, y, unseen = shifted(components, rows, cols)
            seconds, found = timed(partial(liblmo.match, x, y, progress=False, context=context))
            note = (
                f"{floors(found.points, y):.2f} floors, unseen "
                f"{floors(found.transform(unseen), y):.2f}; neighbours and accuracy "
                f"{neighbours_kept(x, found.points):.0%}, {accuracy(found.points, y):.3f}, "
                f"against {theirs}"
            )
            work = f"match, Fashion-MNIST, {rows:,} x {cols}"
            yield Row(work, seconds, "exact transport of 2,000", peer_seconds, note=note)
