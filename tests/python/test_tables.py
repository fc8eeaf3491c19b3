"""Tables with categories and missing values, in every form that people have them."""

import io
import json
import os
import subprocess
from decimal import Decimal
from pathlib import Path

import liblmo
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from liblmo import _core
from liblmo.sklearn import NetworkRegressor
from numpy.testing import assert_allclose, assert_array_equal

TOOLS = Path(os.environ["LMO_BUILD"], "tools")
LEAST_P = 0.001
FORMS = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    "pandas on Arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "categoricals": lambda frame: frame.astype(dict.fromkeys(texts_of(frame), "category")),
}


def texts_of(frame):
    return [name for name in frame if frame[name].dtype.kind not in "biuf"]


def as_pandas(table):
    return table if isinstance(table, pd.DataFrame) else pa.table(table).to_pandas()


@pytest.fixture
def shell(tmp_path):
    """Runs a program on frames, saved as CSV, and returns what it prints."""

    def run(program, *arguments):
        command = [TOOLS / program / f"lmo-{program}"]
        for k, each in enumerate(arguments):
            if isinstance(each, pd.DataFrame):
                each.to_csv(tmp_path / f"{k}.csv", index=False)
                each = tmp_path / f"{k}.csv"
            command.append(each)
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    return run


def read_csv(text):
    return pd.read_csv(io.StringIO(text))


def mixed_tables(seed):
    """Two tables of numbers in unlike units, counts, text, a flag and an identifier, in any order,
    with missing cells. The first column, by name, is the widest by far."""
    random = np.random.default_rng(seed)
    numbers, texts, holes = random.integers(2, 5), random.integers(1, 3), random.choice([0, 0.1])
    scales = [1e3, *10 ** random.uniform(-3, 1, numbers - 1)]
    tables = []
    for shift in (0, 0.4):
        rows = random.integers(40, 120)
        cells = {f"x{k}": each * random.normal(shift, 1, rows) for k, each in enumerate(scales)}
        cells["count"] = random.poisson(5, rows)
        for k in range(texts):
            cells[f"t{k}"] = random.choice(["red", "Green", "dark blue", "é"][: 3 + k], rows)
        frame = pd.DataFrame(cells)
        frame[["x1", "t0"]] = frame[["x1", "t0"]].mask(random.random((rows, 2)) < holes)
        frame["flag"] = random.random(rows) < 0.3 + shift
        frame["user_id"] = random.permutation(rows)
        tables.append(frame)
    order = random.permutation(tables[0].columns)
    return [each[order] for each in tables]


def in_python(a, b, y):
    """Every task's results, as plain arrays."""
    rows, comparison = liblmo.summarise(b, 7, rows=True), liblmo.compare(a, b)
    points, moved = liblmo.summarise(b, 7).points, liblmo.match(a, b).points
    assert type(points) is type(rows.points) is type(moved) is type(a)
    return {
        "indices": rows.indices,
        "points": numbers_of(as_pandas(points)),
        "levels": as_pandas(points)["t0"].astype(object).fillna("").to_numpy(),
        "moved": numbers_of(as_pandas(moved)),
        "compared": [comparison.pvalue, comparison.statistic],
        "predicted": NetworkRegressor(8, steps=20, random_state=0).fit(a, y).model_.predict(b),
    }


def numbers_of(frame):
    names = sorted(name for name in frame if name[0] in "xc")
    return frame[names].astype(float).to_numpy()


def in_the_shell(shell, a, b):
    chosen, points = (read_csv(shell("flow", "-n7", *more, b)) for more in (["--rows"], []))
    found = json.loads(shell("compare", "--json", a, b))
    return {
        "indices": pd.Index(b["user_id"]).get_indexer(chosen["user_id"]),
        "points": numbers_of(points),
        "levels": points["t0"].fillna("").to_numpy(),
        "moved": numbers_of(read_csv(shell("flow", a, b))),
        "compared": [found["pvalue"], found["statistic"]],
    }


