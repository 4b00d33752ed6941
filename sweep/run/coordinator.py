"""The loop of a run: fill the slots, and write down what the workers say."""

import shutil
import time
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from sweep.errors import TrialsFailed
from sweep.results import State
from sweep.run.agenda import Agenda
from sweep.run.folders import Folders
from sweep.run.ledger import Ledger
from sweep.run.logs import tail
from sweep.run.pool import Event, Job, Outcome, Pool
from sweep.run.progress import Progress, say
from sweep.run.verdict import Fuse, Retry, Strikes
from sweep.search.plan import Point, PointKey
from sweep.store.database import disk_full
from sweep.store.format import Attempt, Memory
from sweep.store.paths import StudyPaths
from sweep.store.writer import Writer
from sweep.task import Task

TICK = 0.25  # seconds: the longest that a reading waits for the disk, or a signal for an answer
_LOW_DISK = 16 * 2**20


@dataclass
class _Running:
    point: Point
    until: int | None
    attempt: Attempt
    since: float = field(default_factory=time.monotonic)
    ending: tuple[State, str] | None = None  # decided by the coordinator, which has cancelled the job
    last_step: int | None = None
    waiting: dict[str, float] = field(default_factory=dict)  # other metrics, for the next evaluation
    fingerprint: int = 0  # of its curve


