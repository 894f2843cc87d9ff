"""Writes batch scripts and hands them to Slurm."""

import re
import shlex
import subprocess
from collections.abc import Sequence
from importlib.resources import files

from pcv.errors import InputError

RESUMABLE = ("--signal=B:USR1@60", "--requeue", "--open-mode=append")


def batch_script(command: str, options: Sequence[str], setup: Sequence[str] = (), about: Sequence[str] = ()) -> str:
    """A script that runs `command` over as many slots as it takes. `command` and `setup` are shell; the rest is text.

    Each option is a line of sbatch's flags, quoted as for a shell. Of two that conflict, the later wins.
    """
    from jinja2 import Template

    text = files("pcv.cluster").joinpath("job.sbatch").read_text()
    return Template(text, trim_blocks=True, keep_trailing_newline=True).render(
        command=command, options=[_directive(option) for option in (*RESUMABLE, *options)], setup=setup, about=about
    )


def submit(script: str) -> str:
    """Returns the job's id."""
    try:
        # Slurm's own complaints and warnings are clear, so they go straight to the user.
        sbatch = subprocess.run(["sbatch", "--parsable"], input=script, text=True, stdout=subprocess.PIPE)
    except FileNotFoundError:
        raise InputError("sbatch is not on PATH: submit from a login node, or see the script with --dry-run") from None
    if sbatch.returncode:
        raise InputError("sbatch refused the job, for the reason above; --dry-run shows the script")
    return sbatch.stdout.strip().rpartition("\n")[2].partition(";")[0]


def _directive(option: str) -> str:
    try:
        words = shlex.split(option)
    except ValueError as error:
        raise InputError(f"the sbatch option {option!r} can't be read: {error}") from None
    if not (words and words[0].startswith("-") and option.isprintable()):
        raise InputError(f"{option!r} is not an sbatch option: give one line, such as --sbatch=--mail-type=END")
    return " ".join(map(_quote, words))


def _quote(word: str) -> str:
    """Slurm reads quotes much as a shell does, but a backslash escapes even inside single ones."""
    return word if shlex.quote(word) == word else '"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"'
