"""The time and memory of a whole process."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SWEEP = (sys.executable, "-m", "sweep")


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float  # the peak resident size of its largest process
    output: Path  # its stdout, until the next command in the same folder


def timed(command: Sequence[object], folder: Path) -> Timing:
    """Run a command in `folder`. One that fails raises an error with the end of its stderr."""
    folder.mkdir(parents=True, exist_ok=True)
    output, usage, words = folder / "stdout", folder / "usage.json", [str(word) for word in command]
    search_path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    with output.open("wb") as stdout:
        # A child's peak memory starts at its parent's, so a small process stands in between.
        done = subprocess.run(
            [sys.executable, "-I", __file__, usage, *words],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": search_path},
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
        )
    if done.returncode:
        raise ChildProcessError(f"{' '.join(words)} exited with {done.returncode}:\n{done.stderr[-2000:]}")
    seconds, megabytes = json.loads(usage.read_text())
    return Timing(seconds, megabytes, output)


def _measure(usage: str, *command: str) -> int:
    started = time.perf_counter()
    _, status, used = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    Path(usage).write_text(json.dumps([time.perf_counter() - started, used.ru_maxrss * 1024 / 1e6]))
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(_measure(*sys.argv[1:]))
