"""What all plots share: colours, the marks of unfinished trials, ranges, ticks and the legend."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Ruler
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D

from sweep.report import fonts
from sweep.report.axes import Axis
from sweep.report.sheet import MUTED, SMALL, Frame
from sweep.report.survey import Floats
from sweep.results import Record, State

# Okabe and Ito's palette without its yellow, then three of Paul Tol's: safe for colour-blind readers.
_DISTINCT = "#0072b2 #e69f00 #009e73 #cc79a7 #56b4e9 #d55e00 #000000 #332288 #999933 #882255".split()  # noqa: SIM905
_UNSET = "#8d949c"

MARKS: dict[State, dict[str, Any]] = {
    State.DIVERGED: {"marker": "x", "ms": 5, "mew": 1.2},
    State.STOPPED: {"marker": "o", "ms": 3.2, "mfc": "white"},
    State.RUNNING: {"marker": ">", "ms": 3.6, "mfc": "white"},
    State.INTERRUPTED: {"marker": "s", "ms": 3, "mfc": "white"},
    State.FAILED: {"marker": "+", "ms": 5},
}


def colours(axis: Axis) -> list[str]:
    """A colour a level. Ordered values run from dark to light."""
    levels = len(axis.labels) - axis.optional
    if not axis.ordered and levels <= len(_DISTINCT):
        return [*_DISTINCT[:levels], _UNSET]
    ends = (0.06, 0.72) if levels <= 2 else (0.02, 0.82)
    return [*map(to_hex, colormaps["plasma"](np.linspace(*ends, levels))), _UNSET]


@dataclass(frozen=True)
class Range:
    """The part of the metric's scale that a plot shows. What is worse is marked at the bad end."""

    low: float
    high: float
    log: bool
    maximize: bool

    @classmethod
    def around(cls, values: Floats, maximize: bool) -> "Range":
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
        if low > 0 and high > 30 * low and not maximize:
            pad = (high / low) ** 0.06
            return cls(low / pad, high * pad, True, maximize)
        pad = 0.06 * (high - low if high - low > 1e-9 * abs(high) else abs(high) or 1.0)
        return cls(low - pad, high + pad, False, maximize)

    @property
    def worst(self) -> float:
        return self.low if self.maximize else self.high

    @property
    def beyond_mark(self) -> dict[str, Any]:
        return {"marker": "v" if self.maximize else "^", "ms": 4, "mew": 0}

    def excludes(self, score: float) -> bool:
        return not self.low <= score <= self.high

    def apply(self, plot: Axes) -> None:
        if self.log:
            plot.set_yscale("log")
            log_ticks(plot.yaxis, self.low, self.high)
        else:
            plot.yaxis.set_major_locator(ticker.MaxNLocator(8, steps=[1, 2, 5, 10]))
        plot.set_ylim(self.low, self.high)


def fence(losses: Floats, best: float) -> float:
    """The loss past which a value is an outlier, not to be given room."""
    usual = float(np.quantile(losses, 0.75, method="lower"))
    return usual + max(3 * (usual - best), abs(usual) / 2)


def log_ticks(ruler: Ruler, low: float, high: float, room: float = 1.0) -> None:
    """Plain numbers, since the usual labels of a logarithmic scale are math markup."""
    decades = (math.log10(high) - math.log10(low)) / room
    subs = (1.0,) if decades > 2.2 else (1.0, 3.0) if decades > 1.5 else (1.0, 2.0, 5.0)
    ruler.set_major_locator(ticker.LogLocator(subs=subs, numticks=6))
    ruler.set_major_formatter(lambda number, _: f"{number:g}")
    ruler.set_minor_locator(ticker.NullLocator())


def step_ticks(plot: Axes, most: int) -> None:
    def label(step: float, _: int) -> str:
        top = plot.get_xlim()[1]
        unit, suffix = (1e6, "M") if top >= 2e6 else (1e3, "k") if top >= 2e4 else (1, "")
        return f"{step / unit:,g}{suffix if step else ''}"

    plot.xaxis.set_major_locator(ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    plot.xaxis.set_major_formatter(ticker.FuncFormatter(label))


def label(text: str, room: float, lines: int = 1) -> str:
    """Users' text, fitted to `room` inches."""
    return "\n".join(fonts.wrap(text, SMALL, room, lines))


class Legend:
    """The colours of an axis's levels, then the marks that are in use, with their counts."""

    _LINE = 1.5 * SMALL / 72
    _HANDLE = 2.3 * SMALL / 72

    def __init__(
        self,
        axis: Axis,
        records: Sequence[Record],
        room: float,
        more: Iterable[tuple[str, dict[str, Any]]] = (),
    ) -> None:
        palette = colours(axis)
        self._title = label(axis.name, room / 1.15, 4)
        entries: list[tuple[str, dict[str, Any]]] = [
            (label(axis.labels[level], room - self._HANDLE, 3), {"color": palette[level], "lw": 2.2})
            for level in sorted({axis.level(record.params) for record in records})
        ]
        states = Counter(record.state for record in records)
        marks = [(f"{states[state]:,} {state}", mark) for state, mark in MARKS.items() if states[state]]
        self._entries = entries + [
            (text, {"color": MUTED, "ls": "", **mark}) for text, mark in (*marks, *more)
        ]
        lines = [line for text, _ in self._entries for line in text.split("\n")]
        title = self._title.split("\n")
        self.height = (len(lines) + len(title)) * self._LINE
        self.width = max(
            *(self._HANDLE + fonts.width(line, SMALL) for line in lines),
            *(1.15 * fonts.width(line, SMALL) for line in title),
        )

    def draw(self, frame: Frame) -> None:
        frame.sheet.legend(
            [Line2D([], [], **style) for _, style in self._entries],
            [text for text, _ in self._entries],
            title=self._title,
            title_fontproperties={"weight": "bold"},
            alignment="left",
            loc="upper left",
            bbox_to_anchor=frame.point(0, 0),
        )
