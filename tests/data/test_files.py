import csv
import errno
import io

import numpy as np
import pytest

from pcv.data.files import replacing, write_csv
from pcv.errors import PcvError


def written(columns):
    text = io.StringIO()
    write_csv(text, columns)
    return list(csv.reader(io.StringIO(text.getvalue(), newline="")))


def test_a_file_is_replaced_only_once_whole(saved):
    path = saved("old")
    with replacing(path) as draft:
        draft.write_text("new")
        assert path.read_text() == "old"
    assert path.read_text() == "new"
    assert list(path.parent.iterdir()) == [path]


def test_a_full_disk_is_named_and_the_old_file_stays(saved):
    path = saved("old")
    with pytest.raises(PcvError, match=r"data\.csv: No space left"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "full")
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(PcvError, match=r"absent/out\.csv: No such file"):
        write_csv(tmp_path / "absent" / "out.csv", {"a": [1]})


def test_floats_are_exact_and_gaps_empty():
    days = np.array(["2021-01-04", "NaT"], "M8[D]")
    rows = written(
        {"x": np.array([0.1 + 0.2, np.nan]), "n": np.array([1, 2]), "mixed": [np.float64(0.5), None], "d": days}
    )
    assert rows[1:] == [["0.30000000000000004", "1", "0.5", "2021-01-04"], ["", "2", "", ""]]


def test_text_is_never_a_formula_but_signed_labels_stay():
    cells = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\tx", "-1", "+1", "-1.5e-3", 'say "a, b"\nnow', ""]
    expected = ["'=head", "'=1+1", "'+A1", "'-2+3", "'@SUM(A1)", "' =1", "'\tx", *cells[6:]]
    assert written({"=head": cells}) == [[cell] for cell in expected]


def test_only_files_beyond_ascii_start_with_the_mark_that_excel_needs(tmp_path):
    path = tmp_path / "out.csv"
    write_csv(path, {"label": ["正常"]})
    assert path.read_bytes() == "label\n正常\n".encode("utf-8-sig")
    write_csv(path, {"label": ["ok"]})
    assert path.read_bytes() == b"label\nok\n"


def test_a_stream_gets_utf8_whatever_the_locale():
    stream = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    write_csv(stream, {"Größe": [1]})
    assert stream.buffer.getvalue() == "Größe\n1\n".encode()
