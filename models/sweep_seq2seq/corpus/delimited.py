"""Tab-separated and CSV files, as programs, spreadsheets and people write them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from sweep_seq2seq.corpus import columns
from sweep_seq2seq.corpus.text import Text, count

Row = tuple[int, list[str]]  # a line number and its cells

_SAMPLE = 200  # rows from which the separator, the header and the columns are chosen
_TITLE = 10  # rows that may stand above a header
_SEPARATORS = {"\t": "a tab", " ||| ": "|||", ";": "a semicolon", ",": "a comma", "|": "a bar"}
_QUOTED = r'"((?:[^"]++|"")*+)"'


def read_delimited(
    text: Text, wanted: Sequence[str], sides: int, hint: str
) -> tuple[list[list[str]], list[str]]:
    """`sides` columns of text, and notes. `hint` is the way on for a file that has only one column."""
    separator, width = _layout(text, sides)
    rows = _rows(text, separator, width)
    sample = list(islice(rows, _SAMPLE))
    if not sample:
        raise text.error(1, "there are only separators and no text. Name a file that has some.")
    at = _header_position(text, sample, wanted, separator)
    header, body = (None, sample) if at is None else (sample[at], sample[at + 1 :])
    chosen = _choose(text, header, body, wanted, sides, width)
    needed = max(chosen) + 1
    # Past its last column, a CSV row has text only if a separator inside a cell was left unquoted.
    limit = None if separator == "\t" else len(header[1]) if header else width
    found: list[list[str]] = [[] for _ in chosen]
    for line, cells in chain(body, rows):
        if len(cells) < needed:
            expected = "a source and a target" if needed == 2 else count(needed, "column")
            raise text.error(
                line,
                f"expected {expected} separated by {_SEPARATORS[separator]}, found "
                f"{'one column' if len(cells) == 1 else count(len(cells), 'column')}. "
                + (hint if width < 2 else "Mend or remove that line."),
            )
        if limit and len(cells) > limit and "".join(cells[limit:]).strip():
            raise text.error(
                line,
                f"expected {count(limit, 'column')}, found {len(cells)}. "
                f"Put double quotes around text that contains {_SEPARATORS[separator]}.",
            )
        if header is None or cells != header[1]:  # files that were joined repeat it
            for column, index in zip(found, chosen, strict=True):
                column.append(cells[index])
    if header is None and (wanted or width == sides):
        bare = f"{text.path.name} was read as having no header; if it has one, give --columns its names."
        return found, [bare] if text.suffix == ".csv" else []
    names = " and ".join(repr(header[1][i].strip()) if header else str(i + 1) for i in chosen)
    note = f"Took column{'s' * (sides > 1)} {names} of {text.path.name}"
    return found, [
        note + (f", whose line {header[0]} is a header." if header else "; --columns names others.")
    ]


def _layout(text: Text, sides: int) -> tuple[str, int]:
    """The separator that gives the most rows one width, and that width."""

    def fit(separator: str) -> tuple[float, int]:
        widths = [len(cells) for _, cells in islice(_rows(start, separator, 0), _SAMPLE)] or [1]
        width, rows = (
            Counter(width for width in widths if width > 1).most_common(1)[0] if max(widths) > 1 else (1, 0)
        )
        return (sum(width > 1 for width in widths) if separator == "\t" else rows) / len(widths), width

    start = Text(text.path, text.body[:200_000], ())
    fits = {separator: fit(separator) for separator in _SEPARATORS}
    if fits["\t"][0] >= 0.5 and text.suffix != ".csv":
        return "\t", fits["\t"][1]
    best = max(fits, key=lambda separator: fits[separator][0])
    # Prose has commas too, so a file that does not call itself CSV must be regular to be read as one.
    if fits[best][0] > (0.5 if text.suffix == ".csv" else 0.9):
        return best, fits[best][1]
    if text.suffix == ".csv":
        return (best, fits[best][1]) if sides > 1 and fits[best][0] else (",", 1)
    return "\t", 1


def _rows(text: Text, separator: str, width: int) -> Iterator[Row]:
    """The rows that have any text. A quote that does not enclose a whole cell is part of the text.

    The `csv` module cannot do that: after a stray quote it either stops or swallows the rows that follow.
    """
    body, mark = text.body, re.escape(separator)
    quoting = '"' in body and (separator != "\t" or _quotes_tabbed_cells(body))
    cell = re.compile(rf"(?: *{_QUOTED} *|(.*?))({mark}|\n|\Z)")
    literal = re.compile(rf"(.*?)({mark}|\n|\Z)")
    line = at = 0
    while at < len(body):
        line += 1
        first, end = line, body.find("\n", at)
        row = body[at:end] if end >= 0 else body[at:]
        if quoting and '"' in row:
            cells, ended = [], separator
            while ended == separator and (match := cell.match(body, at)):
                quoted, plain, ended = match.groups()
                if quoted and "\n" in quoted and _are_rows(quoted, separator, width):
                    match = literal.match(body, at) or match
                    quoted, (plain, ended) = None, match.groups()
                cells.append(plain if quoted is None else quoted.replace('""', '"'))
                line += cells[-1].count("\n")
                at = match.end()
        else:
            cells = row.split(separator)
            at += len(row) + 1
        if (cells[0].strip() or "".join(cells).strip()) and not (first == 1 and row == "sep=" + separator):
            yield first, cells


def _are_rows(quoted: str, separator: str, width: int) -> bool:
    """Whether what looks like one cell of several lines is whole rows between two stray quotes."""
    inner = [line for line in quoted.split("\n")[1:-1] if line]
    return bool(inner) and all(line.count(separator) + 1 >= max(width, 2) for line in inner)


def _quotes_tabbed_cells(body: str) -> bool:
    """Most tab-separated files have no quoting, so a cell may be a quotation. Spreadsheets do quote."""
    whole_cell = re.compile(r'"(?<![^\t\n]")((?:[^"]++|"")*+)"(?![^\t\n])')  # a search skips to the quote
    rest = whole_cell.sub("", body)
    if '"' in rest:
        return False
    cells = whole_cell.findall(body)
    if any("\t" in cell and "\n" in cell for cell in cells):  # rows between two stray quotes
        return False
    quoted = "".join(cells)
    needed = any(mark in quoted and (mark != "," or mark not in rest) for mark in '"\t\n,')
    return needed or not re.search(r"[^\W\d]", rest)  # or else all text is quoted


def _header_position(text: Text, sample: Sequence[Row], wanted: Sequence[str], separator: str) -> int | None:
    """Where the header is among the first rows. Only a title or comments may stand above it."""
    names = [name for name in wanted if not name.isdecimal()]
    for position, (line, cells) in enumerate(sample[:_TITLE]):
        if (
            wanted
            and all(columns.find(name, cells) is not None for name in wanted)
            and (names or not position)
        ):
            return position
        title = sum(bool(cell.strip()) for cell in cells) < 2 or cells[0].startswith("#")
        could_be = not names and (len(cells) > 1 or wanted) and not (title and len(cells) > 2)
        if could_be and columns.is_header(cells, by_convention=separator != "\t"):
            return position
        # pandas numbers the columns that have no names.
        numbered = [cell for cell in cells if cell] == ["0", "1"] and len(sample) > position + 1
        if not names and numbered and all(columns.holds_text([c]) for c in sample[position + 1][1][-2:]):
            return position
        if not title:
            sample = [(line, cells)]
            break
    if names:
        line, cells = sample[0]
        absent = next(name for name in wanted if columns.find(name, cells) is None)
        raise columns.missing(text.path.name, line, absent, cells)
    return None


def _choose(
    text: Text, header: Row | None, body: Sequence[Row], wanted: Sequence[str], sides: int, width: int
) -> list[int]:
    names = header[1] if header else []
    if wanted:
        chosen = [int(name) - 1 if (at := columns.find(name, names)) is None else at for name in wanted]
        if max(chosen) >= max(width, len(names)):
            raise text.error(
                (header or body[0])[0],
                f"there is no column {max(chosen) + 1}, only {width}. Correct --columns.",
            )
        return chosen
    if sides == 2 and (roles := columns.by_role(names)):
        return roles
    cells = [[row[index] for _, row in body if index < len(row)] for index in range(len(names) or width)]
    usable = [index for index, column in enumerate(cells) if columns.holds_text(column)]
    labelled = {index for index, name in enumerate(names) if name.strip().lower() in ("", "id", "index")}
    varied = [index for index in usable if index not in labelled and len({*cells[index]}) > 1]
    prose = [index for index in varied if not columns.holds_ids(names[index] if names else "", cells[index])]
    for candidates in (prose, varied, usable):
        if len(candidates) >= sides:
            return candidates[:sides]
    filled = [index for index, column in enumerate(cells) if any(column) and index not in labelled]
    return filled[:sides] if len(filled) >= sides else list(range(sides))
