from collections import Counter

import pytest

from sweep import SweepError
from sweep.run.hardware import Gpu, Hardware, torch_problem
from sweep.run.local import LocalPool
from sweep.run.placement import Machines, Needs, place
from sweep.run.pool import Program

GIB = 2**30
MODEL, SCRIPT = Needs("model", 2 * GIB), Needs("command")


def cards(count, free=24, busy=()):
    return tuple(
        Gpu(i, f"GPU-{i}abc", "Card", 24 * GIB, (1 if i in busy else free) * GIB) for i in range(count)
    )


def spread(hardware, needs=MODEL, **asked):
    return Counter(slot.gpu for slot in place(hardware, Machines(**asked), needs).slots)


def test_no_gpu_gives_a_single_thread_worker_a_core():
    placement = place(Hardware(6), Machines(), MODEL)
    assert [(slot.name, slot.threads) for slot in placement.slots] == [("cpu", 1)] * 6
    assert "no GPU found" in placement.reason


def test_the_models_threads_do_not_depend_on_the_workers_but_own_codes_do():
    assert place(Hardware(8), Machines(workers=2), MODEL).slots[0].threads == 1
    assert place(Hardware(8), Machines(workers=2), SCRIPT).slots[0].threads == 4


def test_a_gpu_is_shared_as_memory_and_cores_allow():
    assert spread(Hardware(4, cards(1))) == {"GPU-0abc": 4}
    assert spread(Hardware(64, cards(1)), Needs("model", 7 * GIB)) == {"GPU-0abc": 3}
    assert spread(Hardware(64, cards(1)), per_gpu=20) == {"GPU-0abc": 20}
    assert set(spread(Hardware(16, cards(8))).values()) == {2}


def test_own_code_gets_a_whole_gpu_and_few_workers_spread_out():
    assert list(spread(Hardware(64, cards(8)), SCRIPT).values()) == [1] * 8
    assert list(spread(Hardware(64, cards(8)), workers=3).values()) == [1] * 3


@pytest.mark.parametrize(
    ("visible", "asked", "used"),
    [
        ("2,5", None, {"GPU-2abc", "GPU-5abc"}),
        ("GPU-3a,GPU-1abc", None, {"GPU-3abc", "GPU-1abc"}),
        ("2,5", "1", {"GPU-5abc"}),
        ("0,-1,1", None, {"GPU-0abc"}),
        ("", None, {""}),
        (None, "none", {""}),
    ],
)
def test_visible_devices_are_honoured(visible, asked, used):
    assert set(spread(Hardware(16, cards(8), visible), gpus=asked)) == used


def test_gpus_never_widens_what_was_inherited():
    with pytest.raises(SweepError, match="no GPU 'GPU-0abc'; this process sees 0"):
        spread(Hardware(16, cards(8), "2"), gpus="GPU-0abc")


def test_a_filled_card_is_left_alone_unless_named():
    hardware = Hardware(16, cards(2, busy={0}))
    assert set(spread(hardware)) == {"GPU-1abc"}
    assert "leaving gpu 0 alone" in place(hardware, Machines(), MODEL).warnings[0]
    assert set(spread(hardware, gpus="0")) == {"GPU-0abc"}


def test_mig_slices_that_hide_their_memory_get_one_trial_each():
    slices = tuple(Gpu(0, f"MIG-{i}abc", "Slice") for i in range(3))
    assert spread(Hardware(16, slices)) == {"MIG-0abc": 1, "MIG-1abc": 1, "MIG-2abc": 1}
    assert spread(Hardware(16, slices, "MIG-1abc")) == {"MIG-1abc": 1}


@pytest.mark.parametrize(
    ("cuda", "driver", "capability", "words"),
    [(None, 13, 9.0, "CPU-only"), ("13.0", 12, 9.0, "only CUDA 12"), ("13.0", 13, 6.1, "dropped")],
)
def test_a_gpu_that_torch_cannot_use_is_announced(cuda, driver, capability, words):
    hardware = Hardware(2, cards(1), None, torch_problem(cuda, driver, capability))
    placement = place(hardware, Machines(), MODEL)
    assert {slot.name for slot in placement.slots} == {"cpu"}
    assert words in placement.warnings[0]
    assert spread(hardware, SCRIPT) == {"GPU-0abc": 1}


def test_a_job_that_must_be_alone_waits_for_an_empty_device():
    slots = place(Hardware(4, cards(2)), Machines(), MODEL).slots
    pool = LocalPool(slots, Program("", {}, "val_loss", None, True))
    assert [pool.reserve(alone) for alone in (False, True, True, False, False)] == [
        True,
        True,
        False,
        True,
        False,
    ]
