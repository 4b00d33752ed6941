"""How many slots one coordinator keeps busy, with trials that sleep and give a reading every 10 s.

A simulation. Real: the search, the coordinator, the study on disk, the driver process, the Ray pool, and
a Ray call for every start and every reading. Simulated: the nodes. Two asynchronous actors answer for all
the seats, so Ray's placing of seats, the start of their processes, checkpoints and a network are left out.
"""

import asyncio
import contextlib
import itertools
import json
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import psutil

import sweep
from benchmarks.bench import Bench
from benchmarks.contest import ray_sandbox
from benchmarks.process import timed
from sweep.run.cluster.driver import Driver
from sweep.run.pool import Event

READINGS = (1, 2, 3)  # of a trial, by chance: far shorter than real ones, so slots change hands often
WARM_UP, WINDOW = 1.5, 2.5  # in periods between readings: to fill the slots, and then to measure


def measure(bench: Bench) -> None:
    sandbox = ray_sandbox(bench)
    period = 1 if bench.quick else 10
    table = bench.table(
        f"Simulated slots of a Ray cluster: sleeping trials of 1 to 3 readings, one every {period} s",
        {"slots": "{:,}", "busy": "{:.1%}", "readings a second": "{:.0f}", "trials a second": "{:.0f}"}
        | {"cores for coordinator and driver": "{:.2f}"},
    )
    for slots in (10,) if bench.quick else (1000, 4000):
        command = [*sandbox, sys.executable, "-m", __name__, slots, period]
        table.add(slots, *json.loads(timed(command, bench.folder / str(slots)).output.read_text()))


class Sleepers:
    """Stands in for many seats. A slot is busy only while its trial sleeps, by this actor's own clock."""

    def __init__(self, period: float) -> None:
        self._period = period
        self._trials: dict[int, tuple[float, int, Any]] = {}  # seat -> start, readings, steps to come
        self._spans: list[tuple[float, float]] = []

    async def open(self) -> Any:
        from sweep.run.cluster.seat import Place

        return Place("node", "")

    async def start(self, seat: int, errand: Any) -> Any:
        # Seats would otherwise report in step for ever, as they were all filled at once.
        chance = random.Random(errand.job.trial)
        readings = chance.choice(READINGS)
        now = time.time()
        end = now + (readings - chance.random() * (seat not in self._trials)) * self._period
        self._trials[seat] = end, readings, iter(range(1, readings + 1))
        self._spans.append((now, end))
        return await self.more(seat)

    async def more(self, seat: int) -> Any:
        from sweep.run.cluster.returns import Batch

        end, readings, steps = self._trials[seat]
        step = next(steps)
        await asyncio.sleep(end - (readings - step) * self._period - time.time())
        events: list[Any] = [{"event": "reading", "step": step, "values": {"val_loss": random.random()}}]
        if step == readings:
            events.append({"event": "ended", "outcome": "done", "cause": ""})
        return Batch(f"step {step}\n".encode(), events)

    async def spans(self) -> list[tuple[float, float]]:
        return self._spans


class _Nodes:
    """Stands in for `Cluster`."""

    nodes: Mapping[str, Any] = {}
    gone: frozenset[str] = frozenset()

    def __init__(self, sleepers: list[Any]) -> None:
        self._sleepers, self._seats = sleepers, itertools.count()

    def hire(self, claim: object) -> tuple[Any, Any]:
        seat = next(self._seats)
        actor = self._sleepers[seat % len(self._sleepers)]
        handle = SimpleNamespace(
            start=SimpleNamespace(remote=lambda errand: actor.start.remote(seat, errand)),
            more=SimpleNamespace(remote=lambda: actor.more.remote(seat)),
            leave=actor.open,
        )
        return handle, actor.open.remote()

    def name(self, node: str) -> str:
        return node

    def survey(self) -> None:
        pass

    def dismiss(self, seat: object) -> None:
        pass


def open_pool(address: str, say: Callable[[str], None], slots: int, sleepers: list[str]) -> Any:
    import ray

    from sweep.run.cluster.claim import Allotment, Claim
    from sweep.run.cluster.pool import RayPool

    ray.init(address, namespace="slots", log_to_driver=False)
    nodes: Any = _Nodes([ray.get_actor(name) for name in sleepers])
    return RayPool(nodes, Allotment(Claim(1, 1), slots, ""), say, (), None)


class _Sleeping(sweep.Task):
    kind = name = entry = "sleeping"
    settings: Mapping[str, Any] = {}
    revision = "1"

    def describe(self, folder: Path) -> sweep.Description:
        return sweep.Description({"task": self.name})


class _Measured(Exception):
    pass


class _Metered(Driver):
    """Counts what passes during the window, and then ends the run."""

    def __init__(self, address: str, slots: int, sleepers: list[str], period: float) -> None:
        super().__init__(address, "benchmarks.slots:open_pool", slots, sleepers)
        self._period, self._due = period, 0.0
        self.marks: list[tuple[float, int, int, float]] = []  # time, readings, trials, CPU seconds
        self._counts: Counter[str] = Counter()

    def poll(self, timeout: float) -> list[tuple[int, Event]]:
        now = time.time()
        self._due = self._due or now + WARM_UP * self._period
        if now > self._due:
            cpu = time.process_time() + sum(psutil.Process(self._process.pid).cpu_times()[:2])
            self.marks.append((now, self._counts["reading"], self._counts["ended"], cpu))
            self._due = now + WINDOW * self._period
            if len(self.marks) == 2:
                raise _Measured
        events = super().poll(timeout)
        self._counts.update(event["event"] for _, event in events)
        return events


def _simulate(slots: int, period: float) -> list[float]:
    import ray

    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as scratch:
        options = {"include_dashboard": False, "log_to_driver": False, "_temp_dir": scratch}
        address = ray.init("local", namespace="slots", **options).address_info["gcs_address"]
        names = ["even", "odd"]
        actor = ray.remote(max_concurrency=slots + 1)(Sleepers)
        sleepers = [actor.options(name=name).remote(period) for name in names]
        ray.get([sleeper.open.remote() for sleeper in sleepers])
        pool = _Metered(address, slots, names, period)
        with mock.patch("sweep.run.cluster.connect", return_value=pool), contextlib.suppress(_Measured):
            sweep.run_sweep("random", {"x": "0.0..1.0"}, task=_Sleeping(), trials=slots * 6, ray=address)
        spans = [span for sleeper in sleepers for span in ray.get(sleeper.spans.remote())]
        ray.shutdown()
    (first, *before), (last, *after) = pool.marks
    busy = sum(max(0, min(end, last) - max(start, first)) for start, end in spans)
    totals = [busy / slots, *(b - a for a, b in zip(before, after, strict=True))]
    return [total / (last - first) for total in totals]


if __name__ == "__main__":
    if any(stats.isup for name, stats in psutil.net_if_stats().items() if name != "lo"):
        sys.exit("A Ray head asks cloud metadata addresses, so this runs only with no network but lo.")
    print(json.dumps(_simulate(int(sys.argv[1]), float(sys.argv[2]))))
