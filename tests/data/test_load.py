import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from pcv.data import limits
from pcv.data.load import load_dataset, to_dataset
from pcv.data.options import Roles
from pcv.data.tables import table_from_frame
from pcv.errors import InputError

ROWS = 40
X = np.random.default_rng(0).normal(size=ROWS).round(4)
CLASSES = ["a", "b"] * (ROWS // 2)


@pytest.fixture
def load(saved):
    """Loads a table of these columns, with a feature x, and a target unless they hold one."""

    def load_columns(columns, header=True, **roles):
        frame = pd.DataFrame({**columns, "x": X, "target": columns.get("target", CLASSES)})
        return load_dataset(saved(frame.to_csv(index=False, header=header)), Roles(**roles))

    return load_columns


def cycle(*values):
    return [values[row % len(values)] for row in range(ROWS)]


def test_text_columns_are_one_hot_and_gaps_stay_gaps(saved):
    data = load_dataset(saved("size,colour,Class\n1,red,yes\n?,blue,no\n3,red,yes\n4,,no\n"))
    assert data.schema.feature_names() == ["size", "colour=blue", "colour=red"]
    np.testing.assert_array_equal(data.features, [[1, 0, 1], [np.nan, 1, 0], [3, 0, 1], [4, 0, 0]])
    assert (data.schema.labels, data.target.tolist()) == (("no", "yes"), [1, 0, 1, 0])
    assert data.features.flags.c_contiguous


def test_the_targets_name_tells_the_header_from_a_title_of_its_width(saved):
    path = saved("Survey, part two, draft\nu,v,w\n1,2,0\n3,4,1\n")
    assert load_dataset(path, Roles(("w",))).schema.feature_names() == ["u", "v"]


def test_without_a_marked_target_the_columns_are_listed(saved):
    with pytest.raises(InputError, match=r"columns are a, b\. Give --target"):
        load_dataset(saved("a,b\n1,2\n3,4\n"))
    with pytest.raises(InputError, match="label, class could each be the target"):
        load_dataset(saved("a,label,class\n1,2,3\n3,4,5\n"))
    assert load_dataset(saved("x,y,class\n1,2,0\n3,4,1\n")).schema.target == ("class",)


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (cycle(10, 2, -1), ("-1", "2", "10")),
        (cycle("+1", "-1", "1.0"), ("-1", "+1")),
        (cycle("NA", "EU", "None"), ("EU", "NA", "None")),
        (cycle("+", "-"), ("+", "-")),
        (cycle("yes", "no", "yes", "no", " Yes", "no."), ("no", "yes")),
        (cycle("AA", "Aa", "aa"), ("AA", "Aa", "aa")),
        (cycle(True, False), ("False", "True")),
        (cycle("007", "010"), ("007", "010")),
    ],
)
def test_classes_keep_the_users_spelling(load, values, labels):
    data = load({"target": values})
    assert (data.schema.kind, data.schema.labels, len(data)) == ("classes", labels, ROWS)


def test_fractions_and_many_integers_are_a_quantity(load):
    for values in (X[::-1], np.arange(ROWS) ** 2):
        data = load({"target": values})
        assert (data.schema.kind, data.target.tolist()) == ("quantity", values.tolist())


def test_a_middling_number_of_integers_needs_the_model(load):
    columns = {"target": cycle(*range(15))}
    with pytest.raises(InputError, match=r"15 whole numbers.*--model"):
        load(columns)
    assert load(columns, kind="quantity").schema.kind == "quantity"
    assert len(load(columns, kind="classes").schema.labels) == 15


def test_words_cannot_be_a_quantity(load):
    with pytest.raises(InputError, match="line 2, column target: 'a' is not a number"):
        load({}, kind="quantity")


@pytest.mark.parametrize("values", [["a", "b", "", "?"], [0, 1, "NA", ""], [0.5, 1.5, "", "null"]])
def test_rows_without_a_target_are_dropped_and_counted(load, values):
    data = load({"target": cycle(*values)})
    assert data.features[:, 0].tolist() == X[np.arange(ROWS) % 4 < 2].tolist()
    assert "Left out 20 rows without a target, the first on line 4." in data.notes


