"""What the first page and the terminal both say: the winner, its lead, the findings and the next step."""

import statistics
import textwrap
from collections import Counter
from dataclasses import dataclass

from sweep.phrases import counted
from sweep.ranking import Standing, seed_noise
from sweep.report.advice import Advice, advise
from sweep.report.findings import Verdict, judge
from sweep.report.findings.axes import CLEAR, lead
from sweep.report.survey import Entry, Survey
from sweep.results import State


@dataclass(frozen=True)
class Summary:
    counts: str
    failure: str  # why the first failed trial did
    headline: str  # the winner's score, or that there is none
    winner: str  # its values
    lead: str
    verdict: Verdict
    advice: Advice


def summarise(survey: Survey) -> Summary:
    verdict = judge(survey)
    if survey.where:  # a command acts on the whole study, so that is what it is chosen from
        whole = Survey(survey.table)
        advice = advise(whole, judge(whole))
        advice = Advice(f"From all the trials, without --where: {advice.words}", advice.command)
    else:
        advice = advise(survey, verdict)
    words = ("No trial has a healthy result.", "", "")
    if winner := survey.winner:
        words = (_score(survey, winner), survey.describe(winner.params), _lead(survey, winner))
    return Summary(_counts(survey), _failure(survey), *words, verdict, advice)


def _failure(survey: Survey) -> str:
    first = next((record for record in survey.records if record.state is State.FAILED), None)
    if first is None or not first.cause:
        return ""
    return f"Trial {first.trial} failed: {textwrap.shorten(first.cause, 200, placeholder=' …')}"


def _counts(survey: Survey) -> str:
    states = Counter(record.state for record in survey.records)
    order = sorted(states, key=lambda state: (state is not State.COMPLETE, list(State).index(state)))
    trials = counted(len(survey.records), "trial")
    if len(survey.standings) < len(survey.records):
        trials += f" of {counted(len(survey.standings), 'configuration')}"
    if survey.where:
        trials += f" with {' and '.join(survey.conditions)}"
    if len(states) == 1:
        return f"{trials}, {'all ' * (len(survey.records) > 1)}{order[0]}."
    return f"{trials}: " + ", ".join(f"{states[state]:,} {state}" for state in order) + "."


def _score(survey: Survey, winner: Standing) -> str:
    score = f"Winner: {survey.metric} {survey.show(winner.score or 0.0)}"
    if winner.spread is not None:
        return f"{score} ± {survey.show(winner.spread)} over {len(winner.counted)} seeds"
    state = "" if winner.state is State.COMPLETE else f", {winner.state}"
    return f"{score} (trial {winner.counted[0].trial}{state})"


def _lead(survey: Survey, winner: Standing) -> str:
    """The winner against the runner-up, at a step that both reached, and against the seed noise."""
    rival = next((standing for standing in survey.standings[1:2] if standing.healthy), None)
    noise = seed_noise(survey.standings)
    if rival is None:
        return "There is no other configuration to compare it with." + (" " + _unknown(survey)) * (
            noise is None
        )
    step = min(winner.step or 0, rival.step or 0) if survey.step is not None else None
    pair = [_entry(survey, standing, step) for standing in (winner, rival)]
    if None in pair or winner.step == rival.step:
        step, pair = None, [_entry(survey, standing, None) for standing in (winner, rival)]
    first, second = filter(None, pair)
    gap = survey.sign * (second.score - first.score)
    changed = survey.differences(winner.params, rival.params)
    other = survey.describe({name: rival.params[name] for name in changed if name in rival.params})
    whom = f"the runner-up ({other})" if other and len(changed) <= 3 else "the runner-up"
    opening = "It" if step is None else f"At step {step:,}, the last that both reached, it"
    said = f"{opening} {'leads' if gap > 0 else 'trails'} {whom} by {survey.show(abs(gap))}"
    if gap == 0:
        said = f"{opening} ties with {whom}"
    gain = lead(survey, first, second)
    if noise is None or gain is None:
        return f"{said}. {_unknown(survey)}"
    size = f"the seed noise is {survey.show(noise)} (standard deviation)"
    if gap < 0 and len(first.scores) > len(second.scores):
        return f"{said}, but has more seeds behind it; {size}."
    return f"{said}; {size}, so " + ("the lead is clear." if gain.p < CLEAR else "the order could be luck.")


def _entry(survey: Survey, standing: Standing, step: int | None) -> Entry | None:
    scores = [score for record in standing.counted if (score := survey.score_at(record, step)) is not None]
    return Entry(standing, scores, statistics.fmean(scores)) if scores else None


def _unknown(survey: Survey) -> str:
    origin = survey.results.origin
    if origin is None:
        how = "train the best few again with other seeds"
    elif origin.takes_seed:
        top = sum(standing.healthy for standing in survey.standings[:3])
        how = f"run the best again with --top {top} --repeats 3"
    else:
        how = "sweep a command that takes {seed}, with --repeats 3"
    return f"The seed noise is unknown; to measure it, {how}."
