"""What release 1.1 stored still opens, and gives what that release got from it."""

import os
import pickle
import runpy
import shutil
import subprocess
from pathlib import Path

import liblmo
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

STORED = Path(__file__).parents[1] / "stored" / "1.1"
WRITER = runpy.run_path(STORED.with_name("write.py"))
RESULTS = np.load(STORED / "results.npz")
A, B = (pd.read_csv(STORED / name) for name in ("a.csv", "b.csv"))
NEW = B.drop(columns=["colour", "wide"])
numbers_of = WRITER["numbers_of"]


def assert_gives(name, found):
    """Another processor rounds in another way, and these run in f32."""
    expected = RESULTS[name]
    if name == "shell-flow":  # that release let it end outside the target's range
        expected = expected.clip(numbers_of(B).min(0), numbers_of(B).max(0))
    assert_allclose(found, expected, rtol=0, atol=1e-4 * np.abs(expected).max())


def flow(*arguments):
    program = Path(os.environ["LMO_BUILD"], "tools/flow/lmo-flow").resolve()
    process = subprocess.Popen([program, *arguments], cwd=STORED, stdout=subprocess.PIPE)
    with process:
        return numbers_of(pd.read_csv(process.stdout))


@pytest.mark.parametrize("name", WRITER["CALLS"])
def test_a_run_resumes_in_the_units_that_it_chose(name, tmp_path):
    call = WRITER["CALLS"][name][0]
    result = call(A, B, checkpoint=shutil.copy(STORED / f"{name}.lmo", tmp_path))
    assert_allclose(result.scales, RESULTS[f"{name}-scales"])
    assert_gives(name, numbers_of(result.points))


@pytest.mark.parametrize("name", WRITER["COMMANDS"])
def test_a_run_of_the_program_resumes(name):
    assert_gives(name, flow(*WRITER["COMMANDS"][name].split(), f"--resume={name}.lmo"))


def test_maps_and_models():
    assert_gives("frame.map", numbers_of(liblmo.Map.load(STORED / "frame.map").transform(B)))
    assert_gives("shell-map", flow("--apply=shell.map", "a.csv"))
    assert_gives("regressor", liblmo.Model.load(STORED / "regressor.model").predict(NEW))


def test_pickled_results_and_estimators():
    objects = pickle.loads((STORED / "objects.pickle").read_bytes())
    assert_gives("match", objects["match"].transform(numbers_of(B)))
    assert_gives("matcher", objects["matcher"].transform(B[WRITER["NUMBERS"]]))
    assert_gives("regressor", objects["regressor"].predict(NEW))
    assert_gives("classifier", objects["classifier"].predict_proba(NEW))
    assert objects["summary"].points.shape == (6, 2)
    assert objects["comparison"].differ and len(objects["comparison"].columns) == 2
    for each in objects.values():
        assert repr(pickle.loads(pickle.dumps(each))) == repr(each)