def test_several_target_columns_are_labels(load):
    data = load({"p": cycle(0, 1), "q": cycle(1, 1, 0)}, target=("1-2",), drop=("target",))
    assert (data.schema.kind, data.schema.labels) == ("multilabel", ("p", "q"))
    assert data.target[:3].tolist() == [[0, 1], [1, 1], [0, 0]]
    with pytest.raises(InputError, match="line 3, column q: 2 is not 0 or 1"):
        load({"p": cycle(0, 1), "q": cycle(1, 2)}, target=("p", "q"))


@pytest.mark.parametrize(
    "columns",
    [
        {"": range(ROWS)},
        {"ID": np.random.default_rng(0).permutation(1000)[:ROWS]},
        {"PassengerId": range(500, 500 + ROWS)},
        {"n": range(1, ROWS + 1)},
        {"name": [f"person {row}" for row in range(ROWS)]},
        {"remarks": ["checked"] + [""] * (ROWS - 1)},
        {"unused": [""] * ROWS},
    ],
)
def test_ids_free_text_and_empty_columns_are_not_learned_from(load, columns):
    data = load(columns)
    assert data.schema.feature_names() == ["x"]
    assert any(note.startswith("Left out column") for note in data.notes)


def test_a_count_of_the_rows_is_an_id_without_a_header_too(load):
    assert load({"n": range(1, ROWS + 1)}, header=False, target=("last",)).schema.feature_names() == ["2"]


@pytest.mark.parametrize(
    "columns",
    [
        {"year": range(1980, 1980 + ROWS)},
        {"atomic number": range(2, 82, 2)},
        {"dose": np.arange(ROWS) * 5},
        {"depth": np.sort(X)},
        {"acid": range(7, 47)},
    ],
)
def test_a_sorted_feature_is_kept(load, columns):
    assert load({**columns, "target": sorted(CLASSES)}).schema.feature_names() == [*columns, "x"]


@pytest.mark.parametrize(
    ("cell", "problem"),
    [("oops", "'oops' is not a number"), ("5 kg", "'5 kg' is not"), ("-inf", "the number is infinite")],
)
@pytest.mark.parametrize("row", [0, 7, ROWS - 1])
def test_a_stray_cell_is_named_with_its_line(load, cell, problem, row):
    values = X.astype(object)
    values[row] = cell
    with pytest.raises(InputError, match=f"line {row + 2}, column size: {problem}"):
        load({"size": values})
    assert load({"size": values}, drop=("size",)).schema.width == 1


def test_a_frequent_word_among_many_numbers_is_still_a_stray(load):
    with pytest.raises(InputError, match=r"'<0\.1' is not a number"):
        load({"level": np.where(np.arange(ROWS) % 3, X.astype(str), "<0.1")})


def test_a_few_numbers_beside_a_word_are_categories(load):
    assert load({"doors": cycle(2, 4, "more")}).schema.feature_names() == ["doors=2", "doors=4", "doors=more", "x"]


def test_dates_become_times_and_never_features(load):
    days = pd.date_range("2021-01-01", periods=ROWS)
    data = load({"born": ["", *days[1:].strftime("%Y-%m-%d")], "seen": days[::-1], "at": cycle("10:30", "11:00")})
    assert data.schema.feature_names() == ["x"]
    assert data.times[-1] == pd.Timestamp("2021-01-01 11:00").timestamp()


def test_pcvs_own_columns_group_the_rows_and_are_never_features(load):
    columns = {"pcv_group": cycle("p", "q", "r"), "pcv_start": cycle(0, 512)}
    assert load(columns).groups.tolist() == cycle(0, 1, 2)
    assert load(columns, group="pcv_start").groups.tolist() == cycle(0, 1)
    assert load(columns, drop=("pcv_group",)).groups is None
    assert load(columns).schema.width == load(columns, group="pcv_start").schema.width == 1


