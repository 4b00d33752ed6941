"""From a request to the points that it asks for, trained or not."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from sweep.errors import SweepError
from sweep.params import Config, config_key, show
from sweep.phrases import counted
from sweep.ranking import Standing
from sweep.search.recall import Recall, Request, Top, complete
from sweep.search.sampling import draw, grid
from sweep.search.space import MAX_POINTS, Axis, Values, parse_axes
from sweep.task import Task

PointKey = tuple[str, int]


@dataclass(frozen=True)
class Point:
    """A resolved configuration and a seed. How far to train it is no part of its identity."""

    config: Config
    seed: int
    steps: int | None = None
    spelled: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def key(self) -> PointKey:
        return config_key(self.config), self.seed


@dataclass(frozen=True)
class Plan:
    task: Task
    recall: Recall  # what the study is to remember
    seeds: Sequence[int]
    steps: int | None
    eval_every: int | None
    space: Mapping[str, Axis] = field(default_factory=dict)
    points: Sequence[Point] = ()
    unchosen: int = 0  # configurations that TPE will choose as results arrive
    notes: Sequence[str] = ()

    def points_of(self, config: Config) -> list[Point]:
        """A point for each seed of a resolved configuration."""
        spelled = {
            name: text
            for name, texts in self._spellings.items()
            if (text := texts.get(repr(config[name]))) is not None
        }
        return [Point(config, seed, self.steps, spelled) for seed in self.seeds]

    @cached_property
    def _spellings(self) -> dict[str, dict[str, str]]:
        return {
            name: {repr(v): text for v, text in zip(axis.values, axis.texts, strict=True) if text != show(v)}
            for name, axis in self.space.items()
            if isinstance(axis, Values) and axis.texts
        }


def make_plan(
    request: Request,
    task: Task,
    before: Recall | None,
    standings: Sequence[Standing],
    chosen_by: Mapping[str, str],
) -> Plan:
    """`chosen_by` maps the key of each configuration in the study to the search kind that chose it."""
    recall, kept = complete(request, task, before, standings)
    seeds = range(recall.seed, recall.seed + recall.repeats) if task.takes_seed else [0]
    plan = Plan(
        task,
        recall,
        seeds,
        recall.steps,
        recall.eval_every,
        notes=[f"Kept from the study: {' '.join(kept)}"] if kept else [],
    )
    if request.top:
        return _take_further(plan, request, before, standings)
    search = recall.searches[request.kind]
    plan = replace(plan, space=parse_axes(search.space, task.params))
    wanted = search.trials or 0
    if wanted * len(seeds) > MAX_POINTS:
        raise SweepError(f"--trials times --repeats is above the limit of {MAX_POINTS:,} points. Lower one.")
    configs: Iterable[Config]
    if request.kind == "grid":
        resolved = map(task.resolve, grid(search.space, task.params, len(seeds)))
        configs = {config_key(config): config for config in resolved}.values()
    elif request.kind == "random":
        configs = _random(plan, wanted, chosen_by)
        if len(configs) < wanted:
            note = (
                f"The space holds only {counted(len(configs), 'configuration')} that no other search has "
                f"chosen, not {wanted:,}. Give ranges or more values for more."
            )
            plan = replace(plan, notes=[*plan.notes, note])
    else:
        task.resolve(draw(plan.space, recall.seed, 0))  # refuses what cannot work before anything is written
        configs = [
            standing.params
            for standing in standings
            if chosen_by[config_key(standing.params)] == "tpe" and _lies_in(plan, standing.params)
        ]
        plan = replace(plan, unchosen=max(0, wanted - len(configs)))
    return replace(plan, points=[point for config in configs for point in plan.points_of(config)])


def _random(plan: Plan, wanted: int, chosen_by: Mapping[str, str]) -> list[Config]:
    """The first `wanted` different draws that no other search has chosen."""
    found: dict[str, Config] = {}
    misses = 0
    for index in itertools.count():
        # So many misses in a row would be a freak if even one configuration were left.
        if len(found) == wanted or misses > 1000 + 20 * (len(found) + len(chosen_by)):
            break
        config = plan.task.resolve(draw(plan.space, plan.recall.seed, index))
        key = config_key(config)
        if key in found or chosen_by.get(key, "random") != "random":
            misses += 1
        else:
            found[key], misses = config, 0
    return list(found.values())


def _lies_in(plan: Plan, config: Config) -> bool:
    """Whether the space can give this configuration. An axis with no effect on it may hold any value."""
    if not plan.space.keys() <= config.keys():
        return False
    inside = {
        name: config[name] if config[name] in axis else axis.at(0.5) for name, axis in plan.space.items()
    }
    return config_key(plan.task.resolve(inside)) == config_key(config)


def _take_further(plan: Plan, request: Request, before: Recall | None, standings: Sequence[Standing]) -> Plan:
    healthy = [standing for standing in standings if standing.healthy]
    if before is None or not healthy:
        raise SweepError("--top needs a study with results. Run a search first, or name one with --study.")
    asked = [request.top, request.steps, request.repeats]
    if before.top and list(before.top.request) == asked:
        keys = {config_key(config) for config in before.top.configs}
        best = [standing for standing in standings if config_key(standing.params) in keys]
    else:
        best = healthy[: request.top]
    points = []
    for standing in best:
        # New seeds go as far as the old ones went, and old seeds all go on, or the mean would mix budgets.
        steps = request.steps or max(record.budget or 0 for record in standing.records) or None
        seeds = [record.seed or 0 for record in standing.records]
        fresh = (seed for seed in itertools.count(plan.seeds[0]) if seed not in seeds)
        seeds += list(itertools.islice(fresh, max(0, len(plan.seeds) - len(seeds))))
        points += [Point(standing.params, seed, steps, standing.records[0].spelled) for seed in seeds]
    recall = replace(before, top=Top(asked, [standing.params for standing in best]))
    return replace(plan, recall=recall, points=points)
