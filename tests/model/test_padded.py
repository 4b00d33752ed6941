"""What a GPU runs, as far as it can be tested without one."""

import pytest
import torch

from sweep_seq2seq import network
from sweep_seq2seq.batches import training_batch
from sweep_seq2seq.layout import Padded
from tests.model.examples import MODELS, learner, run, save_corpus, split


@pytest.mark.parametrize(("task", "params"), MODELS)
def test_padded_rows_give_the_curve_of_packed_ones(tmp_path, monkeypatch, task, params):
    data = save_corpus(tmp_path / "data", task)
    packed = run(data, tmp_path / "packed", 10, **params)
    monkeypatch.setattr(network, "lay_out", Padded)
    torch.testing.assert_close(run(data, tmp_path / "padded", 10, **params), packed, rtol=1e-4, atol=0)


@pytest.mark.parametrize(("task", "params"), MODELS)
@pytest.mark.parametrize("sampled", [0, 5])
def test_off_the_cpu_gradients_are_found_without_reading_a_value(task, params, sampled):
    # Tensors on the meta device have shapes only, so whatever would make the host wait for a GPU raises.
    model = learner(task, device="meta", dropout=0.1, num_sampled=sampled, **params)
    gradients = model.gradients(training_batch(split(20, task=task), 4, 0, 0))
    assert [one.shape for one in gradients.values()] == [one.shape for one in model.network.parameters()]
