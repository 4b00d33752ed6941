import math
import random
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.curves import Recording, draw, play_halving, play_stopper
from sweep.search.halving import Halving, Stopper, rungs

CURVES = sorted((Path(__file__).parents[3] / "shared/data/curves").glob("*.csv"))


def falling(floor, height=2.0, length=32):
    return [floor + height / math.sqrt(step) for step in range(1, length + 1)]


def noisy(seed, count=20, diverging=0.0):
    draws = random.Random(seed)
    curves = [falling(draws.uniform(1, 2), draws.uniform(1, 3)) for _ in range(count)]
    curves = [[value + draws.gauss(0, 0.03) for value in curve] for curve in curves]
    for curve in curves:
        if draws.random() < diverging:
            curve[draws.randrange(len(curve))] = math.nan
    return curves


def sweep(curves, slots=1, seed=0, kills=0.0, stored=None, maximize=False):
    """The step that each curve reaches, when running jobs take their steps in random order."""
    draws, reached = random.Random(seed), list(stored or [0] * len(curves))

    def diverged(key):
        return any(map(math.isnan, curves[key][: reached[key]]))

    def resume():
        halving = Halving(range(len(curves)), len(curves[0]), 1, maximize)
        for key, curve in enumerate(curves):
            for step, value in enumerate(curve[: reached[key]], 1):
                halving.observe(key, step, value)
            if reached[key]:
                halving.release(key, ended=diverged(key))
        return halving, {}

    halving, jobs = resume()
    while True:
        while len(jobs) < slots and (job := halving.next()):
            assert job[0] not in jobs and job[1] > reached[job[0]] and not diverged(job[0])
            jobs[job[0]] = job[1]
        if not jobs:
            return reached
        key = draws.choice(list(jobs))
        reached[key] += 1
        halving.observe(key, reached[key], curves[key][reached[key] - 1])
        if reached[key] == jobs[key] or diverged(key):
            del jobs[key]
            halving.release(key, ended=diverged(key))
        if draws.random() < kills:
            halving, jobs = resume()


def feed(stopper, key, curve, interval=1):
    """The readings that a trial takes before it is stopped or ends."""
    for count, value in enumerate(curve, 1):
        if stopper.observe(key, count * interval, value):
            return count
    stopper.finish(key)
    return len(curve)


def test_rungs_are_evaluation_steps_when_those_are_frequent():
    assert rungs(1500, 50) == [100, 150, 200, 300, 450, 700, 1000, 1500]


def test_rungs_come_before_the_first_evaluation_when_those_are_rare():
    assert rungs(3200, 1600)[:3] == [100, 200, 300]


@settings(derandomize=True)
@given(st.integers(1, 10**7), st.integers(1, 10**7))
def test_rungs_rise_to_the_budget(steps, eval_every):
    found = rungs(steps, eval_every)
    assert found == sorted(set(found)) and found[0] >= 1 and found[-1] == steps and len(found) < 12


def test_only_the_best_of_parallel_curves_is_finished():
    reached = sweep([falling(1 + key / 4) for key in range(32)])
    assert reached[0] == 32 > reached[1]
    assert min(reached) == 2 and sum(reached) < 32 * 32 / 8


def test_a_trial_that_is_behind_but_falling_faster_overtakes():
    assert sweep([*[falling(1.5 + key / 100, 0.5) for key in range(15)], falling(1.0, 1.42)])[-1] == 32


def test_a_trial_on_a_brief_plateau_is_not_cut_for_it():
    pausing = [2.9, 2.89, *falling(0.9)[2:]]
    assert sweep([*[falling(1 + key / 100) for key in range(4)], pausing])[-1] == 32


def test_maximising_mirrors_minimising():
    curves = noisy(0)
    assert sweep([[-value for value in curve] for curve in curves], maximize=True) == sweep(curves)


@pytest.mark.parametrize("seed", range(25))
def test_slots_timing_and_kills_change_nothing(seed):
    curves = noisy(seed, diverging=seed % 5 / 5)
    undisturbed = sweep(curves)
    assert sweep(curves, 8, seed) == undisturbed
    assert sweep(curves, 3, seed, kills=0.1) == undisturbed
    assert sweep(curves, 2, seed, stored=undisturbed) == undisturbed


def test_ties_fall_the_same_way_in_any_order_of_keys():
    def continued(keys):
        halving = Halving(keys, 32, 1, False)
        for key in keys:
            halving.observe(key, 1, 2.0)
            halving.observe(key, 2, 1.0)
            halving.release(key)
        return {key for key, _ in iter(halving.next, None)}

    assert continued("abcdefgh") == continued("hgfedcba") == set("abcde")


