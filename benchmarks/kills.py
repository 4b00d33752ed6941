"""Kill a sweep of the built-in model at random instants, and compare the outcome with an undisturbed one."""

import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

import optuna
import psutil

from benchmarks.bench import Bench

SWEEP = (
    "run grid --data pairs.tsv --hidden-units 16,24 --learning-rate 0.003,0.01 --embed-size 8 --dropout 0.2 "
    "--batch-size 16 --steps 300 --eval-every 20 --gpus none --no-report"
)
SIGNALS = (signal.SIGKILL, signal.SIGKILL, signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
GRACE = 5.0  # seconds after which no process may be left


@dataclass
class Tally:
    kills: int = 0
    sweeps: int = 0
    slowest_exit: float = 0.0  # from the signal until no process is left
    faults: list[str] = field(default_factory=list)


def measure(bench: Bench) -> None:
    tally = torture(bench.folder, kills=3 if bench.quick else 200, seed=0)
    columns = {"kills": "{}", "sweeps": "{}", "faults": "{}", "slowest exit": "{:.2f} s"}
    bench.table("Random kills", columns).add(tally.kills, tally.sweeps, len(tally.faults), tally.slowest_exit)
    if tally.faults:
        raise ChildProcessError("\n".join(tally.faults))


def torture(folder: Path, kills: int, seed: int) -> Tally:
    """Every other sweep stops early, which must come out the same as well."""
    rng = random.Random(seed)
    rows = [rng.choices("abcdefgh", k=rng.randint(3, 7)) for _ in range(400)]
    (folder / "pairs.tsv").write_text("".join(f"{' '.join(row)}\t{' '.join(row[::-1])}\n" for row in rows))
    tally = Tally()
    undisturbed: dict[str, tuple[list[str], float]] = {}
    while tally.kills < kills:
        flags = "--early-stop" if tally.sweeps % 2 else ""
        if flags not in undisturbed:
            began = time.monotonic()
            _sweep(folder, f"{SWEEP} {flags} --study calm{flags} --workers 2").wait()
            undisturbed[flags] = _curves(folder, f"calm{flags}"), time.monotonic() - began
        expected, seconds = undisturbed[flags]
        study = f"stormy-{tally.sweeps}"
        finished: dict[int, float] = {}
        status = None
        while status != 0 and not tally.faults:
            run = _sweep(folder, f"{SWEEP} {flags} --study {study} --workers {rng.randint(1, 3)}")
            while run.poll() is None and tally.kills < kills:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    run.wait(rng.uniform(0.02, 0.8) * seconds)
                _strike(folder, run, rng, tally)
            status = run.wait()
            if status in (1, 2):
                tally.faults.append(f"{study}: exit status {status}")
            finished = _check(folder, study, finished, tally)
        tally.sweeps += 1
        stored = optuna.load_study(study_name=study, storage=f"sqlite:///{folder}/studies/{study}.db").trials
        if len(stored) != 4 or not all(trial.state.is_finished() for trial in stored):
            tally.faults.append(f"{study}: Optuna sees {[trial.state.name for trial in stored]}")
        if not expected or _curves(folder, study) != expected:
            tally.faults.append(f"{study}: the curves differ from the undisturbed ones")
        if tally.faults:
            break
    return tally


def _strike(folder: Path, run: subprocess.Popen[str], rng: random.Random, tally: Tally) -> None:
    if run.poll() is not None:
        return
    tally.kills += 1
    workers = [process for process in _processes(folder) if process.pid != run.pid]
    if workers and rng.random() < 0.4:
        with contextlib.suppress(psutil.NoSuchProcess):
            rng.choice(workers).kill()
        return
    run.send_signal(number := rng.choice(SIGNALS))
    struck = time.monotonic()
    while run.poll() is None or _processes(folder):
        if time.monotonic() > struck + GRACE:
            left = [process.info["cmdline"] for process in _processes(folder)]
            tally.faults.append(f"processes were left {GRACE:g} s after {number.name}: {left}")
            break
        time.sleep(0.01)
    tally.slowest_exit = max(tally.slowest_exit, time.monotonic() - struck)


def _check(folder: Path, study: str, before: dict[int, float], tally: Tally) -> dict[int, float]:
    """Nothing shows as running, and what was complete still is. Returns the complete trials' scores."""
    output = _sweep(folder, f"status --json --study {study}").communicate()[0]
    trials = json.loads(output)["trials"] if output else []
    complete = {trial["trial"]: trial["score"] for trial in trials if trial["state"] == "complete"}
    if any(trial["state"] == "running" for trial in trials) or not before.items() <= complete.items():
        tally.faults.append(f"{study}: a trial was lost or shows as running: {trials}")
    return complete


def _curves(folder: Path, study: str) -> list[str]:
    output = _sweep(folder, f"export --study {study}").communicate()[0]
    return sorted(line.partition(",")[2] for line in output.splitlines())


def _sweep(folder: Path, line: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-m", "sweep", *line.split()],
        cwd=folder,
        env={**os.environ, "SWEEP_KILLS": str(folder)},
        stdout=subprocess.DEVNULL if line.startswith("run") else subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        # A shell's background jobs ignore SIGINT, and would pass that on.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def _processes(folder: Path) -> list[psutil.Process]:
    marked = psutil.process_iter(["environ", "cmdline"])
    return [p for p in marked if (p.info["environ"] or {}).get("SWEEP_KILLS") == str(folder)]
