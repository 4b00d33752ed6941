"""What a study remembers of its runs, and how a new request is completed from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sweep.errors import SweepError, nearest
from sweep.params import Config, spell
from sweep.ranking import Standing, winner
from sweep.results import State
from sweep.search.space import MAX_POINTS, Spec, Values, label, parse_axes
from sweep.task import Task

KINDS = ("grid", "random", "tpe")
EVALUATIONS = 10  # of a trial, unless --eval-every is given


@dataclass(frozen=True)
class Request:
    """One `sweep run`. None means: as the study had it, or else the default."""

    kind: str
    axes: Mapping[str, Spec] = field(default_factory=dict)  # under their stored names
    steps: int | None = None
    eval_every: int | None = None
    trials: int | None = None
    repeats: int | None = None
    top: int | None = None
    seed: int | None = None
    early_stop: bool = False
    retry_failed: bool = False

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise SweepError(f"there is no search {self.kind!r}. {nearest(self.kind, KINDS)}")
        limits = [
            ("--steps", self.steps, 1, 10**12),
            ("--eval-every", self.eval_every, 1, 10**12),
            ("--trials", self.trials, 1, MAX_POINTS),
            ("--repeats", self.repeats, 1, MAX_POINTS),
            ("--top", self.top, 1, MAX_POINTS),
            ("--seed", self.seed, 0, 2**31 - 1),
        ]
        for option, value, low, high in limits:
            if value is not None and not (isinstance(value, int) and low <= value <= high):
                raise SweepError(
                    f"{option} {value} is out of range: it must be a whole number, {low} to {high:,}."
                )
        if self.kind == "grid" and self.trials is not None:
            raise SweepError("a grid trains all its points, so it takes no --trials. Use `sweep run random`.")
        if self.top and (self.axes or self.trials or self.early_stop):
            raise SweepError(
                "--top takes the study's best further: leave out axes, --trials and --early-stop."
            )
        if self.top and not (self.steps or self.repeats):
            raise SweepError(
                "--top needs somewhere to go: add --steps or --repeats, as in --top 3 --repeats 5."
            )


@dataclass(frozen=True)
class Search:
    """The last run of one search kind."""

    given: Mapping[str, Spec]
    space: Mapping[str, Spec]  # with the axes that were left out filled in
    trials: int | None


@dataclass(frozen=True)
class Top:
    """The last --top run. Its choice is kept, since the run itself changes who is best."""

    request: Sequence[int | None]  # top, steps, repeats
    configs: Sequence[Config]


@dataclass(frozen=True)
class Recall:
    steps: int | None = None
    eval_every: int | None = None
    seed: int = 0
    repeats: int = 1
    searches: Mapping[str, Search] = field(default_factory=dict)
    last_kind: str = "grid"
    # Every axis ever searched or given -> the one value that it was last given, or None if it varied.
    fixed: Mapping[str, Spec | None] = field(default_factory=dict)
    top: Top | None = None

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Recall":
        searches = {kind: Search(**search) for kind, search in stored["searches"].items()}
        return cls(**{**stored, "searches": searches, "top": stored["top"] and Top(**stored["top"])})


def complete(
    request: Request, task: Task, before: Recall | None, standings: Sequence[Standing]
) -> tuple[Recall, list[str]]:
    """The settings of this run, and the options that it took from the study rather than the request."""
    if (request.repeats or 1) > 1 and not task.takes_seed:
        raise SweepError("--repeats needs {seed} in the command, or each repeat would be the same run.")
    if request.steps and not task.takes_steps:
        raise SweepError("--steps needs {steps} in the command, or the script would never hear of it.")
    old = before or Recall()
    steps = request.steps or old.steps or task.steps
    now = replace(
        old,
        steps=steps if task.takes_steps else None,
        eval_every=request.eval_every or old.eval_every or (steps and max(1, steps // EVALUATIONS)),
        seed=old.seed if request.seed is None else request.seed,
        repeats=(request.repeats or old.repeats) if task.takes_seed else 1,
    )
    kept = [
        f"--{name.replace('_', '-')} {getattr(now, name)}"
        for name in ("steps", "eval_every", "seed", "repeats")
        if before and getattr(request, name) is None and getattr(now, name) != getattr(Recall(), name)
        if name != "eval_every" or task.kind != "command"  # a script never hears of it
    ]
    if request.top:
        return now, kept
    old = replace(old, fixed=_still_fixed(old.fixed, task, standings))
    search = _search(request, task, old, winner(standings))
    if before and (request.axes or request.kind in old.searches):
        kept += [
            label(name, task.params, spec) for name, spec in search.space.items() if name not in request.axes
        ]
    fixed = dict(old.fixed)
    for name, axis in parse_axes(search.space, task.params).items():
        if not (isinstance(axis, Values) and len(axis.values) == 1):
            fixed[name] = None
        elif name in request.axes:
            fixed[name] = request.axes[name]
    searches = {**old.searches, request.kind: search}
    return replace(now, searches=searches, last_kind=request.kind, fixed=fixed, top=None), kept


def _still_fixed(
    fixed: Mapping[str, Spec | None], task: Task, standings: Sequence[Standing]
) -> dict[str, Spec | None]:
    """Forget a value with which every trial has failed, or a mistyped name could never be taken back."""
    given = parse_axes({name: spec for name, spec in fixed.items() if spec is not None}, task.params)
    spoiled = [
        name
        for name, axis in given.items()
        if {s.state for s in standings if s.params.get(name) in axis} == {State.FAILED}
    ]
    return {**fixed, **dict.fromkeys(spoiled)}


def _search(request: Request, task: Task, old: Recall, best: Standing | None) -> Search:
    last = old.searches.get(request.kind)
    trials = None if request.kind == "grid" else request.trials or (last and last.trials) or task.trials
    # The same command means the same points, even if the winner has changed since.
    if last and (not request.axes or request.axes == last.given):
        return replace(last, trials=trials)
    space = dict(request.axes) or dict(task.spaces.get(request.kind, {}))
    if not space and old.searches:
        space = dict(old.searches[old.last_kind].space)
    if not space:
        raise SweepError("there is nothing to search. Give an axis, as in -p lr=0.01,0.1.")
    for name, spec in old.fixed.items():
        if spec is not None and name not in request.axes:
            space[name] = spec
        elif name not in space and best and name in best.params:
            space[name] = [spell(name, best.params, best.records[0].spelled)]
    return Search(request.axes, space, trials)
