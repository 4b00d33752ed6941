import contextlib

import psutil
import pytest

from tests.lab import Lab


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    yield lab
    for process in lab.processes():
        with contextlib.suppress(psutil.Error):
            process.kill()
