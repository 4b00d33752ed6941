"""The built-in model on one corpus, as the orchestrator sees it."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from sweep import Config, Description, Task
from sweep_seq2seq import hyperparams
from sweep_seq2seq.corpus.recipe import Recipe
from sweep_seq2seq.corpus.summary import Summary

if TYPE_CHECKING:
    from sweep_seq2seq.corpus.loading import Loaded


class ModelTask(Task):
    kind = "model"
    entry = "sweep_seq2seq.train:train"
    saves = ("checkpoint.pt", "model.pt")
    params = hyperparams.PARAMS
    spaces = hyperparams.SPACES
    steps = hyperparams.STEPS
    trials = hyperparams.TRIALS
    revision = hyperparams.REVISION

    _summary: Summary  # from `describe` on

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.settings = asdict(recipe)
        self.name = _study_name(recipe.data)
        self._described: Path | None = None
        self._unsaved: Loaded | None = None

    def describe(self, folder: Path) -> Description:
        if folder != self._described:
            fingerprint, saved = self.recipe.fingerprint(), Summary.load(folder)
            if saved and saved.fingerprint == fingerprint:
                self._summary, self._unsaved = saved, None
            else:
                from sweep_seq2seq.corpus.loading import load

                self._unsaved = load(self.recipe, fingerprint)
                self._summary = self._unsaved.summary
            self._described = folder
        return self._summary.description

    def prepare(self, folder: Path) -> Path:
        self.describe(folder)
        if self._unsaved:
            self._summary, self._unsaved = self._unsaved.save(folder), None
        return folder / self._summary.name

    def resolve(self, config: Config) -> Config:
        return hyperparams.resolve(config, self.recipe.task or "seq2seq", self.recipe.size or None)

    def cost(self, config: Config) -> float:
        vocab, length = self._summary.vocab_sizes, self._summary.mean_lengths
        return hyperparams.cost(
            config,
            source_vocab=vocab[0],
            target_vocab=vocab[1],
            source_length=length[0],
            target_length=length[1],
        )

    def gpu_bytes(self, config: Config) -> int:
        vocab, length = self._summary.vocab_sizes, self._summary.longest
        return hyperparams.gpu_bytes(
            config,
            source_vocab=vocab[0],
            target_vocab=vocab[1],
            source_length=length[0],
            target_length=length[1],
        )


def _study_name(data: str | None) -> str:
    if data is None:
        return "cmudict"
    path = Path(data)
    stem = path.resolve().name if path.is_dir() else Path(path.name.removesuffix(".gz")).stem
    return re.sub(r"[^\w.-]+", "_", stem.removesuffix(".db"))[:60].strip("._-") or "data"
