"""The commands and programs in the README and the manual run, and their links lead somewhere.

A page's `sh` and `python` blocks run in order, in one empty folder. A `console` block needs the reader's own
files or cluster, so only its pcv commands' flags are checked.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from pcv.cli.main import SECTIONS, load

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = {name for section in SECTIONS.values() for name in section}


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if language in languages]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh", "python")], ids=lambda page: page.stem)
def test_a_pages_examples_run(page, tmp_path):
    (tmp_path / "jobs").symlink_to(ROOT / "jobs")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    program = "\n".join(code for _, code in blocks(page, "python"))
    commands = [["bash", "-euo", "pipefail", "-c", code] for _, code in blocks(page, "sh")]
    for command in [*commands, [sys.executable, "-c", program]]:
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_other_commands_use_flags_that_exist(page):
    for _, code in blocks(page, "console"):
        for name, rest in re.findall(r"\bpcv[ -]([a-z-]+) (.*)", code.replace("\\\n", " ")):
            if name in COMMANDS - {"libsvm-grid"}:
                words = shlex.split(re.split(r" [|>]| &&", rest)[0], comments=True)
                command = load(name)
                assert command.make_parser(click.Context(command)).parse_args(words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
