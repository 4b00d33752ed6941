"""Workers on this machine."""

import contextlib
import selectors
import socket
from collections import Counter, deque
from collections.abc import Sequence

from sweep.run.pool import Event, Job, Program
from sweep.run.process import Slot, WorkerProcess


class LocalPool:
    def __init__(self, slots: Sequence[Slot], program: Program) -> None:
        self._slots, self._program = slots, program
        self._workers: dict[int, WorkerProcess] = {}  # by index of slot
        self._running: dict[int, int] = {}  # trial -> index of slot
        self._free = set(range(len(slots)))
        self._reserved: deque[list[int]] = deque()
        self._held: dict[int, list[int]] = {}  # trial -> the slots that it keeps from others
        self._sharing = Counter(slot.name for slot in slots)
        self._selector = selectors.DefaultSelector()
        self._data: str | None = None

    def warm(self) -> None:
        """Start the workers now, so that their imports overlap the coordinator's own start."""
        for index in range(len(self._slots) if self._program.long_lived else 0):
            self._spawn(index)

    def supply(self, data: str | None) -> None:
        self._data = data

    def reserve(self, alone: bool) -> bool:
        free: dict[str, list[int]] = {}
        for index in sorted(self._free):
            free.setdefault(self._slots[index].name, []).append(index)
        usable = [group for name, group in free.items() if not alone or len(group) == self._sharing[name]]
        if not usable:
            return False
        emptiest = max(usable, key=lambda group: len(group) / self._sharing[self._slots[group[0]].name])
        self._reserved.append(emptiest if alone else emptiest[:1])
        self._free.difference_update(self._reserved[-1])
        return True

    def unreserve(self) -> None:
        self._free.update(self._reserved.pop())

    def start(self, job: Job) -> str:
        held = self._held[job.trial] = self._reserved.popleft()
        index = self._running[job.trial] = held[0]
        for other in held:
            # Idle workers hold memory too, which a job that needs its device alone must have.
            if other in self._workers and (job.alone or not self._workers[other].ready):
                self._forget(other).close()
        if index not in self._workers:
            self._spawn(index)
        self._workers[index].start(job, self._data)
        return self._slots[index].name

    def cancel(self, trial: int) -> None:
        if trial in self._running:
            self._workers[self._running[trial]].stop()

    def poll(self, timeout: float) -> list[tuple[int, Event]]:
        events = []
        for index in {key.data for key, _ in self._selector.select(timeout)}:
            worker = self._workers[index]
            job = worker.job
            for event in worker.read():
                if job is None:
                    continue
                if event["event"] == "ended":
                    event["shared"] = not job.alone and self._sharing[worker.slot.name] > 1
                    self._free.update(self._held.pop(job.trial))
                    del self._running[job.trial]
                events.append((job.trial, event))
            if not worker.alive:
                self._forget(index)
            elif not worker.talking:
                self._unwatch(worker.channel)
        return events

    def close(self) -> None:
        for worker in self._workers.values():
            worker.stop()
        for index in list(self._workers):
            self._forget(index).close()
        self._selector.close()

    def _spawn(self, index: int) -> None:
        worker = self._workers[index] = WorkerProcess(self._slots[index], self._program)
        for source in (worker.channel, worker.lifeline):
            self._selector.register(source, selectors.EVENT_READ, index)

    def _forget(self, index: int) -> WorkerProcess:
        worker = self._workers.pop(index)
        self._unwatch(worker.channel)
        self._unwatch(worker.lifeline)
        return worker

    def _unwatch(self, source: socket.socket) -> None:
        with contextlib.suppress(KeyError, ValueError):
            self._selector.unregister(source)
