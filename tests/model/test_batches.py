import numpy as np
import pytest
import torch

from sweep_seq2seq import batches
from sweep_seq2seq.batches import Batch, covering_batches, training_batch
from sweep_seq2seq.corpus.store import Sequences, Split
from sweep_seq2seq.hyperparams import WINDOW
from sweep_seq2seq.kernels.softmax import IGNORED
from tests.model.examples import split

NUMBERED = Split(Sequences.of([[n] * (1 + n % 3) for n in range(10)]), Sequences.of([[5, 0]] * 10))
TEXT = Split(None, Sequences.of([list(range(2, 200))]))


def drawn(seed, size, steps):
    return torch.cat(
        [training_batch(NUMBERED, size, seed, step).source[:, 0] for step in range(steps)]
    ).tolist()


def test_the_decoder_is_fed_the_token_before_each_target():
    batch = Batch.of([[3], [4, 5]], [[7, 8, 0], [0]])
    assert batch.targets.tolist() == [[7, 8, 0], [0, IGNORED, IGNORED]]
    assert batch.inputs.tolist() == [[0, 7, 8], [0, 0, 0]]
    assert (batch.source_lengths.tolist(), batch.target_lengths.tolist()) == ([1, 2], [3, 1])


def test_every_epoch_holds_every_pair_once_in_a_new_order():
    examples = drawn(seed=0, size=4, steps=5)
    assert sorted(examples[:10]) == sorted(examples[10:]) == list(range(10))
    assert examples[:10] != examples[10:]
    assert examples != drawn(seed=1, size=4, steps=5)


def test_a_batch_larger_than_the_corpus_is_the_corpus():
    assert sorted(drawn(seed=0, size=64, steps=1)) == list(range(10))


def test_each_window_of_a_text_goes_on_from_the_last():
    first, second = (training_batch(TEXT, 3, 0, step) for step in (0, 1))
    assert first.targets[:, 0].tolist() == [2, 68, 134]
    assert torch.equal(second.inputs[:, 0], first.targets[:, -1])
    assert second.targets[0].tolist() == list(range(2 + WINDOW, 2 + 2 * WINDOW))


@pytest.mark.parametrize("examples", [split(50), TEXT])
@pytest.mark.parametrize("cells", [1, 100])
def test_validation_covers_every_target_once_after_its_true_predecessor(examples, cells, monkeypatch):
    monkeypatch.setattr(batches, "PASSAGE", 16)
    text, seen = examples.target.tokens, []
    for starts, batch in covering_batches(examples, cells):
        real = batch.targets.numpy() != IGNORED
        positions = (starts[:, None] + np.arange(real.shape[1]))[real]
        assert np.array_equal(batch.targets.numpy()[real], text[positions])
        assert np.array_equal(batch.inputs.numpy()[real], np.append(0, text)[positions])
        seen += positions.tolist()
    assert sorted(seen) == list(range(len(text)))
