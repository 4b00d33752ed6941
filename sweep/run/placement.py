"""Which slots a run gets on a machine, and why: a pure function of the hardware."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

from sweep.errors import SweepError
from sweep.phrases import counted
from sweep.run.hardware import Gpu, Hardware
from sweep.run.process import Slot

MOST_PER_GPU = 8  # unless --per-gpu says otherwise
MOST_WORKERS = 4096
_GIB = 2**30


@dataclass(frozen=True)
class Machines:
    """What the user asked for. None: choose."""

    gpus: str | None = None
    per_gpu: int | None = None
    workers: int | None = None
    threads: int | None = None
    ray: str | None = None
    send: Sequence[str] = ()  # own code's files, for a cluster

    def __post_init__(self) -> None:
        for option, count in (
            ("--per-gpu", self.per_gpu),
            ("--workers", self.workers),
            ("--threads", self.threads),
        ):
            if count is not None and not (isinstance(count, int) and 1 <= count <= MOST_WORKERS):
                raise SweepError(f"{option} {count!r} is out of range: it must be 1 to {MOST_WORKERS:,}.")
        if not isinstance(self.gpus, str | None):
            raise SweepError(f"gpus={self.gpus!r} must be text, as in gpus='0,1' or gpus='none'.")
        if self.send and not self.ray:
            raise SweepError("--send names the files that travel to a cluster, so it needs --ray ADDRESS.")


@dataclass(frozen=True)
class Needs:
    """What the task needs of a slot."""

    kind: str  # `Task.kind`
    gpu_bytes: int | None = None  # of its largest trial; None: a whole GPU
    serial_reason: str = ""
    jobs: int = MOST_WORKERS


@dataclass(frozen=True)
class Placement:
    slots: Sequence[Slot]
    reason: str
    warnings: Sequence[str] = ()


def place(hardware: Hardware, asked: Machines, needs: Needs) -> Placement:
    gpus, why_none, warnings = _usable(hardware, asked, needs)
    targets: list[tuple[str, str | None]]
    if gpus:
        shares = [asked.per_gpu or _share(gpu, needs, hardware.cores // len(gpus)) for gpu in gpus]
        if asked.workers and not asked.per_gpu and needs.gpu_bytes:
            shares = [-(-asked.workers // len(gpus))] * len(gpus)
        # In turns, so that fewer workers than slots still spread over every GPU.
        devices = [
            gpu for turn in range(max(shares)) for gpu, n in zip(gpus, shares, strict=True) if turn < n
        ]
        targets = [(_label(gpu, hardware), gpu.uuid) for gpu in devices[: asked.workers]]
        why = _why_so_many(asked, needs)
    else:
        count = asked.workers or max(1, hardware.cores // (asked.threads or 1))
        hidden = "" if hardware.gpus or asked.gpus else None
        targets = [("cpu", hidden)] * count
        why = f"{why_none}; " + (
            "as asked" if asked.workers else f"this process may use {counted(hardware.cores, 'core')}"
        )
    if needs.serial_reason and not asked.workers and len(targets) > 1:
        targets, why = targets[:1], needs.serial_reason
    slots = len(targets)
    if needs.jobs < len(targets):
        targets, why = targets[: needs.jobs], f"{why}, and there is work for {needs.jobs}"
    # The built-in model's curves depend on its threads, so they must not vary with the workers.
    threads = asked.threads or (1 if needs.kind == "model" else max(1, hardware.cores // slots))
    used = {uuid for _, uuid in targets}
    names = [f"{_label(gpu, hardware)} ({gpu.name})" for gpu in gpus if gpu.uuid in used]
    where = ", ".join(names) or "the CPU"
    reason = f"{counted(len(targets), 'worker')} of {counted(threads, 'thread')} on {where}: {why}."
    return Placement([Slot(name, threads, uuid) for name, uuid in targets], reason, warnings)


def _usable(hardware: Hardware, asked: Machines, needs: Needs) -> tuple[list[Gpu], str, list[str]]:
    """The GPUs to use, why there are none if so, and what the user must hear of."""
    if asked.gpus == "none":
        return [], "--gpus none", []
    gpus = _visible(hardware)
    if asked.gpus is not None:
        gpus = _chosen(gpus, asked.gpus)
    if not gpus:
        return [], "CUDA_VISIBLE_DEVICES hides every GPU" if hardware.gpus else "no GPU found", []
    # A command may run in another environment, and a function on a named GPU may not use torch.
    if hardware.torch_problem and (needs.kind == "model" or (needs.kind == "function" and not asked.gpus)):
        problem = f"{gpus[0].name} cannot be used: {hardware.torch_problem}. Install a build that suits it"
        if asked.gpus:
            raise SweepError(f"{problem}, or use --gpus none.")
        return [], "torch cannot use the GPU", [f"{problem}. TRAINING ON THE CPU INSTEAD."]
    busy = [] if asked.gpus else [gpu for gpu in gpus if _is_busy(gpu, needs)]
    warnings = [
        f"leaving {_label(gpu, hardware)} alone: others have filled it "
        f"({(gpu.free or 0) / _GIB:.1f} GiB free). Name it with --gpus to use it anyway."
        for gpu in busy
    ]
    return [gpu for gpu in gpus if gpu not in busy], "every GPU is busy", warnings


def _visible(hardware: Hardware) -> list[Gpu]:
    """As CUDA reads the variable: in its order, and only up to the first entry that names nothing."""
    if hardware.visible is None:
        return list(hardware.gpus)
    matches = (
        [gpu for gpu in hardware.gpus if name == str(gpu.index) or _has_uuid(gpu, name)]
        for name in map(str.strip, hardware.visible.split(","))
    )
    return list(dict.fromkeys(gpu for found in itertools.takewhile(bool, matches) for gpu in found))


def _chosen(visible: list[Gpu], text: str) -> list[Gpu]:
    """--gpus counts the visible GPUs from 0, as torch does, so it can never widen what was inherited."""
    chosen: list[Gpu] = []
    for name in map(str.strip, text.split(",")):
        found = [gpu for position, gpu in enumerate(visible) if name == str(position) or _has_uuid(gpu, name)]
        if not found:
            there = ", ".join(f"{position} ({gpu.name})" for position, gpu in enumerate(visible))
            seen = f"this process sees {there}" if there else "this process sees no GPU"
            raise SweepError(f"--gpus {text}: there is no GPU {name!r}; {seen}. Use --gpus none for the CPU.")
        chosen += found
    return list(dict.fromkeys(chosen))


def _has_uuid(gpu: Gpu, name: str) -> bool:
    return len(name) > 4 and gpu.uuid.startswith(name)


def _is_busy(gpu: Gpu, needs: Needs) -> bool:
    if gpu.free is None or gpu.total is None:
        return False
    return gpu.free < gpu.total / 2 or gpu.free < (needs.gpu_bytes or 0) <= gpu.total * 0.9


def _share(gpu: Gpu, needs: Needs, cores: int) -> int:
    if needs.gpu_bytes is None or gpu.free is None:
        return 1
    return max(1, min(MOST_PER_GPU, cores, int(gpu.free * 0.9) // needs.gpu_bytes))


def _why_so_many(asked: Machines, needs: Needs) -> str:
    if needs.gpu_bytes is None and not asked.per_gpu:
        return "own code gets a whole GPU unless --per-gpu is given"
    if asked.per_gpu or asked.workers:
        return "as asked"
    return f"small models share a GPU, up to {MOST_PER_GPU} as memory and cores allow (--per-gpu overrides)"


def _label(gpu: Gpu, hardware: Hardware) -> str:
    slices = [other for other in hardware.gpus if other.index == gpu.index]
    return f"gpu {gpu.index}" + (f".{slices.index(gpu)}" if len(slices) > 1 else "")
