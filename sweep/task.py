"""What a study trains: the built-in model on one corpus, one command, or one function."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sweep.params import Config, Param


@dataclass(frozen=True)
class Description:
    """What makes a task's scores comparable, and what is worth saying about it."""

    # Label -> text, both for people: {"data": "cmn.txt, 29,155 pairs", "tokenizer": "word"}.
    shown: Mapping[str, str]
    # Label -> what is compared where the shown text will not do, such as a digest of the data.
    digests: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()  # printed by every run
    baseline: float | None = None  # the score of a unigram model

    @property
    def identity(self) -> dict[str, str]:
        """A run is refused when this differs from its study's."""
        return {**self.shown, **self.digests}


class Task:
    """The base of all tasks. Making one is cheap, and neither imports torch nor writes a file."""

    kind: str  # "model", "command" or "function"
    name: str  # of the study, unless the user gives one
    entry: str  # "module:function", which a worker calls with a `Trial`
    settings: Mapping[str, Any]  # JSON: the keyword arguments that make this task again, from any folder
    revision: str  # changes when the training code does

    params: Sequence[Param] = ()  # none: any name is an axis
    spaces: Mapping[str, Mapping[str, str]] = {}  # search kind -> axis -> SPEC, for a run that gives no axis
    steps: int | None = None  # the default budget
    trials: int = 20  # the default total of a random or TPE search
    takes_seed = True
    takes_steps = True
    # Files that its trials write with `Trial.save`. A task that has any is continued from them, in
    # long-lived workers. They are deleted once a trial is finished and no longer among the best.
    saves: Sequence[str] = ()
    serial_reason = ""  # why its trials should not run side by side, if so

    def describe(self, folder: Path) -> Description:
        """Check and describe the task. `folder` may hold what `prepare` left there; nothing is written."""
        raise NotImplementedError

    def prepare(self, folder: Path) -> Path | None:
        """Write what all trials share under `folder`, once. Returns the folder that becomes `Trial.data`."""
        return None

    def resolve(self, config: Config) -> Config:
        """The whole configuration: defaults filled in, and axes that have no effect set to one value."""
        return config

    def check(self, names: Iterable[str], steps: int | None, repeats: int) -> list[str]:
        """Refuse a run over these axes that cannot work. Returns warnings about one that may not."""
        return []

    def cost(self, config: Config) -> float:
        """The time of one step, in any unit, so that the longest trials can start first."""
        return 1.0

    def gpu_bytes(self, config: Config) -> int | None:
        """An upper estimate of a trial's GPU memory, context included. None: it gets a whole GPU."""
        return None
