"""Sampled softmax: each target against a few candidates, which the whole batch shares."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from sweep_seq2seq.kernels.products import affine
from sweep_seq2seq.kernels.rows import look_up
from sweep_seq2seq.kernels.softmax import IGNORED


def log_uniform(uniform: Tensor, vocabulary: int) -> Tensor:
    """Ids with q(c) = log((c+2)/(c+1)) / log(V+1), from draws in [0, 1)."""
    return (uniform * math.log(vocabulary + 1)).expm1().long().clamp_max(vocabulary - 1)


def sampled_loss(
    features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, candidates: Tensor
) -> tuple[Tensor, Tensor]:
    """The objective, a mean over rows, and an estimate of the full softmax's loss on the same rows.

    `candidates` are log-uniform and drawn with replacement. One that equals the target stays in: only then
    is the expected count k·q the right correction. Masking it belongs with independent draws of each class.
    """
    real = targets != IGNORED
    shares = real / real.sum()
    ids = torch.cat([targets.clamp_min(0), candidates])
    sizes = [len(targets), len(candidates)]
    log_counts = ((1 / (ids + 1)).log1p() * (len(candidates) / math.log(len(weight) + 1))).log()
    target_weight, candidate_weight = look_up(weight, ids).split(sizes)
    target_bias, candidate_bias = (bias.index_select(0, ids) - log_counts).split(sizes)

    true = (features * target_weight).sum(1) + target_bias  # (rows,)
    others = affine(features, candidate_weight.T, candidate_bias)  # (rows, candidates)
    # The log of the candidates' total, by way of torch's fused kernel; logsumexp takes three times as long.
    margin = others[:, 0] - others.log_softmax(1)[:, 0] - true
    estimate = (margin.detach() - log_counts[: len(targets)]).clamp_min(0)
    return functional.softplus(margin).dot(shares), estimate.dot(shares)
