"""The trials' folders: a fresh one for each attempt of own code, and bounded disk for checkpoints."""

import itertools
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from sweep.params import config_key
from sweep.ranking import rank
from sweep.results import State
from sweep.run.ledger import Ledger
from sweep.search.plan import Point
from sweep.store.paths import StudyPaths
from sweep.task import Task

KEEP = 5  # the best configurations, whose checkpoints and weights stay
_FINISHED = (State.COMPLETE, State.STOPPED, State.DIVERGED)


class Folders:
    """Deletes only the files that a task names in `saves`, and the log of a deleted study."""

    def __init__(
        self, paths: StudyPaths, task: Task, ledger: Ledger, owed: Iterable[Point], top: int
    ) -> None:
        self._paths, self._saves, self._ledger = paths, task.saves, ledger
        self._keep = max(KEEP, top + 3 if top else 0)  # more seeds may drop some of the top below the next
        self._owed = Counter(point.key[0] for point in owed)
        self._holders = {
            config_key(record.params)
            for record in (ledger.records() if task.saves else [])
            if any((paths.trial(record.trial) / name).exists() for name in task.saves)
        }

    def for_attempt(self, trial: int, first: bool, same_revision: bool) -> Path:
        """`Trial.dir`. A point's first attempt may find the files of a deleted study under its number."""
        if first:
            self._paths.log(trial).unlink(missing_ok=True)
        if first or not same_revision:
            self._delete(trial)
        if self._saves:
            return self._paths.trial(trial)
        folders = (self._paths.trial(trial) / f"attempt-{n}" for n in itertools.count(1))
        return next(folder for folder in folders if not folder.exists())

    def settle(self, point: Point) -> None:
        """This run is done with the point."""
        if self._saves:
            self._holders.add(point.key[0])
            self._owed[point.key[0]] -= 1

    def prune(self, maximize: bool) -> None:
        """Call only once the results are on disk: until then a kill would leave these trials unfinished."""
        idle = [config for config in self._holders if self._owed[config] <= 0]
        standings = rank((record for config in idle for record in self._ledger.records_of(config)), maximize)
        for place, standing in enumerate(standings):
            if place >= self._keep or not standing.healthy:
                self._holders.discard(config_key(standing.params))
                for record in standing.records:
                    if record.state in _FINISHED:
                        self._delete(record.trial)

    def _delete(self, trial: int) -> None:
        for name in self._saves:
            for suffix in ("", ".partial"):
                (self._paths.trial(trial) / (name + suffix)).unlink(missing_ok=True)
