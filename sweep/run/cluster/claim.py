"""What each slot asks of Ray, and why: a pure function of the nodes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sweep.phrases import counted
from sweep.run.hardware import Gpu, Hardware
from sweep.run.placement import Machines, Needs, place


@dataclass(frozen=True)
class Node:
    id: str
    name: str
    cpus: int  # as Ray counts them, which may be fewer than the machine has
    gpus: int
    hardware: Hardware


@dataclass(frozen=True)
class Claim:
    threads: int
    cpus: float
    gpus: float = 0

    def fits(self, node: Node) -> int:
        by_cpus = int(node.cpus / self.cpus)
        return min(by_cpus, node.gpus * int(1 / self.gpus)) if self.gpus else by_cpus

    def alone(self, nodes: Sequence[Node]) -> "Claim":
        """A whole GPU, or else all the cores of the largest node."""
        if self.gpus:
            return replace(self, gpus=1)
        return replace(self, cpus=max([self.cpus, *(node.cpus for node in nodes)]))

    def __str__(self) -> str:
        gpu = "a whole GPU" if self.gpus == 1 else f"1/{round(1 / (self.gpus or 1))} of a GPU"
        return counted(self.threads, "thread") + (f" and {gpu}" if self.gpus else "")


@dataclass(frozen=True)
class Allotment:
    claim: Claim
    most: int  # slots at once, however the cluster grows
    reason: str
    warnings: Sequence[str] = ()


def allot(nodes: Sequence[Node], asked: Machines, needs: Needs) -> Allotment:
    most = min(needs.jobs, asked.workers or needs.jobs)
    limit = "as asked" if most == asked.workers else f"there is work for {most:,}"
    if needs.serial_reason and not asked.workers and most > 1:
        most, limit = 1, needs.serial_reason
    with_gpus = [] if asked.gpus == "none" else [node for node in nodes if node.gpus]
    # What each node would do by itself, so that the rules for sharing a GPU are those of a local run.
    one_node = Machines(per_gpu=asked.per_gpu, threads=asked.threads)
    placements = [place(_granted(node), one_node, Needs(needs.kind, needs.gpu_bytes)) for node in with_gpus]
    warnings = [
        f"node {n.name}: {text}" for n, p in zip(with_gpus, placements, strict=True) for text in p.warnings
    ]
    if with_gpus and not warnings:
        pairs = list(zip(with_gpus, placements, strict=True))
        # Ray fills one GPU before it takes the next, so few trials must ask for large shares.
        spread = math.ceil(most / sum(node.gpus for node in with_gpus))
        share = min(spread, *(len(placement.slots) // node.gpus for node, placement in pairs))
        threads = min(placement.slots[0].threads for placement in placements)
        cpus = min(threads, *(node.cpus / (node.gpus * share) for node in with_gpus))
        claim = Claim(threads, _round_down(cpus), _round_down(1 / share))
        why = _why_so_shared(asked, needs)
    else:
        threads = asked.threads or 1
        claim = Claim(threads, min(threads, max((node.cpus for node in nodes), default=threads)))
        why = "--gpus none" if asked.gpus else "torch cannot use every GPU" if warnings else "Ray has no GPU"
    room = sum(map(claim.fits, nodes))
    reason = (
        f"{counted(min(room, most), 'worker')} of {claim} on a Ray cluster of {counted(len(nodes), 'node')}: "
        f"{why}; {limit if most <= room else 'that fills it, and nodes that join will be used'}."
    )
    return Allotment(claim, most, reason, warnings[:1])


def _granted(node: Node) -> Hardware:
    """The node as Ray offers it, with each GPU like its smallest and empty: Ray knows which are taken."""
    smallest = min(node.hardware.gpus, key=lambda gpu: gpu.total or 0, default=Gpu(0, "", "its GPU"))
    gpus = tuple(Gpu(n, f"GPU-{n}", smallest.name, smallest.total, smallest.total) for n in range(node.gpus))
    return Hardware(node.cpus, gpus, None, node.hardware.torch_problem)


def _round_down(amount: float) -> float:
    """Ray counts in ten-thousandths, and takes only whole numbers above 1."""
    return int(amount) if amount >= 1 else max(1, int(amount * 10_000)) / 10_000


def _why_so_shared(asked: Machines, needs: Needs) -> str:
    if asked.per_gpu:
        return f"up to {asked.per_gpu} share a GPU, as asked"
    if needs.gpu_bytes is None:
        return "own code gets a whole GPU unless --per-gpu is given"
    return "small models share a GPU as memory and cores allow (--per-gpu overrides)"
