"""Early stopping: which trials deserve more steps, judged by their curves so far."""

import math
from bisect import bisect_left, bisect_right, insort
from collections import deque
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)

GROWTH = 1.5  # each rung is about this much further than the one before
FIRST_SHARE = 0.45  # of the points, at most, pass the first cut; the share then falls as the rungs grow
EARLY_PLACES, LATE_PLACES = 5, 3  # the fewest that a cut has, in the first quarter of the steps and after it
TREND = 0.5  # doublings of the steps for which a curve is expected to keep its present rate
REACH = 0.4  # of its present rate: what a trial could still gain on the leader in each doubling left


@dataclass(frozen=True, slots=True)
class Outlook:
    """Where a curve stands at one step. Lower is better."""

    best: float
    rate: float  # its gain for each doubling of the steps
    left: float  # doublings until the end

    @property
    def expected(self) -> float:
        return self.best - TREND * self.rate * min(1.0, self.left)

    def can_catch(self, leader: "Outlook", pace: float = 0.0) -> bool:
        """A curve that is on a plateau may yet fall at the `pace` of others."""
        return self.expected - REACH * max(self.rate, pace) * self.left <= leader.expected


class Curve:
    """The best value so far at each reading. Lower is better."""

    def __init__(self) -> None:
        self.steps: list[int] = []
        self.bests: list[float] = []

    @property
    def reached(self) -> int:
        return self.steps[-1] if self.steps else -1

    def add(self, step: int, value: float) -> None:
        if step > self.reached and math.isfinite(value):
            self.steps.append(step)
            self.bests.append(min(value, self.bests[-1]) if self.bests else value)

    def outlook(self, step: int, horizon: int) -> Outlook | None:
        """Judged only by the readings up to `step`. None without two of them, which a rate needs."""
        first = bisect_left(self.steps, 1)
        now = bisect_right(self.steps, step) - 1
        if now <= first:
            return None
        # The shorter look back shows a curve that has levelled off.
        earlier = (max(first, bisect_right(self.steps, share * self.steps[now]) - 1) for share in (0.5, 0.7))
        rate = min(
            (self.bests[then] - self.bests[now]) / math.log2(self.steps[now] / self.steps[then])
            for then in earlier
        )
        return Outlook(self.bests[now], rate, math.log2(horizon / step))


def _start(steps: int, eval_every: int) -> tuple[int, int]:
    """The interval of the earliest readings, and the step of the first cut."""
    tick = eval_every if steps >= 16 * eval_every else max(1, round(steps / 32))
    return tick, tick * max(2, math.ceil(steps / 32 / tick))


def rungs(steps: int, eval_every: int) -> list[int]:
    """The steps at which trials are compared, then `steps`. They are evaluation steps where those will do."""
    tick, first = _start(steps, eval_every)
    if first >= steps:
        return [steps]
    count = max(1, round(math.log(steps / first, GROWTH)))
    found = {steps} if tick == eval_every else {tick, steps}  # the first cut needs an earlier reading
    for index in range(count):
        step = first * (steps / first) ** (index / count)
        unit = eval_every if step >= 2 * eval_every else tick
        found.add(min(steps, unit * round(step / unit)))
    return sorted(found)


