"""The data options, checked: everything that decides which corpus a study trains on."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from sweep import SweepError
from sweep_seq2seq.corpus.pairs import Files, cmudict_path
from sweep_seq2seq.corpus.tokenizers import TOKENIZERS
from sweep_seq2seq.corpus.vocabulary import SPECIALS

FORMAT = 1  # rises when the same files and options would give another corpus
VOCAB_SIZE = 8000
MAX_LEN = {"word": 200, "bpe": 200, "char": 1000}
_PATHS = ("data", "target", "val_data", "val_target")
_NEEDS = {
    "target": "data",
    "val_data": "data",
    "val_target": "val_data",
    "columns": "data",
    "encoding": "data",
}


@dataclass(frozen=True)
class Recipe:
    """The options as they were given, with absolute paths. None is the default."""

    data: str | None = None
    target: str | None = None
    val_data: str | None = None
    val_target: str | None = None
    columns: str | None = None
    encoding: str | None = None
    task: str | None = None
    tokenizer: str | None = None
    vocab_size: int | None = None
    max_len: int | None = None

    @classmethod
    def of(cls, **given: Any) -> "Recipe":
        for name in _PATHS:
            if given.get(name) is not None:
                given[name] = str(Path(given[name]).expanduser().absolute())
        if isinstance(given.get("columns"), list | tuple):
            given["columns"] = ",".join(map(str, given["columns"]))
        return cls(**given)

    def __post_init__(self) -> None:
        for name, choices in (("task", ("seq2seq", "lm")), ("tokenizer", tuple(TOKENIZERS))):
            if getattr(self, name) not in (None, *choices):
                raise SweepError(
                    f"--{name} {getattr(self, name)} is unknown. Choose from: {', '.join(choices)}."
                )
        for name, needed in _NEEDS.items():
            if getattr(self, name) is not None and getattr(self, needed) is None:
                raise SweepError(f"--{name} means nothing without --{needed}. Give both.".replace("_", "-"))
        self._check_kind()
        self._check_sizes()
        self._check_reading()

    def _check_kind(self) -> None:
        if not self.paired and self.data is None:
            raise SweepError("--task lm needs text to learn from. Name a file with --data.")
        if not self.paired and (self.target or self.val_target):
            raise SweepError(
                "--task lm reads one text, so it takes no --target or --val-target. Leave them out."
            )
        if self.data is None and self.tokenizer == "word":
            raise SweepError(
                "--tokenizer word would make every held-out word of CMUdict unknown. "
                "Leave it out, or give --data."
            )

    def _check_sizes(self) -> None:
        size, least = self.vocab_size, len(SPECIALS) + 1
        if size is not None and not (isinstance(size, int) and (size == 0 or least <= size <= 10**7)):
            raise SweepError(
                f"--vocab-size {size} is out of range: it must be from {least} to 10,000,000, "
                "or 0 for every token."
            )
        if size == 0 and self.tokenizer == "bpe":
            raise SweepError(
                "--tokenizer bpe learns as many subwords as --vocab-size says, so that cannot be 0."
            )
        if self.max_len is not None and not (isinstance(self.max_len, int) and 1 <= self.max_len <= 10**6):
            raise SweepError(f"--max-len {self.max_len} is out of range: it must be from 1 to 1,000,000.")

    def _check_reading(self) -> None:
        try:
            b"text".decode(self.encoding or "utf-8", "ignore")
        except (LookupError, UnicodeError):
            raise SweepError(f"--encoding {self.encoding} is unknown. Try utf-8, cp1252 or utf-16.") from None
        if self.columns is None:
            return
        names = self.column_names
        if len(names) != (2 if self.paired else 1) or not all(name.strip("0") for name in names):
            example = (
                "the source's and the target's, as in en,fr or 2,1" if self.paired else "one, as in text or 2"
            )
            raise SweepError(f"--columns {self.columns} must name {example}.")
        if self.target and (self.val_data is None or self.val_target):
            raise SweepError(
                "--columns is for a file of pairs, and --target for aligned files. Leave one out."
            )

    @property
    def paired(self) -> bool:
        return self.task != "lm"

    @property
    def tokenizers(self) -> tuple[str, str]:
        """The source's and the target's. CMUdict's spellings are letters, and its phonemes are words."""
        if self.data is None:
            return self.tokenizer or "char", "word"
        return self.tokenizer or "word", self.tokenizer or "word"

    @property
    def size(self) -> int:
        return VOCAB_SIZE if self.vocab_size is None else self.vocab_size

    @property
    def length(self) -> int | None:
        """Running text is read in windows, and never cut."""
        return (self.max_len or MAX_LEN[self.tokenizers[0]]) if self.paired else None

    @property
    def column_names(self) -> Sequence[str]:
        return [name.strip() for name in self.columns.split(",")] if self.columns is not None else ()

    @property
    def files(self) -> Files | None:
        """None for CMUdict."""
        return self._files(self.data, self.target, ("--data", "--target"))

    @property
    def val_files(self) -> Files | None:
        return self._files(self.val_data, self.val_target, ("--val-data", "--val-target"))

    def _files(self, data: str | None, target: str | None, options: tuple[str, str]) -> Files | None:
        if data is None:
            return None
        return Files(
            Path(data),
            Path(target) if target else None,
            self.column_names,
            self.encoding,
            self.paired,
            options,
        )

    def fingerprint(self) -> str:
        """Changes with any option and any byte of the files, and is much quicker than reading them."""
        digest = hashlib.sha256(json.dumps([FORMAT, asdict(self)]).encode())
        paths = self.files.paths() if self.files else [cmudict_path()]
        for path in [*paths, *(self.val_files.paths() if self.val_files else ())]:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()
