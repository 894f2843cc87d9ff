"""Small jobs for the tests to launch: `python -m tests.cluster.programs NAME FOLDER` prints a result as JSON."""

import hashlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from pcv.cluster.launch import is_echo, leave, run_together
from pcv.cluster.work import Saved
from pcv.errors import InputError, PcvError
from tests.cluster.tasks import Job, announce, count, fail, finished, nap, never_yield, pool_sizes, rank, values


def ranks(executor, folder):
    return executor.ranks


def modules(executor, folder):
    values(executor.run([Job(nap, (0,))]))
    return sorted({"mpi4py", "numpy"} & sys.modules.keys())


def pools(executor, folder):
    return [sorted(event.value) for event in executor.on_every_rank(pool_sizes)]


def child(executor, folder):
    command = [sys.executable, "-m", "tests.cluster.programs", "ranks", folder]
    return [json.loads(subprocess.check_output(command, close_fds=close)) for close in (True, False)]


def _fail_on_rank_1(context):
    if rank() == 1:
        fail(context, ZeroDivisionError("no luck"))
    time.sleep(60)


def one_rank_raises(executor, folder):
    return values(executor.run([Job(_fail_on_rank_1)] * executor.workers))


def bad_input(executor, folder):
    raise InputError("bad line")


def long_tasks(executor, folder):
    """One task never yields; the others save."""
    tasks = [Job(never_yield, (folder,))] + [Job(count, (10_000, folder))] * (executor.workers - 1)
    for event in executor.run(tasks):
        Path(folder, f"saved-{event.index}").write_text(json.dumps(event.state))


def between_rounds(executor, folder):
    executor.on_every_rank(partial(_announce, folder))
    time.sleep(60)


def _announce(folder, context):
    announce(folder)


def _count_or_die(context):
    if context.resumed is None and rank() == 2:
        context.checkpoint(lambda: list(range(7)))
        time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGKILL)
    return count(context, 20)


def worker_dies(executor, folder):
    executor.preload([Job.__module__])
    executor.on_every_rank(partial(_announce, folder))
    events = list(executor.run([Job(_count_or_die)] * 4))
    later = finished(executor.run([Job(nap, (0.05,))] * 6))
    return {
        "counts": values(events),
        "saves": sum(isinstance(event, Saved) for event in events),
        "later_ranks": sorted({event.rank for event in later}),
    }


def _digest(path, context):
    local = context.local_path(path)
    return socket.gethostname(), str(local), local.stat().st_ino, hashlib.sha256(local.read_bytes()).hexdigest()


def shared_file(executor, folder):
    return [event.value for event in executor.on_every_rank(partial(_digest, Path(folder, "data")))]


def slow_importer(executor, folder):
    Path(folder, "sluggish.py").write_text(
        "import time\n"
        "from tests.cluster import tasks\n"
        "time.sleep(60 * (tasks.rank() == 1))\n"
        "class Job(tasks.Job): pass\n"
    )
    import sluggish

    return sorted({event.rank for event in executor.run([sluggish.Job(nap, (0.05,))] * 20)})


def _huge(context):
    import numpy as np

    array = np.zeros(rank() * 2**31 + 8, np.uint8)
    array[-1] = 7
    return array


def huge_value(executor, folder):
    array = executor.on_every_rank(_huge)[1].value
    return array.size, int(array[-1])


def slot(executor, folder):
    """Notes each slot in a file. The first lasts until it is stopped, after some progress if the folder says so."""
    first = not Path(folder, "slots").exists()
    if Path(folder, "progress").exists():
        Path(os.environ["PCV_PROGRESS_FILE"]).touch()
    with Path(folder, "slots").open("a") as slots:
        print(os.environ["SLURM_JOB_ID"], executor.ranks, os.environ.get("PCV_RESUMING", 0), file=slots)
    if first:
        list(executor.run([Job(count, (10_000,))]))


def main(name, folder):
    def lead(executor):
        print(json.dumps(globals()[name](executor, folder)), flush=True)

    sys.path.append(folder)
    try:
        run_together(lead)
    except PcvError as error:
        if not is_echo(error):
            print(f"error: {error}", file=sys.stderr, flush=True)
        leave(error.exit_status)
    leave(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
