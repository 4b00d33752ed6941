"""A recurrent layer over padded rows, through torch's own kernels: cuDNN on a GPU."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sweep_seq2seq.layout import Padded

_SHUT = 1e4  # an input that saturates a gate, whatever else it gets


def padded_recurrence(
    cell: str, layout: Padded, inputs: Tensor, state: Tensor | None, weights: Sequence[Tensor]
) -> tuple[Tensor, Tensor]:
    """As `packed_recurrence`. The outputs in padding rows mean nothing."""
    input_weight, hidden_weight, *biases = weights
    batch, hidden = len(layout.lengths), len(hidden_weight)
    if cell == "lstm":
        # cuDNN returns the memory of the last row only. One more input, on in padding, shuts the input gate
        # and opens the forget gate, so that the memory of each sequence's last token arrives there.
        freeze = inputs.new_zeros(4, hidden)
        freeze[0].fill_(-_SHUT)
        freeze[1].fill_(_SHUT)
        inputs = torch.cat([inputs, layout.padding], 1)
        input_weight = torch.cat([input_weight, freeze.view(1, -1)])
    # cuDNN wants its weights end to end in one buffer.
    parts = [input_weight.T, hidden_weight.T, *biases]
    buffer = torch.cat([part.flatten() for part in parts]).split([part.numel() for part in parts])
    flat = [piece.view(part.shape) for piece, part in zip(buffer, parts, strict=True)]

    if state is None:
        state = inputs.new_zeros(2 if cell == "lstm" else 1, batch, hidden)
    steps = inputs.view(layout.width, batch, -1)
    # With biases, one layer, no dropout, in training or not, one direction, time-major.
    options = (True, 1, 0.0, torch.is_grad_enabled(), False, False)
    if cell == "lstm":
        outputs, _, *memory = torch.lstm(steps, state.split(1), flat, *options)
    else:
        outputs, memory = (
            (torch.gru if cell == "gru" else torch.rnn_tanh)(steps, state, flat, *options)[0],
            [],
        )
    outputs = outputs.flatten(0, 1)
    return outputs, torch.cat([outputs.index_select(0, layout.last)[None], *memory])
