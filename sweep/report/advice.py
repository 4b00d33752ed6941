"""What to run next: the one step that the findings call for most, as a command where there can be one."""

import itertools
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sweep.params import option_name, show, spell
from sweep.phrases import counted
from sweep.ranking import Standing, seed_noise
from sweep.report.axes import rounded, short
from sweep.report.findings import Kind, Verdict
from sweep.report.findings.axes import CLEAR, lead
from sweep.report.survey import Survey
from sweep.report.values import between, beyond
from sweep.results import State

_TOP, _ENOUGH_SEEDS = 3, 5
_MOST_AXES = 3  # in one suggested grid
_FEWEST = 4  # configurations that can be called a search


@dataclass(frozen=True)
class Advice:
    words: str
    command: str = ""  # none for other people's logs, whose training we cannot start


def advise(survey: Survey, verdict: Verdict) -> Advice:
    if advice := _unfinished(survey):
        return advice
    if survey.winner is None:
        return _rescue(survey)
    for step in (_catch_up, _check, _widen, _regularise, _lengthen, _repeat, _refine, _explore):
        if advice := step(survey, verdict, survey.winner):
            return advice
    return Advice("Nothing here calls for more trials. Use the winner.", _command(survey, "best"))


def _unfinished(survey: Survey) -> Advice | None:
    origin = survey.results.origin
    if not origin:
        return None
    if running := sum(record.state is State.RUNNING for record in survey.records):
        return Advice(f"Wait for the {counted(running, 'running trial')}.", _command(survey, "status"))
    cut = [
        (n, s, r) for n, s in enumerate(survey.standings) for r in s.records if r.state is State.INTERRUPTED
    ]
    if not cut:
        return None
    words = f"Finish the {counted(len(cut), 'interrupted trial')}."
    # More steps or seeds than the study's own can only have been asked for with --top.
    top = max((place + 1 for place, standing, _ in cut if standing.healthy), default=0)
    budget, seeds = max(r.budget or 0 for *_, r in cut), max(len(s.records) for _, s, _ in cut)
    if top and origin.steps and budget > origin.steps:
        return Advice(words, _command(survey, "run grid", "--top", max(top, _TOP), "--steps", budget))
    if top and seeds > origin.repeats:
        return Advice(words, _command(survey, "run grid", "--top", max(top, _TOP), "--repeats", seeds))
    return Advice(words, _command(survey, f"run {origin.last_kind}"))


def _rescue(survey: Survey) -> Advice:
    """No trial is healthy."""
    first = survey.standings[0]
    rate = next((axis for axis in map(survey.axis, first.params) if axis.is_learning_rate), None)
    if first.state is State.DIVERGED and rate and float(rate.values[0]) > 0:
        lower = [rounded(float(rate.values[0]) / factor, 1) for factor in (100, 10)]
        return _grid(survey, "Every trial diverged or failed, so try", first, {rate.name: lower})
    trial = first.counted[0].trial
    if first.state in (State.DIVERGED, State.FAILED):
        return Advice(f"Find out why trial {trial} {first.state}.", _command(survey, "logs", trial))
    return Advice("Report again once a trial has a result.", _command(survey, "status"))


def _catch_up(survey: Survey, verdict: Verdict, winner: Standing) -> Advice | None:
    if not verdict.of(Kind.LONGER):
        return None
    top = 1 + next(n for n, standing in enumerate(survey.standings) if standing is survey.entries[0].standing)
    return _train_for(survey, f"Train the best {top} as long as the winner.", top, winner, factor=1)


def _check(survey: Survey, verdict: Verdict, winner: Standing) -> Advice | None:
    if verdict.of(Kind.UNIGRAM) and not (verdict.of(Kind.IMPROVING) or verdict.of(Kind.EDGE)):
        return Advice("Test the data and the model before sweeping further.", _command(survey, "check"))
    return None


def _widen(survey: Survey, verdict: Verdict, winner: Standing) -> Advice | None:
    """Past the edges; but not toward more capacity while the best overfit."""
    ways = {name: way for finding in verdict.of(Kind.EDGE) for name, way in finding.axes.items()}
    if verdict.of(Kind.OVERFIT):
        ways = {name: way for name, way in ways.items() if way != survey.axis(name).capacity}
    new = {
        name: [value]
        for name, way in list(ways.items())[:_MOST_AXES]
        if name in winner.params and (value := beyond(survey.axis(name), way)) is not None
    }
    return _grid(survey, "Widen the search: try", winner, new) if new else None


