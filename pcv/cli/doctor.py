"""pcv doctor: checks that a job would run well here."""

from collections import defaultdict
from functools import partial
from pathlib import Path

import click

from pcv.cluster import health
from pcv.cluster.work import Executor
from pcv.errors import PcvError
from pcv.search import compiled


@click.command("doctor")
@click.option("--compile", "compile_first", is_flag=True, help="Fill the compile cache on every node first.")
@click.pass_obj
def command(executor: Executor, compile_first: bool) -> None:
    """Check the MPI library, launcher, threads and compile cache.

    To check every node of a job, run it as you would the job: `mpirun -n 8 pcv doctor`, or `pcv submit -N 4 -- doctor`.
    """
    if compile_first:
        executor.prepare(compiled.warm_up, compiled.is_compiled)
    nodes = defaultdict(list)
    for answer in executor.on_every_rank(partial(health.examine, Path.cwd(), compiled.versions, compiled.is_compiled)):
        nodes[answer.host].append(answer.value)
    findings = [health.diagnose_launcher(executor.ranks), *health.diagnose(nodes, executor.workers // executor.ranks)]
    for level, text in findings:
        click.echo(f"{level:8}{text}")
    if any(finding.level == "problem" for finding in findings):
        raise PcvError("Mend the problems above before you run a large job.")
