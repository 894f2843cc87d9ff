import html
import json
import re
import shlex
import subprocess
import sys

import pytest

from pcv.data.files import write_csv
from pcv.report import drawing
from pcv.report.page import write_report
from pcv.report.run import Run

SMALL = ("--example", "diabetes", "--cost", "1,4", "--gamma", "0.1,1", "--epsilon", "0.1")


def command_in(text):
    return shlex.split(html.unescape(re.search(r"this run</h2>\s*<pre><code>(.*?)</code>", text, re.S)[1]))


def test_every_run_draws_a_report_that_opens_with_the_answer(pcv):
    ran = pcv("tune", *SMALL, "--test-size", "50", "--nested", "2", report=True)
    answer = (ran.folder / "report.html").read_text(encoding="utf-8").partition("<main>")[2].partition("</section>")[0]
    shown = dict(re.findall(r'<dt>(.*?)</dt><dd class="value">(.*?)</dd>', answer))
    summary = ran.summary
    assert float(shown["Best C"]) == summary["best"]["C"]
    assert float(shown["Best γ"]) == summary["best"]["gamma"]
    for label, part in (("Cross-validated", "best"), ("Test", "test"), ("Nested", "nested")):
        assert float(shown[f"{label} MSE"].replace(",", "")) == round(summary[part]["score"])
    assert "optimistic" in answer
    assert summary["advice"] and summary["notes"]
    assert all(line in html.unescape(answer) for line in summary["advice"] + summary["notes"])


def test_a_plot_that_cannot_be_drawn_costs_neither_the_results_nor_the_page(pcv, monkeypatch):
    def broken(*_):
        raise RuntimeError("no fonts")

    monkeypatch.setattr(drawing, "render", broken)
    ran = pcv("tune", *SMALL, report=True)
    assert len(ran.table()) == 4
    assert (ran.folder / "model.libsvm").exists()
    assert "predictions-held-out could not be drawn (RuntimeError: no fonts)" in ran.summary["notes"][-1]
    text = (ran.folder / "report.html").read_text(encoding="utf-8")
    assert "no fonts" in text
    assert 'id="scores"' in text and 'id="ranks"' in text


def test_a_page_that_cannot_be_written_keeps_the_results(pcv, tmp_path):
    assert pcv("tune", *SMALL, "--out", "run").status == 0
    (tmp_path / "run" / "report.html").mkdir()
    ran = pcv("tune", *SMALL, "--out", "run", report=True)
    assert "Best cell" in ran.out
    assert "The results are kept" in ran.summary["notes"][-1]


def test_a_lost_file_costs_only_its_section(finished, pcv):
    folder = finished("classes")
    (folder / "held_out.csv").unlink()
    ran = pcv("report", folder)
    assert ran.status == 1
    assert "has no held_out.csv" in ran.err
    assert 'id="scores"' in (folder / "report.html").read_text(encoding="utf-8")


def test_a_folder_that_is_no_run_is_refused(pcv, tmp_path):
    assert "not a run folder" in pcv("report", tmp_path).refusal()


def test_the_quoted_command_repeats_the_run(finished, page, pcv):
    folder = finished("classes", to="it's a $run; x")
    program, *arguments = command_in(page(folder))
    again = pcv(*arguments).folder
    assert program == "pcv"
    assert again.resolve() != folder
    assert (again / "results.csv").read_bytes() == (folder / "results.csv").read_bytes()


def test_the_command_names_the_ranks(finished, page):
    assert command_in(page(finished("classes", ranks=8)))[:5] == ["mpirun", "-n", "8", "pcv", "tune"]


def test_a_stopped_job_shows_its_best_so_far_and_how_to_resume(finished, page):
    folder = finished("quantity", complete=False, result=["The job stopped."])
    lines = (folder / "results.csv").read_text().splitlines(keepends=True)
    (folder / "results.csv").write_text("".join(lines[:9]))
    text = page(folder)
    assert "stopped early" in text and "best cell so far" in text
    assert "in 8 cells" in text
    assert "predictions-held-out" not in text
    assert command_in(text)[-2:] == ["--out", str(folder)]


@pytest.mark.parametrize(("command", "cells"), [("tune", 0), ("speedup", 110)])
def test_a_job_stopped_before_any_result_still_has_a_page(finished, page, command, cells):
    folder = finished("classes", command=command, complete=False, result=["The job stopped."], best=None, cells=cells)
    for name in ("results.csv", "journal.jsonl"):
        (folder / name).unlink()
    assert "The job stopped." in page(folder)


def test_the_usual_report_of_classes_loads_no_plotting_or_table_library(finished):
    code = (
        "import json, pathlib, sys; from pcv.report.page import write_report;"
        "print(json.dumps([write_report(pathlib.Path(sys.argv[1])), list(sys.modules)]))"
    )
    problems, loaded = json.loads(subprocess.check_output([sys.executable, "-c", code, finished("classes")]))
    assert problems == []
    assert not {"matplotlib", "pandas", "sklearn", "numba"} & set(loaded)


def test_a_study_that_fails_to_draw_still_shows_what_it_printed(finished):
    folder = finished("classes", command="forecast", result=["<the answer>"])
    assert write_report(folder)
    assert "&lt;the answer&gt;" in (folder / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("text", ["NA", "007", "1.0", "=1+1", "-x", "@a", "'tis", "-1", 'a,"b"\nc', " x ", "故障"])
def test_text_comes_back_from_a_table_as_it_was_written(finished, text):
    folder = finished("tree")
    write_csv(folder / "words.csv", {text: [text, ""], "value": [0.1 + 0.2, None]})
    table = Run(folder).table("words.csv")
    assert table.text(text).tolist() == [text, ""]
    assert table.numbers("value").tolist() == pytest.approx([0.1 + 0.2, float("nan")], rel=0, abs=0, nan_ok=True)


def test_a_label_that_starts_with_an_apostrophe_of_its_own_keeps_it(finished):
    folder = finished("tree", labels=["'=x", "=y"])
    write_csv(folder / "words.csv", {"actual": ["'=x", "=y"]})
    assert Run(folder).table("words.csv").text("actual").tolist() == ["'=x", "=y"]
