"""The SPEC grammar: from what a person types for an axis to its values or its range."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from sweep.errors import SweepError, nearest
from sweep.params import Param, Value, find_param, is_number, show

MAX_POINTS = 100_000
DIGITS = 4  # significant digits of a value taken from a range

Spec = str | Sequence[str]  # a SPEC, or values already apart

# A leading zero marks a name such as 007 rather than a number.
_NUMBER = r"[+-]?(?:(?:0|[1-9][0-9]{0,99})(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_RANGE = re.compile(
    rf"(?:(?P<scale>log|lin):)?\s*(?P<low>{_NUMBER})\s*\.\.\s*(?P<high>{_NUMBER})(?::(?P<count>[0-9]{{1,20}}))?"
)
_MEANT_AS_RANGE = re.compile(rf"(?:log|lin):\s*{_NUMBER}|(?:\w+:)?{_NUMBER}\s*\.\.|\.\.{_NUMBER}$")
_BOOLS = {"true": True, "false": False}


@dataclass(frozen=True)
class Values:
    values: tuple[Value, ...]
    texts: tuple[str, ...] = ()  # each value as it was typed, for own code

    def __contains__(self, value: object) -> bool:
        return value in self.values

    def at(self, share: float) -> Value:
        """The value that a uniform number in [0, 1) stands for."""
        return self.values[int(share * len(self.values))]


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool = False
    integer: bool = False
    multiple: int = 1  # of whole numbers; both ends are multiples

    def __contains__(self, value: object) -> bool:
        return is_number(value) and self.low <= value <= self.high

    def at(self, share: float) -> Value:
        """The value that a uniform number in [0, 1) stands for."""
        # Half a step beyond each end gives the ends as fair a chance as the whole numbers between them.
        margin = self.multiple / 2 if self.integer else 0
        return self.snap(self._between(self.low - margin, self.high + margin, share))

    def snap(self, number: float) -> Value:
        """The nearest value of the range that is short enough to type."""
        if self.integer:
            return int(min(max(round(number / self.multiple) * self.multiple, self.low), self.high))
        narrowness = max(abs(self.low), abs(self.high)) / (self.high - self.low)
        digits = DIGITS + max(0, int(math.log10(narrowness)))
        return min(max(float(f"{number:.{digits}g}"), self.low), self.high)

    def spaced(self, count: int) -> tuple[Value, ...]:
        inner = [self._between(self.low, self.high, i / (count - 1)) for i in range(1, count - 1)]
        # Rounding error must not turn the middle of -0.3..0.6 into 5.6e-17.
        inner = [0.0 if not self.log and abs(x) < (self.high - self.low) * 1e-12 else x for x in inner]
        return tuple(dict.fromkeys([self.low, *map(self.snap, inner), self.high]))

    def _between(self, low: float, high: float, share: float) -> float:
        if self.log:
            return math.exp(math.log(low) * (1 - share) + math.log(high) * share)
        return low * (1 - share) + high * share


Axis = Values | Range


def as_spec(given: Value | Iterable[Value]) -> Spec:
    """What a program passes for an axis, as a person would have typed it."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        return str(given)
    return [str(value) for value in given]


def name_axes(axes: Iterable[tuple[str, Spec]], params: Sequence[Param]) -> dict[str, Spec]:
    """The axes under their stored names. Own code keeps its names as typed."""
    named: dict[str, Spec] = {}
    for typed, spec in axes:
        name = typed
        if params:
            if (param := find_param(typed, params)) is None:
                spellings = [spelling for p in params for spelling in (p.name, *p.aliases)]
                raise SweepError(f"the model has no parameter {typed!r}. {nearest(typed, spellings)}")
            name = param.name
        elif not re.fullmatch(r"[^\s{}=\x00-\x1f\ud800-\udfff-][^\s{}=\x00-\x1f\ud800-\udfff]*", typed):
            raise SweepError(
                f"{typed!r} cannot name a parameter. Write it without leading dashes, spaces or braces, "
                "as in -p lr=0.1,0.3."
            )
        if name in named:
            raise SweepError(f"{name} is given twice. Give all its values at once, separated by commas.")
        named[name] = spec
    return named


def parse_axes(axes: Mapping[str, Spec], params: Sequence[Param]) -> dict[str, Axis]:
    named = name_axes(axes.items(), params)
    return {name: _Parser(name, find_param(name, params)).axis(spec) for name, spec in named.items()}


def label(name: str, params: Sequence[Param], spec: Spec) -> str:
    """An axis as it is typed on the command line."""
    text = spec if isinstance(spec, str) else ",".join(spec)
    param = find_param(name, params)
    return f"{param.option} {text}" if param else f"-p {name}={text}"


def parse_value(text: str) -> Value:
    """What own code's value is: a number or a truth value if it reads as one, else text."""
    if re.fullmatch(_NUMBER, text) and math.isfinite(float(text)):
        return int(text) if text.lstrip("+-").isdigit() else float(text) + 0.0  # -0.0 becomes 0.0
    return _BOOLS.get(text.lower(), text)


