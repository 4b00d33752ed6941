"""The outcome of a sweep, a record a point, wherever it was read from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from sweep.errors import SweepError
from sweep.params import Config, Param


class State(StrEnum):
    RUNNING = "running"
    COMPLETE = "complete"
    STOPPED = "stopped"  # early
    DIVERGED = "diverged"
    FAILED = "failed"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True, slots=True)
class Record:
    """One point (a configuration and a seed), with all its attempts folded together."""

    trial: int
    state: State
    params: Config
    seed: int | None = None
    score: float | None = None  # the best finite value of the metric
    step: int | None = None  # of the last reading
    budget: int | None = None  # the steps asked for, where known
    seconds: float | None = None
    cause: str = ""  # why it failed or diverged
    spelled: Mapping[str, str] = field(default_factory=dict)  # values that were typed otherwise than shown


@dataclass(frozen=True)
class Origin:
    """What one of our own studies knows beyond its results: enough to say what to run next."""

    study: str  # as it is typed after --study
    kind: str  # `Task.kind`
    task: Mapping[str, str]  # `Description.shown`
    params: Sequence[Param]  # empty for own code
    steps: int | None
    repeats: int
    takes_seed: bool
    takes_steps: bool
    baseline: float | None
    last_kind: str = "grid"  # the search that `sweep run KIND --study NAME` would resume


@dataclass(frozen=True)
class Results:
    name: str
    metric: str
    maximize: bool
    records: Sequence[Record]
    origin: Origin | None = None  # None for other people's logs and studies

    def record(self, trial: int) -> Record:
        for record in self.records:
            if record.trial == trial:
                return record
        raise SweepError(f"study {self.name!r} has no trial {trial}. `sweep status` lists them.")
