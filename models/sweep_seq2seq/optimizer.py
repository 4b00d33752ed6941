"""Adam, Adagrad and SGD, with gradient clipping, decoupled weight decay and a decaying learning rate.

These are the fused kernels behind `torch.optim`, called directly: building one of its optimisers imports
the compiler, which takes longer than many a trial.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from sweep import Config
from sweep_seq2seq.hyperparams import DECAY_STEPS

_INITIAL_MOMENTS = {"adam": (0.0, 0.0), "adagrad": (0.1,), "sgd": ()}


class Optimizer:
    def __init__(self, parameters: Sequence[Tensor], config: Config) -> None:
        self._rule = str(config["optimizer"])
        self._first_rate, self._decay = float(config["learning_rate"]), float(config["lr_decay"])
        self._weight_decay, self._clip = float(config["weight_decay"]), float(config["grad_clip"])
        # The kernels go through memory in order, whatever a tensor's strides say.
        self._transposed = [not parameter.is_contiguous() for parameter in parameters]
        self._weights = self._in_memory_order(parameters)
        self.moments = [
            [torch.full_like(weight, value) for weight in self._weights]
            for value in _INITIAL_MOMENTS[self._rule]
        ]
        self._zeros: dict[int, Tensor] = {}  # into which sparse gradients are spread

    def _in_memory_order(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        pairs = zip(tensors, self._transposed, strict=True)
        return [(tensor.T if transposed else tensor).detach().contiguous() for tensor, transposed in pairs]

    def update(self, gradients: Sequence[Tensor], step: int) -> None:
        """The update that follows `step` others. A sparse gradient acts as its dense equal."""
        sparse = {
            index: gradient.coalesce() for index, gradient in enumerate(gradients) if gradient.is_sparse
        }
        grads = self._in_memory_order(
            [
                sparse[index].values() if index in sparse else gradient
                for index, gradient in enumerate(gradients)
            ]
        )
        if self._clip:
            excess = _norm(grads) / self._clip
            if not excess.is_cpu or excess > 1:  # asking a GPU would stall it
                torch._foreach_div_(grads, excess.clamp_min(1))
        for index, gradient in sparse.items():
            if index not in self._zeros:
                self._zeros[index] = torch.zeros_like(self._weights[index])
            grads[index] = self._zeros[index].index_copy_(0, gradient.indices()[0], grads[index])
        self._move(self._weights, grads, step)
        for index, gradient in sparse.items():
            self._zeros[index].numpy()[gradient.indices()[0].numpy()] = 0

    def _move(self, weights: list[Tensor], grads: list[Tensor], step: int) -> None:
        rate = self._first_rate * self._decay ** (step / DECAY_STEPS)
        counts = [weights[0].new_full((), step + 1)] * len(weights)
        if self._rule == "adam":
            torch._fused_adamw_(
                weights, grads, self.moments[0], self.moments[1], [], counts, lr=rate, beta1=0.9,
                beta2=0.999, weight_decay=self._weight_decay, eps=1e-8, amsgrad=False, maximize=False,
            )  # fmt: skip
            return
        if self._weight_decay:
            torch._foreach_mul_(weights, 1 - rate * self._weight_decay)
        if self._rule == "adagrad":
            torch._fused_adagrad_(
                weights, grads, self.moments[0], counts, lr=rate, lr_decay=0.0, weight_decay=0.0,
                eps=1e-10, maximize=False,
            )  # fmt: skip
        else:
            torch._fused_sgd_(
                weights, grads, [], lr=rate, weight_decay=0.0, momentum=0.0, dampening=0.0,
                nesterov=False, maximize=False, is_first_step=False,
            )  # fmt: skip


def _norm(tensors: list[Tensor]) -> Tensor:
    if tensors[0].is_cpu:  # a dot product is several times as fast as torch's norm
        return torch.stack([flat.dot(flat) for flat in (tensor.view(-1) for tensor in tensors)]).sum().sqrt()
    norm: Tensor = torch.linalg.vector_norm(torch.stack(torch._foreach_norm(tensors)))
    return norm
