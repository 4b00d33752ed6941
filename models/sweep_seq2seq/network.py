"""The encoder-decoder. Without an encoder it is a language model.

Sequences travel as (rows, features) matrices beside a `Layout`. A layer's state is (parts, batch, hidden),
with two parts for an LSTM and one otherwise.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from sweep import Config
from sweep_seq2seq.batches import Batch
from sweep_seq2seq.hyperparams import GATES
from sweep_seq2seq.kernels.attention import attend
from sweep_seq2seq.kernels.cudnn import padded_recurrence
from sweep_seq2seq.kernels.products import affine
from sweep_seq2seq.kernels.recurrence import packed_recurrence
from sweep_seq2seq.kernels.rows import look_up
from sweep_seq2seq.kernels.softmax import mean_loss
from sweep_seq2seq.layout import Layout, Packed, lay_out
from sweep_seq2seq.noise import SILENCE, Noise
from sweep_seq2seq.sampled import log_uniform, sampled_loss


def _uniform(*shape: int, fan_in: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-1 / math.sqrt(fan_in), 1 / math.sqrt(fan_in)))


@dataclass(frozen=True)
class Context:
    """What the decoder knows before its next token."""

    states: list[Tensor] | None = None  # one for each layer; None is all zeros
    memory: Tensor | None = None  # (batch, source width, hidden), for attention
    lengths: Tensor | None = None  # (batch,) of `memory`

    def select(self, examples: Tensor) -> "Context":
        """The context of these examples, in this order."""
        states = self.states and [state[:, examples] for state in self.states]
        if self.memory is None or self.lengths is None:
            return Context(states)
        return Context(states, self.memory[examples], self.lengths[examples])


class Embedding(nn.Module):
    def __init__(self, vocabulary: int, size: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(vocabulary, size))

    def forward(self, ids: Tensor) -> Tensor:
        return look_up(self.weight, ids)


class Recurrent(nn.Module):
    """One direction of one layer of `nn.RNN`, `nn.GRU` or `nn.LSTM`."""

    def __init__(self, cell: str, inputs: int, hidden: int) -> None:
        super().__init__()
        self.cell = cell
        gates = GATES[cell] * hidden
        self.input_weight = _uniform(inputs, gates, fan_in=hidden)
        self.hidden_weight = _uniform(hidden, gates, fan_in=hidden)
        self.input_bias = _uniform(gates, fan_in=hidden)
        self.hidden_bias = _uniform(gates, fan_in=hidden)

    def forward(self, rows: Tensor, layout: Layout, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Outputs (rows, hidden), and the state after each sequence's last token."""
        weights = self.input_weight, self.hidden_weight, self.input_bias, self.hidden_bias
        if isinstance(layout, Packed):
            return packed_recurrence(self.cell, layout, rows, state, weights)
        return padded_recurrence(self.cell, layout, rows, state, weights)


def _stack(config: Config) -> nn.ModuleList:
    hidden = int(config["hidden_units"])
    sizes = [int(config["embed_size"])] + [hidden] * (int(config["num_layers"]) - 1)
    return nn.ModuleList(Recurrent(str(config["cell"]), inputs, hidden) for inputs in sizes)


