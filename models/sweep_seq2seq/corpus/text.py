"""From a file's bytes to lines of normalised text."""

import codecs
import gzip
import unicodedata
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sweep import SweepError


@dataclass(frozen=True)
class Text:
    path: Path
    body: str  # lines end with "\n"; never blank
    notes: tuple[str, ...]

    @property
    def suffix(self) -> str:
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def lines(self) -> list[str]:
        """Unlike `str.splitlines`, this takes no form feed or U+2028 for the end of a line."""
        return self.body.removesuffix("\n").split("\n")

    def error(self, line: int, what: str) -> SweepError:
        return SweepError(f"{self.path.name}, line {line}: {what}")


def read_text(path: Path, encoding: str | None = None) -> Text:
    return decode(path.read_bytes(), path, encoding)


def decode(raw: bytes, path: Path, encoding: str | None = None) -> Text:
    """`path` says where `raw` came from."""
    if raw.startswith(b"\x1f\x8b"):
        try:
            raw = gzip.decompress(raw)
        except (OSError, EOFError, zlib.error) as error:
            raise SweepError(f"{path.name} is a damaged gzip file ({error}). Fetch it again.") from None
    used = encoding or _detect(raw, path)
    try:
        body = raw.decode(used).replace("\ufeff", "")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise SweepError(
            f"{path.name}, line {line}: byte {raw[error.start]:#04x} is not {used} text. "
            "Mend that line, or name the file's encoding with --encoding."
        ) from None
    if not body or body.isspace():
        raise SweepError(f"{path.name} is empty: it has no text from line 1 on. Name a file that has some.")
    if "\r" in body:  # alone, it ends a line only in a file that has no other line ends
        body = body.replace("\r\n", "\n") if "\n" in body else body.replace("\r", "\n")
    guessed = not (encoding or body.isascii() or codecs.lookup(used).name.startswith("utf"))
    return Text(path, body, (f"Read {path.name} as {used}; --encoding names another.",) if guessed else ())


def _detect(raw: bytes, path: Path) -> str:
    import chardet

    found = chardet.detect(
        raw, max_bytes=len(raw) or 1, prefer_superset=True, encoding_era=chardet.EncodingEra.MODERN_WEB
    )
    if found["encoding"] is None:
        raise SweepError(
            f"{path.name} does not look like text ({found['mime_type']}). Unpack it or export it as CSV; "
            "if it is text, name its encoding with --encoding."
        )
    # One damaged byte makes UTF-8 pass for a legacy encoding, which would garble all the rest.
    readable = raw.decode(errors="ignore")
    sound, damaged = len(readable.encode()) - len(readable), len(raw) - len(readable.encode())
    return "utf-8" if 0 < damaged < sound else found["encoding"]


def tidy(texts: Iterable[str]) -> list[str]:
    """Each text in one spelling: composed accents, and single spaces for any blanks or line breaks."""
    return [unicodedata.normalize("NFC", " ".join(text.split())) for text in texts]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
