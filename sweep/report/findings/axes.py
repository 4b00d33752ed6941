"""Findings about axes. A test's share of false alarms is divided among the axes that it is tried on."""

import itertools
import math
import statistics
from collections.abc import Iterator, Sequence

import numpy as np

from sweep.params import config_key
from sweep.phrases import counted
from sweep.ranking import noise_pool, seed_noise
from sweep.report.axes import Axis, short
from sweep.report.findings.effects import Effects, Estimate, Term
from sweep.report.findings.finding import Finding, Kind
from sweep.report.survey import Entry, Floats, Survey
from sweep.report.values import beyond
from sweep.results import State

_EDGE_ALARMS, _PAIR_ALARMS, _STRONG_ALARMS = 0.02, 0.007, 0.004
CLEAR = 0.025  # a lead is clear if luck gives one as large less often than this
_PAIRED_AXES = 8  # pairs are looked for among this many axes


def trend(survey: Survey, fits: Sequence[Effects], axis: Axis, way: int) -> bool:
    """Whether scores get better as an ordered axis goes up (1) or down (-1), beyond chance."""
    tests = 2 * sum(other.ordered for other in survey.axes) * len(fits)
    for effects in fits:
        if len(effects.terms[axis.name].points) > 1:
            weights = np.zeros(effects.fit.groups[axis.name].shape[1])
            weights[0] = -way
            if effects.fit.contrast(axis.name, weights).p < _EDGE_ALARMS / tests:
                return True
    return False


def at_end(survey: Survey, axis: Axis, way: int) -> bool:
    """Whether the best value is the largest (1) or smallest (-1) tried; if drawn, in the last fifth."""
    best = survey.entries[0].params
    if not axis.ordered or axis.name not in best or len(axis.values) < 2:
        return False
    start, end = (axis.position(axis.values[::way][index]) for index in (0, -1))
    return (end - axis.position(best[axis.name])) / (end - start) <= (0.2 if axis.edges else 0)


def edges(survey: Survey, fits: Sequence[Effects]) -> Iterator[Finding]:
    """The best value is the last one tried, and scores were still getting better on the way there."""
    best = survey.entries[0]
    for axis, way in itertools.product(survey.axes, (1, -1)):
        if not at_end(survey, axis, way) or beyond(axis, way) is None:
            continue
        value, end = best.params[axis.name], axis.values[::way][-1]
        climbing = trend(survey, fits, axis, way) and any(_last_step(e, axis, way).p < 0.1 for e in fits)
        if climbing or _beats_neighbour(survey, axis, way):
            side = "largest" if way > 0 else "smallest"
            where = f"the {side} tried" if value == end else f"near the {side} tried, {short(end)}"
            yield Finding(
                Kind.EDGE,
                f"The best {axis.name} lies at the edge of its range.",
                f"{short(value)} is {where}. {_gain(survey, fits[0] if fits else None, axis, way)} "
                f"A {'larger' if way > 0 else 'smaller'} value may do better.",
                {axis.name: way},
            )


def cliffs(survey: Survey) -> Iterator[Finding]:
    """The best learning rate is just below ones that diverge."""
    best = survey.entries[0].params
    for axis in survey.axes:
        if not axis.is_learning_rate or axis.name not in best:
            continue
        rate = float(best[axis.name])
        trials = [
            (float(record.params[axis.name]), record.state is State.DIVERGED)
            for record in survey.records
            if axis.name in record.params and record.state in (State.COMPLETE, State.STOPPED, State.DIVERGED)
        ]
        first = min((r for r, diverged in trials if diverged and r > rate), default=None)
        if first is None or (first > 4 * rate and any(rate < r < first for r, _ in trials)):
            continue
        above = [diverged for r, diverged in trials if r >= first]
        below = [diverged for r, diverged in trials if r < first]
        # Fisher's exact test: the chance that so many of the diverged trials fall at these rates.
        total = sum(above) + sum(below)
        ways = (
            math.comb(len(above), k) * math.comb(len(below), total - k) for k in range(sum(above), total + 1)
        )
        if (all(above) and not any(below)) or sum(ways) / math.comb(len(trials), total) < 0.02:
            yield Finding(
                Kind.CLIFF,
                f"The best {axis.name} is next to ones that diverge.",
                f"The best is {short(rate)}. From {short(first)} up, {sum(above):,} of "
                f"{counted(len(above), 'trial')} diverged; below it, {sum(below):,} of {len(below):,}. "
                "Do not raise it, and expect a longer run or another seed to be at risk.",
                {axis.name: 0},
            )


