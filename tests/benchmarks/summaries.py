"""Summaries, as one call from Python. Each has the least time and mean quality of 3 seeds."""

import os
import subprocess
import time
from functools import partial

import liblmo
import numpy as np
import torch
from report import BUILD, Row
from summary_quality import Workload, blocks

SEEDS = (1, 2, 3)


def ours(context, work, seed, **form):
    if form.get("kernel") == "gaussian":
        form["bandwidth"] = work.bandwidth
    found = liblmo.summarise(work.data, work.count, seed=seed, context=context, **form)
    return found.points, found.weights


def compress(work, seed):
    from goodpoints.compress import compresspp_kt

    width = np.array([2 * work.bandwidth**2])
    return work.data[compresspp_kt(work.data, b"gaussian", width, g=2, seed=seed)], None


def recombination(work, seed):
    """It wants a kernel of mean zero, and centring that costs all pairs of rows."""
    import jax
    import jax.numpy as jnp
    from goodpoints.jax.recomb_thin import recomb_thin
    from goodpoints.jax.sliceable_points import SliceablePoints

    y, sigma = work.data, work.bandwidth
    scaled = torch.from_numpy((y - y.mean(0)) / sigma)
    half, mean = -0.5 * scaled.square().sum(1), torch.zeros(len(y), dtype=torch.float64)
    for i in blocks(len(y), 512):
        for j in (j for j in blocks(len(y), 512) if j.start >= i.start):
            tile = torch.addmm(half[j], scaled[i], scaled[j].T).add_(half[i, None]).exp_()
            mean[i] += tile.sum(1) / len(y)
            mean[j] += tile.sum(0) / len(y) * (i != j)

    def kernel(p, q):
        squared = ((p.get("p") - q.get("p")) ** 2).sum(-1)
        return jnp.exp(-squared / (2 * sigma**2)) - p.get("m") - q.get("m")

    with jax.enable_x64(True):
        shift = jnp.asarray((mean - mean.mean() / 2).numpy())
        points, equal = (
            SliceablePoints({"p": jnp.asarray(y), "m": shift}),
            np.full(len(y), 1 / len(y)),
        )
        draws = np.random.default_rng(seed)
        weights, rows = map(
            np.asarray, recomb_thin(kernel, points, equal, draws, out_size=work.count)
        )
    return y[rows], weights[rows]


