"""Carrying out a recipe: read, split, tokenise, and say what came of it."""

import hashlib
import json
from dataclasses import dataclass, replace
from pathlib import Path

from sweep import Description, SweepError, atomic_write
from sweep_seq2seq.corpus.build import build, hold_out
from sweep_seq2seq.corpus.pairs import Files, Pairs, read_cmudict
from sweep_seq2seq.corpus.recipe import FORMAT, Recipe
from sweep_seq2seq.corpus.store import Corpus, Sequences
from sweep_seq2seq.corpus.summary import Summary, file_sizes
from sweep_seq2seq.corpus.text import count
from sweep_seq2seq.corpus.vocabulary import EOS, UNK

_FEWEST = 10  # pairs that can be split
_VAL_TEXT = "val.json"


@dataclass(frozen=True)
class Loaded:
    corpus: Corpus
    train: Pairs
    val: Pairs
    dropped: int
    cut: int
    summary: Summary

    def save(self, folder: Path) -> Summary:
        """The summary comes last: until it is written, nothing points to these files."""
        own = folder / self.summary.name
        self.corpus.save(own)
        with atomic_write(own / _VAL_TEXT) as file:
            file.write(json.dumps([self.val.sources, self.val.targets]).encode())
        summary = replace(self.summary, files=file_sizes(own))
        summary.save(folder)
        return summary


def saved_validation(folder: Path) -> Pairs | None:
    """The validation pairs of the corpus last saved under `folder`, as text."""
    summary = Summary.load(folder)
    return Pairs(*json.loads((folder / summary.name / _VAL_TEXT).read_bytes())) if summary else None


def load(recipe: Recipe, fingerprint: str = "") -> Loaded:
    read = recipe.files.read() if recipe.files else read_cmudict()
    given = recipe.val_files.read() if recipe.val_files else None
    train, val = (read, given) if given else _split(read, _label(recipe.files))
    corpus, cut = build(train, val, recipe.tokenizers, recipe.size, recipe.length)
    dropped = read.dropped + (given.dropped if given else 0)

    shown = {
        "data": f"{_label(recipe.files)}, {count(len(read), read.noun)}",
        "validation": f"{_label(recipe.val_files) if given else 'held out'}, {count(len(val), val.noun)}",
        "task": corpus.task,
        "tokenizer": recipe.tokenizers[0],
        "vocab size": f"{recipe.size:,}" if recipe.size else "every token",
        **({"max len": f"{recipe.length:,}"} if recipe.length else {}),
    }
    digests = {"data": _digest(read), "validation": _digest(given) if given else "held out"}
    notes = [*read.notes, *(given.notes if given else ()), *_notes(recipe, corpus, dropped, cut)]
    if given and (shared := overlap(train, val)):
        what = count(shared, "validation source" if recipe.paired else "validation line")
        notes.append(f"{what} also {'occurs' if shared == 1 else 'occur'} in the training data.")
    description = Description(shown, digests, notes, corpus.baseline)

    content = json.dumps([FORMAT, description.identity, recipe.tokenizers], sort_keys=True)
    source, target = corpus.train.source, corpus.train.target
    summary = Summary(
        fingerprint,
        hashlib.sha256(content.encode()).hexdigest()[:16],
        description,
        (len(corpus.source_vocab or ()), len(corpus.target_vocab)),
        (float(source.lengths.mean()) if source else 0.0, float(target.lengths.mean())),
        (int(source.lengths.max()) if source else 0, int(target.lengths.max())),
        files={},
    )
    return Loaded(corpus, train, val, dropped, cut, summary)


def overlap(train: Pairs, val: Pairs) -> int:
    """How many distinct validation sources (for a language model, lines) are also trained on."""
    return len(set(val.sources or val.targets).intersection(train.sources or train.targets))


def unknown_share(sequences: Sequences) -> float:
    return float((sequences.tokens == UNK).sum() / (sequences.tokens != EOS).sum())


def _split(pairs: Pairs, label: str) -> tuple[Pairs, Pairs]:
    if len(pairs) < _FEWEST:
        raise SweepError(
            f"{label} ends after {count(len(pairs), pairs.noun)}, too few to split into training and "
            f"validation data: that takes {_FEWEST} lines or more. Add some, or give --val-data."
        )
    train, val = hold_out(pairs)
    if not train:
        raise SweepError(
            f"{label}: every line has the same source, so none can be held out. "
            "Check --columns, or give --val-data."
        )
    return train, val


def _label(files: Files | None) -> str:
    if files is None:
        return "CMUdict"
    return files.data.name + (f" and {files.target.name}" if files.target else "")


def _digest(pairs: Pairs) -> str:
    digest = hashlib.sha256()
    for side in (pairs.sources or (), pairs.targets):
        for start in range(0, len(side), 10_000):
            digest.update(("\n".join(side[start : start + 10_000]) + "\n").encode())
    return digest.hexdigest()


def _notes(recipe: Recipe, corpus: Corpus, dropped: int, cut: int) -> list[str]:
    train, val = len(corpus.train.target), len(corpus.val.target)
    split = f"{train:,} for training and {val:,} for validation."
    target = f"{len(corpus.target_vocab):,}"
    if corpus.val.source is None or corpus.source_vocab is None:
        return [
            f"Read {count(train + val, 'line')}, dropped 0 and cut 0: {split}",
            f"Vocabulary: {target} tokens. Unknown in validation: {unknown_share(corpus.val.target):.1%}.",
            *(["--max-len has no effect on a language model."] if recipe.max_len else []),
        ]
    lacking = " for lack of a source or a target" if dropped else ""
    return [
        f"Read {count(train + val + dropped, 'pair')}, dropped {dropped:,}{lacking} and cut {cut:,}"
        f"{f' to --max-len {recipe.length}' if cut else ''}: {split}",
        f"Vocabulary: {len(corpus.source_vocab):,} source and {target} target tokens. Unknown in validation: "
        f"{unknown_share(corpus.val.source):.1%} and {unknown_share(corpus.val.target):.1%}.",
    ]
