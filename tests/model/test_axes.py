"""Each hyperparameter changes what it should."""

import copy

import numpy as np
import pytest
import torch
from torch.nn import functional

from sweep_seq2seq.batches import Batch
from sweep_seq2seq.corpus.store import Sequences, Split
from sweep_seq2seq.hyperparams import PARAMS
from sweep_seq2seq.kernels import rows
from sweep_seq2seq.noise import Noise
from sweep_seq2seq.optimizer import Optimizer
from sweep_seq2seq.scoring import example_losses, token_losses
from tests.model.examples import learner, pairs, run, save_corpus, split

OTHER = {
    "hidden_units": 20,
    "learning_rate": 0.05,
    "embed_size": 5,
    "dropout": 0.3,
    "num_layers": 2,
    "cell": "rnn",
    "attention": "none",
    "bidirectional": True,
    "optimizer": "sgd",
    "batch_size": 4,
    "weight_decay": 0.5,
    "grad_clip": 0.01,
    "lr_decay": 0.01,
    "kernel_width": 3,
    "conv_padding": "full",
    "num_sampled": 5,
}
BATCH = Batch.of(*pairs(9))


def shapes(**params):
    return {name: tuple(weight.shape) for name, weight in learner(**params).network.named_parameters()}


@pytest.mark.parametrize("name", [param.name for param in PARAMS])
def test_every_axis_changes_the_curve(tmp_path, name):
    data, base = save_corpus(tmp_path / "data"), {"kernel_width": 2, "bidirectional": False}
    assert run(data, tmp_path / "a", 5, **base) != run(data, tmp_path / "b", 5, **{**base, name: OTHER[name]})


@pytest.mark.parametrize(("cell", "gates"), [("rnn", 1), ("gru", 3), ("lstm", 4)])
def test_sizes_depth_and_cell_shape_both_stacks(cell, gates):
    found = shapes(cell=cell, num_layers=2)
    for side in ("encoder", "decoder"):
        assert found[f"{side}.layers.0.input_weight"] == (7, gates * 12)
        assert found[f"{side}.layers.1.input_weight"] == (12, gates * 12)
        assert f"{side}.layers.2.input_weight" not in found


@pytest.mark.parametrize("bidirectional", [False, True])
def test_only_a_bidirectional_encoder_sees_ahead(bidirectional):
    encoder = learner(bidirectional=bidirectional).network.encoder
    memory = encoder(torch.tensor([[2, 3, 4], [2, 3, 5]]), torch.tensor([3, 3])).memory
    assert torch.allclose(memory[0, 0], memory[1, 0]) != bidirectional


@pytest.mark.parametrize("attention", ["none", "dot"])
def test_only_attention_reaches_the_source_past_the_final_state(attention):
    network = learner(attention=attention).network
    network.encoder.layers[0].register_forward_hook(lambda _, inputs, result: (result[0], 0 * result[1]))
    first, second = example_losses(network, Split(Sequences.of([[2], [3]]), Sequences.of([[5, 0]] * 2)))
    assert (first != pytest.approx(second)) == (attention == "dot")


@pytest.mark.parametrize(("padding", "positions"), [("valid", [4, 1]), ("same", [6, 2]), ("full", [8, 4])])
def test_conv_padding_sets_the_number_of_positions(padding, positions):
    encoder = learner(kernel_width=3, conv_padding=padding).network.encoder
    context = encoder(torch.full((2, 6), 2), torch.tensor([6, 2]))
    assert context.lengths.tolist() == positions


@pytest.mark.parametrize("task", ["seq2seq", "lm"])
def test_dropout_acts_with_one_layer_and_never_in_validation(task):
    plain, dropping, examples = learner(task), learner(task, dropout=0.5), split(5, task=task)
    assert np.array_equal(token_losses(plain.network, examples), token_losses(dropping.network, examples))
    assert plain.step(BATCH) != dropping.step(BATCH)


