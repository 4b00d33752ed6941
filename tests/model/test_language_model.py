import math
from pathlib import Path

import pytest

import sweep_seq2seq
from sweep_seq2seq.batches import Batch, training_batch
from sweep_seq2seq.corpus.store import Corpus
from sweep_seq2seq.hyperparams import WINDOW
from sweep_seq2seq.scoring import token_losses
from tests.model.examples import learner, run, split

PTB = Path(__file__).parents[3] / "shared" / "data" / "ptb"


def test_the_state_is_carried_from_window_to_window():
    text = split(100, task="lm")
    model = learner("lm", cell="lstm", num_layers=2, learning_rate=1e-12)
    losses = [model.step(training_batch(text, 1, 0, step)).item() for step in range(3)]
    unbroken = token_losses(model.network, text)[: 3 * WINDOW].reshape(3, WINDOW)
    assert losses == pytest.approx(unbroken.mean(1), rel=1e-6)


def test_a_prediction_never_sees_the_token_that_it_predicts():
    network = learner("lm", kernel_width=3, bidirectional=True).network
    features, layout, _ = network(Batch.of(None, [[3, 4, 5, 0], [3, 4, 9, 0]]))
    first, second = layout.to_grid(features)
    assert [first[time].allclose(second[time]) for time in range(4)] == [True, True, True, False]


@pytest.mark.skipif(not PTB.exists(), reason="needs the Penn Treebank text")
def test_it_clearly_beats_a_unigram_model_on_the_penn_treebank(tmp_path):
    task = sweep_seq2seq.task(PTB / "ptb.test.txt", val_data=PTB / "ptb.valid.txt", task="lm")
    data = task.prepare(tmp_path / "data")
    small = {"hidden_units": 32, "embed_size": 32, "batch_size": 16, "learning_rate": 0.02}
    reading = run(data, tmp_path / "trial", 300, eval_every=300, **small)[300]
    assert reading["perplexity"] < 0.7 * math.exp(Corpus.load(data).baseline)
