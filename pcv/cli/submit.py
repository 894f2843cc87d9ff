"""pcv submit: runs a command as a Slurm job."""

import shlex
import sysconfig
from pathlib import Path

import click

from pcv.api.commands import COMMANDS
from pcv.cli.job import settings_of
from pcv.cli.main import pcv
from pcv.cluster import slurm
from pcv.errors import InputError

DEFAULT_TASKS = 8


@click.command("submit", context_settings={"allow_interspersed_args": False})
@click.option("-A", "--account", help="The account to charge.")
@click.option("-p", "--partition", help="The partition.")
@click.option("-q", "--qos", help="The quality of service.")
@click.option("-t", "--time", metavar="LIMIT", help="The length of one slot, such as 30 or 4:00:00.")
@click.option("-N", "--nodes", metavar="N", help="Nodes.")
@click.option("-n", "--ntasks", metavar="N", help=f"MPI ranks.  [default: {DEFAULT_TASKS}, unless -N is given]")
@click.option("-c", "--cpus-per-task", metavar="N", help="Cores for each rank; give the command --threads to match.")
@click.option("-C", "--constraint", help="Features that the nodes must have.")
@click.option("--mem-per-cpu", metavar="SIZE", help="Memory for each core, such as 4G.")
@click.option("--exclusive", is_flag=True, help="Share no node with other jobs.")
@click.option("--sbatch", multiple=True, metavar="OPTION", help="Any other option of sbatch. Repeatable.")
@click.option("--setup", multiple=True, metavar="LINE", help="Shell to run first: 'module load openmpi'. Repeatable.")
@click.option("--launcher", help="What starts the ranks.  [default: mpirun; with --container, srun --mpi=pmi2]")
@click.option("--container", metavar="IMAGE", help="Run each rank in this Apptainer image.")
@click.option("--no-check", is_flag=True, help="Submit without first reading the command's flags and files.")
@click.option("--dry-run", is_flag=True, help="Print the script and submit nothing.")
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
def command(
    words: tuple[str, ...],
    sbatch: tuple[str, ...],
    setup: tuple[str, ...],
    launcher: str | None,
    container: str | None,
    exclusive: bool,
    no_check: bool,
    dry_run: bool,
    **flags: str | None,
) -> None:
    """Submit a command to Slurm, as a job that requeues itself until it is done.

    \b
    pcv submit -n 64 -t 2:00:00 -- pcv-tune data.csv --target price
    """
    words = ("pcv", *words) if words[0] in pcv.list_commands(click.get_current_context()) else words
    if not (flags["ntasks"] or flags["nodes"] or any("--ntasks" in option for option in sbatch)):
        flags["ntasks"] = str(DEFAULT_TASKS)
    options = ["--job-name=pcv", "--output=pcv-%j.out"]
    options += [shlex.quote(f"--{name.replace('_', '-')}={value}") for name, value in flags.items() if value]
    options += ["--exclusive"] * exclusive
    lines = [f"eval {shlex.quote(line)} || exit" for line in setup]
    if not container:  # so that the job finds this pcv even if its environment isn't activated
        lines.append(f"PATH=$PATH:{shlex.quote(sysconfig.get_path('scripts'))}")
    script = slurm.batch_script(shlex.join(_launched(words, launcher, container)), [*options, *sbatch], lines)
    if dry_run:
        click.echo(script, nl=False)
        return
    if not (no_check or container):
        _check(words, files_may_follow=bool(setup or sbatch))
    job = slurm.submit(script)
    click.echo(job)
    click.echo("Submitted. Once it runs, `pcv status` shows how far it is.", err=True)
    Path(f"pcv-{job}.sbatch").write_text(script)


def _check(words: tuple[str, ...], files_may_follow: bool) -> None:
    """A mistake is better told now than after hours in the queue."""
    arguments = {"pcv": words[1:], "pcv-tune": ("tune", *words[1:])}.get(Path(words[0]).name)
    if not arguments or arguments[0].startswith("-"):
        return
    root = click.get_current_context().find_root()
    name, found, rest = pcv.resolve_command(root, list(arguments))
    assert found
    context = found.make_context(name, rest, root)
    config = context.params.get("config")
    if name in COMMANDS and not (files_may_follow and config and not config.exists()):
        from pcv.api.rehearsal import rehearse

        settings = settings_of(context)
        if not files_may_follow or all(path.exists() for path in settings.paths()):
            rehearse(settings, root.obj)


def _launched(words: tuple[str, ...], launcher: str | None, container: str | None) -> list[str]:
    program = Path(words[0]).name
    if program in ("mpirun", "mpiexec", "srun"):
        raise InputError(f"leave {program} out of the command: the script adds it. To choose it, use --launcher")
    if launcher is None:
        starts_its_own_ranks = (program, *words[1:2]) == ("pcv", "speedup")
        launcher = "" if starts_its_own_ranks else "srun --mpi=pmi2" if container else "mpirun"
    try:
        return [*shlex.split(launcher), *(("apptainer", "exec", container) if container else ()), *words]
    except ValueError as error:
        raise InputError(f"--launcher {launcher!r} can't be read: {error}") from None
