"""Moving the rows of a matrix about on the CPU. No row is named twice, so no gradients need adding."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Rows = NDArray[np.int64]


def gather(matrix: Tensor, rows: Rows) -> Tensor:
    """`matrix[rows]`"""
    if not matrix.requires_grad:
        return torch.from_numpy(matrix.numpy()[rows])
    moved: Tensor = _Move.apply(matrix, rows, None)
    return moved


def scatter(matrix: Tensor, rows: Rows, size: int) -> Tensor:
    """`size` rows of zeros, but for `rows`, which hold `matrix`."""
    if not matrix.requires_grad:
        spread = matrix.new_zeros(size, *matrix.shape[1:])
        spread.numpy()[rows] = matrix.numpy()
        return spread
    moved: Tensor = _Move.apply(matrix, rows, size)
    return moved


class _Move(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Tensor, rows: Rows, size: int | None) -> Tensor:
        ctx.rows, ctx.size = rows, len(matrix) if size is None else None
        return gather(matrix.detach(), rows) if size is None else scatter(matrix.detach(), rows, size)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return gather(grad, ctx.rows) if ctx.size is None else scatter(grad, ctx.rows, ctx.size), None, None
