"""Training steps on a GPU as CUDA graphs.

A small recurrent model's step is hundreds of tiny kernels, and launching them takes longer than running
them. A graph launches them all at once, but for fixed shapes, so batches are padded to one of a few. No
example changes batch, and padding adds nothing to the loss.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from sweep_seq2seq.batches import Batch
from sweep_seq2seq.kernels.softmax import IGNORED

# Takes a batch on the GPU and a bound on its number of target tokens, and returns the loss.
Update = Callable[[Batch, int], Tensor]

_MOST_GRAPHS = 128  # rarer shapes are run kernel by kernel


@dataclass
class _Recording:
    buffer: Tensor  # all of `batch`, end to end, so that one copy fills it
    batch: Batch
    graph: torch.cuda.CUDAGraph | None = None
    loss: Tensor | None = None


class Graphs:
    """Runs an update as it is when it first meets a shape, records it the second time, then replays it."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._pool = torch.cuda.graph_pool_handle()  # no graph keeps anything between steps, so all share
        self._recordings: dict[tuple[object, ...], _Recording] = {}

    def run(self, update: Update, batch: Batch) -> Tensor:
        batch, tokens = standardise(batch)
        tensors = batch.tensors
        key = (tokens, *(tensor.shape for tensor in tensors))
        pinned = torch.cat([tensor.flatten() for tensor in tensors]).pin_memory()
        known = key in self._recordings
        if known:
            recording = self._recordings[key]
        else:
            buffer = torch.empty_like(pinned, device=self._device)
            pieces = buffer.split([tensor.numel() for tensor in tensors])
            views = (piece.view(tensor.shape) for piece, tensor in zip(pieces, tensors, strict=True))
            recording = _Recording(buffer, Batch(*views))
            if len(self._recordings) < _MOST_GRAPHS:
                self._recordings[key] = recording
        recording.buffer.copy_(pinned, non_blocking=True)
        if recording.graph is None:
            self._run_aside(update, recording, tokens, record=known)
        if recording.graph is not None:
            recording.graph.replay()
        assert recording.loss is not None
        return recording.loss.clone()

    def _run_aside(self, update: Update, recording: _Recording, tokens: int, record: bool) -> None:
        """Recording needs a stream of its own, on which cuBLAS and cuDNN have already set themselves up."""
        main, aside = torch.cuda.current_stream(), _side_stream()
        aside.wait_stream(main)
        with torch.cuda.stream(aside):
            if record:
                recording.graph = torch.cuda.CUDAGraph()
                recording.graph.capture_begin(self._pool)
            try:
                recording.loss = update(recording.batch, tokens)
            finally:
                if recording.graph is not None:
                    recording.graph.capture_end()
        main.wait_stream(aside)


@cache
def _side_stream() -> torch.cuda.Stream:
    return torch.cuda.Stream()


def standardise(batch: Batch) -> tuple[Batch, int]:
    """`batch` at standard widths, and a standard bound on its number of target tokens."""
    count, (size, width) = int(batch.target_lengths.sum()), batch.targets.shape
    if batch.source is None and count == size * width:
        return batch, count

    def widen(grid: Tensor, filler: int = 0) -> Tensor:
        return functional.pad(grid, (0, _round_up(grid.shape[1], 4) - grid.shape[1]), value=filler)

    source = None if batch.source is None else widen(batch.source)
    targets = widen(batch.targets, IGNORED)
    wide = Batch(widen(batch.inputs), targets, batch.target_lengths, source, batch.source_lengths)
    return wide, min(_round_up(count, 512), targets.numel())


def _round_up(number: int, least: int) -> int:
    """The next of `least` × 1, 2, 3, 4, 6, 8, 12, 16…"""
    unit = max(least, 1 << number.bit_length() >> 2)
    return -(-number // unit) * unit
