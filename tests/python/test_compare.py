import pickle
from itertools import combinations

import liblmo
import numpy as np
import pandas as pd
import pytest
import reference


@pytest.fixture
def frames(random):
    def frame(rows, shift):
        numbers = {"price": random.normal(5e3, 1e3, rows), "size": random.normal(shift, 1, rows)}
        return pd.DataFrame({"name": ["a"] * rows, **numbers, "depth": random.normal(size=rows)})

    return frame(200, 0), frame(150, 1.5)[["size", "depth", "name", "price"]]


@pytest.mark.parametrize("kernel", reference.PROFILES)
def test_p_is_the_count_over_all_splits(random, kernel):
    z = random.normal(size=(9, 2))
    values = [
        reference.mmd(z[list(rows)], np.delete(z, rows, 0), kernel, 2)
        for rows in combinations(range(9), 4)
    ]
    result = liblmo.compare(z[:4], z[4:], kernel=kernel, bandwidth=2)
    assert result.statistic == pytest.approx(values[0])
    assert (result.pvalue, result.splits) == (np.mean(np.array(values) >= values[0]), 126)


def test_frames_are_compared_by_name(frames):
    result = liblmo.compare(*frames)
    assert (result.pvalue, result.standardised, result.labels) == (0.001, True, ["name"])
    assert [each.name for each in result.columns if each.pvalue <= 0.05] == ["size"]
    assert frames[0]["size"].iloc[result.excess[0][:10]].max() < 0
    assert frames[1]["size"].iloc[result.excess[1][:10]].min() > 1.5
    assert "pvalue" in repr(result)


def test_the_witness_outlives_the_data(clouds):
    x, y = clouds
    result = liblmo.compare(x, y, kernel="energy")
    expected = reference.distances(x, y).mean(1) - reference.distances(x, x).mean(1)
    x[:] = np.nan
    np.testing.assert_allclose(result.witness[0], expected, atol=1e-12)


def test_a_pickle_has_every_result(frames):
    result = liblmo.compare(*frames, rank=20)
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.pvalue, copy.rank, copy.columns) == (result.pvalue, 20, result.columns)
    np.testing.assert_array_equal(copy.witness[1], result.witness[1])
    with pytest.raises(ValueError, match="pickled"):
        copy.plot()


def test_the_plot_shows_the_column_that_differs(frames):
    assert liblmo.compare(*frames).plot().get_xlabel() == "size"
    assert liblmo.compare(*frames).plot(columns=("depth", "price")).get_ylabel() == "price"
    assert liblmo.compare([1, 2, 3], [4, 5, 6]).plot().get_title() == "p = 0.1"


def test_refusals(clouds):
    x, y = clouds
    with pytest.raises(ValueError, match="y has 1 row"):
        liblmo.compare(x, y[:1])
    with pytest.raises(ValueError, match="3 columns and y has 2"):
        liblmo.compare(x, y[:, :2])
    with pytest.raises(ValueError, match="not been run to its end"):
        _ = liblmo.compare(x, y, progress=lambda done: True).columns
