"""The parts of a report that are figures, each under its heading and caption."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.lines import Line2D

from sweep.report import fonts
from sweep.report.axes import Axis
from sweep.report.findings import Kind, Verdict
from sweep.report.findings.curves import comparable_losses
from sweep.report.pages import WIDTH, section
from sweep.report.scores import Scores, heat_map, progress, tick_room
from sweep.report.sheet import ACCENT, MUTED, SMALL, Block, Frame, beside, stack
from sweep.report.splits import BELOW, LEFT, Curves, panels
from sweep.report.style import Range, label, step_ticks
from sweep.report.survey import Survey

_PAIRS = 2
_ORANGE = "#e69f00"


def axis_plate(curves: Curves, scores: Scores, axis: Axis, explain: bool) -> Block:
    """An axis's split plot beside each trial's score against it."""
    survey = curves.survey
    legend = curves.legend(axis, room=1.25, beyond=scores.beyond)
    room = WIDTH - 2 * LEFT - max(legend.width, 0.95) - 0.3
    left, right, tall = 0.58 * room, 0.42 * room, 2.2

    def draw(frame: Frame) -> None:
        x, width = LEFT, left + LEFT + right
        if curves.long:
            plot = frame.axes(
                LEFT, 0.05, left, tall, xlabel=survey.table.step_name, ylabel=label(survey.metric, tall)
            )
            curves.draw(plot, survey.standings, axis)
            step_ticks(plot, 5)
            x, width = 2 * LEFT + left + 0.14, right
        scores.draw(
            frame.axes(x, 0.05, width, tall, ylabel=label(_score_name(survey), tall + 0.2)), axis, width
        )
        legend.draw(frame.moved(2 * LEFT + room + 0.3, 0.05))

    dots = "a dot a trial, and a line through the best configuration of each value."
    caption = f"{curves.key} Right: {dots}" if curves.long else dots.capitalize()
    below = BELOW + (0 if axis.continuous else tick_room(axis.labels, right))
    return stack(section(axis.name, caption * explain), Block(max(tall + below, legend.height) + 0.05, draw))


def pair_plates(curves: Curves, verdict: Verdict, order: Sequence[str]) -> list[Block]:
    """Nested splits and heat maps: pairs that interact, then those of the axes that matter most."""
    survey = curves.survey
    small = [name for name in order if len(survey.axis(name).labels) <= 12]
    interacting = [tuple(finding.axes) for finding in verdict.of(Kind.INTERACTION)]
    named = {frozenset(pair): pair for pair in (*interacting, *itertools.combinations(small[:3], 2))}
    # The axis with fewer values makes the panels, which keeps them large.
    pairs = [
        sorted(map(survey.axis, pair), key=lambda axis: len(axis.labels))
        for pair in named.values()
        if set(pair) <= set(small)
    ][:_PAIRS]
    blocks = [
        stack(section(f"{by.name} × {nested.name}"), panels(curves, by, nested, WIDTH, tallest=1.9))
        for by, nested in (pairs if curves.long else ())
    ]
    if pairs and len(survey.entries) > 1:
        caption = f"Each cell has the {_score_name(survey)} of its best configuration; darker is better."
        narrow = len(pairs) > 1 and all(len(n.labels) <= 5 and not (n.edges or b.edges) for b, n in pairs)
        maps = [heat_map(survey, nested, by, WIDTH / 2 - 0.1 if narrow else WIDTH) for by, nested in pairs]
        body = beside(*maps, pitch=WIDTH / 2) if narrow else stack(*(stack(m, Block(0.08)) for m in maps))
        blocks.append(stack(section("Heat maps", caption), body))
    return blocks


def importance_plate(shares: Mapping[str, float], judged: bool) -> Block:
    names = [label(name, 2.2) for name in list(shares)[:12]]
    values = list(shares.values())[:12]
    left = max(fonts.width(name, SMALL) for name in names) + 0.12

    def draw(frame: Frame) -> None:
        for row, (name, share) in enumerate(zip(names, values, strict=True)):
            length = (WIDTH - left - 0.5) * share
            frame.text(left - 0.1, 0.19 * row, name, SMALL, ha="right")
            frame.fill(left, 0.19 * row + 0.005, max(length, 0.005), 0.13, ACCENT)
            frame.text(left + length + 0.06, 0.19 * row, f"{share:.0%}", SMALL, color=MUTED)

    caption = "Each parameter's share in setting the best trials apart from the rest (Optuna's PED-ANOVA)."
    caption += "" if judged else " The shares add up to 100% even where all differences are chance."
    return stack(section("Importance", caption), Block(0.19 * len(names), draw))


def fit_plates(survey: Survey) -> list[Block]:
    """Training against validation loss for the best trials, where a training loss was logged."""
    records = [standing.counted[0] for standing in survey.standings[:3] if standing.healthy]
    records = [record for record in records if len(survey.curve(record, "train_loss")[0]) > 1]
    if not records or not comparable_losses(survey):
        return []
    pairs = [(survey.curve(record), survey.curve(record, "train_loss")) for record in records]
    later = np.concatenate([values[len(values) // 20 :] for pair in pairs for _, values in pair])
    shown = Range.around(later[np.isfinite(later)], maximize=False)
    across, tall = (WIDTH - LEFT - 0.95 - 0.24 * (len(records) - 1)) / len(records), 1.45
    lines: dict[str, dict[str, Any]] = {
        "validation": {"color": ACCENT, "lw": 1.6},
        "training": {"color": _ORANGE, "lw": 1.2, "ls": "--"},
    }

    def draw(frame: Frame) -> None:
        first = None
        for index, (record, pair) in enumerate(zip(records, pairs, strict=True)):
            plot = frame.axes(LEFT + index * (across + 0.24), 0.2, across, tall, sharex=first, sharey=first)
            first = first or plot
            for curve, style in zip(pair, lines.values(), strict=True):
                plot.plot(*curve, **style)
            shown.apply(plot)
            plot.set_xlim(0, 1.02 * max(steps[-1] for (steps, _), _ in pairs))
            step_ticks(plot, 3)
            plot.set(
                title=f"trial {record.trial}", xlabel=survey.table.step_name, ylabel="" if index else "loss"
            )
            plot.tick_params(labelleft=not index)
        handles = [Line2D([], [], **style) for style in lines.values()]
        frame.sheet.legend(
            handles, list(lines), loc="upper left", bbox_to_anchor=frame.point(WIDTH - 0.8, 0.2)
        )

    caption = "The best trials. A gap that widens means overfitting; no gap leaves room for more capacity."
    return [
        stack(section("Training against validation", caption), Block(0.2 + tall + BELOW, draw), floats=True)
    ]


def progress_plate(survey: Survey) -> Block:
    caption = "A dot a trial, in the order in which they began, and a line through the best so far."
    return stack(section("Best score against compute", caption), progress(survey, WIDTH), floats=True)


def _score_name(survey: Survey) -> str:
    cut = survey.step is not None and any((record.step or 0) > survey.step for record in survey.records)
    return f"score at step {survey.step:,}" if cut else "score"
