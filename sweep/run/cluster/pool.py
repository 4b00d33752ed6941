"""The pool of a cluster: it keeps as many seats as there is work and room for, and talks to them."""

import itertools
import queue
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sweep.errors import SweepError
from sweep.run.cluster.claim import Allotment, Claim, allot
from sweep.run.cluster.nodes import Cluster, last_line
from sweep.run.cluster.own_code import OwnCode
from sweep.run.cluster.parcel import Parcel
from sweep.run.cluster.returns import Inbox
from sweep.run.cluster.seat import Errand, Place
from sweep.run.guard import GRACE
from sweep.run.placement import Machines, Needs
from sweep.run.pool import Event, Job, Outcome, Program

MOST_PENDING = 128  # requests that wait with Ray for room, or for a node to join
IDLE_SECONDS = 30  # without a trial waiting, after which spare seats go back to the cluster
PATIENCE = 15  # seconds without any seat before the user is told
_REHIRE_SECONDS = 1
_TURN_SECONDS = 0.25  # spent on replies before the coordinator gets its turn


def open_pool(
    address: str,
    say: Callable[[str], None],
    program: Program,
    machines: Machines,
    needs: Needs,
    saves: Sequence[str],
    code: OwnCode | None,
) -> "RayPool":
    cluster = Cluster(address, say, program)
    allotment = allot(list(cluster.nodes.values()), machines, needs)
    for warning in allotment.warnings:
        say(f"WARNING: {warning}")
    say(allotment.reason)
    return RayPool(cluster, allotment, say, saves, code)


@dataclass
class _Work:
    ticket: int
    trial: int
    inbox: Inbox
    cancelled: bool = False


@dataclass(eq=False)
class _Seat:
    actor: Any
    claim: Claim
    place: Place | None = None  # until Ray has found room
    work: _Work | None = None


