"""Plots of scores: against an axis, over a pair of axes, and against the compute spent."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps, ticker
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from sweep.params import Config
from sweep.report import fonts
from sweep.report.axes import Axis
from sweep.report.sheet import ACCENT, INK, MUTED, SMALL, WASH, Block, Frame
from sweep.report.splits import BELOW, LEFT
from sweep.report.style import MARKS, Range, colours, fence, label, log_ticks, step_ticks
from sweep.report.survey import Entry, Survey
from sweep.results import State

_VECTOR = 1500  # more markers than this become an image, which keeps a page light to open


class Scores:
    """Each trial's best value up to the common step, on one range for all axes."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        scores = ((record, survey.score_at(record, survey.step)) for record in survey.records)
        self._trials = [(r, score) for r, score in scores if score is not None or r.state is State.DIVERGED]
        losses = survey.sign * np.array([s for r, s in self._trials if r.state is not State.DIVERGED])
        kept = losses[losses <= fence(losses, losses.min())] if len(losses) else losses
        self.range = Range.around(survey.sign * kept, survey.results.maximize)
        self.beyond = len(losses) - len(kept)

    def draw(self, plot: Axes, axis: Axis, width: float) -> None:
        """A dot a trial, and a line through the best configuration of each level."""
        self.range.apply(plot)
        levels = sorted({axis.level(standing.params) for standing in self.survey.standings})
        continuous = axis.continuous

        def place(config: Config) -> float:
            return float(config[axis.name]) if continuous else levels.index(axis.level(config))

        if continuous:
            _number_ticks(plot, axis)
        else:
            plot.set_xlim(-0.5, len(levels) - 0.5)
            plot.set_xticks(range(len(levels)), **_tick_labels([axis.labels[n] for n in levels], width))
        groups: dict[tuple[int, State | None], list[tuple[float, float]]] = defaultdict(list)
        spread = 0 if continuous or len(self._trials) <= len(levels) else 0.36
        for record, score in self._trials:
            # Golden-ratio steps spread the dots of a level evenly, and the same way every time.
            x = place(record.params) + spread * ((0.618 * record.trial + 0.5) % 1 - 0.5)
            if score is None or record.state is State.DIVERGED:
                groups[axis.level(record.params), State.DIVERGED].append((x, self.range.worst))
            elif self.range.excludes(score):
                groups[axis.level(record.params), None].append((x, self.range.worst))
            else:
                groups[axis.level(record.params), record.state].append((x, score))
        palette, many = colours(axis), len(self._trials)
        dot = {"marker": "o", "mew": 0, "ms": np.clip(30 / math.sqrt(many + 1), 1.3, 4), "alpha": 0.65}
        for (level, state), points in groups.items():
            mark = self.range.beyond_mark if state is None else MARKS.get(state, dot)
            if many > _VECTOR:
                mark = {
                    **mark,
                    "ms": min(mark["ms"], 2),
                    "mew": min(mark.get("mew", 1), 0.3),
                    "rasterized": True,
                }
            plot.plot(*np.array(points).T, color=palette[level], ls="", clip_on=False, **mark)
        best = {axis.level(entry.params): entry for entry in reversed(self.survey.entries)}
        line = [
            (place(e.params), e.score) for _, e in sorted(best.items()) if not self.range.excludes(e.score)
        ]
        if line:
            plot.plot(*np.array(line).T, color=INK, lw=1, marker="D", ms=2.8, mew=0, zorder=3)
        plot.set_xlabel(label(axis.name, width))


