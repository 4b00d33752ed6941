"""The parts of a report that are words: its opening, the leaderboard and the winner's outputs."""

import re
from collections.abc import Sequence

from sweep.phrases import counted
from sweep.ranking import Standing
from sweep.report import fonts
from sweep.report.axes import short
from sweep.report.sheet import (
    ACCENT,
    ALARM,
    BODY,
    FAINT,
    INK,
    MUTED,
    SMALL,
    WASH,
    Block,
    Frame,
    beside,
    paragraph,
    stack,
)
from sweep.report.summary import Summary
from sweep.report.survey import Survey
from sweep.results import State

WIDTH = 6.87  # of an A4 page between its margins, in inches
Sample = tuple[str, str, str]  # source, reference, output

_ROWS, _ROW = 15, 0.185
_PAD = 0.13


def section(title: str, caption: str = "") -> Block:
    rule = Block(0.09, lambda frame: frame.fill(0, 0, WIDTH, 0.008, FAINT))
    heading = paragraph(title, WIDTH, 10.5, 2, weight="bold")
    return stack(rule, heading, paragraph(caption, WIDTH, SMALL, color=MUTED), Block(0.1))


def opening(survey: Survey, summary: Summary) -> list[Block]:
    """Everything that a hurried reader needs."""
    origin = survey.results.origin
    about = [f"{name}: {text}" for name, text in origin.task.items()] if origin else []
    way = "Higher" if survey.results.maximize else "Lower"
    inner = WIDTH - 2 * _PAD
    head = stack(
        paragraph(survey.results.name, WIDTH, 19, 1, weight="bold"),
        paragraph("  ·  ".join(about), WIDTH, SMALL, 3, color=MUTED),
        paragraph(" ".join(survey.table.notes), WIDTH, SMALL, 4, color=MUTED),
        Block(0.04),
        paragraph(f"{summary.counts} {way} is better.", WIDTH, BODY, 3),
        paragraph(summary.failure, WIDTH, BODY, 2, color=ALARM),
    )
    winner = stack(
        paragraph(summary.headline, inner, 11.5, 2, weight="bold"),
        Block(0.02),
        paragraph(summary.winner, inner, 9.5, 4, color=ACCENT),
        Block(0.04),
        paragraph(summary.lead, inner, BODY, 5),
    )
    findings = [
        stack(
            paragraph(f.claim, WIDTH, BODY, 2, weight="bold"),
            paragraph(f.evidence, WIDTH, BODY, 4),
            Block(0.08),
        )
        for f in summary.verdict.findings
    ]
    caveat = paragraph(summary.verdict.caveat, WIDTH)
    advice = stack(section("Run next"), paragraph(summary.advice.words, WIDTH, BODY, 4))
    if summary.advice.command:
        advice = stack(advice, Block(0.07), _boxed(_command(summary.advice.command, inner)))
    # The findings give way before the command does: a first page holds about this many inches of them.
    fit = max(
        n
        for n in range(len(findings) + 1)
        if sum(b.height for b in findings[:n]) <= 7.7 - head.height - advice.height
    )
    more = paragraph(f"{len(findings) - fit} more follow." if findings[fit:] else "", WIDTH, color=MUTED)
    blocks = [head, _boxed(winner), stack(section("Findings"), *findings[:fit], caveat, more), advice]
    return blocks + [
        stack(section("More findings"), *findings[n : n + 10]) for n in range(fit, len(findings), 10)
    ]


