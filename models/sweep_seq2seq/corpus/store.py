"""A tokenised corpus, and its form on disk: flat files that all workers map into shared memory."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sweep import atomic_write
from sweep_seq2seq.corpus.vocabulary import Vocabulary

HEADER = "corpus.json"  # written last, so a folder that has it is whole


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequences of token ids, end to end. None is empty."""

    tokens: NDArray[np.int32]  # (total,), read-only when loaded
    offsets: NDArray[np.int64]  # (n + 1,)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> NDArray[np.int32]:
        index = range(len(self))[index]
        return self.tokens[self.offsets[index] : self.offsets[index + 1]]

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    @classmethod
    def of(cls, rows: list[list[int]]) -> "Sequences":
        offsets = np.cumsum([0, *map(len, rows)], dtype=np.int64)
        return cls(np.array([token for row in rows for token in row], dtype=np.int32), offsets)

    @classmethod
    def load(cls, folder: Path, name: str) -> "Sequences":
        # A plain view of the map: every slice of an np.memmap pays for that subclass.
        tokens, offsets = (
            np.asarray(np.load(folder / f"{name}.{part}.npy", mmap_mode="r"))
            for part in ("tokens", "offsets")
        )
        return cls(tokens, offsets)

    def save(self, folder: Path, name: str) -> None:
        for part, array in (("tokens", self.tokens), ("offsets", self.offsets)):
            with atomic_write(folder / f"{name}.{part}.npy") as file:
                np.save(file, array)


@dataclass(frozen=True, eq=False)
class Split:
    """Targets end with EOS, sources do not. A language model has no source: `target.tokens` is its text."""

    source: Sequences | None
    target: Sequences


@dataclass(frozen=True, eq=False)
class Corpus:
    task: Literal["seq2seq", "lm"]
    train: Split
    val: Split
    source_vocab: Vocabulary | None
    target_vocab: Vocabulary
    baseline: float  # the validation loss of a smoothed unigram model, in nats a token

    @classmethod
    def load(cls, folder: Path) -> "Corpus":
        header = json.loads((folder / HEADER).read_bytes())
        paired = header["task"] == "seq2seq"
        train, val = (
            Split(
                Sequences.load(folder, f"{name}.source") if paired else None,
                Sequences.load(folder, f"{name}.target"),
            )
            for name in ("train", "val")
        )
        source_vocab = Vocabulary.from_json(header["source_vocab"]) if paired else None
        target_vocab = Vocabulary.from_json(header["target_vocab"])
        return cls(header["task"], train, val, source_vocab, target_vocab, header["baseline"])

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, split in (("train", self.train), ("val", self.val)):
            split.target.save(folder, f"{name}.target")
            if split.source is not None:
                split.source.save(folder, f"{name}.source")
        header = {
            "task": self.task,
            "baseline": self.baseline,
            "source_vocab": self.source_vocab and self.source_vocab.to_json(),
            "target_vocab": self.target_vocab.to_json(),
        }
        with atomic_write(folder / HEADER) as file:
            file.write(json.dumps(header).encode())
