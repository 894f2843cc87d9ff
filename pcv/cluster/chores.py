"""Work that every rank does once."""

import importlib
import socket
from collections.abc import Callable
from typing import Any, NamedTuple

from pcv.cluster.worker import Worker
from pcv.resources import cpu_model


class Import(NamedTuple):
    modules: list[str]

    def run(self, worker: Worker) -> None:
        for module in self.modules:
            importlib.import_module(module)


class Prepare(NamedTuple):
    warm_up: Callable[[], None]
    check: Callable[[], bool]

    def run(self, worker: Worker) -> None:
        # One rank of a CPU type serves all where nodes share the cache; failing that, one rank of each node does.
        for scope in cpu_model, socket.gethostname:
            if self.check():
                break
            with worker.turn(scope()) as first:
                if first:
                    self.warm_up()
                    return
        self.warm_up()  # only loads now, which would otherwise hold up this rank's first task


class Call(NamedTuple):
    function: Callable[[Worker], Any]

    def run(self, worker: Worker) -> Any:
        return self.function(worker)
