"""Matrix products on the CPU."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Array = NDArray[np.float32]


def product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """`left @ right + bias`, outside autograd."""
    return left @ right if bias is None else torch.addmm(bias, left, right)


def multiplier(right: Tensor, sizes: list[int]) -> Callable[[Array], Array]:
    """`left -> left @ right`, for one left side of each of `sizes` rows."""
    matrix = right.detach().numpy()
    return lambda left: np.dot(left, matrix)


def affine(rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return torch.addmm(bias, rows, weight)