def test_a_leader_that_diverges_hands_its_place_to_the_next_best():
    curves = [falling(1 + key) for key in range(8)]
    curves[0][25] = math.nan
    assert sweep(curves)[:3] == [26, 32, 2]


def test_a_sweep_in_which_everything_diverges_ends():
    assert sweep([[1.0, 0.9, 0.8, math.nan, *[1.0] * 28]] * 6) == [4] * 6


def test_new_points_compete_with_those_already_complete():
    assert sweep([falling(1), falling(3), falling(0.5)], stored=[32, 0, 0]) == [32, 2, 32]


def test_an_old_trial_with_no_early_readings_takes_no_place():
    halving = Halving(["old", "new"], 64, 2, False)
    halving.observe("old", 64, 0.1)
    halving.release("old")
    while job := halving.next():
        for step in range(2, job[1] + 1, 2):
            halving.observe("new", step, 5 / step)
        halving.release("new")
        last = job
    assert last == ("new", 64)


def test_the_first_rung_goes_in_the_order_given_and_an_unfinished_job_comes_back():
    halving = Halving("cab", 32, 1, False)
    assert [halving.next() for _ in range(4)] == [("c", 2), ("a", 2), ("b", 2), None]
    halving.observe("a", 1, 1.0)
    halving.release("a")
    assert halving.next() == ("a", 2)


def test_the_leader_runs_ahead_while_a_rung_waits_for_a_straggler():
    halving = Halving(["leader", "straggler"], 32, 1, False)

    def finish(key, step):
        for at, value in enumerate(falling(1.0 + len(key) / 100)[:step], 1):
            halving.observe(key, at, value)
        halving.release(key)

    for job in [halving.next(), halving.next()]:
        finish(*job)
    assert [halving.next(), halving.next()] == [("leader", 3), ("straggler", 3)]
    finish("leader", 3)
    assert halving.next() == ("leader", 4)


def test_no_points_means_no_work():
    assert Halving([], 100, 10, False).next() is None


@pytest.mark.parametrize("steps", [None, 32])
@pytest.mark.parametrize("sign", [1, -1])
def test_own_code_is_stopped_only_when_the_best_is_out_of_reach(steps, sign):
    stopper = Stopper(steps, maximize=sign < 0)
    curves = [falling(1), falling(3), falling(0.5), falling(0.51)]
    counts = [feed(stopper, key, [sign * value for value in curve]) for key, curve in enumerate(curves)]
    assert counts[:3] == [32, 2, 32]
    assert counts[3] > 16


def test_nothing_is_stopped_until_the_length_of_a_trial_is_known():
    stopper = Stopper(None, False)
    pairs = enumerate(zip(falling(1), falling(9), strict=True), 1)
    assert not any(stopper.observe("a", step, a) or stopper.observe("b", step, b) for step, (a, b) in pairs)


@pytest.mark.parametrize("interval", [25, 400])
def test_a_better_trial_with_another_number_of_steps_in_an_epoch_is_not_stopped(interval):
    stopper = Stopper(None, False)
    feed(stopper, "first", falling(1), interval=100)
    assert feed(stopper, "better", falling(0.95), interval) == 32


def test_a_trial_that_diverged_or_starts_afresh_is_no_rival():
    stopper = Stopper(32, False)
    feed(stopper, "diverged", [*falling(0, length=20), math.nan])
    feed(stopper, "retried", falling(0))
    stopper.forget("retried")
    assert feed(stopper, "retried", falling(5)) == 32


def test_a_repeated_step_is_not_a_new_reading():
    stopper = Stopper(32, False)
    feed(stopper, "best", falling(0))
    assert [stopper.observe("bad", step, 9.0) for step in (0, 1, 1, 1, 2)] == [False] * 4 + [True]


@pytest.mark.parametrize("path", CURVES, ids=lambda path: path.stem)
def test_real_curves_lose_under_one_percent_for_a_fifth_of_the_work(path):
    curves = Recording.read(path).levelled()
    draws = [draw(curves, seed) for seed in range(0, 20, 2)]
    halved = [play_halving(drawn, slots=2) for drawn in draws]
    assert sum(sum(playback.reached) for playback in halved) <= sum(map(len, draws)) * len(curves[0]) / 5
    assert all(playback.regret < 0.01 for playback in halved + [play_stopper(drawn, 2) for drawn in draws])
