"""Names for a report's files, and writing them whole."""

import hashlib
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from sweep.report.sheet import Sheet, saving
from sweep.trial import atomic_write


def file_name(parts: Sequence[str], conditions: Sequence[str], format: str) -> str:
    """Never a path, whatever the names and values are; and different for different ones."""
    wanted = "_".join([*parts, *(["where", *conditions] if conditions else [])])
    safe = re.sub(r"[^\w.=,+-]", "_", wanted).lstrip(".-").encode()[:150].decode(errors="ignore")
    if safe != wanted:
        safe += "-" + hashlib.sha256(wanted.encode(errors="replace")).hexdigest()[:6]
    return f"{safe}.{format}"


def save(sheets: Sequence[Sheet], path: Path, title: str) -> None:
    """A PDF takes a page a sheet; PNG and SVG take one sheet. Equal sheets give equal bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as file, saving(sheets), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        if path.suffix == ".pdf":
            with PdfPages(file, metadata={"Title": title, "Creator": "sweep", "CreationDate": None}) as pdf:
                for sheet in sheets:
                    # Not `Sheet.savefig`: fonts are embedded once for all pages, so in one way.
                    Figure.savefig(sheet, pdf, format="pdf")
        else:
            (sheet,) = sheets
            metadata = {"Date": None} if path.suffix == ".svg" else None
            sheet.savefig(file, format=path.suffix[1:], dpi=150, metadata=metadata)


def missing_fonts(sheets: Sequence[Sheet]) -> str:
    """What to tell the reader if some characters could not be drawn."""
    missing = sorted({character for sheet in sheets for character in sheet.missing})
    if not missing:
        return ""
    return (
        f"No installed font has some characters (such as U+{ord(missing[0]):04X}), so they show as boxes. "
        "Install a font for that script, such as Noto, and delete matplotlib's font cache."
    )