def interactions(survey: Survey, fits: Sequence[Effects]) -> Iterator[Finding]:
    """The best value of one axis depends on another. An effect that only grows or shrinks is not that."""
    found = set()
    for effects in fits:
        fit = effects.fit
        names = sorted(effects.terms, key=lambda name: -np.ptp(fit.effect(name)))[:_PAIRED_AXES]
        pairs = list(itertools.combinations([name for name in effects.terms if name in names], 2))
        for pair in pairs:
            one, other = (effects.terms[name] for name in pair)
            fuller = [fit.refit(fit.groups | {"": _products(one, other, degree)}) for degree in (1, 2)]
            p, joint = min(((f.gain_over(fit), f) for f in fuller), key=lambda test: test[0])
            if pair in found or p >= _PAIR_ALARMS / len(pairs) / len(fits):
                continue
            adjusted = fit.losses - sum(joint.effect(name) for name in effects.terms if name not in pair)
            for inner, outer in ((one, other), (other, one))[:: -1 if other.axis.is_learning_rate else 1]:
                if evidence := _crossing(survey, inner, outer, adjusted, joint.noise, joint.dof):
                    found.add(pair)
                    a, b = inner.axis.name, outer.axis.name
                    claim = f"{a} and {b} interact: the best {a} depends on {b}."
                    yield Finding(Kind.INTERACTION, claim, evidence, {a: 0, b: 0})
                    break


def strongest(survey: Survey, fits: Sequence[Effects], exempt: set[str]) -> Iterator[Finding]:
    """The axis with the largest effect, if that is clear and no other finding is about it."""
    if not fits:
        return
    fit = fits[-1].fit
    chances = {name: fit.matters(name) for name in fit.groups}
    name = max(chances, key=lambda name: fit.effect(name).std())
    if name not in exempt and chances[name] < _STRONG_ALARMS / len(chances):
        evidence = _best_by_level(survey, survey.axis(name))
        claim = f"{name} matters most." if len(survey.axes) > 1 else f"{name} makes a clear difference."
        yield Finding(Kind.MATTERS, claim, evidence, {name: 0})


def flats(survey: Survey, effects: Effects, exempt: set[str]) -> Iterator[Finding]:
    """An axis whose effect is known to be small, beside one that clearly matters."""
    fit = effects.fit
    chances = {name: fit.matters(name) for name in effects.terms}
    strong = [name for name, p in chances.items() if p < _STRONG_ALARMS / len(chances)]
    if not strong:
        return
    most = max(strong, key=lambda name: np.ptp(fit.effect(name)))
    # Against the spread of ordinary trials, so that a few terrible ones do not make everything look small.
    yardstick = min(np.ptp(fit.effect(most)), np.quantile(fit.losses, 0.75), 3 * np.median(fit.losses))
    first, second = survey.entries[:2]
    apart = survey.differences(first.params, second.params)
    if len(apart) == 1 and (gain := lead(survey, first, second)) and gain.p < CLEAR:
        exempt = {*exempt, *apart}  # it decides the winner
    for name, term in effects.terms.items():
        rows = [int(np.flatnonzero(term.levels == level)[0]) for level in np.unique(term.levels)]
        if term.axis.edges:
            rows = [term.row_near(x) for x in (-0.8, 0, 0.8)]
        if name in exempt or name in strong or len(set(rows)) < 2:
            continue
        bound = max(fit.difference(name, *pair).bound for pair in itertools.combinations(set(rows), 2))
        if bound <= (0.2 if chances[name] > 0.05 else 0.05) * yardstick:
            yield Finding(
                Kind.FLAT,
                f"{name} makes no difference.",
                f"Over the values tried it moves the mean score by {survey.show(bound)} at most (95% "
                f"confidence), where {most} moves it by {survey.show(np.ptp(fit.effect(most)))}. "
                "Fix it and spend the trials elsewhere.",
                {name: 0},
            )


def lead(survey: Survey, entry: Entry, other: Entry) -> Estimate | None:
    """How much better `entry` is than `other`, against the seed noise if that is known."""
    noise = seed_noise(survey.standings)
    if noise is None:
        return None
    error = noise * math.sqrt(1 / len(entry.scores) + 1 / len(other.scores))
    dof = sum(dof for dof, _ in noise_pool(survey.standings))
    return Estimate(survey.sign * (other.score - entry.score), error, dof)