def leaderboard(survey: Survey, order: Sequence[str]) -> Block:
    """The best configurations. `order` names the axes, those that matter most first."""
    standings = survey.standings[:_ROWS]
    columns = {
        "": [str(place) if s.healthy else "" for place, s in enumerate(standings, 1)],
        "trial": [_trials(s) for s in standings],
        "score": [survey.show(s.score or 0.0) if s.healthy else "–" for s in standings],
    }
    if any(len(s.records) > 1 for s in standings):
        columns["±"] = ["" if s.spread is None else survey.show(s.spread) for s in standings]
        columns["seeds"] = [str(len(s.counted)) for s in standings]
    if any(s.step for s in standings):
        columns["steps"] = [f"{s.step:,}" if s.step else "" for s in standings]
    if any(s.state is not State.COMPLETE for s in standings):
        columns["state"] = [s.state.value for s in standings]
    cells = [(name, texts, _column_width([name], texts)) for name, texts in columns.items()]
    room = WIDTH - sum(width for *_, width in cells)
    shown: dict[str, tuple[str, list[str], float]] = {}
    for name in order:
        texts = [fonts.clip(_value(s, name), SMALL, 1.3) for s in standings]
        header = fonts.wrap(name, SMALL, max(0.75, *(fonts.width(text, SMALL) for text in texts)), 2)
        if (width := _column_width(header, texts)) <= room:
            shown[name], room = ("\n".join(header), texts, width), room - width
    cells += [shown[axis.name] for axis in survey.axes if axis.name in shown]
    spare = min(0.3, room / len(cells))
    top = _ROW + 0.125 * any("\n" in name for name, *_ in cells)

    def draw(frame: Frame) -> None:
        for row in range(0, len(standings), 2):
            frame.fill(0, top + row * _ROW - 0.025, WIDTH, _ROW, WASH)
        right = -0.06
        for name, texts, width in cells:
            right += width + (spare if name else 0)
            for up, line in enumerate(reversed(name.split("\n"))):
                frame.text(right, top - _ROW - 0.125 * up, line, SMALL, color=MUTED, ha="right")
            for row, (standing, text) in enumerate(zip(standings, texts, strict=True)):
                colour = ACCENT if standing is survey.winner else INK if standing.healthy else ALARM
                frame.text(right, top + row * _ROW, text, SMALL, color=colour, ha="right")

    caption = f"A score is a trial's best {survey.metric}"
    caption += ", and a configuration's the mean over its seeds." if "±" in columns else "."
    if len(standings) < len(survey.standings):
        caption += f" These are the best {len(standings)} of {len(survey.standings):,} configurations."
    if len(shown) < len(order):
        caption += f" There is no room for {counted(len(order) - len(shown), 'more parameter')}."
    same = {
        name: survey.standings[0].params[name] for name in survey.standings[0].params if name not in order
    }
    fixed = "In every trial: " + ", ".join(f"{name}={short(value)}" for name, value in same.items()) + "."
    return stack(
        section("Leaderboard", caption),
        Block(top + len(standings) * _ROW + 0.04, draw),
        paragraph(fixed if same else "", WIDTH, SMALL, 4, color=MUTED),
    )


def outputs(samples: Sequence[Sample]) -> Block:
    width = WIDTH / 3

    def row(texts: Sequence[str], colours: Sequence[str], wash: bool) -> Block:
        cells = [paragraph(t, width - 0.15, SMALL, 4, color=c) for t, c in zip(texts, colours, strict=True)]
        line = stack(Block(0.03), beside(*cells, pitch=width), Block(0.02))

        def draw(frame: Frame) -> None:
            if wash:
                frame.fill(0, 0, WIDTH, line.height, WASH)
            line.draw(frame.moved(0.06))

        return Block(line.height, draw)

    return stack(
        section("What the winner writes", "On validation examples."),
        row(("source", "reference", "output"), [MUTED] * 3, wash=False),
        *(row(sample, (INK, INK, ACCENT), wash=index % 2 == 0) for index, sample in enumerate(samples[:8])),
        floats=True,
    )


def _trials(standing: Standing) -> str:
    numbers = sorted(record.trial for record in standing.counted)
    if len(numbers) > 1 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"{numbers[0]}–{numbers[-1]}"
    return ", ".join(map(str, numbers[:2])) + "…" * (len(numbers) > 2)


def _value(standing: Standing, name: str) -> str:
    return fonts.plain(short(standing.params[name])) if name in standing.params else "–"


def _column_width(header: Sequence[str], texts: Sequence[str]) -> float:
    return 0.12 + max(fonts.width(text, SMALL) for text in (*header, *texts))


def _boxed(block: Block) -> Block:
    height = block.height + 1.5 * _PAD

    def draw(frame: Frame) -> None:
        frame.fill(0, 0, WIDTH, height, WASH)
        frame.fill(0, 0, 0.03, height, ACCENT)
        block.draw(frame.moved(_PAD, 0.8 * _PAD))

    return Block(height, draw)


def _command(command: str, width: float) -> Block:
    """On one line if that is legible; else broken as a shell allows, so that it can still be pasted."""
    per_point = width * 72 / 0.602  # characters of DejaVu Sans Mono, times their size
    lines = [command]
    if per_point / len(command) < 6:
        lines = [""]
        for option in re.findall(r"(?:'[^']*'|\"[^\"]*\"|[^'\"])+?(?: (?=-)|$)", command):
            if lines[-1] and len(lines[-1] + option) + 1 > per_point / BODY:
                lines[-1:] = [lines[-1] + "\\", ""]
            lines[-1] += option
    size = min(BODY, per_point / max(map(len, lines)))

    def draw(frame: Frame) -> None:
        for index, line in enumerate(lines):
            frame.text(0, index * 0.165, line, size, family=[fonts.MONO])

    return Block(0.165 * len(lines), draw)
