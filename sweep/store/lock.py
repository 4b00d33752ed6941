"""The lock of a study's one writer. The system releases it however the writer ends."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sweep.errors import SweepError
from sweep.store.paths import StudyPaths

_PATIENCE = 1.0  # seconds; a reader holds the lock for an instant to see whether it is free


@contextmanager
def hold(paths: StudyPaths) -> Iterator[None]:
    try:
        paths.folder.mkdir(parents=True, exist_ok=True)
        fd = os.open(paths.lock, os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        raise SweepError(
            f"cannot write in {paths.db.parent}: {error.strerror}. Nothing was lost. "
            "Put that right, or keep the study elsewhere with --study PATH.db."
        ) from error
    try:
        _acquire(fd, paths)
        with suppress(OSError):  # only a courtesy to the next run, and a full disk is reported elsewhere
            os.ftruncate(fd, 0)
            owner = (
                f"process {os.getpid()} on {os.uname().nodename}, since {time.strftime('%Y-%m-%d %H:%M:%S')}"
            )
            os.write(fd, owner.encode())
        yield
    finally:
        os.close(fd)


def _acquire(fd: int, paths: StudyPaths) -> None:
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            return fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                owner = paths.lock.read_text(errors="replace") or "another run"
                raise SweepError(
                    f"study {paths.name!r} is busy: it is being run by {owner}. "
                    "Wait for that run, stop it, or name another study with --study."
                ) from None
            time.sleep(0.02)
        except OSError as error:
            raise SweepError(
                f"the file system of {paths.db.parent} cannot lock files ({error.strerror}), so a second run "
                "could damage the study. Keep it on a local disk with --study PATH.db."
            ) from error


def is_held(paths: StudyPaths) -> bool:
    try:
        with paths.lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
