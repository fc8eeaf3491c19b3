"""Reading and writing text tables, as the programs do, and encoding a data frame."""

import os
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from liblmo.sklearn import NetworkRegressor
from report import BUILD, Row, race_peers, seconds_of

ROWS = 1_000_000


def ours(*paths):
    """The seconds to read and to write, and the peak of memory in MB after reading."""
    printed = subprocess.check_output([BUILD / "tests/tools/table/table_timer", *paths])
    read, written, peak = map(float, printed.split())
    return read, written, peak / 1e6


def frames():
    numbers = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 10))).add_prefix("x")
    yield "17 digits", numbers
    yield (
        "4 decimals and a label",
        numbers.round(4).assign(kind=np.where(numbers.x0 > 0, "a", "bc")),
    )


def race(work, frame, path, copy):
    """The rows for reading and writing, after `frame` is saved to `path`."""
    peer_write = seconds_of(frame.to_csv, path, index=False)
    write = ours(path, copy)[1]
    if not pd.read_csv(copy, float_precision="round_trip", nrows=10_000).equals(frame[:10_000]):
        raise AssertionError("the table did not come back as it was")
    turns = [(ours(path), seconds_of(pd.read_csv, path)) for _ in range(3)]
    (read, _, peak), peer_read = map(min, zip(*turns, strict=True))
    return (
        Row(f"read {work}", read, "pandas", peer_read, 1 / 1.5, megabytes=peak),
        Row(f"write {work}", write, "pandas", peer_write, 1),
    )


def tenfold(path, longer, read):
    with open(path, "rb") as source, open(longer, "wb") as copy:
        for i in range(10):
            source.seek(0)
            if i > 0:
                source.readline()
            shutil.copyfileobj(source, copy)
        os.fsync(copy.fileno())  # or the disk would be busy during the timing
    seconds, _, peak = min(ours(longer) for _ in range(3))
    return Row(
        read.work.replace(f"{ROWS:,}", f"{10 * ROWS:,}"),
        seconds,
        "ten times a tenth",
        10 * read.seconds,
        megabytes=peak,
        note=f"the peak is {peak / (10 * ROWS * 10 * 8 / 1e6):.2f} times the numbers",
    )


def text_rows(context):
    with tempfile.TemporaryDirectory() as folder:
        path, copy = Path(folder, "table.csv"), Path(folder, "copy.csv")
        for digits, frame in frames():
            read, write = race(f"CSV, {ROWS:,} x 10, {digits}", frame, path, copy)
            yield from (read, write, tenfold(path, copy, read))


def encoding_rows(context):
    """No call only encodes. With one neuron and no step, predicting is encoding each row.
    Fitting also chooses the levels and the units, and keeps all the encoded rows."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(ROWS, 10))).add_prefix("x")
    for count in range(3, 23, 2):
        levels = [f"level {k}" for k in range(count)]
        frame[f"c{count}"] = pd.Categorical.from_codes(random.integers(count, size=ROWS), levels)
    texts = frame.astype(dict.fromkeys(frame.columns[10:], str))
    for kind, table in [("categoricals", frame), ("columns of text", texts)]:
        fit = partial(NetworkRegressor(1, two_layer=True, steps=0).fit, table, table["x0"])
        peers = {"get_dummies": partial(pd.get_dummies, table)}
        for work, call in [
            ("survey, encode and keep", fit),
            ("encode", partial(fit().model_.predict, table)),
        ]:
            yield race_peers(
                f"{work} {ROWS:,} rows of 10 numbers and 10 {kind}", call, peers, required=0.5
            )