@dataclass
class Coordinator:
    paths: StudyPaths
    task: Task
    memory: Memory
    search: str
    ledger: Ledger
    writer: Writer
    folders: Folders
    agenda: Agenda
    pool: Pool
    progress: Progress
    fuse: Fuse
    trial_timeout: float | None
    eval_every: int | None

    def __post_init__(self) -> None:
        self.ended: dict[PointKey, Point] = {}
        self._running: dict[int, _Running] = {}
        self._retries: dict[Retry, deque[tuple[Point, int | None]]] = defaultdict(deque)
        self._strikes: dict[int, Strikes] = defaultdict(Strikes)
        self._curves: dict[int, Attempt] = {}  # by fingerprint
        self._first_failure: Attempt | None = None
        self._committed = time.monotonic()
        self._urgent = False  # a trial has begun or ended since the last commit

    def run(self, should_stop: Callable[[], bool]) -> bool:
        """Whether the agenda was finished. However this ends, no trial is left as running."""
        try:
            while not should_stop():
                if self._fill() and not self._running:
                    self._finish()
                    return True
                for trial, event in self.pool.poll(TICK):
                    self._handle(self._running[trial], event)
                self._time_out()
                self.progress.draw()
            return False
        finally:
            for running in list(self._running.values()):
                self._close(running, *(running.ending or (State.INTERRUPTED, "")))
            self.pool.close()
            while not self._commit():
                self.progress.note(f"Waiting for another program to finish reading {self.paths.db}.")

    def _fill(self) -> bool:
        """Start what can be started. True if nothing is left waiting for a slot."""
        jobs = []
        drained = self._is_held()
        while not drained and self.pool.reserve(alone=False):
            again = self._retries[Retry.NOW]
            if (choice := again.popleft() if again else self.agenda.next()) is None:
                self.pool.unreserve()
                while self._retries[Retry.ALONE] and self.pool.reserve(alone=True):
                    jobs.append(self._begin(*self._retries[Retry.ALONE].popleft(), alone=True))
                drained = not self._retries[Retry.ALONE]
                break
            jobs.append(self._begin(*choice, alone=False))
        if self._urgent or time.monotonic() - self._committed > TICK:
            self._commit()
        for job in jobs:
            self.progress.started(self._running[job.trial].attempt, self.pool.start(job))
        return drained

    def _is_held(self) -> bool:
        if self.fuse.proven:
            return False
        return self.fuse.is_blown(any(running.last_step is not None for running in self._running.values()))

    def _begin(self, point: Point, until: int | None, alone: bool) -> Job:
        revision = self.task.revision
        if revision != self.memory.revision:
            self.progress.note(
                "Warning: the code was edited during this run. Trials that start now use the edit."
            )
        earlier = self.ledger.attempts(point.key)
        first, same_revision = not earlier, all(attempt.revision == revision for attempt in earlier[-1:])
        attempt = self.ledger.begin(point, self.writer.next_number, self.search, revision)
        attempt.eval_every = self.eval_every
        folder = self.folders.for_attempt(attempt.trial, first, same_revision)
        resumes = bool(self.task.saves) and same_revision
        self.writer.begin(attempt, keep_curve=resumes)
        if not resumes:
            self.agenda.restart(point)
        self._running[attempt.trial] = _Running(point, until, attempt)
        self._urgent = True
        log = str(self.paths.log(attempt.trial))
        return Job(attempt.trial, point.config, attempt.spelled, point.seed, until, str(folder), log, alone)

    def _handle(self, running: _Running, event: Event) -> None:
        kind = event["event"]
        if kind == "ended":
            self._ended(running, event)
        elif kind == "note":
            self.progress.note(event["text"])
        elif kind == "reading" and not running.ending:
            self._read(running, event["step"], event["values"])
        elif kind == "restart" and not running.ending:
            self.writer.forget_curve(running.attempt)
            self.agenda.restart(running.point)

    def _read(self, running: _Running, step: int, values: dict[str, float]) -> None:
        value = values.pop(self.memory.metric, None)
        if value is None and step != running.last_step:
            running.waiting.update(values)
            return
        self.writer.record(running.attempt, step, value, running.waiting | values)
        running.waiting, running.last_step = {}, step
        if value is not None:
            running.fingerprint = hash((running.fingerprint, step, repr(value)))
            if self.agenda.observe(running.point, step, value):
                self._cancel(running, State.STOPPED, "")

    def _time_out(self) -> None:
        if self.trial_timeout is not None:
            for running in self._running.values():
                if not running.ending and time.monotonic() - running.since > self.trial_timeout:
                    self._cancel(
                        running, State.FAILED, f"timed out after {self.trial_timeout:g} s (--trial-timeout)"
                    )

    def _cancel(self, running: _Running, state: State, cause: str) -> None:
        running.ending = state, cause
        self.pool.cancel(running.attempt.trial)

    def _ended(self, running: _Running, event: Event) -> None:
        attempt, outcome, cause = running.attempt, Outcome(event["outcome"]), event["cause"]
        state = State.FAILED
        if running.ending:
            state, cause = running.ending
        elif outcome is Outcome.DIVERGED:
            state = State.DIVERGED
        elif outcome is Outcome.DONE:
            state, cause = self._done(running)
        elif self._disk_is_full(outcome):
            raise disk_full(self.paths.db)
        else:
            strikes = self._strikes[attempt.trial]
            retry = strikes.judge(outcome, running.last_step, event["shared"], bool(self.task.saves))
            if retry is not Retry.NO:
                how = " alone" if retry is Retry.ALONE else ""
                say(f"trial {attempt.trial}: {cause}. It will be tried again{how}.")
                self._retries[retry].append((running.point, running.until))
                self._close(running, State.INTERRUPTED, cause)
                return
        self._close(running, state, cause)
        self.agenda.release(running.point, attempt)
        self.fuse.add(state is State.FAILED, running.last_step is not None)
        if state is State.FAILED and not self.fuse.proven:
            self._first_failure = self._first_failure or attempt
            self.agenda.look_elsewhere()

    def _done(self, running: _Running) -> tuple[State, str]:
        if running.last_step is None:
            logged = f"it logged {', '.join(running.waiting)}" if running.waiting else "it logged nothing"
            metric = self.memory.metric
            return (
                State.FAILED,
                f"no reading of {metric}: {logged}. Log {metric}, or name another with --metric.",
            )
        if running.until != running.point.steps:
            return State.INTERRUPTED, "paused by early stopping"
        if self.task.saves:  # its checkpoint may already have been further than this run asks
            running.attempt.budget = max(running.attempt.budget or 0, running.last_step)
        twin = self._curves.setdefault(running.fingerprint, running.attempt)
        if twin.params != running.attempt.params and self.task.kind != "model":
            self.progress.note(
                f"Warning: identical curves from trials {twin.trial} and {running.attempt.trial}, whose "
                "parameters differ. Does the code use each of them, and write to a folder of its own?"
            )
        return State.COMPLETE, ""

    def _disk_is_full(self, outcome: Outcome) -> bool:
        """A full disk is no fault of the trial's. Own code may have filled some other disk, though."""
        if outcome is Outcome.DISK_FULL and self.task.saves:
            return True
        return shutil.disk_usage(self.paths.folder).free < _LOW_DISK

    def _close(self, running: _Running, state: State, cause: str) -> None:
        del self._running[running.attempt.trial]
        running.attempt.seconds += time.monotonic() - running.since
        self._settle(running.point, running.attempt, state, cause)

    def _settle(self, point: Point, attempt: Attempt, state: State, cause: str) -> None:
        attempt.state, attempt.cause = state, cause
        self.writer.update(attempt)
        self.progress.ended(attempt)
        self._urgent = True
        if state is not State.INTERRUPTED:
            self.folders.settle(point)
            self.ended[point.key] = point

    def _finish(self) -> None:
        if (failure := self._first_failure) and self._is_held():
            untried = " The rest were not started." if self.agenda.next() else ""
            raise TrialsFailed(
                f"the first {self.fuse.failures} trials all failed.{untried}\n"
                f"Trial {failure.trial}: {failure.cause}\n{tail(self.paths.log(failure.trial))}"
                "Put that right, then run this again with --retry-failed."
            )
        for point in self.agenda.paused():
            self._settle(point, self.ledger.attempts(point.key)[-1], State.STOPPED, "")

    def _commit(self) -> bool:
        self._committed = time.monotonic()
        if not self.writer.commit():
            return False
        if self._urgent:
            self.folders.prune(self.memory.maximize)
        self._urgent = False
        return True