class Halving(Generic[K]):
    """Successive halving of trials that can be paused and continued.

    How far each trial goes is a function of the curves alone: not of the slots, the timing or any kill.
    A cut therefore waits for its whole rung. So that slots do not wait with it, the leaders of each cut
    are excused from the next one, and run ahead.
    """

    def __init__(self, keys: Sequence[K], steps: int, eval_every: int, maximize: bool) -> None:
        self._sign = -1 if maximize else 1
        self._rungs = rungs(steps, eval_every)
        _, self._first_cut = _start(steps, eval_every)
        self._curves = {key: Curve() for key in keys}
        self._busy: set[K] = set()
        self._ended: set[K] = set()
        self._field = list(keys)  # those not known to have ended, in the order given
        self._owed: dict[K, int] = {}  # the step that each trial has been promised
        self._rung = 0
        self._members: list[K] = []
        self._leaders: list[K] = []
        self._awaited: set[K] = set()
        self._queue: deque[K] = deque()
        self._open(0, self._field, [])

    def observe(self, key: K, step: int, value: float) -> None:
        self._curves[key].add(step, self._sign * value)

    def release(self, key: K, ended: bool = False) -> None:
        """Its job is over, or its stored curve replayed. `ended`: it can never be continued."""
        if ended:
            self._ended.add(key)
        if not self._short_of(key, self._rungs[self._rung]):
            self._awaited.discard(key)
        if key in self._busy:
            self._busy.remove(key)
            self._queue.append(key)

    def next(self) -> tuple[K, int] | None:
        """A point and the step to train it to, or None if there is nothing to do until a job ends."""
        while not self._awaited and self._close():
            pass
        while self._queue:
            key = self._queue.popleft()
            if key not in self._busy and self._short_of(key, self._owed[key]):
                self._busy.add(key)
                return key, self._rungs[bisect_right(self._rungs, self._curves[key].reached)]
        return None

    def _short_of(self, key: K, step: int) -> bool:
        return key not in self._ended and self._curves[key].reached < step

    def _open(self, rung: int, members: list[K], leaders: list[K]) -> None:
        self._rung, self._members, self._leaders = rung, members, leaders
        for keys, index in ((members, rung), (leaders, min(rung + 1, len(self._rungs) - 1))):
            for key in keys:
                self._owed[key] = max(self._owed.get(key, 0), self._rungs[index])
        self._awaited = {k for k in members if k in self._busy or self._short_of(k, self._rungs[rung])}
        self._queue = deque(dict.fromkeys([*leaders, *members, *self._queue]))

    def _close(self) -> bool:
        """Open the next rung, if there is one."""
        step, last = self._rungs[self._rung], self._rungs[-1]
        # An end beyond this rung is not seen yet: whether it has happened by now is a matter of timing.
        lost = {
            key
            for key in self._members
            if key in self._ended and (step == last or self._curves[key].reached < step)
        }
        if lost:
            # Cutting again without them hands their places to the next best.
            self._field = [key for key in self._field if key not in lost]
            self._open(0, self._field, [])
        elif step < last:
            self._open(self._rung + 1, *self._cut(step, last))
        return bool(lost) or step < last

    def _cut(self, step: int, last: int) -> tuple[list[K], list[K]]:
        """Those that go on, in the order given, and the leaders among them."""
        by_name = sorted(self._members, key=repr)  # so that ties fall the same way in any order of keys
        outlooks = {key: o for key in by_name if (o := self._curves[key].outlook(step, last))}
        if not outlooks:
            return self._members, []
        fewest = EARLY_PLACES if 4 * step <= last else LATE_PLACES
        places = max(fewest, math.ceil(len(self._field) * FIRST_SHARE * self._first_cut / step))
        ranked = sorted(outlooks, key=lambda key: outlooks[key].expected)[:places]
        pace = median(outlooks[key].rate for key in ranked)
        contenders = [key for key in ranked if outlooks[key].can_catch(outlooks[ranked[0]], pace)]
        # Those that are best as they stand go on too: a noisy curve has flat stretches, which hide its rate.
        standing = sorted(outlooks, key=lambda key: outlooks[key].best)[: max(1, places // 6)]
        kept = {*contenders, *standing, *self._leaders}
        members = [key for key in self._members if key in kept or key not in outlooks]
        return members, contenders[: max(1, len(contenders) // 4)]


class Stopper:
    """Stops trials that cannot be paused, at the same rungs, once the best trial is out of their reach."""

    def __init__(self, steps: int | None, maximize: bool) -> None:
        self._steps = steps
        self._sign = -1 if maximize else 1
        self._curves: dict[Hashable, Curve] = {}
        self._ranked: list[Curve] = []  # best first
        self._last_step = self._readings = 0  # the most that any finished trial had

    def observe(self, key: Hashable, step: int, value: float) -> bool:
        """Take a reading, and say whether its trial should be stopped now."""
        if not math.isfinite(value):
            self.forget(key)
            return False
        curve = self._curves.setdefault(key, Curve())
        previous = curve.reached
        self._unrank(curve)
        curve.add(step, self._sign * value)
        insort(self._ranked, curve, key=_best)
        return 0 < previous < step and self._hopeless(curve)

    def finish(self, key: Hashable) -> None:
        """The trial ran to its end, which shows how long trials are in the units that they log."""
        if curve := self._curves.get(key):
            self._last_step = max(self._last_step, curve.reached)
            self._readings = max(self._readings, len(curve.steps))

    def forget(self, key: Hashable) -> None:
        """The trial starts afresh, or has diverged or failed: no other is measured against it."""
        if curve := self._curves.pop(key, None):
            self._unrank(curve)

    def _unrank(self, curve: Curve) -> None:
        if curve.steps:
            start = bisect_left(self._ranked, _best(curve), key=_best)
            del self._ranked[self._ranked.index(curve, start)]

    def _hopeless(self, curve: Curve) -> bool:
        # Epochs differ in steps when the batch size is swept, and readings do when their interval is.
        # So progress is counted both ways, and the trial gets the benefit of the doubt.
        (previous, step), count = curve.steps[-2:], len(curve.steps)
        interval = step - previous
        horizon = max(self._last_step, step + (self._readings - count) * interval)
        if not self._readings:
            horizon = self._steps or 0
        if not any(previous < rung <= step < horizon for rung in rungs(horizon, interval)[:-1]):
            return False
        own = curve.outlook(step, horizon)
        rival = next(other for other in self._ranked if other.reached >= step)
        if own is None or rival is curve:
            return False
        theirs = rival.outlook(min(step, rival.steps[:count][-1]), horizon)
        return theirs is not None and own.best > theirs.best and not own.can_catch(theirs)


def _best(curve: Curve) -> float:
    return curve.bests[-1]
