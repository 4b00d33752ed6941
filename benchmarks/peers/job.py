"""The work that a peer is given, and what it hands back."""

import itertools
import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Point = dict[str, Any]


@dataclass(frozen=True)
class Job:
    corpus: str  # a folder of tokens, so that the pairs, the split and the vocabulary are ours
    axes: dict[str, list[Any]]  # the model's main five, and `seed`
    steps: int
    eval_every: int
    device: str

    @property
    def points(self) -> list[Point]:
        return [dict(zip(self.axes, row, strict=True)) for row in itertools.product(*self.axes.values())]


@dataclass(frozen=True)
class Outcome:
    point: Point
    loss: float  # the best validation loss
    seconds: float | None  # in a peer's training loop, evaluations included


def serve(search: Callable[[Job], list[Outcome]]) -> None:
    """Carry out the job named on the command line, and put the outcomes beside it."""
    path = Path(sys.argv[1])
    outcomes = search(Job(**json.loads(path.read_text())))
    path.with_name("outcomes.json").write_text(json.dumps([vars(outcome) for outcome in outcomes]))
