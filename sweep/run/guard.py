"""The parent of a worker. It makes sure that nothing the worker starts outlives it, or the coordinator.

The guard holds one end of a socket, the lifeline. End-of-file on it means that the coordinator wants
the worker gone, or is gone itself. A thread in the worker would not do: it cannot run during a C call.
"""

import contextlib
import os
import select
import signal
import socket
import sys
import time

GRACE = 2.0  # seconds from SIGTERM to SIGKILL
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_STOPS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def main() -> None:
    lifeline, channel = map(int, sys.argv[1:3])
    # Orphans come to the guard, even those that left its process group, as torchrun's ranks do.
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    worker = os.fork()
    if worker == 0:
        os.close(lifeline)
        die_with_parent()
        from sweep.run.worker import serve

        serve(channel, sys.argv[3:])
        return
    os.close(channel)
    status = _watch(worker, lifeline)
    _end_descendants()
    os._exit(status)


def _watch(worker: int, lifeline: int) -> int:
    """Wait for the worker's end or a reason to end it. Returns an exit status as a shell gives it."""
    woken, wake = socket.socketpair()
    wake.setblocking(False)
    signal.set_wakeup_fd(wake.detach(), warn_on_full_buffer=False)
    for number in (*_STOPS, signal.SIGCHLD):
        signal.signal(number, lambda *_: None)
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == worker:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code
        if pid == 0:
            ready = select.poll()
            ready.register(lifeline, select.POLLIN)
            ready.register(woken, select.POLLIN)
            if lifeline in dict(ready.poll()) or set(woken.recv(64)) & set(_STOPS):
                return 128 + signal.SIGTERM


def _end_descendants() -> None:
    deadline = time.monotonic() + GRACE
    asked = False
    while _has_children():
        import psutil

        overdue = time.monotonic() > deadline
        if overdue or not asked:
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    process.send_signal(signal.SIGKILL if overdue else signal.SIGTERM)
        asked = True
        time.sleep(0.005)


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True
