"""The interface between the coordinator and its workers, on this machine or on a cluster.

Workers speak in plain JSON events, each a dictionary whose "event" is one of:

    reading   step, values      metrics, from `Trial.log`
    restart                     the readings so far are withdrawn
    note      text              something to tell the user
    saved     name              a file in the trial's folder was replaced
    ended     outcome, cause    the last event of a job; see `Outcome`
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol

from sweep.params import Config

Event = dict[str, Any]


class Outcome(StrEnum):
    DONE = "done"
    DIVERGED = "diverged"
    FAILED = "failed"
    OUT_OF_MEMORY = "out of memory"
    DISK_FULL = "disk full"
    KILLED = "killed"  # by a signal from outside, which may be the system's answer to low memory
    LOST = "lost"  # with its machine: no fault of the trial's
    CANCELLED = "cancelled"  # by `Pool.cancel`


@dataclass(frozen=True)
class Program:
    """What all jobs of a run share."""

    entry: str
    settings: Mapping[str, Any]
    metric: str
    eval_every: int | None
    long_lived: bool  # whether a worker takes one job after another


@dataclass(frozen=True)
class Job:
    trial: int
    params: Config
    spelled: Mapping[str, str]
    seed: int
    steps: int | None
    dir: str  # `Trial.dir`
    log: str  # the file that takes its output
    alone: bool = False  # with no other trial on its device


class Pool(Protocol):
    def supply(self, data: str | None) -> None:
        """Name the folder that all jobs read. Called once, before the first job."""

    def reserve(self, alone: bool) -> bool:
        """Set a slot aside for a later `start`, if there is one to be had."""

    def unreserve(self) -> None:
        """Give back the slot that was reserved last."""

    def start(self, job: Job) -> str:
        """Run a job in the slot that was reserved first. Returns where, in a word or two."""

    def cancel(self, trial: int) -> None:
        """End a job. Its next and last event is `ended`, as cancelled."""

    def poll(self, timeout: float) -> list[tuple[int, Event]]:
        """Events by trial, in order, waiting this long for the first. `ended` also has `shared`:
        whether the job's device could have held other trials."""

    def close(self) -> None:
        """End every process."""
