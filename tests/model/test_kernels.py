"""Every hand-written kernel against `torch.nn`, in values and in gradients."""

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from sweep_seq2seq.kernels import attention, products, softmax
from sweep_seq2seq.layout import Packed, Padded
from sweep_seq2seq.network import Convolution, Recurrent

LENGTHS = torch.tensor([3, 6, 1, 6, 2])


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def assert_same(ours, theirs, inputs):
    """Equal values, and equal gradients of one random function of them."""
    torch.testing.assert_close(ours, theirs, atol=2e-5, rtol=1e-4)
    weights = [torch.randn_like(value) for value in theirs]
    torch.testing.assert_close(
        torch.autograd.grad(ours, inputs, weights),
        torch.autograd.grad(theirs, inputs, weights),
        atol=2e-4,
        rtol=1e-4,
    )


@pytest.mark.parametrize("kind", [Packed, Padded])
@pytest.mark.parametrize("cell", ["rnn", "gru", "lstm"])
@pytest.mark.parametrize("blank", [True, False])
@pytest.mark.parametrize("used", [slice(0, 1), slice(1, 2), slice(0, 2)], ids=["outputs", "state", "both"])
@pytest.mark.parametrize(("lengths", "hidden"), [(LENGTHS, 4), (LENGTHS.repeat(13), 160), (LENGTHS[2:3], 3)])
def test_a_recurrent_layer_equals_torchs(kind, cell, blank, used, lengths, hidden):
    ours, theirs = Recurrent(cell, 7, hidden), getattr(nn, cell.upper())(7, hidden, batch_first=True)
    weights = dict(
        zip(dict(theirs.named_parameters()), (weight.t() for weight in ours.parameters()), strict=True)
    )
    layout = kind(lengths, int(lengths.max()) + 1)
    grid = torch.randn(len(lengths), layout.width, 7, requires_grad=True)
    state = None if blank else torch.randn(1 + (cell == "lstm"), len(lengths), hidden, requires_grad=True)

    rows, final = ours(layout.from_grid(grid), layout, state)
    packed = pack_padded_sequence(grid, lengths, batch_first=True, enforce_sorted=False)
    their_state = state.split(1) if cell == "lstm" and not blank else state
    outputs, their_final = torch.func.functional_call(theirs, weights, (packed, their_state))
    expected = (
        pad_packed_sequence(outputs, batch_first=True, total_length=layout.width)[0],
        torch.cat(their_final) if cell == "lstm" else their_final,
    )
    inputs = [grid, *ours.parameters(), *([] if blank else [state])]
    assert_same((layout.to_grid(rows), final)[used], expected[used], inputs)


@pytest.mark.parametrize("kind", [Packed, Padded])
def test_reversing_turns_each_sequence_round_within_its_own_length(kind):
    layout, grid = kind(LENGTHS, 6), torch.randn(5, 6, 2, requires_grad=True)
    expected = [
        functional.pad(row[:n].flip(0), (0, 0, 0, 6 - n)) for row, n in zip(grid, LENGTHS, strict=True)
    ]
    assert_same([layout.to_grid(layout.reverse(layout.from_grid(grid)))], [torch.stack(expected)], [grid])


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("width", [1, 3, 4, 8])
@pytest.mark.parametrize("padding", ["valid", "same", "full"])
def test_the_convolution_equals_conv1d_on_each_sequence_alone(width, padding):
    layer, layout = Convolution(2, width, padding), Packed(LENGTHS, 6)
    grid = torch.randn(5, 6, 2, requires_grad=True)
    rows, result = layer(layout.from_grid(grid), layout)
    ours = [row[:length] for row, length in zip(result.to_grid(rows), result.lengths, strict=True)]

    kernel, theirs = layer.weight.view(width, 2, 2).permute(2, 1, 0), []
    for row, length in zip(grid, LENGTHS.tolist(), strict=True):
        sequence = functional.pad(row[:length].T, (0, max(0, width - length) if padding == "valid" else 0))
        zeros = width - 1 if padding == "full" else padding
        theirs.append(functional.conv1d(sequence, kernel, layer.bias, padding=zeros).tanh().T)
    assert_same(ours, theirs, [grid, *layer.parameters()])


@pytest.mark.parametrize(("kind", "worth"), [(Packed, 0), (Packed, 10**9), (Padded, 0)])
def test_attention_equals_torchs_on_each_example_alone(kind, worth, monkeypatch):
    monkeypatch.setattr(attention, "_WORTH_SPLITTING", worth)
    layout, lengths = kind(LENGTHS, 6), torch.tensor([15, 4, 1, 7, 3])
    grid, memory = (torch.randn(5, width, 8, requires_grad=True) for width in (6, 15))
    attended = layout.to_grid(attention.attend(layout.from_grid(grid), layout, memory, lengths))
    theirs = [
        functional.scaled_dot_product_attention(queries[:n], keys[:m], keys[:m])
        for queries, n, keys, m in zip(grid, LENGTHS, memory, lengths, strict=True)
    ]
    assert_same([rows[:n] for rows, n in zip(attended, LENGTHS, strict=True)], theirs, [grid, memory])


@pytest.mark.parametrize(("rows", "inputs", "outputs"), [(3, 4, 5), (333, 130, 70), (50, 96, 900)])
def test_an_affine_map_equals_linear(rows, inputs, outputs):
    layer, features = nn.Linear(inputs, outputs), torch.randn(rows, inputs, requires_grad=True)
    ours = products.affine(features, layer.weight.T, layer.bias)
    assert_same([ours], [layer(features)], [features, *layer.parameters()])


@pytest.mark.parametrize(("rows", "vocabulary"), [(5, 11), (601, 9001)])
@pytest.mark.parametrize("offset", [0, 300, -300])
def test_the_output_layers_loss_equals_cross_entropy(rows, vocabulary, offset):
    layer, features = nn.Linear(6, vocabulary), torch.randn(rows, 6, requires_grad=True)
    scored = features, layer.weight, layer.bias + offset, torch.randint(vocabulary, (rows,))
    expected = functional.cross_entropy(layer(features) + offset, scored[3], reduction="none")
    with torch.no_grad():
        torch.testing.assert_close(softmax.token_losses(*scored), expected, atol=1e-4, rtol=1e-5)
    assert_same([softmax.mean_loss(*scored)], [expected.mean()], [features, *layer.parameters()])


def test_a_target_of_vanishing_probability_has_a_finite_loss():
    features, weight = torch.ones(1, 1, requires_grad=True), torch.tensor([[0.0], [-500.0]])
    assert softmax.mean_loss(features, weight, torch.zeros(2), torch.tensor([1])).item() == pytest.approx(500)