class Convolution(nn.Module):
    """A `Conv1d` over each sequence, then tanh. A sequence shorter than the kernel is padded to its width."""

    def __init__(self, size: int, width: int, padding: str) -> None:
        super().__init__()
        self.width = width
        self.before, self.added = {  # zeros before the sequence, and in all
            "valid": (0, 0),
            "same": ((width - 1) // 2, width - 1),
            "full": (width - 1, 2 * (width - 1)),
        }[padding]
        self.weight = _uniform(width * size, size, fan_in=width * size)
        self.bias = _uniform(size, fan_in=width * size)

    def forward(self, rows: Tensor, layout: Layout) -> tuple[Tensor, Layout]:
        growth = self.added - self.width + 1
        result = lay_out((layout.lengths + growth).clamp_min(1), max(layout.width + growth, 1))
        after = result.width + self.width - 1 - layout.width - self.before
        grid = functional.pad(layout.to_grid(rows), (0, 0, self.before, after))
        windows = torch.cat([grid[:, shift : shift + result.width] for shift in range(self.width)], 2)
        return affine(result.from_grid(windows), self.weight, self.bias, tanh=True), result


class Encoder(nn.Module):
    """The two directions of a bidirectional layer are added, so sizes are the same either way."""

    def __init__(self, config: Config, vocabulary: int) -> None:
        super().__init__()
        embed, width = int(config["embed_size"]), int(config["kernel_width"])
        self.remembers = config["attention"] == "dot"
        self.embedding = Embedding(vocabulary, embed)
        self.convolution = Convolution(embed, width, str(config["conv_padding"])) if width else None
        self.layers = _stack(config)
        self.reversed_layers = _stack(config) if config["bidirectional"] else None

    def forward(self, source: Tensor, lengths: Tensor, noise: Noise = SILENCE) -> Context:
        layout = lay_out(lengths, source.shape[1])
        rows = self.embedding(layout.from_grid(source))
        if self.convolution is not None:
            rows, layout = self.convolution(rows, layout)
        states = []
        for depth, layer in enumerate(self.layers):
            inputs = noise.drop(rows)
            rows, state = layer(inputs, layout)
            if self.reversed_layers is not None:
                reversed_rows, reversed_state = self.reversed_layers[depth](layout.reverse(inputs), layout)
                rows, state = rows + layout.reverse(reversed_rows), state + reversed_state
            states.append(state)
        if not self.remembers:
            return Context(states)
        return Context(states, layout.to_grid(rows), layout.lengths)


class Attention(nn.Module):
    """Luong's global attention, with scores divided by √hidden: W [state; what it attends to].

    It has no tanh, which on a large vocabulary saturates within 100 steps and slows all learning below it.
    """

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.weight = _uniform(2 * hidden, hidden, fan_in=2 * hidden)
        self.bias = _uniform(hidden, fan_in=2 * hidden)

    def forward(self, rows: Tensor, layout: Layout, memory: Tensor, lengths: Tensor) -> Tensor:
        attended = attend(rows, layout, memory, lengths)
        return affine(torch.cat([rows, attended], 1), self.weight, self.bias)


class Decoder(nn.Module):
    def __init__(self, config: Config, vocabulary: int) -> None:
        super().__init__()
        self.embedding = Embedding(vocabulary, int(config["embed_size"]))
        self.layers = _stack(config)
        self.attention = Attention(int(config["hidden_units"])) if config["attention"] == "dot" else None

    def forward(
        self, inputs: Tensor, layout: Layout, context: Context, noise: Noise = SILENCE
    ) -> tuple[Tensor, Context]:
        """Features (rows, hidden) for the token after each of `inputs`, and the context after the last."""
        rows = self.embedding(layout.from_grid(inputs))
        states = []
        for depth, layer in enumerate(self.layers):
            rows, state = layer(noise.drop(rows), layout, context.states[depth] if context.states else None)
            states.append(state)
        if self.attention is not None:
            rows = self.attention(rows, layout, context.memory, context.lengths)
        return noise.drop(rows), Context(states, context.memory, context.lengths)


class Output(nn.Module):
    def __init__(self, config: Config, vocabulary: int) -> None:
        super().__init__()
        hidden = int(config["hidden_units"])
        # The number of candidates in training; 0 for the full softmax.
        self.sampled = int(config["num_sampled"]) if int(config["num_sampled"]) < vocabulary else 0
        # Sampling picks rows, while the full softmax's products are fastest with the transpose in memory.
        weight = _uniform(vocabulary, hidden, fan_in=hidden)
        self.weight = weight if self.sampled else nn.Parameter(weight.T.contiguous().T)
        self.bias = _uniform(vocabulary, fan_in=hidden)

    def forward(self, features: Tensor) -> Tensor:
        """Logits (rows, vocabulary). Losses take the weights instead, and never hold all the logits."""
        return affine(features, self.weight.T, self.bias)

    def loss(self, features: Tensor, targets: Tensor, noise: Noise) -> tuple[Tensor, Tensor]:
        """What training minimises, and the mean cross-entropy, which sampling can only estimate."""
        if not self.sampled:
            loss = mean_loss(features, self.weight, self.bias, targets)
            return loss, loss.detach()
        candidates = log_uniform(noise.uniform(self.sampled, features.device), len(self.weight))
        return sampled_loss(features, self.weight, self.bias, targets, candidates)


class Network(nn.Module):
    """Built from a resolved configuration and the vocabularies' sizes; a language model's source has 0."""

    def __init__(self, config: Config, source_vocab: int, target_vocab: int, seed: int = 0) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.encoder = Encoder(config, source_vocab) if source_vocab else None
            self.decoder = Decoder(config, target_vocab)
            self.output = Output(config, target_vocab)

    def forward(
        self, batch: Batch, noise: Noise = SILENCE, states: list[Tensor] | None = None
    ) -> tuple[Tensor, Layout, Context]:
        """Features for every target token, their layout, and the context after the last.

        A language model starts from `states`.
        """
        if self.encoder is None:
            context = Context(states)
        else:
            context = self.encoder(batch.source, batch.source_lengths, noise)
        layout = lay_out(batch.target_lengths, batch.targets.shape[1])
        features, context = self.decoder(batch.inputs, layout, context, noise)
        return features, layout, context

    @torch.no_grad()
    def activations(self, batch: Batch) -> dict[str, Tensor]:
        """Outputs (tokens, units), within (-1, 1), of each layer that can saturate, by its module's name."""
        found: dict[str, Tensor] = {}
        names = {module: name for name, module in self.named_modules()}

        def record(module: nn.Module, inputs: object, output: Tensor | tuple[Tensor, object]) -> None:
            found[names[module]] = output[0] if isinstance(output, tuple) else output

        layers = [module for module in names if isinstance(module, Convolution | Recurrent)]
        hooks = [layer.register_forward_hook(record) for layer in layers]
        self(batch)
        for hook in hooks:
            hook.remove()
        return found