def twinning(work, seed):
    from twinning import twin

    varying = np.ascontiguousarray(work.data[:, work.data.std(0) > 0])
    return work.data[twin(varying, len(varying) // work.count, u1=seed)[: work.count]], None


def faiss_kmeans(work, seed):
    import faiss

    rows = work.data.astype("f4")
    fit = faiss.Kmeans(rows.shape[1], work.count, seed=seed, min_points_per_centroid=1)
    fit.train(rows)
    return fit.centroids, np.bincount(fit.assign(rows)[1], minlength=work.count) / len(rows)


def trial(work, method):
    times, qualities = [], []
    for seed in SEEDS[: 1 if work.count > 10**5 else None]:
        time.sleep(0.3)  # the last contender's threads stop spinning
        start = time.perf_counter()
        summary = method(work, seed)
        times.append(time.perf_counter() - start)
        qualities.append(work.quality(*summary))
    return min(times), 1000 * np.mean(qualities, 0)


PEERS = {
    "Compress++": compress,
    "recombination": recombination,
    "twinning": twinning,
    "faiss": faiss_kmeans,
}
FORMS = {
    "rows": {"rows": True},
    "new points": {},
    "weighted new points": {"weighted": True},
    "weighted rows, Gaussian": {"rows": True, "weighted": True, "kernel": "gaussian"},
}


def races(context, name, *pairings):
    work, found = Workload(name), {}
    for form, peer, required in pairings:
        for key, method in ((form, partial(ours, context, **FORMS[form])), (peer, PEERS[peer])):
            found[key] = found.get(key) or trial(work, method)
        (seconds, own), (peer_seconds, other) = found[form], found[peer]
        note = f"1,000 × MMD {own[0]:.3g} to {other[0]:.3g}, energy {own[1]:.3g} to {other[1]:.3g}"
        shape = f"{len(work.data):,} × {work.data.shape[1]} by {work.count:,}"
        yield Row(f"`{name}`, {shape}: {form}", seconds, peer, peer_seconds, required, note=note)


USUAL = [("rows", "Compress++", None), ("rows", "twinning", None)]


def mix10_rows(context):
    yield from races(
        context,
        "mix10",
        ("rows", "Compress++", 8),
        ("new points", "Compress++", 3),
        ("weighted rows, Gaussian", "recombination", 30),
        *USUAL[1:],
    )


def million_rows(context):
    yield from races(context, "million", ("new points", "Compress++", 8), ("rows", "Compress++", 5))


def means_rows(context):
    for name in ("mix2", "mix10", "fashion", "digits"):
        yield from races(context, name, ("new points", "faiss", None))


def tenth_rows(context):
    yield from races(context, "tenth", ("rows", "twinning", 5))


def fifth_rows(context):
    yield from races(context, "fifth", ("rows", "twinning", 5))


def satimage_rows(context):
    yield from races(context, "satimage", ("new points", "faiss", 1 / 3), ("rows", "faiss", None))


def spread_rows(context):
    """The least share of the deviation in any direction. posteriors.py says where the data is."""
    import jax
    import liblmo.numpyro
    import posteriors
    from scipy.linalg import eigvalsh

    t, noise, third = np.random.default_rng(0).normal(size=(3, 5000))
    clouds = {"a ridge": np.c_[t, t + 0.02 * noise, third]}
    with jax.enable_x64(True):
        for name, (model, *_) in posteriors.load().items():
            if name in ("kidiq", "earnings"):
                draws = liblmo.numpyro.sample(model).posterior["reported"]
                clouds[name] = np.reshape(draws, (-1, draws.shape[-1]))
    for name, x in clouds.items():
        found = [liblmo.summarise(x, 100, seed=seed, context=context) for seed in SEEDS]
        least = min(eigvalsh(np.cov(each.points.T, bias=True), np.cov(x.T))[0] for each in found)
        note = f"{least**0.5:.0%} of the deviation; worth {found[0].random_rows:.0f} random rows"
        yield Row(f"{name} by 100 new points", np.nan, "", np.nan, note=note)


def shares_rows(context):
    """The worst error in a level's share. adult.csv.gz is read from the folder LMO_TABLES."""
    import pandas as pd
    from drift import shipped

    tables = {"attrition": shipped("modeldata", "attrition")}
    if folder := os.environ.get("LMO_TABLES"):
        tables["adult"] = pd.read_csv(f"{folder}/adult.csv.gz")
    for name, table in tables.items():
        text = table.select_dtypes(exclude="number").columns

        def error(rows, table=table, text=text):
            gaps = (
                pd.get_dummies(table[text])
                .mean()
                .sub(pd.get_dummies(rows[text]).mean(), fill_value=0)
            )
            return gaps.abs().max()

        chance = np.mean([error(table.sample(200, random_state=seed)) for seed in range(20)])
        for form in ("rows", "new points"):
            found = [
                liblmo.summarise(table, 200, seed=s, context=context, **FORMS[form]) for s in SEEDS
            ]
            note = f"{np.mean([error(s.points) for s in found]):.4f}; random rows {chance:.4f}"
            yield Row(f"{name} by 200: {form}", np.nan, "", np.nan, note=note)


def pixels_rows(context):
    yield from races(context, "pixels", ("new points", "faiss", None))


def others_rows(context):
    for name in ("mix2", "fashion", "digits"):
        yield from races(context, name, *USUAL)


def split_rows(_context):
    """Through the program in split_summary.c, on ranks of one thread."""
    work, path = Workload("million"), BUILD / "bench-cache" / "million.f64"
    path.parent.mkdir(exist_ok=True)
    work.data.tofile(path)

    def run(ranks, real_rows, seed):
        program = BUILD / "tests" / "benchmarks" / "split_summary"
        arguments = [ranks, program, path, *work.data.shape, work.count, real_rows, seed]
        command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", *map(str, arguments)]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        seconds, *numbers = map(float, printed.split())
        return seconds, 1000 * work.quality(np.reshape(numbers, (work.count, -1)))[1]

    for real_rows, form in enumerate(["new points", "rows"]):
        found = [np.array([run(n, real_rows, seed) for seed in SEEDS]) for n in (1, 2, 3, 4)]
        note = "1,000 × energy on 1 to 4: " + ", ".join(f"{f[:, 1].mean():.3g}" for f in found)
        two, one = found[1][:, 0].min(), found[0][:, 0].min()
        yield Row(f"`million` on two ranks: {form}", two, "one rank", one, 1.7, note=note)
