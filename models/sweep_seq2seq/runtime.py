"""Settings of the process that training wants."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


@contextmanager
def tuned_runtime() -> Iterator[None]:
    # The moments of rare words decay into denormal numbers, on which many processors are very slow.
    torch.set_flush_denormal(True)
    tf32, torch.backends.cudnn.allow_tf32 = torch.backends.cudnn.allow_tf32, False
    try:
        with np.errstate(all="ignore"):  # overflow is reported once, as divergence
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.backends.cudnn.allow_tf32 = tf32