class RayPool:
    def __init__(
        self,
        cluster: Cluster,
        allotment: Allotment,
        say: Callable[[str], None],
        saves: Sequence[str],
        code: OwnCode | None,
    ) -> None:
        self._cluster, self._say, self._saves, self._code = cluster, say, saves, code
        self._claim, self._most = allotment.claim, allotment.most
        self._seats: set[_Seat] = set()
        self._pending: set[_Seat] = set()
        self._idle: deque[_Seat] = deque()
        self._reserved: deque[_Seat] = deque()
        self._running: dict[int, _Seat] = {}
        self._replies: queue.SimpleQueue[tuple[_Seat, Future[Any]]] = queue.SimpleQueue()
        self._tickets = itertools.count()
        self._data: Parcel | None = None
        self._packed: tuple[object, Parcel] | None = None
        self._wanted = self._seated = (
            time.monotonic()
        )  # when a seat was last asked for in vain, and last held
        self._failed = self._failing_since = 0.0  # when a seat last failed to open, and the first in a row
        self._complained = False
        self._pack_code()
        self._hire()

    def supply(self, data: str | None) -> None:
        if data:
            self._data = Parcel.pack({file.name: file for file in Path(data).iterdir() if file.is_file()})

    def reserve(self, alone: bool) -> bool:
        # The last to have worked is the likeliest to be warm.
        seat = next((seat for seat in reversed(self._idle) if not alone or self._is_alone(seat)), None)
        if seat:
            self._idle.remove(seat)
            self._reserved.append(seat)
            return True
        self._wanted = time.monotonic()
        if alone:
            self._make_room()
        else:
            self._hire()
        return False

    def unreserve(self) -> None:
        self._idle.append(self._reserved.pop())

    def start(self, job: Job) -> str:
        seat = self._running[job.trial] = self._reserved.popleft()
        seat.work = _Work(next(self._tickets), job.trial, Inbox(Path(job.dir), Path(job.log)))
        saves = {name: Path(job.dir, name) for name in self._saves if Path(job.dir, name).exists()}
        errand = Errand(
            ticket=seat.work.ticket,
            job=job,
            data=self._data,
            saves=Parcel.pack(saves) if saves else None,
            code=self._pack_code(),
            cwd=str(self._code.cwd) if self._code else "",
        )
        self._expect(seat, seat.actor.start.remote(errand))
        return self._where(seat)

    def cancel(self, trial: int) -> None:
        if (seat := self._running.get(trial)) and seat.work:
            seat.work.cancelled = True
            seat.actor.cancel.remote(seat.work.ticket)

    def poll(self, timeout: float) -> list[tuple[int, Event]]:
        events: list[tuple[int, Event]] = []
        deadline = time.monotonic() + _TURN_SECONDS
        try:
            events += self._handle(*self._replies.get(timeout=timeout))
            while time.monotonic() < deadline:
                events += self._handle(*self._replies.get_nowait())
        except queue.Empty:
            pass
        self._tend()
        return events

    def close(self) -> None:
        for seat in list(self._pending):
            self._dismiss(seat)
        wait([seat.actor.leave.remote().future() for seat in self._seats], GRACE + 2)
        for seat in list(self._seats):
            self._dismiss(seat)

    def _hire(self) -> None:
        making_room = any(seat.claim != self._claim for seat in self._pending)
        if not making_room and time.monotonic() - self._failed > _REHIRE_SECONDS:
            for _ in range(min(self._most - len(self._seats), MOST_PENDING - len(self._pending))):
                self._request(self._claim)

    def _make_room(self) -> None:
        """Trade the seats that have no work for one with a device to itself."""
        for seat in [seat for seat in (*self._idle, *self._pending) if not self._is_alone(seat)]:
            self._dismiss(seat)
        if not self._pending and len(self._seats) < self._most:
            self._request(self._whole_device())

    def _request(self, claim: Claim) -> None:
        actor, opened = self._cluster.hire(claim)
        seat = _Seat(actor, claim)
        self._seats.add(seat)
        self._pending.add(seat)
        self._expect(seat, opened)

    def _whole_device(self) -> Claim:
        return self._claim.alone(list(self._cluster.nodes.values()))

    def _is_alone(self, seat: _Seat) -> bool:
        return self._most == 1 or seat.claim == self._whole_device()

    def _dismiss(self, seat: _Seat) -> None:
        self._seats.remove(seat)
        self._pending.discard(seat)
        if seat in self._idle:
            self._idle.remove(seat)
        if seat.work:
            seat.work.inbox.abandon()
        self._cluster.dismiss(seat.actor)

    def _tend(self) -> None:
        self._cluster.survey()
        now = time.monotonic()
        for seat in [seat for seat in self._idle if seat.place and seat.place.node in self._cluster.gone]:
            self._dismiss(seat)
        for seat in [seat for seat in self._pending if seat.claim != self._claim]:
            if not self._is_alone(seat):  # the node that it was measured for has gone
                self._dismiss(seat)
        if now - self._wanted > IDLE_SECONDS:
            # One stays, because the coordinator looks for work only when it has a slot.
            for seat in [*self._pending, *list(self._idle)[:-1]]:
                self._dismiss(seat)
        if len(self._seats) > len(self._pending):
            self._seated, self._complained = now, False
        elif now - self._seated > PATIENCE and not self._complained:
            self._complained = True
            self._say(
                f"Waiting for the cluster to have room for a worker of {self._claim} (see `ray status`)."
            )

    def _expect(self, seat: _Seat, reference: Any) -> None:
        reference.future().add_done_callback(lambda reply: self._replies.put((seat, reply)))

    def _handle(self, seat: _Seat, reply: Future[Any]) -> list[tuple[int, Event]]:
        if seat not in self._seats:
            return []
        work = seat.work
        if work is None:
            self._opened(seat, reply)
            return []
        if error := reply.exception():
            full = getattr(error, "cause", None)
            events = [
                self._lose(seat, last_line(error), full.strerror if isinstance(full, OSError) else None)
            ]
        else:
            events = work.inbox.receive(reply.result())
        if not events or events[-1]["event"] != "ended":
            self._expect(seat, seat.actor.more.remote())
            return [] if work.cancelled else [(work.trial, event) for event in events]
        if self._saves and events[-1]["outcome"] == Outcome.DISK_FULL:  # the node's disk, not the study's
            events[-1] = self._lose(seat, "", "its disk is full")
        events[-1]["shared"] = not self._is_alone(seat)
        if work.cancelled:
            events = [events[-1] | {"outcome": Outcome.CANCELLED, "cause": ""}]
        del self._running[work.trial]
        seat.work = None
        if seat in self._seats:
            self._idle.append(seat)
        return [(work.trial, event) for event in events]

    def _opened(self, seat: _Seat, reply: Future[Any]) -> None:
        if (error := reply.exception()) is None:
            seat.place, self._failing_since = reply.result(), 0.0
            self._pending.remove(seat)
            self._idle.append(seat)
            return
        # A node that died just then, or one that has joined and is about to be barred, explains a few.
        self._dismiss(seat)
        self._failed = time.monotonic()
        self._failing_since = self._failing_since or self._failed
        if self._failed - max(self._failing_since, self._seated) > PATIENCE:
            raise SweepError(f"no worker can start on the cluster: {last_line(error)}. See Ray's logs.")

    def _lose(self, seat: _Seat, detail: str, fault: str | None) -> Event:
        """The end of a job whose seat is lost. `fault` is one that its node will have again."""
        node = seat.place.node if seat.place else ""
        if fault:
            self._cluster.bar(node, fault)
        # Idle seats beside it have probably gone too, and each would cost the trial another try.
        for other in [seat, *(other for other in self._idle if other.place and other.place.node == node)]:
            self._dismiss(other)
        cause = f"its worker on {self._where(seat)} was lost ({fault or detail})"
        return {"event": "ended", "outcome": Outcome.LOST, "cause": cause}

    def _where(self, seat: _Seat) -> str:
        place = seat.place or Place("", "")
        return self._cluster.name(place.node) + (f" gpu {place.gpu}" if place.gpu else "")

    def _pack_code(self) -> Parcel | None:
        """Packed again after an edit, since a trial is recorded with the revision that is on disk."""
        if self._code is None:
            return None
        stamp = [file.stat().st_mtime_ns for file in self._code.named if file.exists()]
        if self._packed is None or self._packed[0] != stamp:
            files = {str(file).lstrip("/"): file for file in self._code.files if file.exists()}
            self._packed = stamp, Parcel.pack(files)
        return self._packed[1]
