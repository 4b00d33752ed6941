"""One run from start to end: check everything, and only then write, train and clean up."""

import math
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace

from sweep.errors import SweepError
from sweep.metric import direction
from sweep.params import is_number
from sweep.phrases import counted, duration
from sweep.ranking import rank, winner
from sweep.results import Record
from sweep.run.admission import admit, is_same_task
from sweep.run.agenda import Agenda, Cutoffs, Rungs
from sweep.run.coordinator import Coordinator
from sweep.run.folders import Folders
from sweep.run.hardware import detect
from sweep.run.ledger import Ledger
from sweep.run.local import LocalPool
from sweep.run.placement import Machines, Needs, place
from sweep.run.pool import Pool, Program
from sweep.run.process import Slot
from sweep.run.progress import Progress, say
from sweep.run.verdict import Fuse
from sweep.search.plan import Plan, Point, make_plan
from sweep.search.recall import Recall, Request
from sweep.search.sampling import draw, grid
from sweep.search.space import parse_axes
from sweep.store import lock
from sweep.store.format import Attempt, Memory
from sweep.store.paths import StudyPaths
from sweep.store.read import read_attempts
from sweep.store.writer import Writer
from sweep.task import Task


@dataclass(frozen=True)
class Order:
    """All that one run is asked to do."""

    task: Task
    paths: StudyPaths
    request: Request
    machines: Machines
    metric: str | None = None
    maximize: bool | None = None
    max_time: float | None = None
    trial_timeout: float | None = None
    accept_change: bool = False
    dry_run: bool = False

    def __post_init__(self) -> None:
        for name, seconds in (("max_time", self.max_time), ("trial_timeout", self.trial_timeout)):
            if seconds is not None and not (is_number(seconds) and seconds > 0):
                raise SweepError(f"{name}={seconds!r} is not a time: it must be a number of seconds above 0.")


@dataclass(frozen=True)
class Summary:
    points: Sequence[tuple[Point, Record | None]]  # all that the run asked for, and where each stands
    failed: Sequence[Record]
    finished: bool  # false after a dry run, or when time ran out


@dataclass(frozen=True)
class _Survey:
    """The study as it is, and what the run will do with it."""

    memory: Memory
    plan: Plan
    attempts: Sequence[Attempt]
    ledger: Ledger
    owed: Sequence[Point]  # in the order to train them
    starts_over: bool  # the study has no result, and takes another task


def launch(order: Order) -> Summary:
    began = time.monotonic()
    paths = order.paths
    with ExitStack() as stack:
        existed = paths.exists()
        if existed and not order.dry_run:
            stack.enter_context(lock.hold(paths))
        survey = _survey(order, existed)
        points = list(survey.plan.points)
        finished = False
        if not order.dry_run:
            pool = stack.enter_context(closing(_pool(order, survey)))
            if not existed:
                stack.enter_context(lock.hold(paths))
                if paths.exists():
                    raise SweepError(
                        f"another run has just made study {paths.name!r}. Run this again to add to it."
                    )
            finished, ended = _train(order, survey, pool, began)
            points = list({point.key: point for point in [*points, *ended]}.values())
    standing = [(point, survey.ledger.record(point.key)) for point in points]
    failed = [record for point, record in standing if record and survey.ledger.has_failed(point)]
    return Summary(standing, failed, finished)


def _survey(order: Order, existed: bool) -> _Survey:
    task, request = order.task, order.request
    old, attempts = read_attempts(order.paths.db) if existed else (None, [])
    ledger = Ledger(attempts)
    metric = order.metric or (old.metric if old and old.kind == task.kind else "val_loss")
    remembered = old.maximize if old and old.metric == metric else None
    maximize = direction(metric, remembered if order.maximize is None else order.maximize)
    if task.kind == "model" and (metric, maximize) != ("val_loss", False):
        raise SweepError("the built-in model minimises val_loss. --metric and --maximize are for own code.")
    # Mistakes in the axes come to light before the slow reading of a corpus.
    (grid if request.kind == "grid" else parse_axes)(request.axes, task.params)
    description = task.describe(order.paths.data)
    memory = Memory(
        kind=task.kind,
        settings=task.settings,
        identity=description.identity,
        shown=description.shown,
        revision=task.revision,
        params=task.params,
        takes_seed=task.takes_seed,
        takes_steps=task.takes_steps,
        baseline=description.baseline,
        metric=metric,
        maximize=maximize,
        recall=Recall(),
    )
    starts_over = False
    if old and ledger.has_result():
        admit(order.paths.name, old, memory, order.accept_change)
    elif old and not is_same_task(old, memory):
        old, ledger, starts_over = None, Ledger([]), True
    standings = rank(ledger.records(), maximize)
    plan = make_plan(request, task, old.recall if old else None, standings, ledger.chosen_by())
    if not (request.axes or request.top or request.early_stop):  # a plain resume leaves nothing half done
        points = {point.key: point for point in plan.points}
        for point in ledger.interrupted():
            if point.key not in points or (point.steps or 0) > (points[point.key].steps or 0):
                points[point.key] = point
        plan = replace(plan, points=list(points.values()))
    warnings = task.check(plan.space or plan.points[0].config, plan.steps, len(plan.seeds))
    # An edit is most likely the fix for whatever failed.
    retry = request.retry_failed or (old is not None and old.revision != memory.revision)
    owed = [point for point in plan.points if ledger.owes(point, retry)]
    owed.sort(key=lambda point: -task.cost(point.config))  # the longest first, so that none runs on alone
    if order.dry_run and plan.unchosen:
        warnings.append("TPE chooses its points as results arrive, so the new ones cannot be listed.")
    for line in [*description.notes, *plan.notes, *warnings, _headline(order, plan, owed)]:
        say(line)
    return _Survey(replace(memory, recall=plan.recall), plan, attempts, ledger, owed, starts_over)


