"""A study's points as a run sees them: what each has reached, and what is still owed."""

from collections.abc import Sequence
from dataclasses import replace

from sweep.params import config_key
from sweep.results import Record, State
from sweep.search.plan import Point, PointKey
from sweep.store.format import Attempt, by_point, fold


class Ledger:
    def __init__(self, attempts: Sequence[Attempt]) -> None:
        self._points: dict[str, dict[int, list[Attempt]]] = {}  # configuration -> seed -> attempts
        for point in by_point(attempts):
            self._points.setdefault(config_key(point[0].params), {})[point[0].seed] = point

    def attempts(self, key: PointKey) -> list[Attempt]:
        return self._points.get(key[0], {}).get(key[1], [])

    def record(self, key: PointKey) -> Record | None:
        attempts = self.attempts(key)
        return fold(attempts)[0] if attempts else None

    def records_of(self, config: str) -> list[Record]:
        return [fold(attempts)[0] for attempts in self._points.get(config, {}).values()]

    def records(self) -> list[Record]:
        return [record for config in self._points for record in self.records_of(config)]

    def chosen_by(self) -> dict[str, str]:
        """The search kind that brought each configuration into the study."""
        return {config: next(iter(seeds.values()))[0].search for config, seeds in self._points.items()}

    def interrupted(self) -> list[Point]:
        """The points that some run left unfinished, each with the steps that it was going for."""
        last = (attempts[-1] for seeds in self._points.values() for attempts in seeds.values())
        return [Point(a.params, a.seed, a.budget, a.spelled) for a in last if a.state is State.INTERRUPTED]

    def has_config(self, config: str) -> bool:
        return config in self._points

    def has_result(self) -> bool:
        return any(
            record.state is State.DIVERGED or (record.score is not None and record.state is not State.FAILED)
            for record in self.records()
        )

    def has_failed(self, point: Point) -> bool:
        attempts = self.attempts(point.key)
        return bool(attempts) and attempts[-1].state is State.FAILED and not self.is_complete(point)

    def is_complete(self, point: Point) -> bool:
        return any(
            attempt.state is State.COMPLETE and (attempt.budget or 0) >= (point.steps or 0)
            for attempt in self.attempts(point.key)
        )

    def owes(self, point: Point, retry_failed: bool) -> bool:
        """Whether the point is yet to be trained as far as it asks."""
        attempts = self.attempts(point.key)
        if not attempts:
            return True
        if attempts[-1].state is State.DIVERGED or self.is_complete(point):
            return False
        return retry_failed or attempts[-1].state is not State.FAILED

    def begin(self, point: Point, number: int, search: str, revision: str) -> Attempt:
        """The point's interrupted attempt, or else a new one that takes `number`."""
        attempts = self._points.setdefault(point.key[0], {}).setdefault(point.seed, [])
        if not attempts:
            attempts.append(Attempt(number, number, point.config, point.seed, search=search))
        elif attempts[-1].state is not State.INTERRUPTED:
            attempts.append(replace(attempts[-1], number=number, score=None, step=None, seconds=0.0))
        attempt = attempts[-1]
        attempt.state, attempt.cause, attempt.budget = State.RUNNING, "", point.steps
        attempt.revision, attempt.spelled = revision, point.spelled or attempt.spelled
        return attempt
