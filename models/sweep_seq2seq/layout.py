"""Where each token of a batch of sequences lies among the rows of a (rows, features) matrix.

Both layouts are time-major. The CPU does no work on padding; a GPU is given plain rectangles.
"""

from functools import cached_property
from itertools import accumulate

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sweep_seq2seq.kernels.rows import Rows, gather, scatter

_ROW_MULTIPLE = 16


class Packed:
    """Real tokens only: every sequence's first token, longest sequence first, then the second ones…

    In training a few spare rows follow, which get no gradient, so that the shapes of products recur.
    """

    def __init__(self, lengths: Tensor, width: int) -> None:
        self.lengths, self.width = lengths, width
        self._lengths: Rows = lengths.numpy()
        self.order = np.argsort(-self._lengths, kind="stable")  # the sequence in each row of a time step
        self.ranks: Rows = np.argsort(self.order)  # the row of each sequence in a time step
        self._time, self._rank = np.nonzero(np.arange(width)[:, None] < self._lengths[self.order])
        self.sizes: list[int] = np.bincount(self._time).tolist()  # rows in each time step
        self.starts = [0, *accumulate(self.sizes)]
        self._starts: Rows = np.array(self.starts)
        self.tokens = self.starts[-1]
        self.rows = self.tokens + (-self.tokens % _ROW_MULTIPLE if torch.is_grad_enabled() else 0)
        self._cells = self.order[self._rank] * width + self._time  # of each row, in the flattened grid

    @cached_property
    def last(self) -> Rows:
        """(batch,) The row of each sequence's last token."""
        return self._starts[self._lengths - 1] + self.ranks

    @cached_property
    def previous(self) -> Rows:
        """(tokens - batch,) The row of the token before, for all but first tokens."""
        batch = self.sizes[0]
        return self._starts.take(self._time[batch:] - 1) + self._rank[batch:]

    def grid_rows(self, examples: Rows) -> tuple[Rows, NDArray[np.bool_]]:
        """(examples, their longest) The row of each of their tokens, 0 for padding, and which are tokens."""
        lengths = self._lengths[examples, None]
        real = np.arange(lengths.max()) < lengths
        return (self._starts[: real.shape[1]] + self.ranks[examples, None]) * real, real

    def reverse(self, rows: Tensor) -> Tensor:
        """Each sequence back to front."""
        mirrored = self._lengths[self.order][self._rank] - 1 - self._time
        return gather(rows, self._starts.take(mirrored) + self._rank, self.rows)

    def to_grid(self, rows: Tensor) -> Tensor:
        """(rows, features) -> (batch, width, features), with zeros for padding."""
        batch = len(self.order)
        return scatter(rows, self._cells, batch * self.width).view(batch, self.width, -1)

    def from_grid(self, grid: Tensor, filler: int = 0) -> Tensor:
        """(batch, width, ...) -> (rows, ...). Rows without a token hold `filler`, or the grid's padding."""
        return gather(grid.flatten(0, 1), self._cells, self.rows, filler)


class Padded:
    """`width` rows for every sequence. Nothing here waits for the device."""

    def __init__(self, lengths: Tensor, width: int) -> None:
        self.lengths, self.width = lengths, width
        self._time = torch.arange(width, device=lengths.device)[:, None]
        self._column = torch.arange(len(lengths), device=lengths.device)

    @cached_property
    def padding(self) -> Tensor:
        """(rows, 1) True for the rows that hold no token."""
        return (self._time >= self.lengths).view(-1, 1)

    @cached_property
    def last(self) -> Tensor:
        return (self.lengths - 1) * len(self.lengths) + self._column

    def reverse(self, rows: Tensor) -> Tensor:
        mirrored = (self.lengths - 1 - self._time) % self.width
        return rows.index_select(0, (mirrored * len(self.lengths) + self._column).flatten())

    def to_grid(self, rows: Tensor) -> Tensor:
        return rows.masked_fill(self.padding, 0).view(self.width, len(self.lengths), -1).transpose(0, 1)

    def from_grid(self, grid: Tensor, filler: int = 0) -> Tensor:
        return grid.transpose(0, 1).flatten(0, 1)


Layout = Packed | Padded


def lay_out(lengths: Tensor, width: int) -> Layout:
    """The layout that suits the device of `lengths`, none of which is 0 or above `width`."""
    return Packed(lengths, width) if lengths.is_cpu else Padded(lengths, width)
