"""A table made ready for judging and drawing: ranked, its axes found, its scores taken at a common step."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sweep.errors import NothingToShow, SweepError, nearest
from sweep.params import Config, Param, Value, is_number, show, varied
from sweep.ranking import Standing, rank, winner
from sweep.report.axes import Axis, make_axis, resolve, short
from sweep.report.table import Table
from sweep.results import Record, State

Floats = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Entry:
    """A configuration that reached the common step, with each seed's best value up to there."""

    standing: Standing
    scores: Sequence[float]
    score: float  # their mean

    @property
    def params(self) -> Config:
        return self.standing.params


class Survey:
    """`params` gives further spellings of names; `where` holds conditions, each written NAME=VALUE."""

    def __init__(self, table: Table, params: Sequence[Param] = (), where: Sequence[str] = ()) -> None:
        self.table = table
        self.results = results = table.results
        if not results.records:
            raise NothingToShow(f"{results.name!r} has no trials yet, so there is nothing to report.")
        self.metric = "validation loss" if results.metric == "val_loss" else results.metric
        self.sign = -1 if results.maximize else 1  # sign × score is a loss
        self.names = list(dict.fromkeys(name for record in results.records for name in record.params))
        self._declared = results.origin.params if results.origin else ()
        self._spellings = [*self._declared, *params]
        self._axes: dict[str, Axis] = {}
        self.standings = rank(results.records, results.maximize)
        # Axes come from every trial, so that a value keeps its colour whatever is filtered out.
        self._configs = [standing.params for standing in self.standings]
        self._alone = len(varied(self._configs)) == 1
        self.where: dict[str, list[str]] = {}
        self.records = self._select(where) if where else results.records
        if where:
            self.standings = rank(self.records, results.maximize)
        self.winner = winner(self.standings)
        self._trials = table.curves["trial"].to_numpy()
        self._steps = table.curves["step"].to_numpy(dtype=np.float64)
        self._values = table.curves["value"].to_numpy()

    def find(self, typed: str, option: str) -> Axis:
        return self.axis(resolve(typed, self.names, self._spellings, option))

    def axis(self, name: str) -> Axis:
        if name not in self._axes:
            self._axes[name] = make_axis(name, self._configs, self._declared, self._alone)
        return self._axes[name]

    @cached_property
    def axes(self) -> list[Axis]:
        """The parameters that vary."""
        names = varied(standing.params for standing in self.standings)
        return [self.axis(name) for name in self.names if name in names]

    def curve(self, record: Record, metric: str | None = None) -> tuple[Floats, Floats]:
        """Steps and values of the study's metric, or of another measurement where it was taken."""
        rows = slice(*self._trials.searchsorted((record.trial, record.trial + 1)))
        if metric is None:
            return self._steps[rows], self._values[rows]
        if metric not in self.table.metrics:
            return np.empty(0), np.empty(0)
        values = self.table.metrics[metric].to_numpy()[rows]
        return self._steps[rows][np.isfinite(values)], values[np.isfinite(values)]

    def score_at(self, record: Record, step: float | None) -> float | None:
        """A trial's best value up to `step`."""
        if step is None or record.step is None or record.step <= step:
            return record.score
        steps, values = self.curve(record)
        values = values[(steps <= step) & np.isfinite(values)]
        return self.sign * float(np.min(self.sign * values)) if len(values) else None

    @cached_property
    def step(self) -> int | None:
        """The furthest step that nearly all complete trials reached. None: whole curves are compared."""
        complete = [r for r in self.records if r.state is State.COMPLETE and len(self.curve(r)[0])]
        curves = [self.curve(record) for record in complete]
        ends = np.sort([steps[-1] for steps, _ in curves])
        candidates = np.unique(ends)
        if not len(ends) or candidates[-1] == max(steps[0] for steps, _ in curves) > candidates[0]:
            return None
        if len(candidates) > 3:
            # Runs that were ended by their own patience rule had no more to gain, however short they are.
            after_best = [np.nan_to_num(self.sign * v, nan=np.inf)[::-1].argmin() for _, v in curves]
            if np.median(after_best) >= 3:
                return None
        starts = np.sort([steps[0] for steps, _ in curves])
        spanning = starts.searchsorted(candidates, side="right") - ends.searchsorted(candidates)
        if spanning.max() < len(ends) / 2:
            return None
        return int(candidates[spanning >= 0.85 * spanning.max()][-1])

    @cached_property
    def entries(self) -> list[Entry]:
        """The configurations that can be compared, best first. Stopped and diverged ones are not here."""
        entries = []
        for standing in self.standings:
            reached = [self.score_at(r, self.step) for r in standing.records if self._reached(r)]
            if standing.healthy and (scores := [score for score in reached if score is not None]):
                entries.append(Entry(standing, scores, statistics.fmean(scores)))
        return sorted(entries, key=lambda entry: self.sign * entry.score)

    @cached_property
    def merit(self) -> list[Standing]:
        """An order for all that have been judged: the entries, the stopped (longest first), the diverged."""
        stopped = [s for s in self.standings if s.state is State.STOPPED]
        stopped.sort(key=lambda standing: -(standing.step or 0))
        diverged = [s for s in self.standings if s.state is State.DIVERGED]
        return [entry.standing for entry in self.entries] + stopped + diverged

    def show(self, score: float) -> str:
        """A score, or a difference of scores, to as many decimals as tell the leaders apart."""
        if abs(score) >= 1e6 or self._decimals > 8:
            return f"{score:.4g}"
        if 0 < abs(score) < 10**-self._decimals:
            return f"{score:.1g}"
        return f"{score:.{self._decimals}f}"

    def describe(self, config: Config) -> str:
        """The values that set a configuration apart."""
        return ", ".join(f"{a.name}={short(config[a.name])}" for a in self.axes if a.name in config)

    def differences(self, one: Config, other: Config) -> list[str]:
        return [axis.name for axis in self.axes if one.get(axis.name) != other.get(axis.name)]

    @property
    def conditions(self) -> list[str]:
        return [f"{name}={','.join(texts)}" for name, texts in self.where.items()]

    @cached_property
    def _decimals(self) -> int:
        scores = [standing.score or 0.0 for standing in self.standings[:10] if standing.healthy] or [1.0]
        size = math.floor(math.log10(abs(statistics.median(scores)) or 1.0))
        decimals = 4 - size if size >= 0 else 3 - size
        spread = max(scores) - min(scores)
        return max(0, decimals + (0 < spread < 30 * 10**-decimals))

    def _reached(self, record: Record) -> bool:
        if self.step is None or record.step is None:
            return record.state is State.COMPLETE
        return record.step >= self.step and record.state not in (State.STOPPED, State.FAILED)

    def _select(self, where: Sequence[str]) -> Sequence[Record]:
        for condition in where:
            typed, equals, text = condition.partition("=")
            if not equals:
                raise SweepError(f"--where {condition}: write it as NAME=VALUE, as in dropout=0.1.")
            self.where.setdefault(self.find(typed.strip(), "--where").name, []).append(text.strip())
        records = self.results.records
        for name, texts in self.where.items():
            kept = {value for text in texts for value in _matching(self.axis(name), text)}
            records = [record for record in records if record.params.get(name) in kept]
        if not records:
            raise NothingToShow(f"no trial has {' and '.join(self.conditions)}. Leave out one --where.")
        return records


def _matching(axis: Axis, text: str) -> list[Value]:
    """The values that `text` selects: one, several with commas, or a range LOW..HIGH."""
    if exact := [value for value in axis.values if show(value) == text]:
        return exact
    if "," in text:
        return [value for part in text.split(",") for value in _matching(axis, part.strip())]
    try:
        bounds = [float(end) for end in text.split("..", 1)]
        found: list[Value] = [
            value
            for value in axis.values
            if is_number(value) and (bounds[0] <= value <= bounds[-1] or float(short(value)) in bounds)
        ]
    except ValueError:
        found = [value for value in axis.values if show(value).casefold() == text.casefold()]
    if found:
        return found
    if axis.edges:
        hint = f"Give a range, as in {axis.name}={axis.labels[0].replace(' to ', '..')}."
    else:
        hint = f"It has {', '.join(axis.labels)}." if axis.ordered else nearest(text, axis.labels)
    raise NothingToShow(f"--where {axis.name}={text}: no trial has that value. {hint}")
