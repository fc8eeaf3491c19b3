"""Writes the files of a folder like 1.1/, with the release that made them: write.py FOLDER.

That release's package must be importable, and LMO_FLOW must name its lmo-flow. The tables are made
up, and each stored thing has beside it, in results.npz, what the release itself got from it.
"""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import liblmo
import numpy as np
import pandas as pd
from liblmo.sklearn import Matcher, NetworkClassifier, NetworkRegressor

# The calls that are stopped in mid-run, with the share of the work at which they stop.
CALLS = {
    "summary": (lambda a, b, **more: liblmo.summarise(b, 6, **more), 0.22),
    "weighted": (lambda a, b, **more: liblmo.summarise(b, 6, weighted=True, **more), 0.22),
    "rows": (lambda a, b, **more: liblmo.summarise(b, 6, rows=True, **more), 2),
    "map": (lambda a, b, **more: liblmo.match(a, b, **more), 0.2),
    "flow": (lambda a, b, **more: liblmo.match(a, b, objective="mmd", steps=60, **more), 0.5),
}
COMMANDS = {
    "shell-summary": "--count 6 b.csv --steps 40",
    "shell-map": "a.csv b.csv",
    "shell-flow": "a.csv b.csv --bandwidth 9 --steps 20",
}
NUMBERS = ["narrow", "wide"]


def table(seed, rows, shift):
    random = np.random.default_rng(seed)
    narrow = random.normal(shift, 1, rows)
    return pd.DataFrame(
        {
            "id": np.arange(rows),
            "narrow": narrow.round(3),
            "colour": random.choice(["red", "green", "blue"], rows),
            "wide": (8 * random.gamma(2 + shift, 1, rows) + 3 * narrow**2).round(2),
            "flag": random.random(rows) < 0.4,
            "user_id": random.permutation(rows),
        }
    )


def stop_at(share):
    def progress(done):
        if done >= share:
            raise KeyboardInterrupt

    return progress


def numbers_of(frame):
    return frame[NUMBERS].to_numpy(float)


def write_checkpoints(a, b, results):
    for name, (call, share) in CALLS.items():
        try:
            call(a, b, checkpoint=f"{name}.lmo", progress=stop_at(share))
        except KeyboardInterrupt:
            pass
        whole = call(a, b)
        results[name], results[f"{name}-scales"] = numbers_of(whole.points), whole.scales
    for name, command in COMMANDS.items():
        more = ["--checkpoint", f"{name}.lmo", "-o", "out.csv"]
        more += ["--save-map", "shell.map"] * (name == "shell-map")
        subprocess.run([os.environ["LMO_FLOW"], *command.split(), *more], check=True)
        results[name] = numbers_of(pd.read_csv("out.csv"))
        os.remove("out.csv")


def write_objects(a, b, results):
    x, y = numbers_of(a), numbers_of(b)
    inputs = a.drop(columns=["colour", "wide"])
    liblmo.match(a, b).map.save("frame.map")
    objects = {
        "summary": liblmo.summarise(y, 6),
        "match": liblmo.match(x, y),
        "comparison": liblmo.compare(x, y),
        "sample": liblmo.sample(lambda z: (-(z**2).sum(1) / 2, -z), np.zeros(1), 20, chains=4),
        "matcher": Matcher(b[NUMBERS]).fit(a[NUMBERS]),
        "regressor": NetworkRegressor(8, steps=50).fit(inputs, a["wide"]),
        "classifier": NetworkClassifier(8, steps=50).fit(inputs, a["colour"]),
    }
    objects["regressor"].model_.save("regressor.model")
    Path("objects.pickle").write_bytes(pickle.dumps(objects))
    new = b.drop(columns=["colour", "wide"])
    results["frame.map"] = numbers_of(liblmo.Map.load("frame.map").transform(b))
    results["match"] = objects["match"].transform(y)
    results["matcher"] = objects["matcher"].transform(b[NUMBERS])
    results["regressor"] = objects["regressor"].predict(new)
    results["classifier"] = objects["classifier"].predict_proba(new)


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    table(1, 40, 0).to_csv("a.csv", index=False)
    table(2, 48, 1).to_csv("b.csv", index=False)
    source, target, found = pd.read_csv("a.csv"), pd.read_csv("b.csv"), {}
    write_checkpoints(source, target, found)
    write_objects(source, target, found)
    np.savez_compressed("results.npz", **found)
