"""The master's books: who holds which task, and who gets the next."""

import itertools
import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from queue import Queue
from typing import Any

from pcv.cluster import files
from pcv.cluster import messages as m
from pcv.cluster.schedule import Schedule
from pcv.cluster.work import Finished, Saved
from pcv.errors import PcvError

QUICK_SECONDS = 0.25  # after a task this short, a worker is dealt one ahead, to hide the round trip
LEAST_PATIENCE_SECONDS = 0.1

Seat = tuple[int, int]  # a rank, and a thread of it


@dataclass(eq=False)
class Round:
    """Tasks for whichever worker is free or, without a schedule, a chore whose task i is for rank i."""

    number: int
    tasks: Sequence[Any]
    schedule: Schedule | None = None
    states: dict[int, Any] = field(default_factory=dict)  # the last save of each unfinished task
    out: int = 0  # tasks in workers' hands
    halted: bool = False


class Dealer:
    """Any thread may call it. What the lead must know comes out of `events`, with its round; values still packed."""

    def __init__(self, hosts: Sequence[str], send: Callable[[int, Any], None]) -> None:
        self.events: Queue[tuple[Round, Finished | Saved | Exception | None]] = Queue()
        self.alive = dict.fromkeys(range(len(hosts)))  # an ordered set
        self.threads = 1
        self._hosts, self._send = hosts, send
        self._lock = threading.RLock()
        self._numbers = itertools.count()
        self._round: Round | None = None
        self._held: dict[Seat, dict[m.Ticket, Round]] = defaultdict(dict)
        self._quick: dict[Seat, float] = {}  # the seconds of its last task
        self._supplied: dict[Seat, float] = {}  # those of them that hold a task ahead
        self._affinity: dict[Hashable, Hashable] = {}
        self._turns: dict[Hashable, list[Seat]] = {}  # the first, then those who wait; empty once it is through
        self._clock_lag = [0.0 if host == hosts[0] else math.inf for host in hosts]

    def start_round(self, tasks: Sequence[Any], states: dict[int, Any]) -> Round:
        costs, affinities = [task.cost for task in tasks], [task.affinity for task in tasks]
        schedule = Schedule(costs, affinities, len(self.alive) * self.threads, self._affinity)
        with self._lock:
            if self._round:
                self.halt(self._round)
            self._round = Round(next(self._numbers), tasks, schedule, states)
            self._deal_to_all()
            return self._round

    def start_chore(self, task: Any, first_rank: int = 0) -> Round:
        """Has each rank run `task` once. A rank is dealt nothing else until it has."""
        with self._lock:
            chore = Round(next(self._numbers), [task] * len(self._hosts))
            for rank in self.alive:
                if rank >= first_rank:
                    self._assign((rank, 0), chore, rank)
            return chore

    def halt(self, round_: Round) -> None:
        """Deals no more of it, and has its running tasks save and end."""
        with self._lock:
            if round_.out and not round_.halted:
                for rank in self.alive:
                    self._send(rank, m.Halt(round_.number))
            round_.halted = True

    def is_over(self, round_: Round) -> bool:
        """No task of it is running or will be, and every event has been taken."""
        with self._lock:
            return not round_.out and (round_.halted or not round_.schedule) and self.events.empty()

    def leeway(self) -> float:
        """For about how many seconds no other rank's worker will run out of work."""
        with self._lock:
            if len(self._supplied) < (len(self.alive) - 1) * self.threads:
                return 0.0
            return min(self._supplied.values(), default=0.0)

    def handle(self, rank: int, message: Any) -> None:
        if isinstance(message, m.AskFile):
            self._send(rank, m.Answer(message.thread, files.serve(message.path, message.offset)))
            return
        with self._lock:
            match message:
                case m.Done() | m.Dropped() | m.Failed():
                    self._settle(rank, message)
                case m.Save(ticket, state):
                    round_ = self._held[rank, ticket.thread][ticket]
                    round_.states[ticket.task] = state
                    self.events.put((round_, Saved(ticket.task, state)))
                case m.AskTurn(thread, key):
                    if self._turns.get(key):
                        self._turns[key].append((rank, thread))
                    else:
                        self._send(rank, m.Answer(thread, key not in self._turns))
                        self._turns.setdefault(key, [(rank, thread)])
                case m.EndTurn(key):
                    self._end_turn(key)
                case m.Lost():
                    self._bury(rank)

    def _settle(self, rank: int, outcome: m.Done | m.Dropped | m.Failed) -> None:
        ticket = outcome.ticket
        seat = rank, ticket.thread
        self._quick.pop(seat, None)
        self._supplied.pop(seat, None)
        if isinstance(outcome, m.Dropped):
            self._take_back(seat, ticket)
            self._deal_to_all()
            return
        round_ = self._held[seat].pop(ticket)
        round_.out -= 1
        round_.states.pop(ticket.task, None)
        if isinstance(outcome, m.Done) and rank and round_.schedule is not None and outcome.seconds < QUICK_SECONDS:
            self._quick[seat] = outcome.seconds
        for thread in range(self.threads) if round_.schedule is None else [ticket.thread]:
            self._deal((rank, thread), 1)
            self._deal((rank, thread), 2)
        event = self._finished(rank, outcome) if isinstance(outcome, m.Done) else self._error(rank, outcome)
        self.events.put((round_, event))

    def _finished(self, rank: int, done: m.Done) -> Finished:
        host = self._hosts[rank]
        if host != self._hosts[0]:  # the quickest message so far gives the best reading of another node's clock
            self._clock_lag[rank] = min(self._clock_lag[rank], time.time() - done.started - done.seconds)
        worker = rank if len(self._hosts) > 1 else done.ticket.thread
        return Finished(done.ticket.task, done.value, worker, host, done.started + self._clock_lag[rank], done.seconds)

    def _error(self, rank: int, failure: m.Failed) -> PcvError:
        place = f" (rank {rank} on {self._hosts[rank]})" if len(self._hosts) > 1 else ""
        error = failure.kind(failure.text + place)
        error.add_note(failure.trace)
        return error

    def _take_back(self, seat: Seat, ticket: m.Ticket) -> None:
        round_ = self._held[seat].pop(ticket)
        round_.out -= 1
        if round_.schedule is not None:
            round_.schedule.put_back(ticket.task)
        self.events.put((round_, None))

    def _bury(self, rank: int) -> None:
        import logging

        logging.getLogger("pcv").warning("rank %d on %s died; the others take over its work", rank, self._hosts[rank])
        del self.alive[rank]
        for thread in range(self.threads):
            self._supplied.pop((rank, thread), None)
            for ticket in list(self._held[rank, thread]):
                self._take_back((rank, thread), ticket)
        for key, seats in self._turns.items():
            if seats and seats[0][0] == rank:
                self._end_turn(key)
        self._deal_to_all()

    def _end_turn(self, key: Hashable) -> None:
        for rank, thread in self._turns[key][1:]:
            self._send(rank, m.Answer(thread, False))
        self._turns[key] = []

    def _deal_to_all(self) -> None:
        if self._round and self._round.halted:  # at a stop, every worker's answer leads here
            return
        for depth, thread, rank in itertools.product((1, 2), range(self.threads), self.alive):
            self._deal((rank, thread), depth)

    def _deal(self, seat: Seat, depth: int) -> None:
        """Gives a worker the first task in its hands or, at depth 2, one ahead."""
        round_ = self._round
        if not round_ or round_.halted or not round_.schedule or len(self._held[seat]) != depth - 1:
            return
        if any(held.schedule is None for held in self._held[seat[0], 0].values()):
            return
        # The last tasks go only to workers that are really free.
        if depth == 2 and (seat not in self._quick or len(round_.schedule) <= 2 * len(self.alive) * self.threads):
            return
        if (index := round_.schedule.take(seat)) is not None:
            patience = None
            if depth == 2:
                self._supplied[seat] = self._quick[seat]
                patience = max(LEAST_PATIENCE_SECONDS, 2 * self._quick[seat])
            self._assign(seat, round_, index, patience)

    def _assign(self, seat: Seat, round_: Round, index: int, patience: float | None = None) -> None:
        rank, thread = seat
        try:
            work = round_.tasks[index], m.unpack(round_.states.get(index))
            sent = m.pack(work) if rank else work
        except Exception as error:
            self.events.put((round_, PcvError(f"a task can't be sent to another rank: {error}")))
            return
        ticket = m.Ticket(round_.number, index, thread)
        self._held[seat][ticket] = round_
        round_.out += 1
        self._send(rank, m.Assign(ticket, sent, patience))
