"""What to do about a job that ended badly: try it again, and how, or give up on the whole run."""

from dataclasses import dataclass
from enum import Enum, auto

from sweep.run.pool import Outcome

FIRST_FEW = 3


class Retry(Enum):
    NO = auto()
    NOW = auto()
    ALONE = auto()  # once nothing else wants its device


@dataclass
class Strikes:
    """One point's misfortunes since it last got further."""

    count: int = 0
    step: int = -1

    def judge(self, outcome: Outcome, step: int | None, shared: bool, resumable: bool) -> Retry:
        if outcome is Outcome.OUT_OF_MEMORY:
            return Retry.ALONE if shared else Retry.NO
        if outcome not in (Outcome.KILLED, Outcome.LOST):
            return Retry.NO
        if step is not None and step > self.step:
            self.count, self.step = 0, step
        self.count += 1
        if outcome is Outcome.LOST:  # the limit is for a trial that takes its machine down
            return Retry.NOW if self.count < 5 else Retry.NO
        # A kill by hand looks like one for memory. From a checkpoint, another try costs little.
        tries = 4 if resumable else 2
        if self.count >= tries:
            return Retry.NO
        return Retry.ALONE if shared and self.count == tries - 1 else Retry.NOW


@dataclass
class Fuse:
    """Holds a run back when its first few trials all fail."""

    proven: bool = False  # some trial has worked
    failures: int = 0
    late_failures: int = 0  # after a reading, as when saving at the end fails

    def add(self, failed: bool, had_reading: bool) -> None:
        self.proven |= not failed
        self.failures += failed
        self.late_failures += failed and had_reading

    def is_blown(self, others_are_reading: bool) -> bool:
        if self.proven or self.failures < FIRST_FEW:
            return False
        return self.late_failures >= FIRST_FEW or not others_are_reading