def test_groups_times_and_weights_are_not_features(load):
    big = 2**60
    data = load({"g": cycle(big, big + 1), "t": X[::-1], "w": cycle(1, 2.5)}, group="g", time="T", weight="3")
    assert data.schema.feature_names() == ["x"]
    assert (data.groups.tolist(), data.weights.tolist()) == (cycle(0, 1), cycle(1, 2.5))
    assert data.times.tolist() == X[::-1].tolist()


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"weight": "odd"}, "line 3, column odd: a weight"),
        ({"group": "odd"}, "line 4, column odd: the group is missing"),
        ({"time": "odd"}, "line 4, column odd: the time is missing"),
        ({"target": ("odd",), "drop": ("odd",)}, "is the target"),
        ({"drop": ("odd", "x")}, "no column to learn from"),
    ],
)
def test_a_column_unfit_for_its_role_is_refused(load, roles, message):
    with pytest.raises(InputError, match=message):
        load({"odd": cycle(1, -1, "")}, **roles)


@pytest.mark.parametrize(
    "columns",
    [{"leak": cycle(3, 7)}, {"leak": cycle("p", "q")}, {"leak": 2 * X[::-1] + 1, "target": X[::-1]}],
)
def test_a_copy_of_the_target_is_pointed_out(load, columns):
    assert sum(note.startswith("Feature leak is a copy of the target") for note in load(columns).notes) == 1


def test_a_merely_good_feature_is_not_called_a_copy(load):
    for columns in ({"good": cycle(0, 1, 1), "target": cycle(*"abc")}, {"good": np.add(cycle(0, 9), X)}):
        assert not any("copy" in note for note in load(columns).notes)


def test_a_data_frame_gives_what_its_file_gives(saved):
    frame = pd.DataFrame(
        {
            "day": pd.date_range("2021-01-01", periods=ROWS),
            "x": X,
            "count": pd.array(cycle(1, None, 3), "Int64"),
            "flag": cycle(True, False, False),
            "colour": cycle("red", None, "blue"),
            "class": cycle(1, 2),
        }
    )
    direct, by_file = to_dataset(table_from_frame(frame), Roles()), load_dataset(saved(frame.to_csv(index=False)))
    assert direct.schema == by_file.schema
    for name in ("features", "target", "times"):
        np.testing.assert_array_equal(getattr(direct, name), getattr(by_file, name))


def test_too_many_classes_or_rows_are_refused(saved, monkeypatch):
    path = saved("x,class\n" + "".join(f"{row % 7},c{row}\n" for row in range(limits.MAX_CLASSES + 1)))
    with pytest.raises(InputError, match="1,001 classes are more than the limit of 1,000"):
        load_dataset(path)
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    with pytest.raises(InputError, match="1,001 rows are more than the limit"):
        load_dataset(path)


def test_plain_numbers_are_read_without_the_heavy_libraries(saved):
    paths = [saved("x,y\n0.5,1\n0.7,0\n"), saved("1 1:0.5\n0 2:0.7\n", "rows.svm")]
    script = (
        "import sys; from pcv.data.load import load_dataset as load; [*map(load, sys.argv[1:])]; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True, check=True).stdout
    assert not {"pandas", "sklearn", "h5py", "chardet"} & set(loaded.split())


@pytest.mark.parametrize("place", [0, 20])
@pytest.mark.parametrize("line", ["-,-,-", "NA,NA,NA", "---,---,---", "# second batch", "# a, b, c", "x,z,class"])
def test_fillers_comments_and_a_repeated_header_add_no_row_and_no_class(saved, line, place):
    rows = [f"{n / 8},{n % 7}.5,{'ab'[n % 2]}" for n in range(40)]
    read = load_dataset(saved("\n".join(["x,z,class", *rows[:place], line, *rows[place:]])))
    assert read.schema.labels == ("a", "b")
    assert read.features[:, 0].tolist() == [n / 8 for n in range(40)]
    assert read.target.tolist() == [n % 2 for n in range(40)]


def test_lines_keep_their_numbers_past_a_comment_and_text_may_begin_with_a_hash(saved):
    rows = [f"{n / 8},{'ab'[n % 2]}" for n in range(40)]
    with pytest.raises(InputError, match="line 23, column x: 'oops'"):
        load_dataset(saved("\n".join(["x,class", *rows[:20], "# note", "oops,a", *rows[20:]])))
    read = load_dataset(saved("class,x\n" + "".join(f"{['one', '# 2'][n % 2]},{n / 8}\n" for n in range(40))))
    assert (read.schema.labels, len(read)) == (("# 2", "one"), 40)
