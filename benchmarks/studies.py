"""Large studies of the built-in model: one real trial, and made-up ones written through the store."""

import math
import random
from contextlib import closing
from pathlib import Path

from benchmarks import corpora
from benchmarks.process import SWEEP, timed
from sweep.results import State
from sweep.search.sampling import draw
from sweep.search.space import parse_axes
from sweep.store.format import Attempt
from sweep.store.paths import StudyPaths
from sweep.store.read import read_attempts
from sweep.store.writer import Writer
from sweep_seq2seq.hyperparams import PARAMS, SPACES


def made_up(folder: Path, trials: int, evaluations: int) -> Path:
    """The database of a random search of this size, which is then the study last run in `folder`."""
    folder.mkdir(parents=True)
    data = corpora.options(corpora.generated(folder, pairs=200, words=50))
    timed([*SWEEP, "run", "random", "--study=large", "--trials=1", "--steps=1", "--no-report", *data], folder)
    paths = StudyPaths(folder / "studies/large.db")
    memory, (real,) = read_attempts(paths.db)
    space, noise = parse_axes(SPACES["random"], PARAMS), random.Random(0)
    configs = [{**real.params, **draw(space, 1, index)} for index in range(trials)]
    with closing(Writer(paths, memory, [real])) as writer:
        writer.clear()
        writer.expect(configs)
        for number, config in enumerate(configs):
            attempt = Attempt(
                number, number, config, 0, search="random", budget=10 * evaluations, seconds=1.0
            )
            writer.begin(attempt, keep_curve=False)
            floor = (
                1
                + math.log(float(config["learning_rate"]) / 0.005) ** 2 / 8
                + 16 / int(config["hidden_units"])
            )
            for step in range(10, 10 * evaluations + 1, 10):
                loss = floor + 8 / math.sqrt(step)
                writer.record(attempt, step, loss + noise.gauss(0, 0.01), {"train_loss": 0.9 * loss})
            attempt.state = State.COMPLETE
            if number % 500 == 0:
                writer.commit()
        writer.commit()
    return paths.db
