"""A worker: it takes jobs from a socket, calls `train(trial)`, and sends back events."""

import contextlib
import faulthandler
import importlib
import json
import os
import re
import signal
import socket
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sweep.errors import SweepError
from sweep.run.pool import Event, Outcome
from sweep.trial import Diverged, Trial

EXIT_SECONDS = 10  # for the exit handlers and stray threads of a trial that has ended
_OUT_OF_MEMORY = re.compile(
    r"out of memory|MemoryError|can't allocate memory|_ALLOC_FAILED|ResourceExhausted|bad_alloc",
    re.IGNORECASE,
)
_DISK_FULL = re.compile(r"No space left on device|Disk quota exceeded")


class Ended(Exception):
    """Raised by an adapter that knows how its trial ended."""

    def __init__(self, outcome: Outcome, cause: str) -> None:
        self.outcome, self.cause = outcome, cause


def serve(fd: int, preload: list[str]) -> None:
    os.set_inheritable(fd, False)
    channel = socket.socket(fileno=fd)
    lock = threading.Lock()
    # The coordinator may have been started with these ignored; a trial must be able to end.
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)

    def send(event: Event) -> None:
        with lock:
            channel.sendall(json.dumps(event).encode() + b"\n")

    for module in preload:
        with contextlib.suppress(Exception):  # the job will meet the same error, and report it
            importlib.import_module(module)
    for line in channel.makefile("rb"):
        job = json.loads(line)
        outcome, cause = _run(job, send)
        send({"event": "ended", "outcome": outcome, "cause": cause})
        if not job["long_lived"]:
            signal.alarm(EXIT_SECONDS)
            return


def _run(job: dict[str, Any], send: Callable[[Event], None]) -> tuple[Outcome, str]:
    try:
        Path(job["dir"]).mkdir(parents=True, exist_ok=True)
        with open(job["log"], "ab") as log:
            os.dup2(log.fileno(), 1)
            os.dup2(log.fileno(), 2)
        faulthandler.enable()
        module, _, name = job["entry"].partition(":")
        shared = ("params", "seed", "device", "steps", "eval_every", "metric", "spelled", "settings")
        data = job["data"] and Path(job["data"])
        trial = Trial(dir=Path(job["dir"]), data=data, send=send, **{field: job[field] for field in shared})
        getattr(importlib.import_module(module), name)(trial)
    except Diverged as error:
        return Outcome.DIVERGED, str(error)
    except Ended as ended:
        return ended.outcome, ended.cause
    except SweepError as error:
        return Outcome.FAILED, str(error)
    except BaseException as error:
        text = "".join(traceback.format_exception(error))
        with contextlib.suppress(OSError):
            os.write(2, text.encode(errors="replace"))
        summary = f"{type(error).__name__}: {error}".strip(": ").partition("\n")[0]
        return classify(text), summary[:300]
    return Outcome.DONE, ""


def classify(output: str) -> Outcome:
    """Why a trial failed, judged by its last words."""
    if _DISK_FULL.search(output):
        return Outcome.DISK_FULL
    return Outcome.OUT_OF_MEMORY if _OUT_OF_MEMORY.search(output) else Outcome.FAILED


def explain_exit(status: int) -> tuple[Outcome, str]:
    """What an exit status says of a process that gave no reason. Signal N is -N, or 128+N from a shell."""
    number = -status if status < 0 else status - 128
    if number not in set(signal.Signals):
        return Outcome.FAILED, f"exited with status {status}"
    name = signal.Signals(number).name
    if number == signal.SIGKILL:
        return (
            Outcome.KILLED,
            "killed by SIGKILL, which is how the system ends a process when memory runs out",
        )
    if number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        return Outcome.KILLED, f"killed by {name}"
    return Outcome.FAILED, f"crashed with {name} ({(signal.strsignal(number) or '').lower()})"
