"""The random choices within a training step: which units to drop, and which words to sample."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

_LEVELS = 2**16


class Noise:
    """After `seed`, a function of its arguments alone, so that a checkpoint holds no generator."""

    def __init__(self, dropout: float) -> None:
        self._dropout = dropout
        self._generator = np.random.default_rng(0)

    def seed(self, seed: int, step: int, device: torch.device) -> None:
        self._generator = np.random.default_rng([seed, step, 1])
        if device.type == "cuda":
            torch.cuda.manual_seed(int(self._generator.integers(2**63)))

    def drop(self, rows: Tensor) -> Tensor:
        if not self._dropout:
            return rows
        if not rows.is_cpu:
            return functional.dropout(rows, self._dropout)
        # Four units to a 64-bit draw: torch's Bernoulli sampler can cost as much as the layer itself.
        count, cut = rows.numel(), min(round(self._dropout * _LEVELS), _LEVELS - 1)
        draws = self._generator.bit_generator.random_raw(-(-count // 4)).view(np.uint16)[:count]
        mask = (draws >= cut).astype(np.float32)
        mask *= _LEVELS / (_LEVELS - cut)
        return rows * torch.from_numpy(mask.reshape(rows.shape))

    def uniform(self, count: int, device: torch.device) -> Tensor:
        """(count,) Doubles in [0, 1)."""
        if device.type == "cpu":
            return torch.from_numpy(self._generator.random(count))
        return torch.rand(count, dtype=torch.float64, device=device)


SILENCE = Noise(dropout=0.0)
