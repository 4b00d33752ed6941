"""The contract between the orchestrator and anything it trains: `train(trial)`."""

import math
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, SupportsFloat

from sweep.errors import SweepError
from sweep.params import Config


class Diverged(BaseException):
    """Ends a trial as diverged, keeping its curve. Not an `Exception`, so `except Exception` lets it by."""


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole and on disk."""
    partial = path.with_name(path.name + ".partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except BaseException as error:
        with suppress(OSError):
            partial.unlink()
        if isinstance(error, OSError) and error.filename in (None, str(partial)):
            error.filename = str(path)
        raise


@dataclass
class Trial:
    """One point of a sweep, as the code that trains it sees it."""

    params: Config
    dir: Path  # this trial's own folder
    seed: int = 0
    device: str = "cpu"  # or "cuda": a worker sees only its own GPU
    steps: int | None = None  # how far to train, if the sweep says
    eval_every: int | None = None
    metric: str = "val_loss"
    spelled: Mapping[str, str] = field(default_factory=dict)  # values as they were typed, for commands
    settings: Mapping[str, Any] = field(default_factory=dict)  # `Task.settings`
    data: Path | None = None  # the folder that `Task.prepare` returned
    send: Callable[[dict[str, Any]], None] = field(default=lambda event: None, repr=False)
    last_step: int | None = field(default=None, init=False)  # of the last reading of `metric`

    def log(self, step: int | None = None, /, **metrics: SupportsFloat) -> None:
        """Record metrics at a step, as in `trial.log(200, val_loss=1.9, train_loss=1.7)`.

        Without a step, readings are numbered from 1. A NaN or infinite loss ends the trial as diverged.
        """
        values = {name: _number(name, value) for name, value in metrics.items()}
        at = values.pop("step", None) if step is None else _number("step", step)
        if at is None:
            at = (self.last_step or 0) + 1
        if not float(at).is_integer() or not 0 <= at < 2**63:
            raise SweepError(f"trial.log got the step {at}: it must be a whole number, 0 or more.")
        if self.metric in values:
            if at < (self.last_step or 0):
                raise SweepError(
                    f"trial.log got {self.metric} at step {int(at)} after step {self.last_step}. "
                    "Count steps over the whole run, or leave the step out to have readings numbered."
                )
            self.last_step = int(at)
        self.send({"event": "reading", "step": int(at), "values": values})
        for name, value in values.items():
            if not math.isfinite(value) and (name == self.metric or name.endswith("loss")):
                raise Diverged(f"{name} was {value} at step {int(at)}")

    def note(self, text: str) -> None:
        """Tell the person who runs the sweep something. Notes that start alike are shown once a run."""
        self.send({"event": "note", "text": text})

    @contextmanager
    def save(self, name: str) -> Iterator[IO[bytes]]:
        """Write `dir/name` atomically. On a cluster the file also travels back to the study."""
        with atomic_write(self.dir / name) as file:
            yield file
        self.send({"event": "saved", "name": name})


def _number(name: str, value: SupportsFloat) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, RuntimeError):
        raise SweepError(f"trial.log got {name}={value!r:.60}: it must be one number.") from None
