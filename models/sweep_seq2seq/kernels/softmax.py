"""The output layer and its cross-entropy, a few rows at a time, so that the logits stay in cache."""

import torch
from torch import Tensor
from torch.nn import functional

IGNORED = -100  # the target of a padding row


def token_losses(features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
    """(rows,) The cross-entropy of each row, without gradients. `weight` is (vocabulary, hidden)."""
    size = max(1, 2**21 // len(weight))
    return torch.cat(
        [
            functional.cross_entropy(functional.linear(rows, weight, bias), wanted, reduction="none")
            for rows, wanted in zip(features.split(size), targets.split(size), strict=True)
        ]
    )


def mean_loss(features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
    return functional.cross_entropy(functional.linear(features, weight, bias), targets)
