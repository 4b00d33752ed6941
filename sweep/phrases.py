"""Numbers, times and users' text, as messages give them."""

import re
from collections.abc import Iterable, Mapping

from sweep.params import Config, show


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60:02} min"
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"


def score(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:.4f}" if value == 0 or 0.01 <= abs(value) < 1e6 else f"{value:.4g}"


def printable(text: str) -> str:
    """Text that cannot steer a terminal: without escape sequences or other control characters."""
    text = re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]", "", text)
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def assignments(config: Config, names: Iterable[str], spelled: Mapping[str, str]) -> str:
    return " ".join(f"{name}={spelled.get(name) or show(config[name])}" for name in names if name in config)
