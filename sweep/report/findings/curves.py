"""Findings about the curves of the best trials."""

import math
import re
import statistics
from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from sweep.report.findings.axes import at_end, trend
from sweep.report.findings.effects import Effects, Estimate
from sweep.report.findings.finding import Finding, Kind
from sweep.report.survey import Floats, Survey
from sweep.results import Record, State

_ALARMS = 0.002  # for each test of a slope


def unigram(survey: Survey) -> Iterator[Finding]:
    baseline = survey.results.origin.baseline if survey.results.origin else None
    score = survey.winner.score if survey.winner else None
    if baseline is not None and score is not None and score >= 0.99 * baseline:
        yield Finding(
            Kind.UNIGRAM,
            "The best trials are no better than a unigram model.",
            f"The winner scores {survey.show(score)}, and guessing each token by its frequency alone scores "
            f"{survey.show(baseline)}. They have not yet learnt to use their input.",
        )


def trained_longer(survey: Survey) -> Iterator[Finding]:
    """At the common step another configuration was ahead, and it has not been taken as far."""
    first, winner = survey.entries[0], survey.winner
    own = next((entry for entry in survey.entries if entry.standing is winner), None)
    if not winner or not own or survey.step is None or own.score == first.score:
        return
    if (first.standing.step or 0) < (winner.step or 0) and survey.sign * (
        (winner.score or 0.0) - own.score
    ) < 0:
        yield Finding(
            Kind.LONGER,
            "The winner leads only because it was trained longer.",
            f"It ran for {winner.step:,} steps. At step {survey.step:,} it scored {survey.show(own.score)}, "
            f"behind {survey.show(first.score)} for {survey.describe(first.params)}, "
            f"which ended at step {first.standing.step:,}.",
        )


def endings(survey: Survey) -> Iterator[Finding]:
    """Whether the best curves end still falling, or rising again."""
    best = _best_trials(survey)
    curves = [_losses(survey, record) for record in best]
    if not curves or len(curves[0][0]) < 4:
        return
    steps, losses = curves[0]
    metric, peak = survey.metric, int(losses.argmin())
    # A change that is small beside both the whole descent and the score is not worth a finding.
    worthwhile = min(0.015 * (losses[: peak + 1].max() - losses[peak]), 0.03 * abs(losses[peak]))

    def show(index: int) -> str:
        return f"{survey.show(survey.sign * losses[index])} at step {steps[index]:,.0f}"

    if peak >= 0.8 * (len(losses) - 1) and _moves(curves, 1 / 3, -1, worthwhile):
        yield Finding(
            Kind.IMPROVING,
            "The best trials are still improving.",
            f"In trial {best[0].trial} the {metric} went from {show(-_tail(losses, 1 / 3))} to {show(-1)}. "
            "Longer training should score better, and may change the order.",
        )
    elif losses[-1] > losses[peak] and any(_moves(curves, part, 1, worthwhile) for part in (1 / 3, 2 / 3)):
        rise = f"In trial {best[0].trial} the {metric} reached {show(peak)}, then worsened to {show(-1)}"
        at, training = survey.curve(best[0], "train_loss")
        if len(training) < 4:
            evidence = f"{rise}. No training loss was logged to confirm the cause."
            yield Finding(Kind.OVERFIT, "The best trials seem to overfit.", evidence)
        elif (before := float(np.interp(steps[peak], at, training))) > training[-1] and _moves(
            [(at, training)], 2 / 3, -1, 0, alarms=0.05
        ):
            evidence = (
                f"{rise}, while the training loss fell from {before:.3g} to {training[-1]:.3g}. "
                "More dropout or weight decay, a smaller model or more data should help."
            )
            yield Finding(Kind.OVERFIT, "The best trials overfit.", evidence)


def underfit(survey: Survey, fits: Sequence[Effects]) -> Iterator[Finding]:
    """The best trials do no better on their training data than on new data, and more capacity helps."""
    if not comparable_losses(survey):
        return
    ends = []
    for record in _best_trials(survey):
        training, validation = survey.curve(record, "train_loss")[1], _losses(survey, record)[1]
        if len(training) and len(validation):
            ends.append((training[-1], validation[-1]))
    if not ends or statistics.median(v - t - 0.03 * abs(v) for t, v in ends) > 0:
        return
    helping = {
        axis.name: axis.capacity
        for axis in survey.axes
        if axis.capacity and at_end(survey, axis, axis.capacity) and trend(survey, fits, axis, axis.capacity)
    }
    if helping:
        ways = [f"{'larger' if way > 0 else 'smaller'} {name}" for name, way in helping.items()]
        listed = " and ".join(filter(None, [", ".join(ways[:-1]), ways[-1]]))
        yield Finding(
            Kind.UNDERFIT,
            "The best trials underfit.",
            f"The winner does little or no worse on new data ({survey.show(ends[0][1])}) than in training "
            f"({survey.show(ends[0][0])}), and scores improve with {listed}. "
            "There is room for more capacity.",
            helping,
        )


def comparable_losses(survey: Survey) -> bool:
    """Whether the metric is a loss that can be set beside the training loss."""
    is_loss = not survey.results.maximize and re.search("loss", survey.results.metric, re.IGNORECASE)
    return bool(is_loss) and "train_loss" in survey.table.metrics


def _best_trials(survey: Survey) -> list[Record]:
    """The complete trials of the three best configurations, the winner's first."""
    best = [s for s in survey.standings[:3] if s.healthy and s.state is State.COMPLETE]
    if not best or best[0] is not survey.winner:
        return []
    # Those that ended much sooner say nothing about how the winner's curve ends.
    return [record for s in best if (s.step or 0) >= (best[0].step or 0) / 2 for record in s.counted]


def _losses(survey: Survey, record: Record) -> tuple[Floats, Floats]:
    steps, values = survey.curve(record)
    return steps[np.isfinite(values)], survey.sign * values[np.isfinite(values)]


def _tail(losses: Floats, part: float) -> int:
    return min(len(losses), max(4, math.ceil(part * len(losses))))


def _moves(
    curves: Sequence[tuple[Floats, Floats]], part: float, way: int, least: float, alarms: float = _ALARMS
) -> bool:
    """Whether the curves' last `part` rises (1) or falls (-1) beyond chance, and the first's by `least`."""
    changes = [_change(s[-_tail(v, part) :], way * v[-_tail(v, part) :]) for s, v in curves if len(v) >= 4]
    if changes[0].value <= least or changes[0].p > 0.1:
        return False
    # Stouffer's method: the sum of the curves' normal scores.
    z = special.ndtri(np.clip([change.p for change in changes], 1e-6, 0.999))
    return bool(special.ndtr(z.sum() / math.sqrt(len(z))) < alarms)


def _change(steps: Floats, losses: Floats) -> Estimate:
    """From end to end of a straight line through the readings."""
    # Neighbouring readings wander together, so a long stretch counts as eight readings, not as many.
    parts = min(len(steps), 8)
    x, y = (np.array([part.mean() for part in np.array_split(a, parts)]) for a in (steps, losses))
    x, y = (x - x.mean()) / (np.ptp(steps) or 1), y - y.mean()
    slope = float(x @ y / (x @ x or 1))
    error = math.sqrt(np.sum((y - slope * x) ** 2) / (parts - 2) / (x @ x or 1))
    return Estimate(slope, error, parts - 2)
