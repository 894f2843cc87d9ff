import html
import json
import os
import re
import shutil
import subprocess

import pytest

# The report allows no script, so a page around it does the looking, at a desk's width and at a phone's.
FRAMES = """<iframe src="classes/report.html" width="1200"></iframe>
<iframe src="classes/report.html" width="360"></iframe>
<iframe src="quantity/report.html" width="360"></iframe><pre></pre>
<script>onload = () => document.querySelector("pre").textContent = JSON.stringify([0, 1, 2].map(n => {
  const page = frames[n].document, all = selector => [...page.querySelectorAll(selector)];
  const open = () => all("#scores .panel").flatMap((panel, place) => panel.offsetHeight ? [place] : []);
  const first = open(), bestShows = page.querySelector("td.best").offsetWidth > 0;
  all("#scores label").at(-1)?.click();
  return {
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    title: page.querySelector("h1").innerText,
    labels: all("#confusion-held-out th[scope=row]").map(cell => cell.innerText),
    foreign: all("script, th b, h1 i, [src], [href]:not([href^='#'], [href^='data:'])").length,
    plots: all(".plot svg").map(plot => plot.getBoundingClientRect().width),
    first, bestShows, clicked: open(),
  };
}))</script>"""
QUIET = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
)


def test_the_page_works_in_a_browser_wide_and_narrow(finished, page, tmp_path, awkward_labels):
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    for name in ("classes", "quantity"):
        page(finished(name, to=name))
    (tmp_path / "frames.html").write_text(FRAMES)
    flags = [*QUIET.split(), "allow-file-access-from-files", f"user-data-dir={tmp_path / 'profile'}", "dump-dom"]
    flags += ["no-sandbox"] * (os.geteuid() == 0)
    command = [browser, *(f"--{flag}" for flag in flags), (tmp_path / "frames.html").as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True).stdout
    wide, narrow, quantity = json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", shown)[1]))
    for seen in (wide, narrow, quantity):
        assert (seen["overflow"], seen["foreign"], seen["bestShows"]) == (0, 0, True)
    for seen in (wide, narrow):
        assert seen["title"] == "轴承 <i>.csv"
        assert sorted(seen["labels"]) == sorted(awkward_labels)
    assert len(quantity["plots"]) == 2 and all(250 < width < 360 for width in quantity["plots"])
    assert len(quantity["first"]) == 1 and quantity["first"] != quantity["clicked"] == [2]
