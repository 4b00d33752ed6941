"""Finds a metric's readings in whatever a training script prints."""

import math
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import chain, pairwise, takewhile

from sweep.errors import SweepError
from sweep.metric import VALIDATION, spelling, words

MAX_READINGS = 100_000
_KEPT = 8192  # bytes kept of each end of a line, and of each end of a stream
_LOOK_BACK = 2048  # bytes before a reading that are searched for its training loss

_CODES = re.compile(r"\x1b\[[0-?]{0,40}[@-~]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_NUMBER = (
    r"(?P<value>[-+]?(?>(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d++(?!,\d))(?:\.\d+|\.(?![\w.]))?|\.\d+|nan|inf(?:inity)?)"
    r"(?:e[-+]?\d+)?+)(?!\w|\.\w|:\d)"
)
_JUST_NUMBER = re.compile(_NUMBER, re.I)
# From a label to its number: `': '`, ` = `, ` │ `, `=tensor(`.
_IS = (
    r"""["']?(?:\s*+(?:[:=|│]|[-=]>|-\s|is\s)\s*+|\s++)["']?"""
    r"(?:(?:tensor|array|(?:np\.)?float\d*|tf\.tensor)\(\[?)?"
)
_MARK = r"""["']?[\s:=#\[(]{0,12}["']?(?P<value>\d{1,3}(?:,\d{3})+(?!\d)|\d{1,15}(?:\.\d+)?+)(?!\w)"""
_STEP = re.compile(
    r"(?<![\w/])(?<!per )(?:(?:trainer/)?(?:global|train|num)[_/]?)?(?:step|iter|iteration|update)s?" + _MARK,
    re.I,
)
_EPOCH = re.compile(r"(?<![\w/])(?<!per )(?<!best )(?:train[_/])?(?:epoch|ep)" + _MARK, re.I)
_TRAIN_LOSS = re.compile(r"(?<![^\W_])(?:train(?:ing)?[ _/-]?)?loss(?:_epoch)?" + _IS + _NUMBER, re.I)
_ANY_LABEL = re.compile(
    r"(?<![\w/.@-])(?P<label>[^\W\d][\w/.@-]{0,40}+(?: [^\W\d][\w/.@-]{0,40}+){0,2})" + _IS + _NUMBER, re.I
)
# The word before a label belongs to it (`best val loss`), unless it is one of these.
_WORD_BEFORE = re.compile(r"(?:[\w.=+-]*\w[_/.-]|--|(?P<word>[\w.=+/-]*\w) )$")
_NO_LABEL = re.compile(
    r"[-+.]?\d.*|.*=.*|(?:e|ep|epoch|step|iter)\d+|info|debug|warning|nan|inf|none|n/a|m?s|secs?|seconds|min"
    r"|and|with|done|end|ended|finished|completed?",
    re.I,
)
_TQDM = re.compile(r"(?:(?<![\w.])(?P<done>[\w.]++)/(?P<all>[\w.]++)|\d[a-z]{1,9}) \[[\d:]++[<,][^\]]*+\]?")
_KERAS = re.compile(r"\s*+(?P<done>\d+)/(?P<all>\d+|Unknown) (?:\[[=>.]+\]|━|- \d+s|\d+s )")
_BAR = re.compile(r"(?:━|[=#>.█ -]{4}[\]|])\s{1,9}(?:(?P<done>\d+)/(?P<all>\d+)|(?P<percent>[\d.]+)%)")
_PERCENT = re.compile(r"(?<![\d.])(?P<percent>[\d.]++)% ?(?:\||\[)[=#>█▏▎▍▌▋▊▉ ]{2}")
_CLOSING = re.compile(
    r"\b(?:best|final|summary|finished|completed?|done|restor\w+|stopp\w+|wandb)\b|^[\s|│]{2,}+$", re.I
)
_LAST_FRAME = re.compile(r"Epoch [1-9]\d*/\S+\s+━")


@dataclass(frozen=True, slots=True)
class Reading:
    step: int
    value: float
    line: str
    train_loss: float | None = None
    restart: bool = False  # forget all earlier readings: the whole curve follows, from this one


class _Form(IntEnum):
    """How much a line looks like part of a curve. One that looks less so than the last may be a summary."""

    SUMMARY = 0
    PLAIN = 1
    BAR = 2
    MARKED = 3  # with a step or an epoch


