"""The program whose ranks `pcv speedup` starts: `python -m pcv.cli.timed FOLDER`."""

import sys
from pathlib import Path

from pcv.cluster.launch import is_echo, leave, run_together
from pcv.cluster.work import Executor
from pcv.errors import PcvError


def _lead(executor: Executor) -> None:
    from pcv.api.job import run_job
    from pcv.studies.speedup.timed import obey

    obey(Path(sys.argv[1]), executor, run_job)


if __name__ == "__main__":
    try:
        run_together(_lead)
    except PcvError as error:
        if not is_echo(error):
            print(error, file=sys.stderr)
        leave(error.exit_status)
    leave(0)
