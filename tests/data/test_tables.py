import bz2
import gzip
import io
import re
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pcv.data.options import Dialect
from pcv.data.tables import read_table
from pcv.errors import InputError
from tests.data.frames import frame_of

CLEAN = "length,cost,colour\n5.1,1200.5,red\n-4.9,300,green\n4.7,15000.25,red\n0.6,99,green\n"
EXPECTED = {"length": [5.1, -4.9, 4.7, 0.6], "cost": [1200.5, 300, 15000.25, 99], "colour": ["red", "green"] * 2}
HEADER, ROWS = CLEAN.split("\n", 1)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def contents(path, **dialect):
    return frame_of(read_table(path, Dialect(**dialect))).to_dict("list")


SPELLINGS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned": "  " + CLEAN.replace(",", " \t ").replace("\n", " \n  "),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1200", "1.200").replace("15000", "15.000"),
    "thousands spaces": GERMAN.replace("1200", "1\u00a0200").replace("15000", "15 000"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"').replace("15000.25", '"15,000.25"'),
    "quoted decimal commas": re.sub(r"([^;\n]+)", r'"\1"', GERMAN).replace(";", ","),
    "currency": re.sub(r",(\d)", r",$\1", CLEAN),
    "units": re.sub(r"(?m)^([-\d.]+)", r"\1 mm", CLEAN),
    "accountants' minus": CLEAN.replace("-4.9", "(4.9)"),
    "typographic minus": CLEAN.replace("-", "−"),
    "byte-order mark": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "stray spaces": CLEAN.replace(",", " , "),
    "empty rows": "\n" + CLEAN.replace("green\n", "green\n\n,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + "\n" + ROWS.replace("\n", ",\n"),
    "one trailing separator": CLEAN.replace("300,green", "300,green,,"),
    "title": "Survey of 2021, part 2\n\n" + CLEAN,
    "padded title": "Survey,,\nExported,2021-03-04,\n,,\n" + CLEAN,
    "comments": "# made by hand\n#\n# " + CLEAN,
    "excel's separator line": "sep=;\n" + GERMAN,
    "units row": f"{HEADER}\n[mm],[EUR],\n{ROWS}",
    "group row": "size,money,\n" + CLEAN,
    "total": CLEAN + "Total,16599.75,\n",
    "footer": CLEAN + "\nSource: our own\n",
    "fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_table_reads_the_same_however_it_is_saved(saved, spelling):
    assert contents(saved(SPELLINGS[spelling])) == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "words"),
    [("utf-16", ["größer", "正常"]), ("gbk", ["正常运行", "轴承故障"]), ("cp1252", ["größer", "schön"])],
)
def test_text_keeps_its_letters_in_other_encodings(saved, encoding, words):
    text = CLEAN.replace("red", words[0]).replace("green", words[1])
    assert contents(saved(text, encoding=encoding))["colour"] == words * 2
    assert contents(saved(text + ROWS * 1000, encoding=encoding))["colour"][:2] == words
    assert contents(saved(text, encoding=encoding), encoding=encoding)["colour"] == words * 2


def test_an_accent_far_down_a_file_is_read(saved):
    assert contents(saved(CLEAN + ROWS * 5000 + "1,2,grün\n"))["colour"][-1] == "grün"


def test_packed_files_are_unpacked_whatever_their_name(saved):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("table.csv", CLEAN)
    for data in (gzip.compress(CLEAN.encode()), bz2.compress(CLEAN.encode(), 5), archive.getvalue()):
        assert contents(saved(data)) == EXPECTED


def test_a_workbook_is_read_past_its_cover_and_margins(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("rows")
    for row in ([None, "Survey"], [], [None, "day", "a", "b"]):
        sheet.append(row)
    for day in range(1, 6):
        sheet.append([None, datetime(2021, 1, day), 1.125 * day + 0.001, f"{day},5"])
    book.save(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx")
    assert frame_of(table).iloc[0].tolist() == ["2021-01-01", 1.126, 1.5]
    assert table.lines.tolist() == [4, 5, 6, 7, 8]


@pytest.mark.parametrize("extra", ["", ",word"])
def test_numbers_are_read_to_the_last_bit(saved, extra):
    numbers = np.random.default_rng(0).normal(size=(200, 3)) * 10.0 ** np.array([-8, 0, 12])
    table = read_table(saved("".join(",".join(map(repr, row)) + extra + "\n" for row in numbers.tolist())))
    assert np.array_equal(frame_of(table).iloc[:, :3], numbers)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1,2,3\n4,5,6\n", ["1", "2", "3"], 2),
        ("0,1,2\n1,1,0\n2,0,0\n", ["1", "2", "3"], 3),
        ("M,0.4,?\nF,0.3,7\nM,0.1,8\n", ["1", "2", "3"], 3),
        ("p,x,s\ne,x,y\np,b,s\n", ["1", "2", "3"], 3),
        ("high,2,more\nhigh,5more,2\nlow,5more,more\nlow,5more,more\n", ["1", "2", "3"], 4),
        ("cap,stem\nx,s\nx,y\n", ["cap", "stem"], 2),
        ("0,1,2\n0.5,0.25,1\n0.7,0.5,0\n", ["0", "1", "2"], 2),
        ("class,400,402\na,0.5,0.25\nb,0.7,0.5\n", ["class", "400", "402"], 2),
        ("name,2019,2020\na,1.5,2.5\nb,3.5,4.5\n", ["name", "2019", "2020"], 2),
        ("A,B,class\nA,B,x\nB,A,y\n", ["A", "B", "class"], 2),
        ("M,,\nM,1,2\nF,2,3\n", ["1", "2", "3"], 3),
        ("1.5,2021-01-04 10:30\n2.5,2021-01-04 10:31\n", ["1", "2"], 2),
        ("a,a,\n1,2,3\n", ["a", "a.1", "Unnamed: 2"], 1),
        ('"a" "b"\n"1" 0.5 2\n"2" 0.7 3\n', ["Unnamed: 0", "a", "b"], 2),
        ("# three columns of readings\n1 2 3\n4 5 6\n", ["1", "2", "3"], 2),
        ("# of rooms,price\n1,2\n", ["# of rooms", "price"], 1),
        ("signal\n0.5\n0.25\n", ["signal"], 2),
        ("0.5\n0.25\n", ["1"], 2),
    ],
)
def test_a_header_is_told_from_a_first_row(saved, text, names, rows):
    table = read_table(saved(text))
    assert (list(table.columns), len(table)) == (names, rows)


