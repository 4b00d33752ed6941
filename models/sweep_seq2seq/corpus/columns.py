"""Which columns of a table, or keys of a JSON record, hold the text."""

import re
from collections.abc import Sequence

from sweep import SweepError

# fmt: off
_SOURCES = {"source", "src", "input", "inputs", "question", "prompt", "query", "instruction", "context",
            "original", "article", "document"}
_TARGETS = {"target", "tgt", "trg", "output", "outputs", "answer", "response", "reply", "completion",
            "translation", "summary", "highlights", "reference"}
_LABELS = _SOURCES | _TARGETS | {"text", "sentence", "sentences", "word", "words", "phrase", "col", "column",
                                 "id", "lang", "language", "spelling", "pronunciation", "phonemes"}
_LANGUAGES = {
    "arabic", "bengali", "chinese", "czech", "danish", "deutsch", "dutch", "english", "español", "finnish",
    "français", "french", "german", "greek", "hebrew", "hindi", "hungarian", "indonesian", "italian",
    "japanese", "korean", "mandarin", "persian", "polish", "portuguese", "romanian", "russian", "spanish",
    "swedish", "tamil", "thai", "turkish", "ukrainian", "urdu", "vietnamese", "en", "eng", "de", "deu", "fr",
    "fra", "es", "spa", "zh", "cmn", "ja", "jpn", "ko", "ru", "rus", "pt", "nl", "cs", "pl", "tr", "ar",
}
# fmt: on
_NAME = re.compile(r"[\w/()#: -]{0,40}(\.\w+)?")
_ID = re.compile(r"[A-Za-z_:#-]+\d[\w-]*|[\da-f-]{16,}")
_NUMBER = re.compile(r"[-+]?[\d.,]*")


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.lower())


def is_header(row: Sequence[str], by_convention: bool) -> bool:
    """Whether a first row names its columns, as "en,fr" does and "Go.,Va !" does not.

    Where a header is the convention, as in CSV, one familiar name is enough; elsewhere it takes two.
    """
    if not all(_NAME.fullmatch(cell.strip()) for cell in row):
        return False
    names = [words for cell in row if (words := _words(cell))]
    familiar = sum(len(words) <= 3 and {*words} <= _LABELS | _LANGUAGES for words in names)
    coded = all(re.fullmatch(r"[a-z]{2,3}|\w+_\w+|", cell.strip()) for cell in row)
    return familiar >= min(2, len(row)) or (familiar >= 1 and (by_convention or coded))


def holds_text(cells: Sequence[str]) -> bool:
    return not all(_NUMBER.fullmatch(cell.strip()) for cell in cells)


def holds_ids(name: str, cells: Sequence[str]) -> bool:
    """Whether a column is named like an id, or filled with ones such as `train-17` or a hash."""
    return _words(name)[-1:] in (["id"], ["uid"], ["uuid"], ["index"]) or all(map(_ID.fullmatch, cells))


def by_role(names: Sequence[str]) -> list[int] | None:
    """The source's and the target's position, if just one name says each."""
    found = [
        [index for index, name in enumerate(names) if role.intersection(_words(name.rpartition(".")[2]))]
        for role in (_SOURCES, _TARGETS)
    ]
    return [*found[0], *found[1]] if len(found[0]) == len(found[1]) == 1 and found[0] != found[1] else None


def find(wanted: str, names: Sequence[str]) -> int | None:
    """The position of a name, exactly as typed if possible, else in any case."""
    for spell in (str.strip, lambda name: name.strip().casefold()):
        if spell(wanted) in (spelled := [spell(name) for name in names]):
            return spelled.index(spell(wanted))
    return None


def missing(file: str, line: int, wanted: str, names: Sequence[str]) -> SweepError:
    listed = ", ".join(repr(name.strip()[:40]) for name in names[:20])
    return SweepError(
        f"{file}, line {line}: there is no column {wanted!r}, only {listed}. Correct --columns."
    )
