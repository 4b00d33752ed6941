"""The loss of a network on given text: the full softmax, no dropout, every target token once."""

import numpy as np
import torch
from numpy.typing import NDArray

from sweep_seq2seq.batches import covering_batches
from sweep_seq2seq.corpus.store import Split
from sweep_seq2seq.kernels import softmax
from sweep_seq2seq.network import Network


@torch.no_grad()
def token_losses(network: Network, split: Split) -> NDArray[np.float64]:
    """Cross-entropy in nats for each of `split.target.tokens`. Its mean is the validation loss.

    A language model reads the lines as one running text.
    """
    output = network.output
    losses = np.empty(len(split.target.tokens))
    cells = 2**13 if output.weight.is_cpu else 2**15
    for starts, batch in covering_batches(split, cells):
        on_device = batch.to(output.weight.device)
        features, layout, _ = network(on_device)
        rows = softmax.token_losses(features, output.weight, output.bias, layout.from_grid(on_device.targets))
        real = batch.targets.numpy() != softmax.IGNORED
        positions = starts[:, None] + np.arange(layout.width)
        losses[positions[real]] = layout.to_grid(rows[:, None])[..., 0].cpu().numpy()[real]
    return losses


def example_losses(network: Network, split: Split) -> NDArray[np.float64]:
    """The sum of `token_losses` over each example, or each line of a language model's text."""
    return np.add.reduceat(token_losses(network, split), split.target.offsets[:-1])