@dataclass(frozen=True, slots=True)
class _Sighting:
    label: str
    text: str  # the number as printed
    marks: tuple[float | None, float | None]  # the line's step and epoch
    form: _Form
    line: str
    train_loss: float | None

    @property
    def value(self) -> float:
        return _float(self.text)

    def echoes(self, other: "_Sighting") -> bool:
        """Whether the two are one number, perhaps printed to different precision."""
        digits = min(len(s.text.partition(".")[2]) if "e" not in s.text else 9 for s in (self, other))
        return self.text == other.text or abs(self.value - other.value) <= 0.501 * 10.0 ** -max(digits, 2)


@dataclass
class _Stream:
    head: bytes = b""  # its first bytes
    recent: bytes = b""  # the bytes before `partial`
    partial: bytes = b""  # a line that has not ended yet


def compile_regex(text: str) -> re.Pattern[str]:
    """The pattern of --metric-regex. Its group `value`, else its first that is not `step`, is the reading."""
    try:
        pattern = re.compile(text)
    except (re.error, OverflowError, RecursionError) as error:
        raise SweepError(f"--metric-regex {text!r} is not a regular expression: {error}.") from None
    if pattern.groups <= ("step" in pattern.groupindex):
        raise SweepError(
            f"--metric-regex {text!r} captures no value. Put the number in brackets, as in 'score: (\\S+)'."
        )
    return pattern


