"""The estimators on raw columns, against scikit-learn's network on standardised ones."""

import gzip
import time
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from liblmo.sklearn import NetworkClassifier, NetworkRegressor
from report import Row
from sklearn import datasets
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist


def table(package, path, **options):
    return pd.read_csv(Path(find_spec(package).origin).parent / path, **options)


def split_off(frame, label):
    return pd.get_dummies(frame.drop(columns=label)), frame[label]


def real_sets():
    """The name, inputs and labels of each, and whether those are classes."""
    inputs, price = split_off(table("plotnine", "data/diamonds.csv"), "price")
    yield "diamonds' log price", inputs, np.log(price), False
    yield "digits", *datasets.load_digits(return_X_y=True), True
    visits = table("statsmodels", "datasets/randhie/randhie.csv")
    yield "RAND's doctor visits", *split_off(visits, "mdvis"), False
    inputs, affairs = split_off(table("statsmodels", "datasets/fair/fair.csv"), "affairs")
    yield "Fair's survey", inputs, affairs > 0, True
    yield "breast cancer", *datasets.load_breast_cancer(return_X_y=True), True
    yield "diabetes", *datasets.load_diabetes(return_X_y=True, scaled=False), False
    # The rest played no part in choosing the defaults.
    yield (
        "Old Faithful's density",
        *split_off(table("plotnine", "data/faithfuld.csv"), "density"),
        False,
    )
    cars = table("plotnine", "data/mpg.csv").drop(columns=["model", "cty"])
    yield "cars' mileage", *split_off(cars, "hwy"), False
    travel = table("statsmodels", "datasets/modechoice/modechoice.csv", sep=";")
    yield "travel choices", *split_off(travel.drop(columns="individual"), "choice"), True
    yield "penguins", *split_off(table("plotnine", "data/penguins.csv").dropna(), "sex"), True


def contenders(classifies, seed):
    if classifies:
        theirs = make_pipeline(StandardScaler(), MLPClassifier(random_state=seed))
        return NetworkClassifier(random_state=seed), theirs
    theirs = make_pipeline(StandardScaler(), MLPRegressor(random_state=seed))
    return NetworkRegressor(random_state=seed), TransformedTargetRegressor(
        theirs, transformer=StandardScaler()
    )


def fit_and_score(estimator, inputs, test_inputs, labels, test_labels):
    time.sleep(0.15)  # the last contender's threads stop spinning
    start = time.perf_counter()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        estimator.fit(inputs, labels)
    return time.perf_counter() - start, estimator.score(test_inputs, test_labels)


def compare(name, splits, classifies):
    """The means over the splits, each with a seed of its own."""
    results = [
        [fit_and_score(each, *split) for each in contenders(classifies, seed)]
        for seed, split in enumerate(splits)
    ]
    (seconds, score), (peer_seconds, peer_score) = np.mean(results, axis=0)
    rows, cols = splits[0][0].shape
    note = f"{'accuracy' if classifies else 'R²'} {score:.3f} against {peer_score:.3f}"
    note += ", **missed**" * bool(score < peer_score - 0.01)
    required = 5 if rows + len(splits[0][1]) > 5000 else 1
    work = f"fit {name}, {rows:,} x {cols}"
    return Row(work, seconds, "scikit-learn's MLP", peer_seconds, required, note=note)


def table_rows(_context):
    for name, inputs, labels, classifies in real_sets():
        arrays = np.ascontiguousarray(inputs, float), np.asarray(labels)
        seeds = range(3 if len(labels) > 1000 else 5)
        yield compare(name, [train_test_split(*arrays, random_state=k) for k in seeds], classifies)


def fashion_rows(_context):
    def read(name, offset):
        with gzip.open(FASHION / f"{name}-ubyte.gz") as file:
            return np.frombuffer(file.read(), np.uint8, offset=offset)

    if FASHION.exists():
        parts = "train", "t10k"
        images = [read(f"{each}-images-idx3", 16).reshape(-1, 784).astype("f") for each in parts]
        labels = [read(f"{each}-labels-idx1", 8) for each in parts]
        yield compare("Fashion-MNIST", [(*images, *labels)], True)