def in_c(a, b, y, seed):
    """By the C functions alone, on codes in an order of their own."""
    context = _core.context_create()

    def table_of(frame):
        table = _core.table_create(context, b"table", len(frame))
        for name, column in frame.items():
            if column.dtype.kind in "iuf":
                _core.table_add_numbers(table, name.encode(), column.to_numpy(float))
                continue
            levels = sorted(column.dropna().unique(), reverse=True)
            codes = column.map({level: k for k, level in enumerate(levels)}).to_numpy(float)
            _core.table_add_text(table, name.encode(), codes, [str(k).encode() for k in levels])
        return table

    def numbers_from(task, rows):
        _core.task_run(task)
        cells = np.empty((rows, int(_core.task_measure(task, "columns"))))
        _core.task_read_points(task, cells)
        places = {name: _core.task_describe_column(task, 0, k)[1] for k, name in enumerate(a)}
        return cells[:, [places[name] for name in sorted(a) if name[0] in "xc"]]

    first, second, indices = table_of(a), table_of(b), np.empty(7, np.int64)
    rows = _core.task_create_table_summary(context, second, 7)
    _core.task_set_real_rows(rows, 1)
    _core.task_run(rows)
    _core.task_read_indices(rows, indices)
    _core.task_run(comparison := _core.task_create_table_comparison(context, first, second))
    training = _core.task_create_table_regression(context, first, y)
    for setter, value in [("width", 8), ("steps", 20), ("seed", seed)]:
        getattr(_core, f"task_set_{setter}")(training, value)
    _core.task_run(training)
    _core.model_predict_table(
        _core.model_create(context, training), second, predicted := np.empty(len(b))
    )
    return {
        "indices": indices,
        "points": numbers_from(_core.task_create_table_summary(context, second, 7), 7),
        "moved": numbers_from(_core.task_create_table_match(context, first, second), len(a)),
        "compared": [_core.task_measure(comparison, each) for each in ("p_value", "statistic")],
        "predicted": predicted,
    }


def assert_same(found, expected, form):
    for name, values in found.items():
        assert_array_equal(values, expected[name], f"{name}, from {form}")


@pytest.mark.parametrize("seed", range(8))
def test_every_form_of_a_table_gives_the_same_bits(seed, shell):
    a, b = mixed_tables(seed)
    y = a["x0"].to_numpy() + 500 * a["flag"].to_numpy()
    expected = in_python(a, b, y)
    for form, convert in FORMS.items():
        assert_same(in_python(convert(a), convert(b), y), expected, form)
    assert_same(in_the_shell(shell, a, b), expected, "CSV")
    assert_same(in_c(a, b, y, 0), expected, "C")


@pytest.mark.parametrize("seed", range(8))
def test_neither_the_order_of_columns_nor_a_unit_changes_a_bit(seed):
    a, b = mixed_tables(seed)
    y = a["x0"].to_numpy()
    expected = in_python(a, b, y)
    found = in_python(a, b[b.columns[::-1]], y)
    assert_same({name: found[name] for name in ("moved", "compared", "predicted")}, expected, "b")

    found = in_python(*(each.assign(x1=1024 * each["x1"]) for each in (a, b)), y)
    for name in ("points", "moved"):
        found[name] = found[name] / np.where(np.arange(found[name].shape[1]) == 2, 1024, 1)
    assert_same(found, expected, "other units")


def normal_frames(random, rows=500):
    return [pd.DataFrame(random.normal(size=(rows, 5)), columns=list("abcde")) for _ in "ab"]


def narrow(random, a, b):
    return a.assign(e=a["e"] / 1e3), b.assign(e=(b["e"] + 20) / 1e3), "e"


def flag(random, a, b):
    a, b = (each[list("abc")] * [15, 12, 9] + [45, 75, 170] for each in (a, b))
    return a.assign(flag=0), b.assign(flag=1), "flag"


def category(random, a, b):
    first, second = (random.choice(["a", "b"], len(a), p=[p, 1 - p]) for p in (0.9, 0.1))
    return a.assign(kind=first), b.assign(kind=second), "kind"


def booleans(random, a, b):
    return a.assign(paid=random.random(len(a)) < 0.5), b.assign(paid=True), "paid"


def going_missing(random, a, b):
    first, second = (random.random(len(a)) < p for p in (0.01, 0.9))
    return a.assign(c=a["c"].mask(first)), b.assign(c=b["c"].mask(second)), "c"


@pytest.mark.parametrize("change", [narrow, flag, category, booleans, going_missing])
def test_a_change_in_any_kind_of_column_is_found_and_named(change, random, shell):
    a, b, name = change(random, *normal_frames(random))
    result = liblmo.compare(a, b)
    assert (result.pvalue, result.differ, result.columns[0].name) == (LEAST_P, True, name)
    assert json.loads(shell("compare", "--json", a, b))["pvalue"] == LEAST_P


def test_a_summary_keeps_a_narrow_columns_spread(random):
    data = narrow(random, *normal_frames(random, 2000))[1]
    ratios = liblmo.summarise(data, 100).points.std() / data.std()
    assert_allclose(ratios, 1, atol=0.05)


