"""Split plots: the metric against the step, a colour for each value of a parameter, in one panel or many."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from sweep.errors import NothingToShow, SweepError
from sweep.params import Param
from sweep.phrases import counted
from sweep.ranking import Standing
from sweep.report.axes import Axis
from sweep.report.sheet import MUTED, SMALL, Block, Frame, Sheet, lay_out, paragraph, stack
from sweep.report.style import MARKS, Legend, Range, colours, fence, label, step_ticks
from sweep.report.survey import Floats, Survey
from sweep.report.table import Table
from sweep.results import Record, State

LEFT, BELOW = 0.58, 0.4  # inches for the tick labels and the name of an axis
_WIDTH = 6.8
_HALO = [withStroke(linewidth=2.8, foreground="white", alpha=0.7)]  # lifts a bold line off the thin ones
_POINTS = 40_000  # in a figure's thin lines, about: more would only make the file larger


def split_plot(table: Table, by: str, *, params: Sequence[Param] = (), where: Sequence[str] = ()) -> Figure:
    """A colour for each value of `by`. `params` gives other spellings of names; `where` is NAME=VALUE."""
    return split_sheet(Survey(table, params, where), by)


def nested_plot(
    table: Table, by: str, nested: str, *, params: Sequence[Param] = (), where: Sequence[str] = ()
) -> Figure:
    """A panel for each value of `by` and a colour for each value of `nested`, on shared axes."""
    return split_sheet(Survey(table, params, where), by, nested)


def split_sheet(survey: Survey, by: str, nested: str | None = None) -> Sheet:
    axis = survey.find(by, "--split")
    inner = None if nested is None else survey.find(nested, "--nested")
    if inner is axis:
        raise SweepError(f"--split and --nested both name {axis.name}. Give two different parameters.")
    curves = Curves(survey, most=1000)
    if not curves.any:
        raise NothingToShow(f"no trial of {survey.results.name!r} has a reading of {survey.results.metric}.")
    title = f"{survey.metric} by {axis.name}" + (f" and {inner.name}" if inner else "")
    about = ", ".join([survey.results.name, *survey.conditions, counted(len(survey.records), "trial")])
    block = stack(
        paragraph(title.replace("validation loss", "Validation loss", 1), _WIDTH, 10, 3, weight="bold"),
        paragraph(f"{about}. {curves.key}", _WIDTH, SMALL, color=MUTED),
        Block(0.14),
        panels(curves, axis if inner else None, inner or axis, _WIDTH),
    )
    return lay_out(block, _WIDTH, margin=0.2)


class Curves:
    """A survey's curves, on the one range that all panels share."""

    def __init__(self, survey: Survey, most: int) -> None:
        """At most about `most` trials get a thin line in a figure."""
        self.survey = survey
        self._stride = math.ceil(len(survey.records) / most)
        sample = [r for standing in survey.standings[:: self._stride] for r in standing.records]
        sample = [record for record in sample if len(self.finite(record)[0])]
        self._points = max(60, _POINTS // max(1, len(sample)))
        self.any = bool(sample)
        self.long = any(len(self.finite(record)[0]) > 1 for record in sample)
        healthy = [record for record in sample if record.state is not State.DIVERGED]
        self.range = self._range(healthy or sample)
        steps = survey.table.curves["step"]
        last = max((record.step or 0 for record in survey.records), default=0) or int(
            steps.max() if len(steps) else 0
        )
        first = min(0, steps.min()) if len(steps) else 0
        self.steps = (first - 0.01 * last, 1.02 * last) if last > 0 else (first - 1, 1)
        self.beyond = sum(map(self._is_beyond, survey.records))

    @property
    def key(self) -> str:
        """How to read the lines."""
        thin = "a trial each" if self._stride == 1 else f"one trial in {self._stride}, evenly by rank"
        seeded = any(len(standing.counted) > 1 for standing in self.survey.standings)
        band = ", as the mean and range of its seeds" if seeded else ""
        return f"Thin lines: {thin}. Bold: the best of each value{band}."

    def finite(self, record: Record) -> tuple[Floats, Floats]:
        steps, values = self.survey.curve(record)
        if not len(steps) and record.score is not None:
            return np.array([record.step or 0.0]), np.array([record.score])
        return steps[np.isfinite(values)], values[np.isfinite(values)]

    def legend(self, axis: Axis, room: float, beyond: int = 0) -> Legend:
        """`beyond` counts the trials off the scale of another plot that shares the legend."""
        beyond = max(beyond, self.beyond)
        more = [(f"{beyond:,} off the scale", self.range.beyond_mark)] if beyond else []
        return Legend(axis, self.survey.records, room, more)

    def draw(self, plot: Axes, standings: Sequence[Standing], axis: Axis) -> None:
        """`standings` are best first."""
        self.range.apply(plot)
        plot.set_xlim(self.steps)
        levels: dict[int, list[Standing]] = defaultdict(list)
        for standing in standings:
            levels[axis.level(standing.params)].append(standing)
        drawn = sum(len(standing.records) for standing in standings) / self._stride
        alpha = float(np.clip(2.4 / math.sqrt(drawn), 0.22, 0.55))
        palette = colours(axis)
        for place, (level, group) in enumerate(levels.items()):
            records = [record for standing in group for record in standing.records]
            for index, record in enumerate(records[:: self._stride]):
                # The trials of all levels are interleaved, so that no colour buries another.
                self._thin(plot, record, palette[level], alpha, zorder=2 + 1 / (2 + index))
            if group[0].healthy:
                self._bold(plot, group[0], palette[level], zorder=3 + 1 / (2 + place))
            self._marks(plot, records, palette[level])

    def _thin(self, plot: Axes, record: Record, colour: str, alpha: float, zorder: float) -> None:
        steps, values = self._thinned(*self.finite(record), self._points)
        line = Line2D(steps, values, color=colour, lw=0.6, alpha=alpha, zorder=zorder)
        if record.state is State.DIVERGED:
            line.set_linestyle((0, (2, 1.5)))
        elif len(steps) == 1 and record.state is State.COMPLETE:
            line.set(marker="o", markersize=3, markeredgewidth=0)
        plot.add_artist(line)

    def _bold(self, plot: Axes, standing: Standing, colour: str, zorder: float) -> None:
        curves = [self.finite(record) for record in standing.counted]
        steps = reduce(np.intersect1d, (steps for steps, _ in curves))
        if not len(steps):  # seeds read at different steps have no mean
            steps, curves = curves[0][0], curves[:1]
        seeds = np.array([values[at.searchsorted(steps)] for at, values in curves])
        if len(seeds) > 1:
            every = slice(None, None, math.ceil(len(steps) / 1000))
            low, high = seeds.min(axis=0)[every], seeds.max(axis=0)[every]
            plot.fill_between(steps[every], low, high, color=colour, alpha=0.18, lw=0)
        marker = "o" if len(steps) == 1 else ""
        mean = self._thinned(steps, seeds.mean(axis=0), 1000)
        plot.add_artist(
            Line2D(*mean, color=colour, lw=1.8, marker=marker, ms=5, zorder=zorder, path_effects=_HALO)
        )

    def _marks(self, plot: Axes, records: Sequence[Record], colour: str) -> None:
        """Where trials ended otherwise than by completing, or off the scale."""
        kinds: dict[State, list[Record]] = defaultdict(list)
        for index, record in enumerate(records):
            if record.state is State.DIVERGED or self._is_beyond(record):
                kinds[State.DIVERGED if record.state is State.DIVERGED else State.COMPLETE].append(record)
            elif record.state in MARKS and record.score is not None and index % self._stride == 0:
                kinds[record.state].append(record)
        for state, marked in kinds.items():
            if state in (State.DIVERGED, State.COMPLETE):
                points = sorted({(float(record.step or 0), self.range.worst) for record in marked})
            else:
                ends = [self.finite(record) for record in marked]
                points = [(s[-1], np.clip(v[-1], self.range.low, self.range.high)) for s, v in ends]
            mark = MARKS.get(state, self.range.beyond_mark)
            plot.add_artist(Line2D(*np.array(points).T, color=colour, ls="", clip_on=False, zorder=4, **mark))

    def _is_beyond(self, record: Record) -> bool:
        return (
            record.state is not State.DIVERGED
            and record.score is not None
            and self.range.excludes(record.score)
        )

    def _thinned(self, steps: Floats, values: Floats, most: int) -> tuple[Floats, Floats]:
        if len(steps) <= most:
            return steps, values
        kept = np.union1d(
            np.linspace(0, len(steps) - 1, most).astype(int), [values.argmin(), values.argmax()]
        )
        return steps[kept], values[kept]

    def _range(self, records: Sequence[Record]) -> Range:
        """Room for the curves, but not for outliers, nor for a start that would flatten all the rest."""
        sign, maximize = self.survey.sign, self.survey.results.maximize
        if not records:
            return Range.around(np.empty(0), maximize)
        curves = [sign * self.finite(record)[1] for record in records]
        scores = [
            sign * r.score
            for r in self.survey.records
            if r.score is not None and r.state is not State.DIVERGED
        ]
        best = min([*scores, *(losses.min() for losses in curves)])
        limit = fence(np.array([losses[0] for losses in curves]), best)
        curves = [kept for losses in curves if len(kept := losses[losses <= limit])]
        whole = max(losses.max() for losses in curves)
        later = max(
            losses[math.ceil(len(losses) / 20) if len(losses) > 4 else 0 :].max() for losses in curves
        )
        return Range.around(
            sign * np.array([best, whole if whole - best <= 1.6 * (later - best) else later]), maximize
        )


def panels(curves: Curves, by: Axis | None, axis: Axis, width: float, tallest: float = 3.4) -> Block:
    """A panel for each level of `by` (or just one), coloured by `axis`, and the legend."""
    groups: dict[int, list[Standing]] = defaultdict(list)
    for standing in curves.survey.standings:
        groups[by.level(standing.params) if by else 0].append(standing)
    legend = curves.legend(axis, room=1.6)
    columns = 2 if len(groups) == 4 else min(len(groups), 3 if len(groups) <= 9 else 4)
    rows, gap = math.ceil(len(groups) / columns), 0.24
    across = (width - LEFT - legend.width - 0.22 - gap * (columns - 1)) / columns
    titles = {
        level: label(f"{by.name}{' ' if by.edges else ' = '}{by.labels[level]}", across, 3) if by else ""
        for level in sorted(groups)
    }
    if by and any("\n" in title for title in titles.values()):
        titles = {
            level: f"{label(by.name, across)}\n{label(by.labels[level], across, 2)}" for level in titles
        }
    above = 0.1 + 0.125 * max(title.count("\n") + 1 for title in titles.values()) if by else 0.04
    tall = min(tallest, max(1.15, across * (1.1 if rows == 1 else 0.72)))
    pitch = above + tall + 0.12

    def draw(frame: Frame) -> None:
        first = None
        for index, (level, title) in enumerate(titles.items()):
            row, column = divmod(index, columns)
            x, y = LEFT + column * (across + gap), above + row * pitch
            plot = frame.axes(x, y, across, tall, sharex=first, sharey=first)
            first = first or plot
            curves.draw(plot, groups[level], axis)
            step_ticks(plot, max(2, round(across * 1.7)))
            plot.set_title(title, pad=6)
            lowest = index + columns >= len(groups)
            plot.tick_params(labelleft=column == 0, labelbottom=lowest)
            if lowest and row == rows - 1:
                plot.set_xlabel(curves.survey.table.step_name)
            if column == 0:
                plot.set_ylabel(label(curves.survey.metric, tall + 0.1))
        legend.draw(frame.moved(width - legend.width, above))

    return Block(max(rows * pitch - 0.12 + BELOW, above + legend.height), draw)
