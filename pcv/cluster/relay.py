"""The life of every rank but 0: it carries messages between the master and its own workers."""

from contextlib import ExitStack, suppress
from queue import Empty, Queue
from typing import Any

from pcv.cluster import messages as m
from pcv.cluster.crowding import long_turns, ranks_a_core
from pcv.cluster.link import Link
from pcv.cluster.signals import Stop
from pcv.cluster.worker import Crew
from pcv.errors import PcvError

LEAST_PAUSE_SECONDS = 0.0001
BUSY_PAUSE_SECONDS = 0.02  # while every worker computes, only a halt can be urgent


def serve(link: Link, stop: Stop) -> m.Parcel:
    """Runs tasks until the lead ends, and returns its outcome."""
    outbox: Queue[Any] = Queue()  # before Python 3.13, SimpleQueue can sleep for ever past a short timeout
    crew = Crew(outbox.put, remote=True)
    stop_reported = False
    least_pause = LEAST_PAUSE_SECONDS
    with link.aborting_on_error(), ExitStack() as scheduling:
        while True:
            match link.receive():
                case (0, m.End(outcome)):
                    link.send(0, m.Bye())
                    break
                case (0, m.Lost()):
                    outcome = m.pack((None, PcvError("rank 0 died; the same command resumes")))
                    break
                case (0, message):
                    if isinstance(message, m.Configure):  # ranks that share a core take turns to poll
                        least_pause = LEAST_PAUSE_SECONDS * max(1, ranks_a_core(message.ranks_on_node))
                        scheduling.enter_context(long_turns(message.ranks_on_node))
                    crew.handle(message)
                    continue
            if stop.reason and not stop_reported:
                link.send(0, m.Signalled(stop.reason))
                stop_reported = True
            crew.give_back_overdue()
            pause = link.pause(least_pause) if crew.waiting or link.sending else BUSY_PAUSE_SECONDS
            with suppress(Empty):
                link.send(0, outbox.get(timeout=pause))
    crew.close()
    return outcome