class Reader:
    """Turns a script's output, fed in chunks as it comes, into readings whose steps rise."""

    def __init__(self, metric: str, regex: str | None = None) -> None:
        self.metric = metric
        self.warning: str | None = None
        self._regex = compile_regex(regex) if regex else None
        parts = [f"(?:{'|'.join(VALIDATION)})" if w in VALIDATION else re.escape(w) for w in words(metric)]
        label = r"[ _/.:@()\]-]{0,3}".join(parts or [re.escape(metric)]) + r"\)?" * metric.endswith(")")
        self._name = re.compile(rf"(?<![^\W_])(?P<label>{label})", re.I)
        self._label = re.compile(self._name.pattern + _IS + _NUMBER, re.I)
        # Quick tests on raw lower-case bytes that any line with the label passes.
        plain = words(metric) if metric.isascii() else []
        self._needles = [(b"val", b"dev") if word in VALIDATION else (word.encode(),) for word in plain]
        gap = r"(?:\x1b\[[0-?]{0,40}[@-~]|[^a-z0-9\n]){0,12}"
        self._sieve = re.compile(
            gap.join("(?:val|dev)[a-z]{0,7}" if w in VALIDATION else w for w in plain).encode()
        )
        self._streams: dict[int, _Stream] = {}
        self._curve: list[_Sighting] = []
        self._held: list[_Sighting] = []  # a closing summary, unless the curve goes on
        self._numbering = {0, 1}  # which of the marks have been whole and rising so far
        self._sent = 0  # how much of the curve has been returned as it stands
        self._restart = False
        self._frame: _Sighting | None = None  # the last full bar, while its value is still on show
        self._carried = False  # a later, unfilled bar has shown that value too
        self._filling = False  # an unfilled bar has shown the metric since the last full one
        self._filled = False  # and so it was before the last full one

    def feed(self, data: bytes, stream: int = 1) -> list[Reading]:
        """The readings that this chunk of stdout (1) or stderr (2) completes."""
        state = self._streams.setdefault(stream, _Stream())
        state.head += data[: _KEPT - len(state.head)]
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        if end:
            block = (state.recent + state.partial + data[:end]).replace(b"\r", b"\n")
            for line, before in self._lines(block, len(state.recent)):
                self._read(line, before)
            state.recent, state.partial = block[-_KEPT:], b""
        state.partial = _clip(state.partial + data[end:])
        return self._news()

    def finish(self) -> list[Reading]:
        """The readings of unfinished last lines. Raises if there was none in the whole output."""
        readings = [reading for stream in sorted(self._streams) for reading in self.feed(b"\n", stream)]
        ends = "\n".join(_text(s.head) + "\n" + _text(s.recent) for _, s in sorted(self._streams.items()))
        if not self._curve and _LAST_FRAME.search(ends):  # rich may wrap a line between a label and its value
            for wrapped in _whole(self._label, " ".join(ends.split())):
                self._read(wrapped[0], b"")
                break
            readings += self._news()
        if not self._curve:
            raise SweepError(self._nothing_read(ends))
        if len(self._curve) == 1 and _LAST_FRAME.search(ends):
            self.warning = (
                f"only the last {self.metric} was read, because Lightning's rich progress bar prints only "
                "its last frame into a pipe. For curves, give the Trainer callbacks=[TQDMProgressBar()]."
            )
        elif len(self._curve) == 1 and self._filled and not self._carried:
            self.warning = f"only one {self.metric} was read, because a progress bar counts only when full."
        return readings

    def _lines(self, block: bytes, start: int) -> Iterator[tuple[str, bytes]]:
        """The lines from `start` on that may hold a reading, each with the output just before it."""
        if self._regex:
            lines = block[start:].split(b"\n")
            text = _text(b"\n".join(map(_clip, lines)) if max(map(len, lines)) > _KEPT else block[start:])
            yield from ((line, b"") for line in filter(self._regex.search, text.split("\n")[:-1]))
            return
        lower = block.lower()
        if not all(any(needle in lower for needle in either) for either in self._needles):
            return
        while start < len(block) and (found := self._sieve.search(lower, start)):
            end = block.find(b"\n", found.end())
            start = max(start, block.rfind(b"\n", start, found.start()) + 1)
            yield _text(_clip(block[start:end])), block[max(0, start - _LOOK_BACK) : start]
            start = end + 1

    def _read(self, line: str, before: bytes) -> None:
        matches = [self._regex.search(line)] if self._regex else _whole(self._label, line)
        labels = set()
        for match in filter(None, matches):
            groups = match.groupdict()
            label = self.metric if self._regex else match["label"]
            if spelling(label) in labels:
                continue
            labels.add(spelling(label))
            text = match["value" if "value" in groups else 1 + (match.re.groupindex.get("step") == 1)] or ""
            if not (number := _JUST_NUMBER.fullmatch(text.strip(" ,;%"))):
                continue
            start, full = _bar(line, match.start())
            if full is False:
                self._carried = self._frame is not None and self._frame.text == number["value"].lower()
                self._frame, self._filling = self._frame if self._carried else None, True
                continue
            rest = line[start:]
            step = re.match(_MARK, groups["step"] or "") if "step" in groups else _STEP.search(rest)
            marks = (_value(step), _value(_EPOCH.search(rest)))
            if full:
                form = _Form.BAR
            elif self._regex:
                form = _Form.MARKED
            elif _CLOSING.search(line[start : match.start()]) and not self._rises(marks):
                form = _Form.SUMMARY
            else:
                form = _Form.PLAIN if marks == (None, None) else _Form.MARKED
            train_loss = self._train_loss(rest, before)
            seen = _Sighting(label, number["value"].lower(), marks, form, rest.strip()[:300], train_loss)
            if full:
                self._take_frame(seen, once=bool(_KERAS.match(line)))
            else:
                self._take(seen)

    def _train_loss(self, line: str, before: bytes) -> float | None:
        """The one on this line, else the last one printed since the previous reading."""
        earlier = map(_text, reversed(before.split(b"\n")[len(before) == _LOOK_BACK :]))
        for text in chain([line], takewhile(lambda text: not self._label.search(text), earlier)):
            if match := next(_whole(_TRAIN_LOSS, text), None):
                loss = _float(match["value"])  # one overflowed batch does not end a trial
                return loss if math.isfinite(loss) and not self._label.match(text, match.start()) else None
        return None

    def _take_frame(self, seen: _Sighting, once: bool) -> None:
        """Full bars are drawn again and again, except that Keras shows a validation value `once`."""
        last, same = self._frame, self._frame is not None and self._frame.text == seen.text
        redrawn = (
            last is not None
            and last.marks == seen.marks
            and not self._filling
            and (self._filled or seen.marks != (None, None) or (same and not once))
        )
        if same and (self._carried or redrawn):
            return
        if not redrawn:
            self._filled = self._filling
        elif self._curve and self._curve[-1] is last:
            self._drop(1)
        self._frame, self._carried, self._filling = seen, False, False
        self._take(seen)

    def _take(self, seen: _Sighting) -> None:
        if not self._curve:
            return self._add(seen)
        last = self._curve[-1]
        forms = (last.form, seen.form)
        if forms == (_Form.MARKED, _Form.BAR):
            return None  # a line of its own says it better than a bar
        if forms == (_Form.BAR, _Form.MARKED) and len(self._curve) == 1:
            self._drop(1)
            return self._add(seen)
        rival = spelling(seen.label) != spelling(last.label)
        repeated = seen.marks == last.marks != (None, None) or forms == (_Form.PLAIN, _Form.BAR)
        if repeated and not rival and seen.echoes(last):
            return None
        if seen.form < last.form and not self._rises(seen.marks):
            if any(seen.echoes(earlier) for earlier in (*self._curve[-50:], *self._held)):
                return None
            if seen.form is _Form.SUMMARY or not self._held:
                self._held = [seen]
                return None
        for sighting in (*self._held, seen):
            self._add(sighting)
        self._held = []
        return None

    def _rises(self, marks: tuple[float | None, float | None]) -> bool:
        last = self._curve[-1].marks if self._curve else (-1, -1)
        return any(a is not None and b is not None and a < b for a, b in zip(last, marks, strict=True))

    def _add(self, seen: _Sighting) -> None:
        if self._curve and spelling(seen.label) != spelling(first := self._curve[0].label):
            # `val_loss` is the default and so chooses nothing; any other spelling was asked for.
            asked = None if "val" in words(self.metric) else spelling(self.metric)
            if spelling(first) == asked:
                return
            if spelling(seen.label) != asked:
                other = first if "val" in words(seen.label) else seen.label
                raise SweepError(
                    f"the output has two labels that could be {self.metric}: {first!r} and {seen.label!r}. "
                    f"Choose one, as in --metric {shlex.quote(other)}, or give --metric-regex."
                )
            self._drop(len(self._curve))
        if len(self._curve) == MAX_READINGS:
            raise SweepError(
                f"the output has more than {MAX_READINGS:,} readings of {self.metric}. "
                "Print it less often, or pick out fewer lines with --metric-regex."
            )
        self._curve.append(seen)
        usable = {mark for mark in self._numbering if _rising([s.marks[mark] for s in self._curve[-2:]])}
        if min(usable, default=None) != min(self._numbering, default=None):
            self._reissue()
        self._numbering = usable

    def _drop(self, count: int) -> None:
        del self._curve[-count:]
        self._numbering = {mark for mark in (0, 1) if _rising([s.marks[mark] for s in self._curve])}
        self._reissue()

    def _reissue(self) -> None:
        self._restart, self._sent = self._restart or self._sent > 0, 0

    def _news(self) -> list[Reading]:
        mark = min(self._numbering, default=None)
        news = [
            Reading(count if mark is None else int(s.marks[mark] or 0), s.value, s.line, s.train_loss)
            for count, s in enumerate(self._curve[self._sent :], self._sent + 1)
        ]
        if news and self._restart:
            news[0], self._restart = replace(news[0], restart=True), False
        self._sent = len(self._curve)
        return news

    def _nothing_read(self, ends: str) -> str:
        if self._regex:
            return f"--metric-regex {self._regex.pattern!r} captured a number in no line of the output."
        if self._filling:
            return f"{self.metric} was shown only in a progress bar that never filled. Print it on a line."
        found = (m["label"] for line in ends.split("\n") for m in _ANY_LABEL.finditer(line))
        wanted = set(words(self.metric))
        labels = sorted(dict.fromkeys(found), key=lambda label: -len(wanted.intersection(words(label))))
        if not labels and self._name.search(ends):  # the header of a table
            header = next(line for line in ends.split("\n") if self._name.search(line))
            labels = [
                f"{label} (no number beside it)" if self._name.match(label) else label
                for label in header.split()
            ]
        seen = f"Labels seen: {', '.join(labels[:15]):.400}" if labels else "It has no labelled number"
        return (
            f"the output has no reading of {self.metric}. {seen}. "
            "Name the label with --metric, or describe the line with --metric-regex."
        )


