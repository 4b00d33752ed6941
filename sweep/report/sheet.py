"""The paper that everything is drawn on: a theme scoped to one figure, and places on it in inches."""

import contextlib
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.text import Text

from sweep.report import fonts

INK, MUTED, FAINT, WASH = "#1c2127", "#5f6873", "#dfe3e8", "#f3f5f7"
ACCENT, ALARM = "#0b5cad", "#c0392b"
BODY, SMALL = 8.5, 7.5  # points

_THEME: dict[Any, Any] = {
    "font.family": fonts.SANS,
    "font.size": SMALL,
    "text.color": INK,
    "text.parse_math": False,
    "text.hinting": "none",
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.titlesize": SMALL,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "grid.linewidth": 0.5,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.6,
    "legend.labelspacing": 0.45,
    "lines.markeredgewidth": 0.8,
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "svg.hashsalt": "sweep",
} | {
    f"{axis}tick.{key}": value
    for axis in "xy"
    for key, value in {"color": MUTED, "labelsize": 7, "major.size": 2.5, "major.width": 0.6}.items()
}


class Sheet(Figure):
    """A figure that brings its theme and fonts along wherever it is shown or saved."""

    families: Sequence[str] = ()  # used beside DejaVu Sans
    missing: frozenset[str] = frozenset()  # characters that no installed font has

    def draw(self, renderer: RendererBase) -> None:
        with matplotlib.rc_context(_THEME):  # ticks are made as they are drawn
            super().draw(renderer)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with saving([self]):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=120)
        return image.getvalue()

    def fit_fonts(self) -> None:
        """Give every text the fonts that its characters need."""
        texts = [text for text in self.findobj(Text) if not text.get_text().isascii()]
        self.families, missing = fonts.fallbacks({c for text in texts for c in text.get_text()})
        self.missing = frozenset(missing)
        bold = all(map(fonts.has_bold, self.families))
        for text in texts:
            if fonts.fallbacks(set(text.get_text()) - missing)[0]:
                text.set_fontfamily([*text.get_fontfamily(), *self.families])
                text.set_fontweight(text.get_fontweight() if bold else "normal")


@contextlib.contextmanager
def saving(sheets: Sequence[Sheet]) -> Iterator[None]:
    """The settings under which these sheets are written to one file."""
    # Publishers ask for TrueType, but matplotlib embeds an OpenType font validly only as Type 3.
    truetype = all(fonts.is_truetype(family) for sheet in sheets for family in sheet.families)
    with matplotlib.rc_context(_THEME):
        matplotlib.rcParams["pdf.fonttype"] = 42 if truetype else 3
        yield


@dataclass(frozen=True)
class Frame:
    """A place on a sheet. Distances are inches from its top left corner."""

    sheet: Sheet
    left: float
    top: float
    width: float

    def moved(self, right: float = 0, down: float = 0) -> "Frame":
        return replace(self, left=self.left + right, top=self.top + down, width=self.width - right)

    def point(self, x: float, y: float) -> tuple[float, float]:
        """As fractions of the figure."""
        width, height = self.sheet.get_size_inches()
        return (self.left + x) / width, 1 - (self.top + y) / height

    def axes(self, x: float, y: float, width: float, height: float, **options: Any) -> Axes:
        (left, bottom), (right, top) = self.point(x, y + height), self.point(x + width, y)
        return self.sheet.add_axes((left, bottom, right - left, top - bottom), **options)

    def text(self, x: float, y: float, text: str, size: float = BODY, **style: Any) -> None:
        """One line whose top is at `y`."""
        self.sheet.text(*self.point(x, y + size / 72), fonts.plain(text), size=size, **style)

    def fill(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        (left, bottom), (right, top) = self.point(x, y + height), self.point(x + width, y)
        self.sheet.add_artist(Rectangle((left, bottom), right - left, top - bottom, color=colour, lw=0))


@dataclass(frozen=True)
class Block:
    """Something to draw that is never split between pages."""

    height: float
    draw: Callable[[Frame], None] = lambda frame: None
    floats: bool = False  # it may move up to fill the end of an earlier page


def stack(*blocks: Block, floats: bool = False) -> Block:
    def draw(frame: Frame) -> None:
        for block in blocks:
            block.draw(frame)
            frame = frame.moved(down=block.height)

    return Block(sum(block.height for block in blocks), draw, floats)


def beside(*blocks: Block, pitch: float) -> Block:
    def draw(frame: Frame) -> None:
        for index, block in enumerate(blocks):
            block.draw(frame.moved(index * pitch))

    return Block(max(block.height for block in blocks), draw)


def paragraph(text: str, width: float, size: float = BODY, most: int | None = None, **style: Any) -> Block:
    room = width / 1.15 if style.get("weight") == "bold" else width
    lines = fonts.wrap(text, size, room, most) if text else []
    leading = 1.42 * size / 72

    def draw(frame: Frame) -> None:
        for index, line in enumerate(lines):
            frame.text(0, index * leading, line, size, **style)

    return Block(len(lines) * leading, draw)


def lay_out(block: Block, width: float, margin: float, height: float | None = None) -> Sheet:
    """A sheet with `block`, `width` wide, inside its margins. Without a height it is as tall as needed."""
    with matplotlib.style.context(["default", _THEME]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `Sheet.missing` has them all
        sheet = Sheet(figsize=(width + 2 * margin, height or block.height + 2 * margin))
        block.draw(Frame(sheet, margin, margin, width))
        sheet.fit_fonts()
    return sheet
