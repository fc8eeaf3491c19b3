"""Results are used as their user would next, over random orders and types of columns."""

import io

import liblmo
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression

NUMBERS = ["int64", "int32", "uint16", "float64", "float32", "Int64", "Float64", "double[pyarrow]"]
TEXTS = ["object", "string", "category", "large_string[pyarrow]"]
FIRST_ID = 1326231184319989001  # which no float holds


def make_frames(seed, count):
    """Frames with the same columns, each in an order of its own, and the names of their numbers.

    No two columns' ranges meet, so a value under the wrong name shows. The first frame is shifted.
    """
    random = np.random.default_rng(seed)
    names = list("abcdef")[: random.integers(3, 7)]
    pool = [["float64"], ["int64", "float64"], NUMBERS][seed % 3]
    types = {name: random.choice(pool) for name in names}
    frames = []
    for k in range(count):
        cells = random.integers(0, 300, (80, len(names))) + 1000 * np.arange(len(names))
        frame = pd.DataFrame(cells + 500 * (k == 0), columns=names).astype(types)
        if seed % 4 == 3:
            frame["key"] = pd.array([f"row {i}" for i in range(80)], TEXTS[seed // 4 % 4])
        frame.index = FIRST_ID + random.permutation(80)
        # A frame that is read from a file has other blocks than one that is copied.
        frame = pd.DataFrame({name: frame[name] for name in random.permutation(frame.columns)})
        frames.append(frame.copy() if seed % 2 else frame)
    return names, *frames


def assert_every_accessor_gives(frame, expected):
    """`expected` has the numbers of each column by its name."""
    numbers = frame.drop(columns="key") if "key" in frame else frame
    matrix = np.column_stack([expected[name] for name in numbers.columns])
    for found in (
        np.column_stack([numbers[name] for name in numbers.columns]),
        numbers.to_numpy(),
        np.asarray(numbers),
        numbers.T.to_numpy().T,
        [numbers.iloc[i] for i in range(len(frame))],
        list(numbers.itertuples(index=False)),
        pd.read_csv(io.StringIO(numbers.to_csv(index=False))),
    ):
        assert_allclose(np.array(found, float), matrix, rtol=1e-6)
    assert_allclose(numbers.mean().astype(float), matrix.mean(0), rtol=1e-6)
    assert frame.iloc[0][numbers.columns[0]] == pytest.approx(matrix[0, 0])


@pytest.mark.parametrize("seed", range(24))
def test_moved_rows_agree_through_every_accessor(seed):
    names, source, target, new = make_frames(seed, 3)
    new[names] += 500
    before = source.copy()
    found = liblmo.match(source, target)
    order = [name for name in source.columns if name in names]
    plain = liblmo.match(source[order].to_numpy(float), target[order].to_numpy(float))
    for given, moved in ((source, found.points), (new, found.transform(new))):
        assert list(moved.columns) == list(given.columns) and moved.index.equals(given.index)
        expected = plain.transform(given[order].to_numpy(float))
        assert_every_accessor_gives(moved, dict(zip(order, expected.T, strict=True)))
        if "key" in given:
            pd.testing.assert_series_equal(moved["key"], given["key"])
    assert (found.points[names].min() >= target[names].min()).all()
    assert (found.points[names].max() <= target[names].max()).all()
    pd.testing.assert_frame_equal(source, before)
    assert liblmo.compare(source, target).pvalue < 0.01
    assert liblmo.compare(found.points, target).pvalue > 0.05


@pytest.mark.parametrize("seed", [seed for seed in range(12) if seed % 4 != 3])
def test_a_model_of_the_target_takes_moved_rows(seed):
    _, source, target, new = make_frames(seed, 3)
    found = liblmo.match(source, target)
    for moved in (found.points, found.transform(new)):
        model = LinearRegression().fit(
            target[moved.columns].astype(float), target["a"] - target["c"].astype(float)
        )
        assert_allclose(model.predict(moved), (moved["a"] - moved["c"]).astype(float), rtol=1e-5)


@pytest.mark.parametrize("seed", range(12))
def test_real_rows_join_their_table_on_its_ids(seed):
    names, data = make_frames(seed, 1)
    data.insert(seed % 3, "number", data.index)
    found = liblmo.summarise(data, 9, rows=True)
    pd.testing.assert_frame_equal(found.points, data.iloc[found.indices], check_exact=True)
    joined = found.points.merge(data, on="number", suffixes=("", " again"), validate="1:1")
    assert_every_accessor_gives(found.points[names], {n: joined[f"{n} again"] for n in names})


@pytest.mark.parametrize("dtype", ["i8", "u8", ">i8", "i2", "?", "f2", "f4", "O"])
@pytest.mark.parametrize("shape", [(40,), (40, 3)])
def test_real_rows_of_an_array_are_its_own_cells(random, dtype, shape):
    data = (random.integers(0, 999, shape) + FIRST_ID * (dtype[-1] in "8O")).astype(dtype)
    found = liblmo.summarise(data, 2, rows=True)
    assert_array_equal(found.points, data[found.indices], strict=True)
    assert liblmo.summarise(data.tolist(), 40, rows=True).points.tolist() == data.tolist()


def test_a_file_read_into_arrow_gives_the_same_result(random):
    text = "x,kind,n\n" + "".join(f"{random.normal():.3f},{'uv'[i % 2]},{i}\n" for i in range(40))
    plain, arrow = (
        pd.read_csv(io.StringIO(text), **how) for how in ({}, {"dtype_backend": "pyarrow"})
    )
    expected, found = (liblmo.match(each[:20], each[20:]).points for each in (plain, arrow))
    assert found.to_numpy().tolist() == expected.to_numpy().tolist()
    stray = pd.read_csv(io.StringIO(text + "oops,u,1\n"), dtype_backend="pyarrow")
    with pytest.raises(ValueError, match=r'"x".*numbers'):
        liblmo.summarise(stray, 3)
