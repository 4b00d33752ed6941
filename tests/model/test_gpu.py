import pytest
import torch

from sweep_seq2seq import weights
from sweep_seq2seq.batches import training_batch
from sweep_seq2seq.corpus.store import Corpus
from sweep_seq2seq.runtime import tuned_runtime
from sweep_seq2seq.scoring import token_losses
from tests.model.examples import MODELS, learner, run, save_corpus, split

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
    pytest.mark.filterwarnings("error:RNN module weights"),
]


@pytest.mark.parametrize(("task", "params"), MODELS)
def test_a_gpu_follows_the_cpus_curve(tmp_path, task, params):
    data = save_corpus(tmp_path / "data", task)
    cpu, cuda = (run(data, tmp_path / device, 20, device=device, **params) for device in ("cpu", "cuda"))
    torch.testing.assert_close(cuda, cpu, rtol=1e-4, atol=0)


@pytest.mark.parametrize("task", ["seq2seq", "lm"])
def test_a_gpu_trial_resumes_with_the_same_noise_and_its_model_loads_on_the_cpu(tmp_path, task):
    data, params = save_corpus(tmp_path / "data", task), {"device": "cuda", "dropout": 0.3, "num_sampled": 8}
    whole = run(data, tmp_path / "whole", 20, **params)
    run(data, tmp_path / "staged", 10, **params)
    torch.testing.assert_close(run(data, tmp_path / "staged", 20, **params), whole, rtol=1e-5, atol=0)
    trained = weights.load(tmp_path / "whole" / "model.pt")
    assert token_losses(trained.network, Corpus.load(data).val).mean() == pytest.approx(
        trained.val_loss, 1e-4
    )


def test_each_step_drops_different_units():
    model, batch = learner(device="cuda", dropout=0.5, learning_rate=1e-12), training_batch(split(9), 9, 0, 0)
    assert len({model.step(batch).item() for _ in range(6)}) == 6


@pytest.mark.parametrize(("task", "params"), MODELS)
def test_a_step_never_waits_for_the_gpu(task, params):
    model, examples = learner(task, device="cuda", num_sampled=8, **params), split(100, task=task)
    with tuned_runtime():
        torch.cuda.set_sync_debug_mode("error")
        try:
            losses = [model.step(training_batch(examples, 9, 0, step)) for step in range(5)]
        finally:
            torch.cuda.set_sync_debug_mode("default")
    assert torch.stack(losses).isfinite().all()
