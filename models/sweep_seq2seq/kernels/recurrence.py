"""A recurrent layer over packed rows on the CPU, as one node of the autograd graph.

Only the product with the previous state happens step by step. The input's projection and the weights'
gradients are each one product over all tokens.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sweep_seq2seq.kernels.cells import CELLS, Cell
from sweep_seq2seq.kernels.products import Multiplier, product
from sweep_seq2seq.layout import Packed


def packed_recurrence(
    cell: str, layout: Packed, inputs: Tensor, state: Tensor | None, weights: Sequence[Tensor]
) -> tuple[Tensor, Tensor]:
    """Outputs (rows, hidden) and the final state (parts, batch, hidden). A `state` of None is zeros.

    `weights` are `torch.nn`'s four, with the two matrices transposed: input, hidden, and a bias for each.
    """
    outputs, final = _Recurrence.apply(CELLS[cell], layout, inputs, state, *weights)  # type: ignore[no-untyped-call]
    return outputs, final


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, kind: type[Cell], layout: Packed, inputs: Tensor, state: Tensor | None, *weights: Tensor
    ) -> tuple[Tensor, Tensor]:
        input_weight, hidden_weight, input_bias, hidden_bias = (weight.detach() for weight in weights)
        inputs = inputs.detach()
        cell = kind(product(inputs, input_weight, kind.bias(input_bias, hidden_bias)), hidden_bias)
        states, batch = cell.states.numpy(), layout.sizes[0]
        if state is None:
            initial = np.zeros((cell.parts, batch, cell.hidden), np.float32)
        else:
            initial = state.detach().numpy().take(layout.order, 1)
        multiply = Multiplier(hidden_weight)
        before = initial
        for start, size in zip(layout.starts, layout.sizes, strict=False):
            rows = slice(start, start + size)
            before, after = before[:, :size], states[:, rows]
            blank = state is None and start == 0
            recurrent = np.zeros_like(cell.projected[rows]) if blank else multiply(before[0])
            cell.advance(rows, recurrent, before, after)
            before = after
        states[:, layout.tokens :] = 0
        ctx.set_materialize_grads(False)
        ctx.kept = cell, layout, inputs, initial, state is None, input_weight, hidden_weight
        return torch.from_numpy(states[0]), torch.from_numpy(states.take(layout.last, 1))

    @staticmethod
    def backward(ctx: Any, output_grad: Tensor | None, final_grad: Tensor | None) -> tuple[Any, ...]:
        cell, layout, inputs, initial, blank, input_weight, hidden_weight = ctx.kept
        del ctx.kept  # the cell's buffers are overwritten below
        starts, sizes, batch = layout.starts, layout.sizes, layout.sizes[0]

        before = torch.empty_like(cell.states)
        before.numpy()[:, :batch] = initial
        for part, target in zip(cell.states.numpy(), before.numpy(), strict=True):
            part.take(layout.previous, 0, target[batch : layout.tokens], "clip")
            target[layout.tokens :] = 0
        gate_grads = cell.slopes(before)
        slopes = gate_grads.numpy().reshape(-1, cell.gates, cell.hidden)

        state_grads = torch.empty_like(cell.states)
        grads, initial_grad = state_grads.numpy(), np.zeros_like(initial)
        grads[0] = 0 if output_grad is None else output_grad.numpy()
        grads[1:] = 0
        if final_grad is not None:
            grads[:, layout.last] += final_grad.numpy()
        multiply = Multiplier(hidden_weight.T.contiguous())
        for time in reversed(range(len(sizes))):
            size = sizes[time]
            rows = slice(starts[time], starts[time] + size)
            earlier = grads[:, starts[time - 1] : starts[time - 1] + size] if time else initial_grad
            cell.retreat(rows, slopes[rows], grads[:, rows], earlier)
            if time or not blank:
                earlier[0] += multiply(slopes[rows].reshape(size, -1))

        slopes[layout.tokens :] = 0
        first = batch if blank else 0
        hidden_weight_grad = product(before[0, first:].T, gate_grads[first:])
        hidden_bias_grad = gate_grads.sum(0)
        cell.input_gradient(gate_grads[: layout.tokens], state_grads[0, : layout.tokens])
        return (
            None,
            None,
            product(gate_grads, input_weight.T),
            None if blank else torch.from_numpy(initial_grad.take(layout.ranks, 1)),
            product(inputs.T, gate_grads),
            hidden_weight_grad,
            gate_grads.sum(0),
            hidden_bias_grad,
        )
