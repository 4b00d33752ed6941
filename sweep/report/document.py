"""The whole report: its parts in order, set on pages and written to one file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sweep.errors import SweepError
from sweep.params import Param
from sweep.report import files, fonts, pages, plates
from sweep.report.axes import WHOLE
from sweep.report.importance import importances
from sweep.report.pages import WIDTH, Sample
from sweep.report.scores import Scores
from sweep.report.sheet import MUTED, Block, Frame, Sheet, lay_out, paragraph, stack
from sweep.report.splits import Curves, panels
from sweep.report.summary import Summary, summarise
from sweep.report.survey import Survey
from sweep.report.table import Table

_HEIGHT, _MARGIN, _GAP = 11.69, 0.7, 0.2  # A4, in inches
_MOST_AXES = 24


@dataclass(frozen=True)
class Report:
    path: Path
    summary: Summary
    warning: str  # empty unless some characters have no font


def write_report(
    table: Table,
    path: Path,
    samples: Sequence[Sample] = (),
    *,
    params: Sequence[Param] = (),
    where: Sequence[str] = (),
) -> Report:
    """Write a PDF of A4 pages, or one tall PNG or SVG, as the suffix of `path` says."""
    return write_survey(Survey(table, params, where), path, samples)


def write_survey(survey: Survey, path: Path, samples: Sequence[Sample] = ()) -> Report:
    if path.suffix not in (".pdf", ".png", ".svg"):
        raise SweepError(f"{path} must end in .pdf, .png or .svg.")
    summary = summarise(survey)
    blocks = _blocks(survey, summary, samples)
    sheets = _sheets(survey, blocks, path)
    if warning := files.missing_fonts(sheets):
        sheets = _sheets(survey, [*blocks, paragraph(warning, WIDTH, color=MUTED)], path)
    files.save(sheets, path, survey.results.name)
    return Report(path, summary, warning)


def _blocks(survey: Survey, summary: Summary, samples: Sequence[Sample]) -> list[Block]:
    shares = importances(survey)
    order = list(shares) or [axis.name for axis in survey.axes]
    blocks, board = pages.opening(survey, summary), pages.leaderboard(survey, order)
    curves = Curves(survey, most=250)
    if not curves.any:
        return [*blocks, board]
    scores = Scores(survey)
    axes = [
        plates.axis_plate(curves, scores, survey.axis(name), name == order[0]) for name in order[:_MOST_AXES]
    ]
    blocks += axes[:1]  # the first page shows the axis that matters most
    if shares:
        blocks.append(plates.importance_plate(shares, judged=not summary.verdict.caveat))
    blocks += [board, *axes[1:]]
    if rest := order[_MOST_AXES:]:
        blocks.append(paragraph(f"Draw the other parameters with --split: {', '.join(rest)}.", WIDTH, most=6))
    if not order and curves.long:
        blocks.append(stack(pages.section("Curves"), panels(curves, None, WHOLE, WIDTH, tallest=2.2)))
    blocks += plates.pair_plates(curves, summary.verdict, order)
    blocks += plates.fit_plates(survey)
    if survey.winner and len(survey.records) > 3:
        blocks.append(plates.progress_plate(survey))
    if samples:
        blocks.append(pages.outputs(samples))
    return blocks


def _sheets(survey: Survey, blocks: Sequence[Block], path: Path) -> list[Sheet]:
    if path.suffix != ".pdf":
        return [lay_out(_spaced(blocks), WIDTH, _MARGIN / 2)]
    filled = _paginate(blocks)
    return [_page(survey, page, number, len(filled)) for number, page in enumerate(filled, 1)]


def _paginate(blocks: Sequence[Block]) -> list[list[Block]]:
    filled: list[list[Block]] = []
    waiting, room = list(blocks), 0.0
    while waiting:
        candidates = [waiting[0], *(block for block in waiting if block.floats and len(filled) > 1)]
        block = next((block for block in candidates if block.height <= room), None)
        if block is None:
            block, room = waiting[0], _HEIGHT - 2 * _MARGIN
            filled.append([])
        waiting.remove(block)
        filled[-1].append(block)
        room -= block.height + _GAP
    return filled


def _spaced(blocks: Sequence[Block]) -> Block:
    return stack(*(stack(block, Block(_GAP)) for block in blocks))


def _page(survey: Survey, blocks: Sequence[Block], number: int, total: int) -> Sheet:
    body = _spaced(blocks)
    height = max(_HEIGHT, body.height - _GAP + 2 * _MARGIN)

    def draw(frame: Frame) -> None:
        body.draw(frame)
        foot = frame.moved(down=height - 2 * _MARGIN + 0.2)
        name = fonts.clip(", ".join([survey.results.name, *survey.conditions]), 7, WIDTH - 1)
        foot.text(0, 0, name, 7, color=MUTED)
        foot.text(WIDTH, 0, f"{number} of {total}", 7, color=MUTED, ha="right")

    return lay_out(Block(height, draw), WIDTH, _MARGIN, height)