def test_dropout_drops_its_share_and_keeps_the_mean():
    dropped = Noise(0.3).drop(torch.ones(1001, 199))
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("rule", ["adam", "adagrad", "sgd"])
@pytest.mark.parametrize("clip", [0.0, 0.5, 1000.0])
def test_updates_equal_those_of_torch_optim(rule, clip):
    torch.manual_seed(0)
    ours = [torch.randn(3, 5), torch.randn(4, 2).T, torch.randn(7)]
    theirs = copy.deepcopy(ours)
    config = {
        "optimizer": rule,
        "learning_rate": 0.1,
        "lr_decay": 1e-100,
        "weight_decay": 0.2,
        "grad_clip": clip,
    }
    optimizer = Optimizer(ours, config)
    reference = {
        "adam": lambda: torch.optim.Adam(theirs),
        "adagrad": lambda: torch.optim.Adagrad(theirs, initial_accumulator_value=0.1),
        "sgd": lambda: torch.optim.SGD(theirs),
    }[rule]()
    for step in range(4):
        rate = reference.param_groups[0]["lr"] = 0.1 * 10 ** (-step / 10)
        for weight in theirs:
            weight.grad = torch.randn_like(weight)
            weight *= 1 - rate * 0.2
        optimizer.update(
            [weight.grad.clone(memory_format=torch.contiguous_format) for weight in theirs], step
        )
        if clip:
            torch.nn.utils.clip_grad_norm_(theirs, clip)
        reference.step()
    torch.testing.assert_close(ours, theirs)


def test_sparse_gradients_train_as_dense_ones(monkeypatch):
    def trained():
        model = learner(num_sampled=4, grad_clip=0.1, optimizer="adagrad")
        for seed in range(4):
            model.step(Batch.of(*pairs(2, seed)))
        return model.network.state_dict(), model.gradients(BATCH)

    dense = trained()
    monkeypatch.setattr(rows, "_LARGE_TABLE", 0)
    torch.testing.assert_close(trained(), dense)


@pytest.mark.parametrize(
    "params",
    [
        {"attention": "none", "bidirectional": False},
        {"cell": "lstm", "num_layers": 2, "bidirectional": True},
        *({"kernel_width": 4, "conv_padding": padding} for padding in ("valid", "same", "full")),
    ],
)
def test_a_sentences_loss_and_gradient_do_not_depend_on_its_batch(params):
    model, (sources, targets) = learner(**params), pairs(9)
    alone = [Split(Sequences.of([s]), Sequences.of([t])) for s, t in zip(sources, targets, strict=True)]
    together = example_losses(model.network, split(9))
    assert together == pytest.approx([example_losses(model.network, one)[0] for one in alone], rel=1e-5)

    shares = [len(target) / sum(map(len, targets)) for target in targets]
    each = [model.gradients(Batch.take(one, np.arange(1))) for one in alone]
    mean = {name: sum(share * one[name] for share, one in zip(shares, each, strict=True)) for name in each[0]}
    torch.testing.assert_close(model.gradients(BATCH), mean)
    assert model.step(BATCH).item() == pytest.approx(together.sum() / sum(map(len, targets)))


def test_the_loss_is_that_of_the_same_model_built_from_torch_nn():
    network = learner(cell="gru", bidirectional=False).network
    source, target = torch.tensor([3, 9, 4]), torch.tensor([8, 2, 16, 0])

    def recur(side, ids, state=None):
        gru = torch.nn.GRU(7, 12)
        weights = zip(dict(gru.named_parameters()), side.layers[0].parameters(), strict=True)
        arguments = side.embedding.weight[ids], state
        return torch.func.functional_call(gru, {name: weight.t() for name, weight in weights}, arguments)

    memory, state = recur(network.encoder, source)
    states, _ = recur(network.decoder, target.roll(1), state)
    both = torch.cat([states, (states @ memory.T / 12**0.5).softmax(1) @ memory], 1)
    features = both @ network.decoder.attention.weight + network.decoder.attention.bias
    logits = functional.linear(features, network.output.weight, network.output.bias)
    ours = token_losses(network, Split(Sequences.of([source.tolist()]), Sequences.of([target.tolist()])))
    assert ours == pytest.approx(
        functional.cross_entropy(logits, target, reduction="none").tolist(), rel=1e-5
    )


def test_activations_cover_every_layer_that_can_saturate():
    found = learner(kernel_width=3, bidirectional=True).network.activations(BATCH)
    sources, targets = int(BATCH.source_lengths.sum()), int(BATCH.target_lengths.sum())
    assert {name: tuple(outputs.shape) for name, outputs in found.items()} == {
        "encoder.convolution": (sources, 7),
        "encoder.layers.0": (sources, 12),
        "encoder.reversed_layers.0": (sources, 12),
        "decoder.layers.0": (targets, 12),
    }
