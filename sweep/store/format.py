"""What `sweep` keeps in Optuna's user attributes. docs/architecture.md describes the format."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from sweep.errors import SweepError
from sweep.params import Config, Param
from sweep.results import Record, State
from sweep.search.recall import Recall

VERSION = 1
OPTUNA_SCHEMA = "v3.2.0.a"  # Optuna's own name for the tables that the writer fills
KEY = "sweep"  # of the study's attribute (a Memory) and of each trial's (an Attempt)
METRICS_KEY = "sweep:metrics"  # of a trial's other measurements: name -> a number or null for each reading

OPTUNA_STATES = {
    State.RUNNING: "RUNNING",
    State.INTERRUPTED: "WAITING",
    State.COMPLETE: "COMPLETE",
    State.STOPPED: "PRUNED",
    State.DIVERGED: "FAIL",
    State.FAILED: "FAIL",
}


@dataclass(frozen=True)
class Memory:
    """A study's task and settings."""

    kind: str
    settings: Mapping[str, Any]
    identity: Mapping[str, str]
    shown: Mapping[str, str]
    revision: str
    params: Sequence[Param]
    takes_seed: bool
    takes_steps: bool
    baseline: float | None
    metric: str
    maximize: bool
    recall: Recall

    def to_json(self) -> str:
        return json.dumps({"format": VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str, where: str) -> "Memory":
        stored = json.loads(text)
        if (version := stored.pop("format")) > VERSION:
            raise SweepError(
                f"{where} was written by a newer version of sweep (format {version}; this one reads "
                f"up to {VERSION}). Upgrade sweep to open it. It has not been changed."
            )
        params = [
            Param(**{**param, "aliases": tuple(param["aliases"]), "choices": tuple(param["choices"])})
            for param in stored["params"]
        ]
        return cls(**{**stored, "params": params, "recall": Recall.from_json(stored["recall"])})


@dataclass
class Attempt:
    """One Optuna trial. Optuna freezes finished trials, so a point that goes on gets another."""

    number: int  # Optuna's
    trial: int  # the point's: the number of its first attempt
    params: Config  # exact; Optuna's own parameter table only mirrors these
    seed: int
    spelled: Mapping[str, str] = field(default_factory=dict)
    search: str = "grid"  # the kind that chose the configuration
    revision: str = ""
    state: State = State.RUNNING
    budget: int | None = None
    score: float | None = None
    step: int | None = None
    seconds: float = 0.0
    cause: str = ""
    eval_every: int | None = None

    def to_json(self) -> str:
        return json.dumps(vars(self))

    @classmethod
    def from_json(cls, text: str) -> "Attempt":
        attempt = cls(**json.loads(text))
        attempt.state = State(attempt.state)
        return attempt


def by_point(attempts: Iterable[Attempt]) -> list[list[Attempt]]:
    points: dict[int, list[Attempt]] = {}
    for attempt in attempts:
        points.setdefault(attempt.trial, []).append(attempt)
    return list(points.values())


def fold(attempts: Sequence[Attempt]) -> tuple[Record, Attempt]:
    """A point's record, and the attempt that holds its curve.

    Each attempt holds the whole curve so far. One that is under way, or has failed, never hides an
    earlier result that went further.
    """
    shown = last = attempts[-1]
    state, cause = last.state, last.cause
    earlier = next((a for a in attempts[-2::-1] if a.state in (State.COMPLETE, State.STOPPED)), None)
    if earlier and last.state is State.FAILED:
        shown, state, cause = earlier, earlier.state, f"training it further failed: {last.cause}"
    elif (
        earlier
        and last.state not in (State.COMPLETE, State.DIVERGED)
        and (last.step or 0) < (earlier.step or 0)
    ):
        shown = earlier
    seconds = sum(attempt.seconds for attempt in attempts)
    record = Record(
        last.trial,
        state,
        last.params,
        last.seed,
        shown.score,
        shown.step,
        shown.budget,
        seconds,
        cause,
        last.spelled,
    )
    return record, shown
