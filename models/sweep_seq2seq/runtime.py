"""Settings of the process that training wants."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


@contextmanager
def tuned_runtime() -> Iterator[None]:
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each step's buffers go back to the kernel, to be faulted in again page by page.
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 2**25)
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 2**29)
    # The moments of rare words decay into denormal numbers, on which many processors are very slow.
    torch.set_flush_denormal(True)
    tf32, torch.backends.cudnn.allow_tf32 = torch.backends.cudnn.allow_tf32, False  # the CPU's precision
    try:
        with np.errstate(all="ignore"):  # overflow is reported once, as divergence
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.backends.cudnn.allow_tf32 = tf32
        torch.cuda.empty_cache()  # for the other trials on this GPU
