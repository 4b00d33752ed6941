"""What to train next: a plain queue, or one steered by TPE or by early stopping."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from sweep.params import Config, config_key
from sweep.ranking import rank
from sweep.results import State
from sweep.run.ledger import Ledger
from sweep.search.halving import Halving, Stopper
from sweep.search.plan import Plan, Point, PointKey
from sweep.search.sampling import draw
from sweep.store.format import Attempt, fold

if TYPE_CHECKING:
    from sweep.search.tpe import Tpe

Curves = Callable[[Attempt], Mapping[int, float]]
_ASKS = 20  # for a new configuration, before TPE gives way to random draws
_DRAWS = 5000


class Agenda:
    """Trains every point in turn, to the end."""

    def __init__(self, plan: Plan, owed: Sequence[Point], ledger: Ledger, maximize: bool) -> None:
        self._plan, self._ledger, self._maximize = plan, ledger, maximize
        self._queue = deque(owed)
        self._unchosen = plan.unchosen
        self._running: dict[PointKey, Config] = {}
        self._tpe: Tpe | None = None
        self._draws = 0

    def next(self) -> tuple[Point, int | None] | None:
        """A point and the step to train it to; None if there is none until some job ends."""
        if not self._queue and self._unchosen and (config := self._choose()):
            self._add(self._plan.points_of(config))
        if not self._queue:
            return None
        point = self._queue.popleft()
        self._running[point.key] = point.config
        return point, point.steps

    def observe(self, point: Point, step: int, value: float) -> bool:
        """Take a reading, and say whether to stop its trial."""
        return False

    def restart(self, point: Point) -> None:
        """The point's readings so far are withdrawn."""

    def release(self, point: Point, attempt: Attempt) -> None:
        """The point's job has ended, and will not be tried again."""
        self._running.pop(point.key, None)
        if self._tpe and point.seed == self._plan.seeds[0]:
            healthy = attempt.state in (State.COMPLETE, State.STOPPED)
            self._tpe.tell(point.config, attempt.score if healthy else None)

    def look_elsewhere(self) -> None:
        """Jump ahead in the queue: neighbours of a point that failed share most of its values."""
        self._queue.rotate(-(len(self._queue) * 3 // 5))

    def paused(self) -> Iterable[Point]:
        """The points that are left behind once nothing is running and there is no next."""
        return ()

    def _add(self, points: Sequence[Point]) -> None:
        self._queue.extend(points)

    def _choose(self) -> Config | None:
        plan = self._plan
        if self._tpe is None:
            from sweep.search.tpe import Tpe

            self._tpe = Tpe(plan.space, plan.recall.seed, self._maximize)
            for standing in sorted(
                rank(self._ledger.records(), self._maximize), key=lambda s: s.records[0].trial
            ):
                if standing.state not in (State.RUNNING, State.INTERRUPTED):
                    self._tpe.tell(standing.params, standing.score if standing.healthy else None)
        for attempt in range(_ASKS + _DRAWS):
            if attempt < _ASKS:
                config = plan.task.resolve(self._tpe.ask(list(self._running.values())))
            else:
                self._draws += 1
                config = plan.task.resolve(draw(plan.space, plan.recall.seed, self._draws))
            if not self._ledger.has_config(config_key(config)):
                self._unchosen -= 1
                return config
        self._unchosen = 0  # the study holds the whole space
        return None


class _EarlyStopping(Agenda):
    """Decides on a configuration's first seed. Its other seeds wait until that one is complete."""

    def __init__(self, plan: Plan, owed: Sequence[Point], ledger: Ledger, maximize: bool) -> None:
        super().__init__(plan, [], ledger, maximize)
        self._followers: dict[str, list[Point]] = {}
        self._add(owed)

    def release(self, point: Point, attempt: Attempt) -> None:
        super().release(point, attempt)
        if attempt.state is State.COMPLETE:
            self._queue.extend(self._followers.pop(point.key[0], []))

    def _leads(self, point: Point) -> bool:
        return point.seed == self._plan.seeds[0]

    def _add(self, points: Sequence[Point]) -> None:
        for point in points:
            leader = Point(point.config, self._plan.seeds[0], point.steps)
            if self._leads(point) or self._ledger.is_complete(leader):
                self._queue.append(point)
            else:
                self._followers.setdefault(point.key[0], []).append(point)


class Rungs(_EarlyStopping):
    """Early stopping of trials that can be paused and continued."""

    def __init__(
        self, plan: Plan, owed: Sequence[Point], ledger: Ledger, maximize: bool, curves: Curves
    ) -> None:
        super().__init__(plan, [point for point in owed if point.seed != plan.seeds[0]], ledger, maximize)
        self._steps = plan.steps or 1
        self._points = {point.key: point for point in [*owed, *plan.points] if self._leads(point)}
        self._halving = Halving(list(self._points), self._steps, plan.eval_every or 1, maximize)
        open_keys = {point.key for point in owed}
        for key, point in self._points.items():
            if attempts := ledger.attempts(key):
                complete = ledger.is_complete(point)
                for step, value in curves(fold(attempts)[1]).items():
                    # A trial that was killed after its last reading has yet to finish.
                    if step < self._steps or complete:
                        self._halving.observe(key, step, value)
                self._halving.release(key, ended=key not in open_keys and not complete)

    def next(self) -> tuple[Point, int | None] | None:
        if choice := self._halving.next():
            return self._points[choice[0]], choice[1]
        return super().next()

    def observe(self, point: Point, step: int, value: float) -> bool:
        if self._leads(point):
            self._halving.observe(point.key, step, value)
        return False

    def release(self, point: Point, attempt: Attempt) -> None:
        super().release(point, attempt)
        if self._leads(point):
            self._halving.release(point.key, ended=attempt.state in (State.DIVERGED, State.FAILED))

    def paused(self) -> Iterable[Point]:
        for point in self._points.values():
            attempts = self._ledger.attempts(point.key)
            if attempts and attempts[-1].state is State.INTERRUPTED and not self._ledger.is_complete(point):
                yield point


class Cutoffs(_EarlyStopping):
    """Early stopping of trials that cannot be paused, or whose rivals are not known in advance."""

    def __init__(
        self, plan: Plan, owed: Sequence[Point], ledger: Ledger, maximize: bool, curves: Curves
    ) -> None:
        self._stopper = Stopper(plan.steps, maximize)
        stopped = set()
        for point in plan.points:
            attempts = ledger.attempts(point.key)
            if point.seed != plan.seeds[0] or not attempts or (attempts[-1].budget or 0) < (point.steps or 0):
                continue
            if attempts[-1].state in (State.COMPLETE, State.STOPPED):
                for step, value in curves(attempts[-1]).items():
                    self._stopper.observe(point.key, step, value)
            if attempts[-1].state is State.COMPLETE:
                self._stopper.finish(point.key)
            elif attempts[-1].state is State.STOPPED:
                stopped.add(point.key)
        # In a grid's own order results often improve steadily, and each new leader would run to its end.
        mixed = sorted(owed, key=lambda point: hashlib.sha256(point.key[0].encode()).digest())
        super().__init__(plan, [point for point in mixed if point.key not in stopped], ledger, maximize)

    def observe(self, point: Point, step: int, value: float) -> bool:
        return self._leads(point) and self._stopper.observe(point.key, step, value)

    def restart(self, point: Point) -> None:
        self._stopper.forget(point.key)

    def release(self, point: Point, attempt: Attempt) -> None:
        super().release(point, attempt)
        if attempt.state is State.COMPLETE:
            self._stopper.finish(point.key)
        elif attempt.state is not State.STOPPED:
            self._stopper.forget(point.key)
