import json
import os
import pty
import sys
import time

import pytest

from pcv.run import progress


@pytest.fixture
def half_done(tmp_path, monkeypatch):
    for name in ("_TICK_SECONDS", "_FILE_SECONDS", "_LINE_SECONDS"):
        monkeypatch.setattr(progress, name, 0.01)

    def show():
        shown = progress.Progress(quiet=False)
        shown.folder, shown.best = tmp_path, lambda: "[bold]0.9"
        shown.begin("search", 0, 4, work_left=4)
        shown.advance(2)
        while not (tmp_path / "progress.json").exists():
            time.sleep(0.01)
        shown.close()
        return json.loads((tmp_path / "progress.json").read_text())

    return show


def test_a_log_gets_plain_lines(half_done, capsys):
    assert half_done()["seconds_left"] > 0
    log = capsys.readouterr().err
    assert log.startswith("search: 1/4 tasks, best so far [bold]0.9, about ")
    assert "\x1b" not in log


def test_a_terminal_gets_a_bar(half_done, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    screen, terminal = pty.openpty()
    with os.fdopen(terminal, "w", encoding="utf-8") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", stream)
        half_done()
        stream.write("the end")
        stream.flush()
        shown = b""
        while b"the end" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert all(part in shown.decode() for part in ("━", "best so far [bold]0.9", " left"))
