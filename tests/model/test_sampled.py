import math

import pytest
import torch
from torch.nn import functional

from sweep_seq2seq.batches import Batch
from sweep_seq2seq.kernels.softmax import IGNORED
from sweep_seq2seq.sampled import log_uniform, sampled_loss
from sweep_seq2seq.scoring import token_losses
from tests.model.examples import learner, pairs, split


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def chance(ids, vocabulary):
    return torch.log((ids + 2) / (ids + 1)) / math.log(vocabulary + 1)


def draw(count, vocabulary):
    return log_uniform(torch.rand(count, dtype=torch.float64), vocabulary)


def test_candidates_are_log_uniform():
    ids = log_uniform(torch.linspace(0, 1 - 1e-16, 10**5, dtype=torch.float64), 20)
    torch.testing.assert_close(ids.bincount() / len(ids), chance(torch.arange(20), 20), atol=2e-5, rtol=0)


def test_the_objective_is_a_softmax_over_corrected_logits_with_hits_kept_and_padding_left_out():
    features, weight, bias = torch.randn(4, 3), torch.randn(11, 3), torch.randn(11)
    targets, candidates = torch.tensor([2, 10, 0, IGNORED]), torch.tensor([0, 0, 2, 5, 7])
    corrected = (features @ weight.T + bias - (5 * chance(torch.arange(11), 11)).log())[:3]
    logits = torch.cat([corrected.gather(1, targets[:3, None]), corrected[:, candidates]], 1)
    expected = functional.cross_entropy(logits, torch.zeros(3, dtype=torch.long))
    torch.testing.assert_close(sampled_loss(features, weight, bias, targets, candidates)[0], expected)


def test_training_recovers_known_distributions_unlike_the_samplers():
    known = torch.tensor([[1.0, 2, 3, 4, 5, 6, 7, 8], [12, 2, 2, 8, 3, 3, 2, 4]])
    targets = torch.cat([torch.arange(8).repeat_interleave(counts.long()) for counts in known])
    features = torch.eye(2).repeat_interleave(36, 0)
    weight, mean = torch.zeros(8, 2, requires_grad=True), torch.zeros(8, 2)
    for step in range(3000):
        objective, _ = sampled_loss(features, weight, torch.zeros(8), targets, draw(6, 8))
        weight.data -= (2 if step < 200 else 0.3) * torch.autograd.grad(objective, weight)[0]
        mean += weight.data / 2500 if step >= 500 else 0
    torch.testing.assert_close(mean.T.softmax(1), known / 36, rtol=0.08, atol=0)


def test_the_reported_loss_estimates_the_full_softmaxs():
    features, weight, bias = torch.randn(300, 4), torch.randn(5000, 4) / 4, -torch.arange(1.0, 5001).log()
    targets = draw(300, 5000)
    full = functional.cross_entropy(features @ weight.T + bias, targets)
    objective, estimate = sampled_loss(features, weight, bias, targets, draw(256, 5000))
    assert estimate.item() == pytest.approx(full.item(), rel=0.02)
    assert objective < 0.9 * full


def test_validation_uses_the_full_softmax():
    sampling, full = (token_losses(learner(num_sampled=count).network, split(9)) for count in (3, 0))
    assert sampling == pytest.approx(full, rel=1e-5)


def test_a_step_reaches_only_the_rows_of_its_targets_and_candidates():
    gradient = learner(num_sampled=3).gradients(Batch.of([[2]], [[9, 0]]))["output.weight"]
    assert 2 <= gradient.any(1).sum() <= 5


def test_as_many_candidates_as_words_is_the_full_softmax():
    batch = Batch.of(*pairs(3))
    assert learner(num_sampled=17).step(batch) == learner().step(batch)
