"""The corpora that the benchmarks train on: real ones under --data, and generated ones."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import sweep_seq2seq
from benchmarks.bench import Bench
from sweep.params import option_name

Data = dict[str, Any]  # the data options of `sweep run`

_FILES = {
    "Multi30k": {
        "data": "multi30k/train.en",
        "target": "multi30k/train.de",
        "val_data": "multi30k/val.en",
        "val_target": "multi30k/val.de",
    },
    "Cornell": {"data": "cornell/pairs/test.enc", "target": "cornell/pairs/test.dec"},
    "CMUdict": {},
}


def named(bench: Bench, name: str) -> Data:
    """With --quick, every name stands for a few generated pairs."""
    if bench.quick:
        return generated(bench.folder, pairs=200, words=50)
    return {option: bench.path(file) for option, file in _FILES[name].items()}


def options(data: Data) -> list[str]:
    return [f"{option_name(name)}={value}" for name, value in data.items()]


def tokenised(data: Data, folder: Path) -> Path:
    """The folder of a saved `Corpus`."""
    prepared = sweep_seq2seq.task(**data).prepare(folder)
    assert prepared is not None
    return prepared


def zipfian(count: int, words: int, seed: int) -> NDArray[np.int32]:
    """Ranks of words, from 0, each as likely as the inverse of its rank."""
    weights = 1 / np.arange(1, words + 1)
    return np.random.default_rng(seed).choice(words, count, p=weights / weights.sum()).astype(np.int32)


def generated(folder: Path, pairs: int, words: int = 40_000) -> Data:
    """A file of Zipfian sentences of 4 to 20 words, each beside its reverse."""
    path = folder / f"pairs-{pairs}.tsv"
    letters = str.maketrans("0123456789", "abcdefghij")
    spellings = np.array([f"w{rank}".translate(letters) for rank in range(words)], dtype=object)
    ends = np.random.default_rng(0).integers(4, 21, pairs).cumsum().tolist()
    text = spellings[zipfian(ends[-1], words, seed=1)].tolist()
    with path.open("w") as file:
        for start, end in zip([0, *ends], ends, strict=False):
            file.write(f"{' '.join(text[start:end])}\t{' '.join(reversed(text[start:end]))}\n")
    return {"data": path}