def test_rounding_is_no_difference_but_fine_detail_is(random):
    a = normal_frames(random)[0]
    assert liblmo.compare(a.assign(k=0.1 + 0.2), a.assign(k=0.3)).pvalue == 1
    assert liblmo.compare(a.assign(k=float(np.float32(0.3))), a.assign(k=0.3)).pvalue == 1
    times = 1.7e9 + random.random(len(a))
    assert liblmo.compare(a.assign(k=times), a.assign(k=times + 1)).pvalue == LEAST_P


def test_an_index_is_left_out(random):
    saved = read_csv(normal_frames(random, 1000)[0].to_csv())
    result = liblmo.compare(saved[:500], saved[500:])
    assert (result.differ, result.left_out) == (False, {"Unnamed: 0": "identifier"})
    assert liblmo.compare(saved[:500], saved[500:], columns=list(saved)).differ


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_columns_pair_by_name(form):
    a = mixed_tables(0)[0]
    assert liblmo.compare(form(a), form(a[a.columns[::-1]])).pvalue == 1
    model = NetworkRegressor(8, steps=20).fit(form(a), a["x0"]).model_
    assert_array_equal(model.predict(form(a[a.columns[::-1]])), model.predict(form(a)))
    for call in (lambda rows: liblmo.compare(form(a), rows), model.predict):
        with pytest.raises(ValueError, match='the column "t0"'):
            call(form(a.drop(columns="t0")))


def test_the_rarer_types_of_pandas(random):
    plain = pd.DataFrame({"price": random.integers(0, 999, 60) / 4, "n": random.poisson(0.4, 60)})
    plain["wait"] = random.integers(0, 999, 60)
    rare = pd.DataFrame(
        {
            "price": plain["price"].map(Decimal),
            "n": plain["n"].astype(pd.SparseDtype(float, 0)),
            "wait": pd.to_timedelta(plain["wait"], "s"),
            "month": pd.period_range("2020-01", periods=60, freq="M"),
        }
    )
    result = liblmo.summarise(rare, 5, rows=True)
    assert result.left_out == {"month": "date"}
    assert_array_equal(result.indices, liblmo.summarise(plain, 5, rows=True).indices)
    pd.testing.assert_frame_equal(result.points, rare.iloc[result.indices])


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_match_moves_numbers_alone(form):
    a, b = next(each for each in map(mixed_tables, range(9)) if each[0]["x1"].hasnans)
    moved = as_pandas(liblmo.match(form(a), form(b)).points)
    assert list(moved) == list(a)
    assert_array_equal(moved.isna(), a.isna())
    for name in ("t0", "flag", "user_id"):
        assert moved[name].dropna().tolist() == a[name].dropna().tolist()
    assert moved["x0"].mean() == pytest.approx(b["x0"].mean(), abs=0.05 * b["x0"].std())


def test_a_column_that_cannot_be_used_is_named(random):
    a = normal_frames(random)[0]
    with pytest.raises(ValueError, match='the column "c" of data has no value'):
        liblmo.summarise(a.assign(c=np.nan), 3)
    many = pd.DataFrame({"code": pd.Categorical(np.arange(100_001))})
    with pytest.raises(ValueError, match=r'the column "code" of data .* levels'):
        liblmo.summarise(many, 3)


# Each setting's flag, and its keyword in Python.
SETTINGS = [
    ("--seed=3 --form=flow --slices=4", {"seed": 3, "form": "flow", "slices": 4}),
    ("--no-standardise", {"standardise": False}),
    ("--kernel=imq --steps=9", {"kernel": "imq", "steps": 9}),
    ("--bandwidth=2 --steps=9", {"bandwidth": 2, "steps": 9}),
    ("--lambda=0.1 --steps=9", {"lambda_": 0.1, "steps": 9}),
    (
        "--objective=mmd --exact --momentum=0.5",
        {"objective": "mmd", "exact": True, "momentum": 0.5},
    ),
    ("--blur=0.3", {"blur": 0.3}),
    ("--step-size=0.1 --steps=9", {"step_size": 0.1, "steps": 9}),
    ("--form=map --kernel=imq", {"form": "map", "kernel": "imq"}),
    ("--objective=mmd --blur=1", {"objective": "mmd", "blur": 1}),
]


@pytest.mark.parametrize(("flags", "keywords"), SETTINGS)
def test_a_setting_means_the_same_in_the_shell_and_in_python(flags, keywords, shell):
    a, b = (each[["x0", "x1"]].dropna() / [1e3, 1] for each in mixed_tables(1))
    try:
        moved = read_csv(shell("flow", a, b, *flags.split()))
    except subprocess.CalledProcessError as error:
        said = error.stderr
        with pytest.raises(ValueError) as raised:
            liblmo.match(a, b, **keywords)
        assert f"lmo-flow: {raised.value}\n" in said
    else:
        assert_array_equal(moved, liblmo.match(a, b, **keywords).points)