def _regularise(survey: Survey, verdict: Verdict, winner: Standing) -> Advice | None:
    """Less capacity than any tried, on an axis where the winner has the least so far. Dropout comes first."""
    if not verdict.of(Kind.OVERFIT):
        return None
    for axis in sorted(map(survey.axis, winner.params), key=lambda axis: axis.capacity):
        way = -axis.capacity
        at_end = way and winner.params[axis.name] == axis.values[::way][-1]
        if at_end and (value := beyond(axis, way)) is not None:
            return _grid(survey, "Lower the capacity: try", winner, {axis.name: [value]})
    return None


def _lengthen(survey: Survey, verdict: Verdict, winner: Standing) -> Advice | None:
    if not verdict.of(Kind.IMPROVING):
        return None
    top, whom = _leaders(survey)
    return _train_for(survey, f"Train {whom} twice as long.", top, winner, factor=2)


def _repeat(survey: Survey, verdict: Verdict, winner: Standing) -> Advice | None:
    """More seeds, until the lead is clear or there have been enough."""
    origin = survey.results.origin
    if origin and not origin.takes_seed:
        return None
    seeds = max(len(standing.records) for standing in survey.standings[:_TOP])
    known = seed_noise(survey.standings) is not None
    if known:
        gain = lead(survey, *survey.entries[:2]) if len(survey.entries) > 1 else None
        if gain is None or gain.p < CLEAR or seeds >= _ENOUGH_SEEDS:
            return None
    top, whom = _leaders(survey)
    aim = "settle the order" if known else "measure the seed noise"
    words = f"Repeat {whom} with {seeds + 2} seeds, to {aim}."
    return Advice(words, _command(survey, "run grid", "--top", top, "--repeats", seeds + 2))


def _refine(survey: Survey, verdict: Verdict, winner: Standing) -> Advice | None:
    """Halfway to the winner's neighbours, on the first axis that is not known to be idle."""
    idle = {name for finding in verdict.of(Kind.FLAT) for name in finding.axes}
    for axis in sorted(survey.axes, key=lambda axis: not axis.is_learning_rate):
        if not axis.ordered or axis.name in idle or axis.name not in winner.params:
            continue
        at = axis.values.index(winner.params[axis.name])
        near = [float(value) for value in axis.values[max(0, at - 1) : at + 2]]
        middles = [between(axis, low, high) for low, high in itertools.pairwise(near)]
        if len(axis.values) < 8 and (new := [value for value in middles if value is not None]):
            return _grid(survey, "Look closer around the winner: try", winner, {axis.name: new})
    return None


def _explore(survey: Survey, verdict: Verdict, winner: Standing) -> Advice | None:
    """Among so few configurations, finding nothing is no reason to stop."""
    if len(survey.standings) >= _FEWEST:
        return None
    words = f"Only {counted(len(survey.standings), 'configuration')} so far: try more"
    origin = survey.results.origin
    if origin and origin.params:
        return Advice(f"{words}.", _command(survey, "run random", "--trials", 2 * _FEWEST))
    return Advice(f"{words} values, or use the winner.", _command(survey, "best"))


def _leaders(survey: Survey) -> tuple[int, str]:
    top = sum(standing.healthy for standing in survey.standings[:_TOP])
    return top, "the winner" if top == 1 else f"the best {top}"


def _train_for(survey: Survey, words: str, top: int, winner: Standing, factor: int) -> Advice | None:
    origin = survey.results.origin
    # A budget is in the units of --steps, which a script need not report its readings in.
    budget = max(record.budget or 0 for record in winner.counted)
    if origin and not (origin.takes_steps and budget):
        return None
    return Advice(words, _command(survey, "run grid", "--top", top, "--steps", factor * budget))


def _grid(survey: Survey, opening: str, base: Standing, new: Mapping[str, Sequence[float]]) -> Advice:
    """New values beside `base`'s own. All are spelt out, since the study may hold others fixed."""
    origin = survey.results.origin
    options: list[str] = []
    for name in dict.fromkeys([*new, *(axis.name for axis in survey.axes if axis.name in base.params)]):
        own = spell(name, base.params, base.records[0].spelled)
        texts = [repr(value) if origin and not origin.params else show(value) for value in new.get(name, ())]
        if name not in new or (len(new) > 1 and base.healthy):
            texts.insert(0, own)
        spec = ",".join(texts)
        options += [option_name(name), spec] if origin and origin.params else ["-p", f"{name}={spec}"]
    tries = " and ".join(f"{name} {' and '.join(map(short, values))}" for name, values in new.items())
    rest = ", with the winner's other values" if base.healthy and len(options) > 2 * len(new) else ""
    return Advice(f"{opening} {tries}{rest}.", _command(survey, "run grid", *options))


def _command(survey: Survey, verb: str, *options: object) -> str:
    origin = survey.results.origin
    return f"sweep {verb} " + shlex.join(["--study", origin.study, *map(str, options)]) if origin else ""
