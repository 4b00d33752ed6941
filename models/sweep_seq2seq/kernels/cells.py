"""The arithmetic of each recurrent cell on the CPU: one time step forward, and one back.

A time step is a few dozen small operations, and numpy starts one in a fraction of torch's time. Whatever
does not wait for the previous step is done once, over all rows. Gates are in `torch.nn`'s order.
"""

import numpy as np
import torch
from torch import Tensor

from sweep_seq2seq.kernels.products import Array

_through_tanh = torch.ops.aten.tanh_backward.grad_input  # (g, y) -> g (1 - y²)
_through_sigmoid = torch.ops.aten.sigmoid_backward.grad_input  # (g, y) -> g y (1 - y)


def _sigmoid(values: Array) -> None:
    torch.from_numpy(values).sigmoid_()


class Cell:
    """One pass over packed rows. A state is a list of `parts` matrices, the first of which is the output."""

    parts = 1
    gates: int

    def __init__(self, projected: Tensor, hidden_bias: Tensor) -> None:
        """`projected` (rows, gates × hidden) is the input's share of the gates, with the bias of `bias`."""
        self.hidden = projected.shape[1] // self.gates
        self.projected = projected.numpy()
        self.states = torch.empty(self.parts, len(projected), self.hidden)

    @staticmethod
    def bias(input_bias: Tensor, hidden_bias: Tensor) -> Tensor:
        return input_bias + hidden_bias

    def advance(self, rows: slice, recurrent: Array, before: Array, after: Array) -> None:
        """Write the state `after`, given the state `before` and its share of the gates, `recurrent`."""
        raise NotImplementedError

    def slopes(self, before: Tensor) -> Tensor:
        """(rows, gates × hidden) What `retreat` multiplies by gradients, in place, to get the gates' own."""
        raise NotImplementedError

    def retreat(self, rows: slice, slopes: Array, grad: Array, grad_before: Array) -> None:
        """Finish `slopes` (n, gates, hidden), and add what bypasses the gates to `grad_before`."""
        raise NotImplementedError

    def input_gradient(self, gate_grads: Tensor, output_grads: Tensor) -> None:
        """Turn the gradient of `recurrent` into that of `projected`, in place."""


class Rnn(Cell):
    gates = 1

    def advance(self, rows: slice, recurrent: Array, before: Array, after: Array) -> None:
        recurrent += self.projected[rows]
        np.tanh(recurrent, after[0])

    def slopes(self, before: Tensor) -> Tensor:
        return 1 - self.states[0].square()

    def retreat(self, rows: slice, slopes: Array, grad: Array, grad_before: Array) -> None:
        slopes[:, 0] *= grad[0]


class Gru(Cell):
    gates = 3

    def __init__(self, projected: Tensor, hidden_bias: Tensor) -> None:
        super().__init__(projected, hidden_bias)
        self._bias = hidden_bias.numpy()[2 * self.hidden :]
        self._inputs = self.projected.reshape(-1, 3, self.hidden).transpose(1, 0, 2)
        self._kept = torch.empty(5, len(projected), self.hidden)
        self._arrays = self._kept.numpy()

    @staticmethod
    def bias(input_bias: Tensor, hidden_bias: Tensor) -> Tensor:
        # The reset gate scales the candidate's hidden bias, so that one cannot be added early.
        total = input_bias + hidden_bias
        total[len(total) // 3 * 2 :] = input_bias[len(total) // 3 * 2 :]
        return total

    def advance(self, rows: slice, recurrent: Array, before: Array, after: Array) -> None:
        kept, inputs = self._arrays[:, rows], self._inputs[:, rows]
        reset, update, recalled, candidate, held = kept
        shares = recurrent.reshape(-1, 3, self.hidden).transpose(1, 0, 2)
        _sigmoid(np.add(shares[:2], inputs[:2], kept[:2]))
        np.add(shares[2], self._bias, recalled)
        recalled *= reset
        np.tanh(np.add(recalled, inputs[2], candidate), candidate)
        np.subtract(before[0], candidate, held)
        held *= update
        np.add(candidate, held, after[0])

    def slopes(self, before: Tensor) -> Tensor:
        reset, update, recalled, candidate, held = self._kept
        slopes = torch.from_numpy(self.projected)
        to_reset, to_update, to_recalled = slopes.view(-1, 3, self.hidden).unbind(1)
        taken = 1 - update
        torch.mul(held, taken, out=to_update)
        _through_tanh(taken, candidate, grad_input=candidate)
        torch.mul(candidate, reset, out=to_recalled)
        torch.mul(torch.sub(candidate, to_recalled, out=taken), recalled, out=to_reset)
        return slopes

    def retreat(self, rows: slice, slopes: Array, grad: Array, grad_before: Array) -> None:
        slopes *= grad[0, :, None]
        grad_before[0] += grad[0] * self._arrays[1, rows]

    def input_gradient(self, gate_grads: Tensor, output_grads: Tensor) -> None:
        torch.mul(self._kept[3, : len(gate_grads)], output_grads, out=gate_grads[:, 2 * self.hidden :])


class Lstm(Cell):
    parts = 2
    gates = 4

    def __init__(self, projected: Tensor, hidden_bias: Tensor) -> None:
        super().__init__(projected, hidden_bias)
        self._kept = torch.empty(6, len(projected), self.hidden)
        self._arrays = self._kept.numpy()

    def advance(self, rows: slice, recurrent: Array, before: Array, after: Array) -> None:
        kept = self._arrays[:, rows]
        admit, forget, emit, candidate, squashed, _ = kept
        recurrent += self.projected[rows]
        gates = recurrent.reshape(-1, 4, self.hidden).transpose(1, 0, 2)
        kept[:2], emit[:], candidate[:] = gates[:2], gates[3], gates[2]
        _sigmoid(kept[:3])
        np.tanh(candidate, candidate)
        memory = np.multiply(forget, before[1], after[1])
        memory += np.multiply(admit, candidate, squashed)
        np.multiply(emit, np.tanh(memory, squashed), after[0])

    def slopes(self, before: Tensor) -> Tensor:
        admit, forget, emit, candidate, squashed, to_memory = self._kept
        slopes = torch.from_numpy(self.projected)
        to_admit, to_forget, to_candidate, to_emit = slopes.view(-1, 4, self.hidden).unbind(1)
        _through_sigmoid(candidate, admit, grad_input=to_admit)
        _through_sigmoid(before[1], forget, grad_input=to_forget)
        _through_tanh(admit, candidate, grad_input=to_candidate)
        _through_sigmoid(squashed, emit, grad_input=to_emit)
        _through_tanh(emit, squashed, grad_input=to_memory)
        return slopes

    def retreat(self, rows: slice, slopes: Array, grad: Array, grad_before: Array) -> None:
        output, memory = grad
        to_memory = self._arrays[5, rows]
        memory += np.multiply(to_memory, output, to_memory)
        slopes[:, :3] *= memory[:, None]
        slopes[:, 3] *= output
        grad_before[1] += np.multiply(memory, self._arrays[1, rows], to_memory)


CELLS: dict[str, type[Cell]] = {"rnn": Rnn, "gru": Gru, "lstm": Lstm}
