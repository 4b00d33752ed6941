"""One worker process, as its coordinator sees it."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
from dataclasses import dataclass

from sweep.run.guard import GRACE
from sweep.run.pool import Event, Job, Outcome, Program
from sweep.run.worker import explain_exit

_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMEXPR_NUM_THREADS")
_MARK = "SWEEP_WORKER"  # in the environment of all that descends from one worker


@dataclass(frozen=True)
class Slot:
    """A device and some threads."""

    name: str  # "cpu", "gpu 0"
    threads: int
    gpu: str | None = None  # CUDA_VISIBLE_DEVICES: a UUID; empty to hide all; None to leave it alone


class WorkerProcess:
    """While it is `alive`, call `read` whenever `lifeline` is readable, or `channel` if it is `talking`."""

    def __init__(self, slot: Slot, program: Program) -> None:
        self.slot, self._program = slot, program
        self.job: Job | None = None
        self.alive = self.talking = True
        self._stopping = False
        self._buffer = b""
        self._ending: Event | None = None
        self.lifeline, far_lifeline = socket.socketpair()
        self.channel, far_channel = socket.socketpair()
        environment = {
            **os.environ,
            **dict.fromkeys(_THREAD_LIMITS, str(slot.threads)),
            "PYTHONUNBUFFERED": "1",
        }
        self._mark = environment[_MARK] = os.urandom(8).hex()
        if slot.gpu is not None:
            environment["CUDA_VISIBLE_DEVICES"] = slot.gpu
        fds = [far_lifeline.fileno(), far_channel.fileno()]
        preload = [program.entry.partition(":")[0]] if program.long_lived else []
        with far_lifeline, far_channel:
            # -P keeps the user's folder, which may have a sweep.py of its own, off the import path.
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-c",
                    "from sweep.run.guard import main; main()",
                    *map(str, fds),
                    *preload,
                ],
                pass_fds=fds,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )

    @property
    def ready(self) -> bool:
        return self.job is None and not self._stopping

    def start(self, job: Job, data: str | None) -> None:
        self.job = job
        device = "cuda" if self.slot.gpu else "cpu"
        message = {**vars(self._program), **vars(job), "data": data, "device": device}
        with contextlib.suppress(OSError):  # if it has just died, `read` says so
            self.channel.sendall(json.dumps(message).encode() + b"\n")

    def stop(self) -> None:
        """Have the guard end the worker and all that it started. Its job ends as cancelled."""
        if self.job:
            self._ending = {"event": "ended", "outcome": Outcome.CANCELLED, "cause": ""}
        self._cut_lifeline()

    def _cut_lifeline(self) -> None:
        self._stopping = True
        with contextlib.suppress(OSError):
            self.lifeline.shutdown(socket.SHUT_WR)

    def read(self) -> list[Event]:
        """The events of its job that have arrived."""
        gone = _receive(self.lifeline) == b""
        received = _receive(self.channel)
        self._buffer += received or b""
        self.talking = received != b""
        while gone and (more := _receive(self.channel)):
            self._buffer += more
        *lines, self._buffer = self._buffer.split(b"\n")
        events = [] if self._stopping else [json.loads(line) for line in lines]
        if events and events[-1]["event"] == "ended":
            self._ending = events.pop()
            # A failure may have left the process, or its GPU context, unfit for another trial.
            if self._program.long_lived and self._ending["outcome"] not in (Outcome.DONE, Outcome.DIVERGED):
                self._cut_lifeline()
        if gone:
            outcome, cause = explain_exit(self.close())
            self._ending = self._ending or {"event": "ended", "outcome": outcome, "cause": cause}
        # A process that is leaving holds its slot until it has let go of its memory.
        if self.job and self._ending and (gone or (self._program.long_lived and not self._stopping)):
            events.append(self._ending)
            self.job = self._ending = None
        return events

    def close(self) -> int:
        """Wait for the guard, and return the worker's exit status."""
        self.alive = False
        self.lifeline.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE + 1)
        if self._process.returncode is None or self._process.returncode < 0:
            self._kill_strays()
        self.channel.close()
        return self._process.wait()

    def _kill_strays(self) -> None:
        """The guard itself was killed, or is stuck, so its work is done here."""
        import psutil

        with contextlib.suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)
        for process in psutil.process_iter(["environ"]):
            if (process.info["environ"] or {}).get(_MARK) == self._mark:
                with contextlib.suppress(psutil.Error):
                    process.kill()


def _receive(source: socket.socket) -> bytes | None:
    """None if nothing has arrived; empty at end-of-file."""
    try:
        return source.recv(1 << 16, socket.MSG_DONTWAIT)
    except BlockingIOError:
        return None
    except ConnectionError:
        return b""
