"""JSON Lines, or one JSON array of the same records."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from sweep_seq2seq.corpus import columns
from sweep_seq2seq.corpus.text import Text

Path = tuple[str | int, ...]  # the keys that lead to a value


def is_json(text: Text) -> bool:
    return text.suffix in (".json", ".jsonl", ".ndjson") or bool(
        re.match(r'[\s\[]*\{\s*"[^"\n]*"\s*:', text.body)
    )


def read_records(text: Text, wanted: Sequence[str], sides: int) -> tuple[list[list[str]], list[str]]:
    """`sides` columns of text, and notes. A null or absent value is read as no text."""
    paths: list[Path] = []
    found: list[list[str]] = [[] for _ in range(sides)]
    for line, record in _records(text):
        paths = paths or _choose(text, line, record, wanted, sides)
        for column, path in zip(found, paths, strict=True):
            value = _at(record, path)
            if isinstance(value, dict | list):
                raise text.error(line, f"{_name(path)} is not text. Mend that record, or correct --columns.")
            # JSON can spell half a surrogate pair, which no encoding can write.
            column.append("" if value is None else str(value).encode(errors="replace").decode())
    taken = " and ".join(repr(_name(path)) for path in paths)
    return found, [] if wanted or not paths else [
        f"Took {taken} of {text.path.name}; --columns names others."
    ]


def _records(text: Text) -> Iterator[tuple[int, Any]]:
    """Each record with the line on which it starts. Numbers stay as they are written."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
    body, line, counted = text.body, 1, 0
    gap = re.compile(r"[\s,]*")
    opening = re.match(r"\s*\[(?=\s*[\[{\]])", body)
    at, end = (opening.end(), len(body.rstrip().removesuffix("]"))) if opening else (0, len(body))
    while (between := gap.match(body, at)) and between.end() < end:
        line += body.count("\n", counted, between.end())
        counted = between.end()
        try:
            record, at = decoder.raw_decode(body, counted)
        except (json.JSONDecodeError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply").removesuffix(" at").removesuffix(" starting")
            raise text.error(line, f"this record is not valid JSON ({cause}). Mend or remove it.") from None
        if not isinstance(record, dict | list):
            raise text.error(
                line, 'expected a record such as {"source": "…", "target": "…"}. Mend or remove it.'
            )
        yield line, record


def _choose(text: Text, line: int, record: Any, wanted: Sequence[str], sides: int) -> list[Path]:
    paths = list(_leaves(record, ()))
    names = [_name(path) for path in paths]
    if wanted:
        chosen = []
        for name in wanted:
            if (index := columns.find(name, names)) is None:
                raise columns.missing(text.path.name, line, name, names)
            chosen.append(paths[index])
        return chosen
    if sides == 2 and (roles := columns.by_role(names)):
        return [paths[index] for index in roles]
    usable = [path for path in paths if path[-1] != "id" and columns.holds_text([str(_at(record, path))])]
    for candidates in (paths, usable):
        if len(candidates) == sides:
            return candidates
    raise text.error(
        line,
        f"cannot tell which keys hold the text, of {', '.join(map(repr, names[:20])) or 'none'}. "
        f"Name them with --columns {'SOURCE,TARGET' if sides == 2 else 'KEY'}.",
    )


def _leaves(value: Any, path: Path) -> Iterator[Path]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, (*path, key))
    else:
        yield path


def _name(path: Path) -> str:
    """Items of a list are numbered from 1, as columns are."""
    return ".".join(key if isinstance(key, str) else str(key + 1) for key in path)


def _at(record: Any, path: Path) -> Any:
    try:
        for key in path:
            record = None if isinstance(record, str) else record[key]
    except (LookupError, TypeError):
        return None
    return record
