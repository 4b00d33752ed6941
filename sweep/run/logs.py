"""The end of a trial's output, for an error message."""

import os
from pathlib import Path

from sweep.phrases import printable


def tail(log: Path, lines: int = 15) -> str:
    """Indented lines, each with its newline; empty if there is no output."""
    try:
        with log.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 4096))
            text = file.read().decode(errors="replace")
    except OSError:
        return ""
    return "".join(f"  | {printable(line)[:200]}\n" for line in text.splitlines()[-lines:])