def _last_step(effects: Effects, axis: Axis, way: int) -> Estimate:
    """The gain from the last value but one to the last."""
    term = effects.terms[axis.name]
    inner = 0.5 * way if axis.edges or len(term.points) < 2 else term.points[-2 if way > 0 else 1]
    return effects.fit.difference(axis.name, term.row_near(inner), term.row_near(way))


def _beats_neighbour(survey: Survey, axis: Axis, way: int) -> bool:
    """Whether the best leads, by far more than the seed noise, its twin one value further in."""
    best = survey.entries[0]
    if best.params[axis.name] != axis.values[-1 if way > 0 else 0]:
        return False
    twin = config_key({**best.params, axis.name: axis.values[-2 if way > 0 else 1]})
    other = next((entry for entry in survey.entries if config_key(entry.params) == twin), None)
    gain = lead(survey, best, other) if other else None
    # The best of many is ahead by luck too.
    return gain is not None and gain.p < 0.01 / len(survey.axes) / math.sqrt(len(survey.entries))


def _gain(survey: Survey, effects: Effects | None, axis: Axis, way: int) -> str:
    """How scores change toward an edge. The best of a bin says little, so drawn values get the fit's word."""
    if axis.edges and effects and effects.in_units:
        term = effects.terms[axis.name]
        gain = effects.fit.difference(axis.name, term.row_near(-way), term.row_near(way))
        if gain.p < 0.05:
            size = f"{survey.show(gain.value)} ± {survey.show(gain.error)}"
            return f"With the rest held equal, the score improves by {size} across the range."
    return _best_by_level(survey, axis)


def _best_by_level(survey: Survey, axis: Axis) -> str:
    best = {axis.level(entry.params): entry.score for entry in reversed(survey.entries)}
    if len(best) < 2:
        return "Every other value was stopped early or diverged."
    top = axis.level(survey.entries[0].params)
    nearest = sorted(sorted(best, key=lambda level: abs(level - top))[:4])
    listed = ", ".join(f"{survey.show(best[n])} with {axis.labels[n]}" for n in nearest)
    lost = {axis.level(standing.params) for standing in survey.merit} - best.keys()
    rest = " Every other value was stopped early or diverged." if lost and len(nearest) == len(best) else ""
    return f"Best scores: {listed}.{rest}"


def _products(one: Term, other: Term, degree: int) -> Floats:
    left, right = one.columns(degree), other.columns(degree)
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)


def _crossing(survey: Survey, inner: Term, outer: Term, losses: Floats, noise: float, dof: int) -> str:
    """Evidence that two levels of `outer` have different best levels of `inner`, each clearly so."""
    best: dict[int, int] = {}
    cells: dict[tuple[int, int], list[float]] = {}
    for entry in survey.entries:
        level, choice = outer.axis.level(entry.params), inner.axis.level(entry.params)
        best.setdefault(level, choice)
        cells.setdefault((level, choice), []).append(entry.score)
    # The test is on whole cells, so they are the evidence: the best of each may be all but tied.
    scores = {cell: statistics.fmean(found) for cell, found in cells.items()}

    def chance(level: int, rival: int) -> float:
        own, others = (losses[(outer.levels == level) & (inner.levels == n)] for n in (best[level], rival))
        if not len(own) or not len(others) or (level, rival) not in scores:
            return 1.0
        if survey.sign * (scores[level, rival] - scores[level, best[level]]) <= 0:
            return 1.0
        return Estimate(others.mean() - own.mean(), noise * math.sqrt(1 / len(own) + 1 / len(others)), dof).p

    def preference(level: int, rival: int) -> str:
        names = inner.axis.labels
        mean = "on average " * (len(cells[level, best[level]]) + len(cells[level, rival]) > 2)
        return (
            f"{outer.axis.name} {outer.axis.labels[level]}, {names[best[level]]} beats {names[rival]} "
            f"({mean}{survey.show(scores[level, best[level]])} against {survey.show(scores[level, rival])})"
        )

    pairs = [(a, b) for a, b in itertools.combinations(sorted(best), 2) if best[a] != best[b]]
    p, a, b = min(((max(chance(a, best[b]), chance(b, best[a])), a, b) for a, b in pairs), default=(1, 0, 0))
    if p >= 0.05 / max(1, len(pairs)) ** 0.5:
        return ""
    return f"With {preference(a, best[b])}; with {preference(b, best[a])}. Tune them together."
