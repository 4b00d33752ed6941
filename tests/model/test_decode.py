import itertools
import math
from collections import Counter

import pytest

from sweep_seq2seq import decode
from sweep_seq2seq.batches import training_batch
from sweep_seq2seq.corpus.store import Sequences, Split
from sweep_seq2seq.corpus.vocabulary import EOS
from sweep_seq2seq.scoring import token_losses
from tests.model.examples import TARGET_VOCAB, learner, pairs, split

SOURCES, TARGETS = pairs(30, seed=5)


@pytest.fixture(scope="module")
def network():
    model, examples = learner(cell="lstm", hidden_units=40, embed_size=16, learning_rate=0.02), split(2000)
    for step in range(400):
        model.step(training_batch(examples, 32, 0, step))
    return model.network


def forced(network, source, target):
    """The log-probability of each token of `target`, by teacher forcing."""
    sources = None if source is None else Sequences.of([source])
    return list(-token_losses(network, Split(sources, Sequences.of([list(target)]))))


def test_greedy_decoding_does_what_was_learnt(network):
    found = decode.greedy(network, SOURCES, max_len=10)
    assert sum([*one.ids, EOS] == target for one, target in zip(found, TARGETS, strict=True)) >= 27


@pytest.mark.parametrize(
    "search",
    [
        lambda network: decode.greedy(network, SOURCES, 4),
        lambda network: decode.sample(network, SOURCES, 4, temperature=3),
        lambda network: [found[-1] for found in decode.beam(network, SOURCES, 4, width=3)],
    ],
    ids=["greedy", "sample", "beam"],
)
def test_log_probabilities_are_those_of_teacher_forcing(network, search, monkeypatch):
    monkeypatch.setattr(decode, "_ROWS", 16)
    for source, one in zip(SOURCES, search(network), strict=True):
        assert one.log_probs == pytest.approx(forced(network, source, [*one.ids, EOS][:4]), abs=1e-4)


def test_a_beam_of_one_and_cold_sampling_are_greedy(network):
    greedy = [one.ids for one in decode.greedy(network, SOURCES, 10)]
    assert [found[0].ids for found in decode.beam(network, SOURCES, 10, width=1)] == greedy
    assert [one.ids for one in decode.sample(network, SOURCES, 10, temperature=1e-200)] == greedy


def test_a_wide_beam_finds_every_sequence_best_first(network):
    (found,) = decode.beam(network, [[3]], max_len=2, width=1000)
    words = range(1, TARGET_VOCAB)
    assert {one.ids for one in found} == {ids for n in range(3) for ids in itertools.product(words, repeat=n)}
    assert sum(math.exp(one.log_prob) for one in found) == pytest.approx(1)
    assert found[0].ids == (7,)


def test_samples_follow_the_model_and_the_seed():
    network = learner("lm").network
    drawn = decode.sample(network, [[4]] * 4000, 1, seed=1)
    counts = Counter((*one.ids, EOS)[0] for one in drawn)
    for token, probability in decode.next_tokens(network, [4], 100):
        assert counts[token] / 4000 == pytest.approx(probability, abs=0.015)
    assert drawn == decode.sample(network, [[4]] * 4000, 1, seed=1)
    assert drawn != decode.sample(network, [[4]] * 4000, 1, seed=2)


def test_a_language_model_continues_prompts_of_any_length():
    network, prompts = learner("lm", num_layers=2).network, [[5, 6, 7], [], [9]]
    for prompt, one in zip(prompts, decode.greedy(network, prompts, 3), strict=True):
        expected = forced(network, None, [*prompt, *[*one.ids, EOS][:3]])[len(prompt) :]
        assert one.log_probs == pytest.approx(expected, abs=1e-5)
