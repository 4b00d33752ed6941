"""What this machine has, found without importing torch or touching CUDA."""

import contextlib
import importlib.util
import math
import os
import re
import runpy
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Gpu:
    index: int  # as nvidia-smi numbers it; the slices of one card share an index
    uuid: str  # GPU-… or, for a slice, MIG-…
    name: str
    total: int | None = None  # bytes; a slice may not tell
    free: int | None = None


@dataclass(frozen=True)
class Hardware:
    cores: int
    gpus: tuple[Gpu, ...] = ()
    visible: str | None = None  # the inherited CUDA_VISIBLE_DEVICES
    torch_problem: str = ""  # why the installed torch cannot use the GPUs


def detect() -> Hardware:
    import pynvml

    cores, visible = count_cores(), os.environ.get("CUDA_VISIBLE_DEVICES")
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        return Hardware(cores)
    try:
        gpus: list[Gpu] = []
        capability = 0.0
        for index in range(pynvml.nvmlDeviceGetCount()):
            with contextlib.suppress(pynvml.NVMLError):  # a card that has failed, or that is not ours to see
                card = pynvml.nvmlDeviceGetHandleByIndex(index)
                gpus += [_describe(pynvml, index, handle) for handle in _slices(pynvml, card) or [card]]
                major, minor = pynvml.nvmlDeviceGetCudaComputeCapability(card)
                capability = max(capability, major + minor / 10)
        driver = pynvml.nvmlSystemGetCudaDriverVersion() // 1000
        return Hardware(cores, tuple(gpus), visible, torch_problem(_torch_cuda(), driver, capability))
    finally:
        pynvml.nvmlShutdown()


def count_cores() -> int:
    """The cores that this process may use, by its affinity and by a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with contextlib.suppress(OSError, ValueError):
            quota, period = map(int, " ".join(Path("/sys/fs/cgroup", f).read_text() for f in files).split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


def torch_problem(cuda: str | None, driver: int, capability: float) -> str:
    """`cuda` is the version that torch was built for; `driver`, the major version that the driver runs."""
    if cuda is None:
        return "the installed torch is a CPU-only build"
    major = int(re.split(r"\D", cuda)[0])
    if major > driver:
        return f"the installed torch needs CUDA {cuda}, and the driver runs only CUDA {driver}"
    if major >= 13 and capability < 7.5:
        return f"the installed torch uses CUDA {cuda}, which has dropped compute capability {capability}"
    return ""


def _torch_cuda() -> str | None:
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        return None
    cuda: str | None = runpy.run_path(str(Path(spec.origin).with_name("version.py")))["cuda"]
    return cuda


def _slices(nvml: Any, card: Any) -> list[Any]:
    slices = []
    with contextlib.suppress(nvml.NVMLError):
        if nvml.nvmlDeviceGetMigMode(card)[0] == nvml.NVML_DEVICE_MIG_ENABLE:
            for position in range(nvml.nvmlDeviceGetMaxMigDeviceCount(card)):
                with contextlib.suppress(nvml.NVMLError):
                    slices.append(nvml.nvmlDeviceGetMigDeviceHandleByIndex(card, position))
    return slices


def _describe(nvml: Any, index: int, handle: Any) -> Gpu:
    total = free = None
    with contextlib.suppress(nvml.NVMLError):
        memory = nvml.nvmlDeviceGetMemoryInfo(handle)
        total, free = memory.total, memory.free
    return Gpu(index, nvml.nvmlDeviceGetUUID(handle), nvml.nvmlDeviceGetName(handle), total, free)