def split_values(spec: str) -> list[str]:
    """Split at commas, except inside brackets, so that `[64,64],[128]` is two values."""
    items, depth, start = [], 0, 0
    for match in re.finditer(r"[][(){},]", spec):
        if match[0] != ",":
            depth = max(0, depth + (1 if match[0] in "[({" else -1))
        elif depth == 0:
            items.append(spec[start : match.start()])
            start = match.end()
    return [*items, spec[start:]]


@dataclass(frozen=True)
class _Parser:
    name: str
    param: Param | None

    def axis(self, spec: Spec) -> Axis:
        items = [item.strip() for item in (split_values(spec) if isinstance(spec, str) else spec)]
        if not items or "" in items:
            raise self._error(
                spec, "has an empty value. Write values like 64,128, with no space after a comma."
            )
        if any(re.search(r"[\x00\ud800-\udfff]", item) for item in items):
            raise self._error(ascii(spec), "holds bytes that are not text. Type the value again.")
        if not any(_MEANT_AS_RANGE.match(item) for item in items):
            return self._values(items)
        if len(items) > 1 or not (match := _RANGE.fullmatch(items[0])) or "..." in items[0]:
            raise self._error(
                spec, "is neither values nor a range. Write 64,128 or 0.0..0.5 or log:1e-4..1e-1:4."
            )
        return self._range(match)

    def _values(self, texts: Sequence[str]) -> Values:
        # Python holds True equal to 1, but to a script they are different values.
        unique: dict[tuple[Value, bool], str] = {}
        for text in texts:
            value = self._value(text)
            unique.setdefault((value, isinstance(value, bool)), text)
        return Values(tuple(value for value, _ in unique), () if self.param else tuple(unique.values()))

    def _value(self, text: str) -> Value:
        value, param = parse_value(text), self.param
        if param is None:
            return value
        if param.type == "choice":
            if text.lower() not in param.choices:
                raise self._error(text, f"is not one of its choices. {nearest(text, param.choices)}")
            return text.lower()
        if param.type == "bool":
            if not isinstance(value, bool):
                raise self._error(text, f"is not true or false. {nearest(text, _BOOLS)}")
            return value
        if not is_number(value):
            raise self._error(text, "is not a number. Write 64,128 for values or 32..128 for a range.")
        if param.type == "int" and value != int(value):
            raise self._error(text, "is not a whole number.")
        if not param.allows(value):
            raise self._error(text, f"is out of range: it must be {param.limits}.")
        return int(value) if param.type == "int" else float(value)

    def _range(self, match: re.Match[str]) -> Axis:
        spec = match[0]
        if self.param and self.param.type in ("choice", "bool"):
            raise self._error(spec, "is a range, but this axis is not a number. List its values instead.")
        low, high = self._value(match["low"]), self._value(match["high"])
        if not is_number(low) or not is_number(high) or not math.isfinite(high - low):
            raise self._error(spec, "has an end that is too large.")
        if low >= high:
            raise self._error(spec, "is empty: write the smaller end first, or give a single value.")
        if match["scale"] == "log" and low <= 0:
            raise self._error(
                spec, "cannot be logarithmic: both ends must be above 0. Use lin: or raise the end."
            )
        integer = isinstance(low, int) and isinstance(high, int)
        if self.param is None:
            integer = self._own_range_is_whole(match, low, high, integer)
        log = match["scale"] == "log" if match["scale"] else bool(self.param and self.param.log and low > 0)
        span = Range(low, high, log, True) if integer else Range(float(low), float(high), log)
        if match["count"] is not None:
            if not 2 <= int(match["count"]) <= MAX_POINTS:
                raise self._error(spec, f"must ask for 2 to {MAX_POINTS:,} values after its last colon.")
            return Values(span.spaced(int(match["count"])))
        return self._on_multiples(span, spec)

    def _own_range_is_whole(self, match: re.Match[str], low: float, high: float, integer: bool) -> bool:
        """Own code declares no type or scale, so a range that could mean two things is refused."""
        if integer and (low, high) == (0, 1):
            if match["scale"] or match["count"]:
                return False
            raise self._error(
                match[0], "is ambiguous. Write 0.0..1.0 for fractions, or 0,1 for the two values."
            )
        if not match["scale"] and low > 0 and high / low >= 100 * (1 - 1e-12):
            raise self._error(
                match[0], f"spans a factor of 100 or more. Name its scale: log:{match[0]} or lin:{match[0]}."
            )
        return integer

    def _on_multiples(self, span: Range, spec: str) -> Axis:
        multiple = self.param.multiple if self.param else 1
        if multiple == 1:
            return span
        low, high = math.ceil(span.low / multiple) * multiple, math.floor(span.high / multiple) * multiple
        if low > high:
            raise self._error(
                spec, f"holds no multiple of {multiple}. Widen it, or list values such as {show(span.low)}."
            )
        return Values((low,)) if low == high else replace(span, low=low, high=high, multiple=multiple)

    def _error(self, spec: Spec, problem: str) -> SweepError:
        return SweepError(f"{label(self.name, [self.param] if self.param else [], spec)[:200]} {problem}")
