"""Scaled dot attention of each decoder row over its own example's source positions.

Batched products need a rectangle, and one long sentence makes the rectangle mostly padding. The CPU then
takes the batch's long and short examples as separate rectangles.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sweep_seq2seq.kernels.rows import Rows
from sweep_seq2seq.layout import Layout, Packed

_WORTH_SPLITTING = 1_000_000  # multiplications in one product over a rectangle


def attend(rows: Tensor, layout: Layout, memory: Tensor, lengths: Tensor) -> Tensor:
    """(rows, hidden) For each row, a mean of the first `lengths` of `memory` (batch, width, hidden)."""
    if isinstance(layout, Packed) and layout.width > 1:
        groups = _groups(np.maximum(layout.lengths.numpy(), lengths.numpy()), rows.shape[1])
        if len(groups) > 1:
            attended: Tensor = _Grouped.apply(rows, memory, layout, lengths, groups)  # type: ignore[no-untyped-call]
            return attended
    return layout.from_grid(torch.bmm(_weights(layout.to_grid(rows), memory, lengths), memory))


def _weights(queries: Tensor, memory: Tensor, lengths: Tensor) -> Tensor:
    """(batch, query width, memory width)"""
    padding = torch.arange(memory.shape[1], device=memory.device) >= lengths[:, None, None]
    barred = torch.where(padding, -math.inf, 0.0)
    return torch.baddbmm(barred, queries, memory.mT, alpha=memory.shape[2] ** -0.5).softmax(2)


def _groups(widths: Rows, hidden: int) -> list[Rows]:
    """Examples, grouped so that each is over half as wide as its group, or the group is cheap."""
    groups, remaining = [], np.arange(len(widths))
    while len(remaining):
        widest = widths[remaining].max()
        cheap = len(remaining) * widest**2 * hidden < _WORTH_SPLITTING
        taken = widths[remaining] > (0 if cheap else widest // 2)
        groups.append(remaining[taken])
        remaining = remaining[~taken]
    return groups


class _Grouped(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, rows: Tensor, memory: Tensor, layout: Packed, lengths: Tensor, groups: list[Rows]
    ) -> Tensor:
        attended, ctx.kept, ctx.shape = torch.zeros_like(rows), [], memory.shape
        for examples in groups:
            cells, real = layout.grid_rows(examples)
            own_lengths = lengths.numpy()[examples]
            queries = torch.from_numpy(rows.detach().numpy()[cells])
            keys = torch.from_numpy(memory.detach().numpy()[examples, : own_lengths.max()])
            weights = _weights(queries, keys, torch.from_numpy(own_lengths))
            attended.numpy()[cells[real]] = torch.bmm(weights, keys).numpy()[real]
            ctx.kept.append((examples, cells, real, queries, keys, weights))
        return attended

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
        row_grad, memory_grad = grad.new_zeros(grad.shape), grad.new_zeros(ctx.shape)
        for examples, cells, real, queries, keys, weights in ctx.kept:
            own = torch.from_numpy(grad.numpy()[cells])
            own.numpy()[~real] = 0
            score_grad = torch._softmax_backward_data(torch.bmm(own, keys.mT), weights, 2, weights.dtype)
            score_grad *= keys.shape[2] ** -0.5
            row_grad.numpy()[cells[real]] = torch.bmm(score_grad, keys).numpy()[real]
            key_grad = torch.bmm(weights.mT, own).baddbmm_(score_grad.mT, queries)
            memory_grad.numpy()[examples, : keys.shape[1]] = key_grad.numpy()
        return row_grad, memory_grad, None, None, None