def _whole(pattern: re.Pattern[str], line: str) -> Iterator[re.Match[str]]:
    """The matches that are not the end of a longer label."""
    for match in pattern.finditer(line):
        before = _WORD_BEFORE.search(line, max(0, match.start() - 24), match.start())
        if not before or (before["word"] and _NO_LABEL.fullmatch(before["word"])):
            yield match


def _bar(line: str, at: int) -> tuple[int, bool | None]:
    """Where the text around `at` starts, and whether it is a full progress bar (None: no bar at all)."""
    bar = _TQDM.search(line) if " [" in line else None
    if bar and bar.end() <= at:
        return bar.end(), None  # a log line written straight after a bar
    if not (bar := bar or _KERAS.match(line) or _BAR.search(line) or _PERCENT.search(line)):
        return 0, None
    parts = bar.groupdict()
    if parts.get("percent"):
        return 0, parts["percent"].startswith("100")
    return 0, parts["done"] is not None and parts["done"] == parts["all"]


def _rising(marks: list[float | None]) -> bool:
    whole = [mark for mark in marks if mark is not None and math.isfinite(mark) and mark.is_integer()]
    return len(whole) == len(marks) and all(a < b for a, b in pairwise(whole))


def _clip(line: bytes) -> bytes:
    """Both ends of an endless line. The joint spoils any label or number that the cut went through."""
    return line if len(line) <= 2 * _KEPT else line[:_KEPT] + b"_" + line[-_KEPT:]


def _text(data: bytes) -> str:
    return _CODES.sub("", data.decode(errors="replace")).replace("\r", "\n")


def _float(text: str) -> float:
    return float(text.replace(",", ""))


def _value(match: re.Match[str] | None) -> float | None:
    return _float(match["value"]) if match else None
