"""An ordinary padded PyTorch GRU encoder-decoder and its training loop.

The mathematics is that of the built-in model with `--attention none`: the same layers, initial
distributions, places of dropout, clipping and validation loss.
"""

import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_sequence

from benchmarks.peers.job import Job, Outcome, Point
from sweep_seq2seq.corpus.store import Corpus, Split
from sweep_seq2seq.corpus.vocabulary import EOS

BATCH = 64
CLIP = 1.0
IGNORED = -100

Pair = tuple[list[int], list[int]]


class Seq2Seq(nn.Module):
    def __init__(self, point: Point, source_vocab: int, target_vocab: int, skip_padding: bool) -> None:
        super().__init__()
        embed, hidden, layers = point["embed_size"], point["hidden_units"], point["num_layers"]
        between = point["dropout"] if layers > 1 else 0.0
        self.skip_padding = skip_padding
        self.source_embedding = nn.Embedding(source_vocab, embed)
        self.target_embedding = nn.Embedding(target_vocab, embed)
        self.encoder = nn.GRU(embed, hidden, layers, dropout=between)
        self.decoder = nn.GRU(embed, hidden, layers, dropout=between)
        self.dropout = nn.Dropout(point["dropout"])
        self.output = nn.Linear(hidden, target_vocab)

    def forward(self, pairs: list[Pair]) -> Tensor:
        """The summed loss of the target tokens."""
        device = self.output.weight.device
        source = pad_sequence([torch.tensor(s) for s, _ in pairs]).to(device)  # (time, batch)
        inputs = pad_sequence([torch.tensor([EOS, *t[:-1]]) for _, t in pairs]).to(device)
        targets = pad_sequence([torch.tensor(t) for _, t in pairs], padding_value=IGNORED).to(device)
        lengths = [len(s) for s, _ in pairs]
        embedded = self.dropout(self.source_embedding(source))
        _, state = self.encoder(pack_padded_sequence(embedded, lengths, enforce_sorted=False))
        features, _ = self.decoder(self.dropout(self.target_embedding(inputs)), state)
        features, targets = features.flatten(0, 1), targets.flatten()
        if self.skip_padding:
            features, targets = features[targets != IGNORED], targets[targets != IGNORED]
        return nn.functional.cross_entropy(self.output(self.dropout(features)), targets, reduction="sum")


def train(job: Job, point: Point, report: Callable[[float, int], None], expert: bool = False) -> Outcome:
    """`expert`: compute no logits for padding, and use the fused Adam."""
    corpus, training, validation = _load(job.corpus)
    torch.manual_seed(point["seed"])
    model = Seq2Seq(point, len(corpus.source_vocab or ()), len(corpus.target_vocab), expert).to(job.device)
    optimizer = torch.optim.Adam(model.parameters(), point["learning_rate"], fused=expert or None)
    started, losses = time.perf_counter(), []
    for step, pairs in zip(range(1, job.steps + 1), _shuffled_batches(training), strict=False):
        optimizer.zero_grad()
        (model(pairs) / _tokens(pairs)).backward()
        nn.utils.clip_grad_norm_(model.parameters(), CLIP)
        optimizer.step()
        if step % job.eval_every == 0 or step == job.steps:
            losses.append(_validate(model, validation))
            report(losses[-1], step)
    return Outcome(point, min(losses), time.perf_counter() - started)


@torch.no_grad()
def _validate(model: Seq2Seq, pairs: list[Pair]) -> float:
    model.eval()
    total = sum(model(pairs[start : start + BATCH]) for start in range(0, len(pairs), BATCH))
    model.train()
    return float(total) / _tokens(pairs)


def _shuffled_batches(pairs: list[Pair]) -> Iterator[list[Pair]]:
    while True:
        order = torch.randperm(len(pairs)).tolist()
        for start in range(0, len(order), BATCH):
            yield [pairs[index] for index in order[start : start + BATCH]]


def _tokens(pairs: list[Pair]) -> int:
    return sum(len(target) for _, target in pairs)


@cache
def _load(folder: str) -> tuple[Corpus, list[Pair], list[Pair]]:
    corpus = Corpus.load(Path(folder))
    return corpus, _pairs(corpus.train), _pairs(corpus.val)


def _pairs(split: Split) -> list[Pair]:
    assert split.source is not None
    return [(split.source[i].tolist(), split.target[i].tolist()) for i in range(len(split.target))]
