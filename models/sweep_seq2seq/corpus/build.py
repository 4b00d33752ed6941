"""From pairs of texts to a corpus: the split, the vocabularies and the arrays of ids."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
from numpy.typing import NDArray

from sweep_seq2seq.corpus.pairs import Pairs
from sweep_seq2seq.corpus.store import Corpus, Sequences, Split
from sweep_seq2seq.corpus.tokenizers import TOKENIZERS, UNKNOWN, Subwords, Tokenizer
from sweep_seq2seq.corpus.vocabulary import EOS, SPECIALS, UNK, Vocabulary

_HELD_OUT = 0.05
_MOST_HELD_OUT = 2000
_BLOCK = 2_000_000  # characters tokenised at once, which bounds the memory spent on strings


def hold_out(pairs: Pairs) -> tuple[Pairs, Pairs]:
    """A training and a validation part. The pairs of one source, in any case, stay together.

    The sources with the lowest hashes are held out, so neither a seed nor the order of rows matters.
    Running text must stay in order, and gives up its end.
    """
    wanted = min(max(round(_HELD_OUT * len(pairs)), 1), _MOST_HELD_OUT)
    if pairs.sources is None:
        held = np.arange(len(pairs)) >= len(pairs) - wanted
    else:
        keys = "\n".join(pairs.sources).lower().encode().split(b"\n")
        hashes = np.fromiter(map(zlib.crc32, keys), np.uint32, len(keys))
        hashes *= np.uint32(0x9E3779B1)  # a CRC is linear, and would favour sources that resemble each other
        distinct, sizes = np.unique(hashes, return_counts=True)
        modest = sizes <= max(wanted // 10, np.median(sizes))  # "Yes." must not fill the validation set
        distinct, sizes = distinct[modest], sizes[modest]
        held = np.isin(hashes, distinct[: max(np.searchsorted(sizes.cumsum(), wanted, side="right"), 1)])
    return pairs.where((~held).tolist()), pairs.where(held.tolist())


def build(
    train: Pairs, val: Pairs, tokenizers: tuple[str, str], vocab_size: int, max_len: int | None
) -> tuple[Corpus, int]:
    """The corpus, and how many pairs were cut to `max_len` tokens. A `vocab_size` of 0 keeps every token."""
    target = _Side.of(train.targets, val.targets, tokenizers[1], vocab_size, max_len, end=True)
    source = None
    if train.sources is not None and val.sources is not None:
        source = _Side.of(train.sources, val.sources, tokenizers[0], vocab_size, max_len, end=False)
    counts = np.bincount(target.train.tokens, minlength=len(target.vocab)) + 1
    corpus = Corpus(
        "seq2seq" if source else "lm",
        Split(source.train if source else None, target.train),
        Split(source.val if source else None, target.val),
        source.vocab if source else None,
        target.vocab,
        baseline=float(-np.log(counts / counts.sum())[target.val.tokens].mean()),
    )
    return corpus, int((target.cut | source.cut if source else target.cut).sum())


def encode(texts: Sequence[str], vocab: Vocabulary, max_len: int | None, end: bool) -> Sequences:
    """Tidy texts as a corpus with this vocabulary would hold them. `end` closes each with EOS."""
    return _Tokenized.of(texts, vocab.tokenizer, max_len).sequences(vocab, end)


@dataclass(frozen=True, eq=False)
class _Side:
    vocab: Vocabulary
    train: Sequences
    val: Sequences
    cut: NDArray[np.bool_]  # (training and validation pairs,)

    @classmethod
    def of(
        cls, train: Sequence[str], val: Sequence[str], name: str, size: int, max_len: int | None, end: bool
    ) -> "_Side":
        tokenizer = Subwords.learn(train, size) if name == Subwords.name else TOKENIZERS[name]()
        learnt, held = (_Tokenized.of(texts, tokenizer, max_len) for texts in (train, val))
        counts = Counter(dict.fromkeys(tokenizer.inventory(), 0))
        counts.update(learnt.counts())
        ranked = sorted(counts.keys() - SPECIALS)
        ranked.sort(key=counts.__getitem__, reverse=True)  # stable, so ties do not depend on the rows' order
        vocab = Vocabulary((*SPECIALS, *ranked)[: size or None], tokenizer)
        cut = np.concatenate([learnt.cut, held.cut])
        return cls(vocab, learnt.sequences(vocab, end), held.sequences(vocab, end), cut)


@dataclass(frozen=True, eq=False)
class _Tokenized:
    """Texts as indices into `tokens`, before there is a vocabulary. Index 0 ends each text."""

    tokens: list[str]
    stream: NDArray[np.int32]
    cut: NDArray[np.bool_]  # (texts,)

    @classmethod
    def of(cls, texts: Sequence[str], tokenizer: Tokenizer, max_len: int | None) -> "_Tokenized":
        index: dict[str, int] = defaultdict(count(2).__next__, {"\n": EOS, UNKNOWN: UNK})
        streams, cuts = [], []
        for block in _blocks(texts):
            stream = _indices(block, tokenizer, index)
            ends = np.flatnonzero(stream == EOS)
            lengths = np.diff(ends, prepend=-1) - 1
            cuts.append(lengths > (max_len or np.inf))
            if max_len and cuts[-1].any():
                position = np.arange(len(stream)) - np.repeat(ends - lengths, lengths + 1)
                stream = stream[(position < max_len) | (stream == EOS)]
            streams.append(stream)
        return cls(list(index), np.concatenate(streams), np.concatenate(cuts))

    def counts(self) -> dict[str, int]:
        counts = np.bincount(self.stream, minlength=len(self.tokens)).tolist()
        return {token: n for token, n in zip(self.tokens[1:], counts[1:], strict=True) if n}

    def sequences(self, vocab: Vocabulary, end: bool) -> Sequences:
        ids = np.array([EOS, *vocab.ids(self.tokens[1:])], np.int32)[self.stream]
        offsets = np.concatenate([[0], np.flatnonzero(ids == EOS) + 1], dtype=np.int64)
        return (
            Sequences(ids, offsets) if end else Sequences(ids[ids != EOS], offsets - np.arange(len(offsets)))
        )


def _blocks(texts: Sequence[str]) -> Iterator[str]:
    rows = max(_BLOCK * len(texts) // sum(map(len, texts)), 1)
    for start in range(0, len(texts), rows):
        yield "\n".join(texts[start : start + rows]) + "\n"


def _indices(block: str, tokenizer: Tokenizer, index: dict[str, int]) -> NDArray[np.int32]:
    """Tokenise each distinct chunk once, and gather the results in the order of the text."""
    chunks, order = _distinct(tokenizer.chunks(block))
    tokens = [(chunk,) if chunk == "\n" else tokenizer.tokens(chunk) for chunk in chunks]
    flat = np.fromiter(map(index.__getitem__, chain.from_iterable(tokens)), np.int32)
    sizes = np.fromiter(map(len, tokens), np.int32, len(tokens))
    starts, used = sizes.cumsum(dtype=np.int32) - sizes, sizes[order]
    positions: NDArray[np.int32]
    if sizes.max() == 1:
        positions = starts[order[used == 1]]
    else:
        positions = np.repeat(starts[order] - (used.cumsum(dtype=np.int32) - used), used)
        positions += np.arange(len(positions), dtype=np.int32)
    return flat[positions]


def _distinct(chunks: Sequence[str]) -> tuple[list[str], NDArray[np.int32]]:
    """The distinct chunks, and which of them each chunk is."""
    if isinstance(chunks, str):  # ASCII characters
        codes = np.frombuffer(chunks.encode("ascii"), np.uint8)
        present = np.bincount(codes) > 0
        return list(map(chr, np.flatnonzero(present))), (present.cumsum(dtype=np.int32) - 1)[codes]
    seen: dict[str, int] = defaultdict(count().__next__)
    order = np.fromiter(map(seen.__getitem__, chunks), np.int32, len(chunks))
    return list(seen), order