def heat_map(survey: Survey, across: Axis, down: Axis, width: float) -> Block:
    """The best score in each cell. Darker is better."""
    cells: dict[tuple[int, int], Entry | State] = {}
    for standing in reversed(survey.standings):
        cells[across.level(standing.params), down.level(standing.params)] = standing.state
    for entry in reversed(survey.entries):
        cells[across.level(entry.params), down.level(entry.params)] = entry
    columns, rows = (sorted(set(levels)) for levels in zip(*cells, strict=True))
    losses = np.full((len(rows), len(columns)), np.nan)
    for (column, row), cell in cells.items():
        if isinstance(cell, Entry):
            losses[rows.index(row), columns.index(column)] = survey.sign * cell.score
    known = losses[np.isfinite(losses)]
    shade = Normalize(known.min(), max(known[known <= fence(known, known.min())].max(), known.min() + 1e-12))
    row_labels = [label(down.labels[row], 1.3) for row in rows]
    left = max(
        LEFT,
        min(0.9, 0.05 + fonts.width(down.name, SMALL)),
        0.1 + max(fonts.width(text, 7) for text in row_labels),
    )
    wide, tall = min(width - left, 0.85 * len(columns)), max(0.7, 0.26 * len(rows))
    column_labels = [across.labels[column] for column in columns]

    def draw(frame: Frame) -> None:
        plot = frame.axes(left, 0.16, wide, tall, facecolor=WASH)
        blues = colormaps["Blues_r"](0.1 + 0.76 * shade(np.nan_to_num(losses), clip=True))
        blues[np.isnan(losses)] = 0
        plot.pcolormesh(blues, edgecolors="white", lw=1)
        for (column, row), cell in cells.items():
            i, j = rows.index(row), columns.index(column)
            text = (
                survey.show(cell.score)
                if isinstance(cell, Entry)
                else "–"
                if cell is State.COMPLETE
                else cell
            )
            colour = MUTED if np.isnan(losses[i, j]) else "white" if shade(losses[i, j]) < 0.4 else INK
            weight = "bold" if cell is survey.entries[0] else "normal"
            size = min(7, 0.8 * wide / len(columns) / fonts.width(text, 1))
            plot.text(
                j + 0.5, i + 0.5, text, size=size, color=colour, weight=weight, ha="center", va="center"
            )
        plot.set_xticks(np.arange(len(columns)) + 0.5, **_tick_labels(column_labels, wide))
        plot.set_yticks(np.arange(len(rows)) + 0.5, row_labels)
        plot.set_xlabel(label(across.name, wide))
        name = label(down.name, width)
        frame.text(max(0, left - 0.05 - fonts.width(name, SMALL)), 0, name, SMALL)
        plot.tick_params(length=0)
        plot.grid(False)
        plot.spines[:].set_visible(False)

    return Block(0.16 + tall + BELOW + tick_room(column_labels, wide), draw)


def progress(survey: Survey, width: float) -> Block:
    """The best score so far against what the trials cost, taken in their order."""
    records = sorted((r for r in survey.records if r.score is not None or r.step), key=lambda r: r.trial)
    if all(record.seconds for record in records):
        spent = np.cumsum([record.seconds or 0.0 for record in records])
        unit, size = (
            ("hours", 3600)
            if spent[-1] > 3 * 3600
            else ("minutes", 60)
            if spent[-1] > 180
            else ("seconds", 1)
        )
        spent, name = spent / size, f"{unit} of training, all trials together"
    else:
        spent, name = np.cumsum([float(record.step or 1) for record in records]), "steps, all trials together"
    healthy = [r.score is not None and r.state not in (State.DIVERGED, State.FAILED) for r in records]
    spent = spent[healthy]
    losses = survey.sign * np.array([r.score for r, kept in zip(records, healthy, strict=True) if kept])
    best = np.minimum.accumulate(losses)
    shown = Range.around(survey.sign * losses[losses <= fence(losses, best[-1])], survey.results.maximize)

    def draw(frame: Frame) -> None:
        plot = frame.axes(LEFT, 0.05, width - LEFT, 1.6)
        many = len(losses) > _VECTOR
        dots: dict[str, Any] = {"ms": 1.3 if many else 3, "mew": 0, "alpha": 0.5, "rasterized": many}
        plot.plot(spent, survey.sign * losses, "o", color=MUTED, **dots)
        plot.step(spent, survey.sign * best, where="post", color=ACCENT, lw=1.6)
        shown.apply(plot)
        plot.set(xlim=(0, 1.02 * spent[-1]), xlabel=name, ylabel=label(survey.metric, 1.6))
        if spent[-1] >= 10:
            step_ticks(plot, 5)

    return Block(1.65 + BELOW, draw)


def tick_room(labels: Sequence[str], width: float) -> float:
    """The inches that these labels need under a plot, beyond one level line."""
    ticks = _tick_labels(labels, width)
    if "rotation" in ticks:
        return 0.7 * max(fonts.width(text, 7) for text in ticks["labels"])
    return 0.11 * max(str(text).count("\n") for text in ticks["labels"])


def _tick_labels(labels: Sequence[str], width: float) -> dict[str, Any]:
    """Level where they fit, on two lines if need be; else slanted, and fewer if there are very many."""
    room = width / len(labels) - 0.02
    if all(fonts.width(word, 7.5) <= room for text in labels for word in text.split()):
        return {"labels": [label(text, room, 3) for text in labels]}
    every = math.ceil(0.14 * len(labels) / width)
    texts = ["" if index % every else label(text, 0.9) for index, text in enumerate(labels)]
    return {"labels": texts, "rotation": 45, "ha": "right", "rotation_mode": "anchor"}


def _number_ticks(plot: Axes, axis: Axis) -> None:
    if axis.log:
        plot.set_xscale("log")
        log_ticks(plot.xaxis, axis.edges[0], axis.edges[-1], room=0.8)
    else:
        plot.xaxis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
        plot.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