def _headline(order: Order, plan: Plan, owed: Sequence[Point]) -> str:
    unchosen = plan.unchosen * len(plan.seeds)
    total, left = len(plan.points) + unchosen, len(owed) + unchosen
    what = f"the best {order.request.top}" if order.request.top else f"{order.request.kind} search"
    steps = max((point.steps or 0 for point in plan.points), default=plan.steps)
    budget = f" of {counted(steps, 'step')}" if steps else ""
    to_do = f"{'at most ' * order.request.early_stop}{left:,} to train" if left else "nothing to train"
    return (
        f"Study {order.paths.name!r} ({order.paths.db}): {what}, {counted(total, 'point')}{budget}, {to_do}."
    )


def _pool(order: Order, survey: _Survey) -> Pool:
    task, plan = order.task, survey.plan
    program = Program(task.entry, task.settings, survey.memory.metric, plan.eval_every, bool(task.saves))
    jobs = len(survey.owed) + plan.unchosen
    if not jobs:
        return LocalPool([Slot("cpu", 1)], program)
    # TPE may choose anything in its space, which a sample of it stands for.
    configs = [point.config for point in survey.owed]
    configs += [task.resolve(draw(plan.space, 0, index)) for index in range(200 if plan.unchosen else 0)]
    gpu_bytes = max((task.gpu_bytes(config) or 0 for config in configs), default=0) or None
    needs = Needs(task.kind, gpu_bytes, task.serial_reason, jobs * len(plan.seeds) if plan.unchosen else jobs)
    if order.machines.ray:
        from sweep.run.cluster import connect

        return connect(task, program, order.machines, needs)
    placement = place(detect(), order.machines, needs)
    for warning in placement.warnings:
        say(f"WARNING: {warning}")
    say(placement.reason)
    pool = LocalPool(placement.slots, program)
    pool.warm()
    return pool


def _train(order: Order, survey: _Survey, pool: Pool, began: float) -> tuple[bool, Iterable[Point]]:
    paths, task, request = order.paths, order.task, order.request
    memory, plan, ledger, owed = survey.memory, survey.plan, survey.ledger, survey.owed
    with closing(Writer(paths, memory, survey.attempts)) as writer:
        if survey.starts_over:
            writer.clear()
        writer.expect(point.config for point in owed)
        data = task.prepare(paths.data)
        pool.supply(str(data) if data else None)
        paths.mark_as_last_run()
        if not request.early_stop:
            agenda = Agenda(plan, owed, ledger, memory.maximize)
        else:
            stopping = Rungs if task.saves and request.kind != "tpe" else Cutoffs
            agenda = stopping(plan, owed, ledger, memory.maximize, writer.curve)
        best = winner(rank(ledger.records(), memory.maximize))
        progress = Progress(
            plan, owed, memory.metric, memory.maximize, best.score if best else None, request.early_stop
        )
        coordinator = Coordinator(
            paths=paths,
            task=task,
            memory=memory,
            search=request.kind,
            ledger=ledger,
            writer=writer,
            folders=Folders(paths, task, ledger, owed, request.top or 0),
            agenda=agenda,
            pool=pool,
            progress=progress,
            fuse=Fuse(proven=request.retry_failed and best is not None),
            trial_timeout=order.trial_timeout,
            eval_every=plan.eval_every,
        )
        deadline = time.monotonic() + (order.max_time or math.inf)
        with _signals() as caught, progress:
            finished = coordinator.run(lambda: bool(caught) or time.monotonic() > deadline)
    states = Counter(ledger.attempts(key)[-1].state for key in coordinator.ended)
    tally = ", ".join(f"{count:,} {state}" for state, count in states.items()) or "no trial finished"
    took = f"after {duration(time.monotonic() - began)}: {tally}."
    if caught or not finished:
        say(f"{'Interrupted' if caught else 'Out of time (--max-time)'} {took} The same command carries on.")
    elif states:
        say(f"Done {took}")
    if caught:
        raise KeyboardInterrupt
    return finished, coordinator.ended.values()


@contextmanager
def _signals() -> Iterator[list[int]]:
    """Note requests to stop, rather than be torn out of the middle of a write."""
    caught: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as nohup leaves it
        numbers.append(signal.SIGHUP)
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    before = {number: signal.signal(number, lambda number, _: caught.append(number)) for number in numbers}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
