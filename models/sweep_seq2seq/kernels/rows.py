"""Picking and moving the rows of a matrix."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

Rows = NDArray[np.int64]  # none twice, so that no gradients need adding

_LARGE_TABLE = 2**19  # weights


def look_up(table: Tensor, ids: Tensor) -> Tensor:
    """`table[ids]`. On the CPU a large table's gradient is sparse, which saves passes over its zeros."""
    return functional.embedding(ids, table, sparse=table.is_cpu and table.numel() >= _LARGE_TABLE)


def gather(matrix: Tensor, rows: Rows, size: int, filler: int = 0) -> Tensor:
    """`matrix[rows]`, then `filler` up to `size` rows. On the CPU only, as is `scatter`."""
    if matrix.requires_grad:
        moved: Tensor = _Move.apply(matrix, rows, size, gather, scatter)  # type: ignore[no-untyped-call]
        return moved
    result = matrix.new_empty(size, *matrix.shape[1:])
    array = result.numpy()
    matrix.numpy().take(rows, 0, array[: len(rows)], "clip")  # in the default mode numpy copies twice
    array[len(rows) :] = filler
    return result


def scatter(matrix: Tensor, rows: Rows, size: int) -> Tensor:
    """`size` rows of zeros, but for `rows`, which hold the first rows of `matrix`."""
    if matrix.requires_grad:
        moved: Tensor = _Move.apply(matrix, rows, size, scatter, gather)  # type: ignore[no-untyped-call]
        return moved
    result = matrix.new_zeros(size, *matrix.shape[1:])
    result.numpy()[rows] = matrix.numpy()[: len(rows)]
    return result


class _Move(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Tensor, rows: Rows, size: int, there: Any, back: Any) -> Any:
        ctx.back, ctx.rows, ctx.size = back, rows, len(matrix)
        return there(matrix.detach(), rows, size)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Any, ...]:
        return ctx.back(grad, ctx.rows, ctx.size), None, None, None, None
