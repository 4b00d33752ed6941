import contextlib
import os

import psutil
import pytest

from tests.lab import Lab

# Before torch is imported: tests run side by side, and its threads would fight for the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    yield lab
    for process in lab.processes():
        with contextlib.suppress(psutil.Error):
            process.kill()
