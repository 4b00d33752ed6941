import itertools
import math
import random
import statistics

import optuna
import pytest

from sweep.search import tpe
from sweep.search.space import Range, Values
from sweep.search.tpe import Tpe

SPACE = {
    "lr": Range(1e-5, 1.0, log=True),
    "width": Range(16, 512, log=True, integer=True, multiple=8),
    "cell": Values(("gru", "lstm", "rnn")),
    "layers": Values((4, 1, 2)),
    "fixed": Values((0.1,)),
}
LINE = {"x": Range(0.0, 1.0)}


def loss(config):
    return (math.log10(config["lr"]) + 3) ** 2 + (config["cell"] != "lstm") + abs(config["layers"] - 2)


def asked(search, count):
    """Suggestions for slots that fill one after another."""
    running = []
    for _ in range(count):
        running.append(search.ask(running))
    return running


def told_line(score, seed=0, maximize=False, count=40):
    search = Tpe(LINE, seed, maximize)
    for index in random.Random(seed).sample(range(count), count):
        search.tell({"x": index / count}, score(index / count))
    return search


def test_suggestions_lie_in_the_space_and_improve():
    search, losses = Tpe(SPACE, 0, False), []
    for _ in range(45):
        config = search.ask([])
        assert all(config[name] in axis for name, axis in SPACE.items())
        assert config["width"] % 8 == 0
        assert config["lr"] == float(f"{config['lr']:.4g}")
        losses.append(loss(config))
        search.tell(config, losses[-1])
    assert statistics.median(losses[-15:]) < statistics.median(losses[:10]) / 2


@pytest.mark.parametrize(("maximize", "good"), [(False, 0.0), (True, 1.0)])
def test_earlier_results_steer_it_in_the_right_direction(maximize, good):
    assert abs(told_line(lambda x: x, maximize=maximize).ask([])["x"] - good) < 0.25


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("bad", [None, math.nan, -math.inf])
def test_it_keeps_away_from_where_trials_diverge(maximize, bad):
    search = told_line(lambda x: 1.0 if x > 0.8 else bad, maximize=maximize)
    assert search.ask([])["x"] > 0.7


def test_it_keeps_away_from_running_trials():
    def near_left_valley(running):
        searches = (told_line(lambda x: min(abs(x - 0.2), abs(x - 0.8)), seed) for seed in range(8))
        return sum(search.ask(running)["x"] < 0.5 for search in searches)

    assert near_left_valley([{"x": 0.2}] * 8) <= 1
    assert near_left_valley([{"x": 0.8}] * 8) >= 7


def test_the_seed_decides_the_suggestions():
    first, again, other = (asked(told_line(abs, seed), 3) for seed in (1, 1, 2))
    assert first == again != other


def test_asking_again_reaches_the_last_point_of_a_small_space():
    search = Tpe({"a": Values((1, 2, 3, 4)), "b": Values(("w", "x", "y", "z"))}, 0, False)
    *known, last = ({"a": a, "b": b} for a, b in itertools.product((1, 2, 3, 4), "wxyz"))
    for score, config in enumerate(known):
        search.tell(config, score)
    assert any(search.ask([]) == last for _ in range(200))


def test_results_outside_the_space_are_not_mistaken_for_its_edge():
    search = told_line(lambda x: x)
    for config in [{"x": 1.5}, {"x": "auto"}, {"x": True}, {"y": 1.0}] * 10:
        search.tell(config, -100.0)
    assert search.ask([{"x": 7.0}])["x"] < 0.25


def test_a_space_of_one_point_gives_that_point():
    search = Tpe({"a": Values((3,))}, 0, False)
    for score in range(12):
        search.tell({"a": score}, score)
    assert search.ask([]) == {"a": 3}


def test_a_large_study_is_thinned_but_keeps_its_best(monkeypatch):
    sizes = []
    ask = optuna.Study.ask
    monkeypatch.setattr(optuna.Study, "ask", lambda s, d: sizes.append(len(s.trials)) or ask(s, d))
    search, draws = Tpe(LINE, 0, False), random.Random(0)
    for x in (draws.random() for _ in range(5000)):
        search.tell({"x": x}, abs(x - 0.3))
    assert search.ask([])["x"] == pytest.approx(0.3, abs=0.05)
    assert sizes[0] <= tpe.BEST + tpe.REST


def test_optuna_stays_silent_and_keeps_its_verbosity(capfd, recwarn):
    verbosity = optuna.logging.get_verbosity()
    told_line(abs).ask([])
    assert capfd.readouterr() == ("", "")
    assert not recwarn
    assert optuna.logging.get_verbosity() == verbosity
