"""One slot on a node: a Ray actor around a local pool of one worker."""

import os
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import ray

from sweep.errors import SweepError
from sweep.run.cluster import installation
from sweep.run.cluster.own_code import files_under
from sweep.run.cluster.parcel import Parcel
from sweep.run.cluster.returns import Batch, Outbox
from sweep.run.cluster.scratch import Scratch
from sweep.run.local import LocalPool
from sweep.run.pool import Job, Program
from sweep.run.process import Slot

STRAYS = "cwd"  # the folder in `Job.dir` for files that own code wrote in its working folder
MOST_STRAY_BYTES = 256 * 2**20
_TICK = 0.1  # seconds: the least between two batches, and the longest that a cancellation waits
_OUTPUT_SECONDS = 1.0  # that output may wait for an event to travel with


@dataclass(frozen=True)
class Place:
    node: str
    gpu: str  # empty for none


@dataclass(frozen=True)
class Errand:
    """A job with all that it needs."""

    ticket: int  # a trial may come to one seat twice; a ticket does not
    job: Job
    data: Parcel | None  # for `Trial.data`
    saves: Parcel | None  # for `Trial.dir`
    code: Parcel | None  # own code, under its absolute paths
    cwd: str  # of the coordinator


class Seat:
    """`start` and then `more` are called one at a time. `cancel` and `leave` come on a second thread."""

    def __init__(self) -> None:
        self._busy = threading.Lock()
        self._cancelled: int | None = None
        self._leaving = False

    def open(self, run: str, program: Program, threads: int, expected: Mapping[str, str | None]) -> Place:
        if problem := installation.problem(expected):
            raise SweepError(problem)
        place = Place(ray.get_runtime_context().get_node_id(), ",".join(map(str, ray.get_gpu_ids())))
        self._scratch = Scratch(f"sweep-{run}-{place.node[:8]}")
        os.chdir(self._scratch.folder)
        # In a command, `python` is the one that has sweep, even where its environment was never activated.
        if (programs := os.path.dirname(sys.executable)) not in os.get_exec_path():
            os.environ["PATH"] = os.pathsep.join([programs, *os.get_exec_path()])
        self._import_path = os.environ.get("PYTHONPATH", "")
        self._pool = LocalPool([Slot("seat", threads, place.gpu)], program)
        _unblock_signals()
        self._pool.warm()
        return place

    def start(self, errand: Errand) -> Batch:
        _unblock_signals()
        self._batches = self._run(errand)
        return self.more()

    def more(self) -> Batch:
        """Waits until there is something to tell."""
        with self._busy:
            return next(self._batches)

    def cancel(self, ticket: int) -> None:
        self._cancelled = ticket

    def leave(self) -> None:
        self._leaving = True
        with self._busy:
            self._pool.close()

    def _run(self, errand: Errand) -> Iterator[Batch]:
        folder = Path(tempfile.mkdtemp(prefix=f"trial-{errand.job.trial}-", dir=self._scratch.folder))
        own, log = folder / "dir", folder / "output.log"
        outbox = Outbox(log)
        if errand.saves:
            errand.saves.unpack(own)
        sent = self._lay_out(errand, folder / "files")
        cwd = Path.cwd()
        if errand.data:
            self._pool.supply(str(self._scratch.once(errand.data.name, errand.data.unpack)))
        self._pool.reserve(alone=False)
        self._pool.start(replace(errand.job, dir=str(own), log=str(log), alone=False))
        ended, told = None, time.monotonic()
        while ended is None:
            if self._leaving or self._cancelled == errand.ticket:
                self._pool.cancel(errand.job.trial)
            for _, event in self._pool.poll(0 if outbox.is_behind else _TICK):
                if event["event"] == "ended":
                    ended = event
                    continue
                if event["event"] == "saved" and (own / event["name"]).resolve().is_relative_to(own):
                    outbox.add_file(os.path.relpath(own / event["name"], own), own / event["name"])
                outbox.add_event(event)
            waited = time.monotonic() - told
            due = (outbox.has_events and waited > _TICK) or (
                waited > _OUTPUT_SECONDS and outbox.unsent_output
            )
            if ended is None and (due or outbox.is_behind):
                yield outbox.take()
                told = time.monotonic()
        if errand.code:
            _collect(outbox, own, cwd, sent)
        outbox.add_event(ended)
        batch = outbox.take()
        while outbox.has_events:
            yield batch
            batch = outbox.take()
        os.chdir(self._scratch.folder)
        shutil.rmtree(folder, ignore_errors=True)
        yield batch

    def _lay_out(self, errand: Errand, root: Path) -> dict[Path, int]:
        """Enter a private copy of own code, as the worker then does. Returns each file's time."""
        if errand.code is None:
            return {}
        shutil.copytree(self._scratch.once(errand.code.name, errand.code.unpack), root)
        cwd = root / errand.cwd.lstrip("/")
        cwd.mkdir(parents=True, exist_ok=True)
        os.chdir(cwd)
        os.environ["PWD"] = str(cwd)
        if errand.data:  # a pickled function, which names the modules that it uses
            os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(cwd), self._import_path]))
        return {file: file.stat().st_mtime_ns for file in files_under(cwd)}


def _unblock_signals() -> None:
    """Ray blocks SIGINT in an actor's threads, and a process started from one would inherit that."""
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


def _collect(outbox: Outbox, own: Path, cwd: Path, sent: Mapping[Path, int]) -> None:
    """All that own code left in its folder and, within a limit, what it wrote in its working folder."""
    for file in sorted(filter(os.path.isfile, own.rglob("*"))):
        outbox.add_file(str(file.relative_to(own)), file)
    strays = [file for file in files_under(cwd) if file.stat().st_mtime_ns != sent.get(file)]
    room = MOST_STRAY_BYTES
    for file in sorted(strays, key=os.path.getsize):
        room -= os.path.getsize(file)
        if room < 0:
            text = (
                f"Not brought back: {file.relative_to(cwd)}. Only {MOST_STRAY_BYTES >> 20} MiB of a trial's "
                "working folder come back from a node; write what you want to keep to {dir}."
            )
            outbox.add_event({"event": "note", "text": text})
            break
        outbox.add_file(str(STRAYS / file.relative_to(cwd)), file)
