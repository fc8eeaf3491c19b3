import tracemalloc

import liblmo
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal


def read_only(a):
    a = a.copy()
    a.flags.writeable = False
    return a


def unaligned(a):
    packed = np.zeros(len(a), [("tag", "u1"), ("point", "f8", a.shape[1])])
    packed["point"] = a
    return packed["point"]


FORMS = {
    "every other row": lambda a: np.repeat(a, 2, 0)[::2],
    "transposed": lambda a: a.T.copy().T,
    "reversed": lambda a: a[::-1].copy()[::-1],
    "integers": lambda a: a.astype(np.int16),
    "big-endian": lambda a: a.astype(">f8"),
    "read-only": read_only,
    "unaligned": unaligned,
    "lists": lambda a: a.tolist(),
    "objects": lambda a: a.astype(object),
    "half precision": lambda a: a.astype(np.float16),
    "masked nowhere": np.ma.array,
    "with metadata": lambda a: a.view(np.dtype("f8", metadata={"unit": "m"})),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_any_form_gives_the_result_of_a_dense_copy(clouds, form):
    x, y = (np.round(10 * each) for each in clouds)
    expected, result = liblmo.mmd(x, y), liblmo.mmd(form(x), form(y))
    assert result.value == expected.value
    assert_array_equal(result.gradient, expected.gradient, strict=True)
    assert_array_equal(liblmo.Particles(form(x)).positions, x, strict=True)


def test_rows_may_overlap():
    windows = np.lib.stride_tricks.sliding_window_view(np.arange(9.0) ** 2, 3)
    repeated = np.broadcast_to([1.0, 2, 3], (5, 3))
    assert liblmo.mmd(windows, repeated).value == liblmo.mmd(windows.copy(), [[1, 2, 3]]).value


def test_f32_stays_unless_it_meets_f64(clouds):
    x, y = (each.astype("f4") for each in clouds)
    assert liblmo.mmd(x, y.astype(">f4"), x_weights=range(40)).gradient.dtype == np.float32
    assert liblmo.mmd(x, clouds[1]).value == liblmo.mmd(x.astype("f8"), clouds[1]).value


def test_floats_are_not_copied(random):
    x = read_only(random.random((100_000, 2), np.float32))
    tracemalloc.start()
    liblmo.mmd(x, x[::2], slices=2, gradient=False)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 10


def test_one_axis_is_points_on_a_line():
    result = liblmo.mmd([0, 0, 0], pd.Series([0, 0, 6]))
    assert result.value == pytest.approx(4 / 3)
    assert result.gradient.shape == (3,)


@pytest.mark.parametrize(
    ("x", "error", "words"),
    [
        ([[1, 2], [3, np.nan]], ValueError, "x has a NaN in row 1, column 1"),
        (np.ma.masked_equal([[1, 2], [3, 9]], 9), ValueError, "masked value in row 1"),
        (np.zeros((0, 2)), ValueError, "x is 0 x 2"),
        (np.zeros((2, 3)), ValueError, "x has 3 columns and y has 2"),
        (np.zeros((2, 2, 2)), ValueError, "one row per point"),
        ([[1, 2], [3]], ValueError, "x is not a table"),
        ([[1j, 2]], TypeError, "real numbers"),
        ([["1", "2"]], TypeError, "real numbers"),
        (None, TypeError, "NoneType"),
        (pd.DataFrame({"a": [1, 2], "b": pd.array([1, None])}), ValueError, "row 1, column 'b'"),
        (pd.DataFrame({"a": [1, 2, 3], "b": ["1", "?", "3"]}), ValueError, '"b".*numbers as text'),
        (pd.DataFrame({"a": ["u", "v"]}), ValueError, "no column of numbers"),
    ],
)
def test_bad_data_is_named(x, error, words):
    with pytest.raises(error, match=words):
        liblmo.mmd(x, [[0, 0]])


def test_frames_meet_by_name_and_come_back(clouds):
    x = pd.DataFrame(clouds[0], [f"r{i}" for i in range(40)], list("abc")).assign(kind="u")
    y = pd.DataFrame(clouds[1], columns=list("abc"))[list("cab")]
    result, expected = liblmo.mmd(x, y), liblmo.mmd(*clouds)
    assert result.value == expected.value
    assert result.labels == ["kind"]
    pd.testing.assert_frame_equal(
        result.gradient, pd.DataFrame(expected.gradient, x.index, list("abc"))
    )
    with pytest.raises(ValueError, match='column "c"'):
        liblmo.mmd(x, y.rename(columns={"c": "d"}))