def test_lines_are_counted_past_titles_gaps_and_breaks_in_quotes(saved):
    table = read_table(saved('Title\n\na,b,c\n1,"two\nlines",2\n\n3,x,4\n5,x,6\n'))
    assert table.lines.tolist() == [4, 7, 8]
    assert table.text("b") == ["two\nlines", "x", "x"]


def test_usual_spellings_of_a_gap_are_gaps(saved):
    gaps = ["", "?", "NA", "n/a", "NaN", "null", "None", "-", "#N/A", " NULL "]
    table = read_table(saved("a,b\n1,1\n2,2\n" + "".join(f"{gap},1\n" for gap in gaps)))
    assert np.isnan(table.numbers("a")).tolist() == [False] * 2 + [True] * len(gaps)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER + "\n", "header but no rows"),
        (CLEAN + "1,2,red,4\n", "line 6: 4 fields, but the other rows have 3"),
        (CLEAN + "1,2", "line 6: 2 fields"),
        ("sex,a,b\nM,2\nM,1,2\nF,2,3\nF,1,1\n", "line 2: 2 fields"),
        ("sex,a,b\nM,1,2\nF,2,3\nF,1,1\nM", "line 5: 1 field"),
        (CLEAN.replace("-4.9,", ""), "line 3: 2 fields"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "line 2: 4 fields, but the header on line 1 has 2"),
        ("a,b\n7,5,2\n3,5,4\n", "line 2: 3 fields"),
        (CLEAN + ROWS.replace("300,", '300,"') + ROWS * 3, "line 7: a quote is not closed"),
        (CLEAN + ROWS.replace(",green", ',"green') + ROWS * 3, "line 7: a quote is not closed"),
        ("a;b\n1.234;5\n987;6\n", r"line 2: the point in '1\.234'.*--decimal"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "Can't read"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0", "Excel"),
        (b"<!DOCTYPE html><html>", "web page"),
        (bytes(range(256)) * 4, "not text"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_table(saved(content))


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: No such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="Is a directory"):
        read_table(tmp_path)


def test_an_ambiguous_comma_is_settled_by_the_option(saved):
    path = saved("a\tb\n1,234\t5\n2,500\t6\n")
    with pytest.raises(InputError, match=r"line 2, column a: the comma in '1,234'.*--decimal"):
        read_table(path).numbers("a")
    assert contents(path, decimal=",")["a"] == [1.234, 2.5]
    assert contents(path, decimal=".")["a"] == [1234, 2500]


@pytest.mark.parametrize("dialect", [{"delimiter": "ab"}, {"decimal": ";"}, {"encoding": "klingon"}])
def test_a_bad_option_is_named(saved, dialect):
    with pytest.raises(InputError, match=f"--{next(iter(dialect))}"):
        contents(saved(CLEAN), **dialect)


def test_a_given_delimiter_is_used(saved):
    assert contents(saved(CLEAN.replace(",", ":")), delimiter=":") == EXPECTED


def test_columns_are_chosen_by_name_number_or_range(saved):
    table = read_table(saved(CLEAN))
    assert table.select(["COST", "first", "2-last"], "--drop") == ["cost", "length", "colour"]
    with pytest.raises(InputError, match="Did you mean 'colour'"):
        table.find("color", "--target")
    with pytest.raises(InputError, match="from 1 to 3"):
        table.select(["2-2000000"], "--drop")


def test_random_tables_come_back_as_pandas_wrote_them(saved):
    rng = np.random.default_rng(1)
    for _ in range(40):
        rows = rng.integers(3, 120)
        frame = pd.DataFrame({"first": rng.normal(size=rows), "count": rng.integers(-5, 5000, rows).astype(float)})
        frame["word"] = rng.choice(["a b", "c,d", 'e"f', "g;h", "None", "正"], rows)
        frame["last"] = np.where(rng.random(rows) < 0.3, np.nan, rng.normal(size=rows))
        frame.loc[0, ["word", "last"]] = "a b", 0.5
        text = frame.to_csv(index=False, sep=rng.choice(list(",;\t|")), decimal=rng.choice(list(".,")))
        pd.testing.assert_frame_equal(frame_of(read_table(saved(text))), frame, check_exact=True)
