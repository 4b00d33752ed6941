"""What `generate`, `evaluate` and `check` share: finding torch, and a study's best weights."""

import os
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING

import click

from sweep import phrases
from sweep.errors import NothingToShow, SweepError
from sweep.params import varied
from sweep.ranking import rank, winner
from sweep.results import Record, Results
from sweep.store.paths import StudyPaths

if TYPE_CHECKING:
    from sweep.store.format import Memory
    from sweep_seq2seq.weights import Trained

trial_option = click.option(
    "--trial", type=click.IntRange(min=0), metavar="N", help="Use this trial's weights, not the winner's."
)
beam_option = click.option(
    "--beam",
    type=click.IntRange(1, 100),
    default=1,
    metavar="N",
    help="Beam search of this width; 1 is greedy.",
)


@dataclass(frozen=True)
class Chosen:
    trial: int
    model: "Trained"
    memory: "Memory"


def require_torch() -> None:
    if find_spec("torch") is None:
        raise SweepError("the built-in model needs PyTorch, which is not installed. Run `pip install torch`.")
    # As in a trial. Several threads wait for each other, many times over, while a sweep has the cores.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def load_weights(paths: StudyPaths, trial: int | None) -> Chosen:
    """The weights of `trial`, or else of the winner's best seed. Says which on stderr."""
    from sweep.store.read import read_memory, read_results

    memory = read_memory(paths.db)
    if memory.kind != "model":
        raise SweepError(
            f"study {paths.name!r} trained your own {memory.kind}, and this works only with the "
            "built-in model. `sweep best` shows its winner."
        )
    results = read_results(paths.db)
    record = _best(results) if trial is None else results.record(trial)
    path = paths.trial(record.trial) / "model.pt"
    if not path.is_file():
        kept = [str(one.trial) for one in results.records if (paths.trial(one.trial) / path.name).is_file()]
        way_on = (
            f"Trials that have them, for --trial: {', '.join(kept[:20])}."
            if kept
            else "`sweep best` prints the command that trains the winner again."
        )
        raise NothingToShow(
            f"trial {record.trial} ({record.state}) has no weights in {path.parent}: they are saved as it "
            f"trains, and kept only for the best few. {way_on}"
        )
    require_torch()
    from sweep_seq2seq.weights import load

    model = load(path)
    values = phrases.assignments(record.params, varied(one.params for one in results.records), {})
    click.echo(
        f"Trial {record.trial}{f' ({values})' if values else ''} at step {model.step:,}, "
        f"validation loss {phrases.score(model.val_loss)}.",
        err=True,
    )
    return Chosen(record.trial, model, memory)


def _best(results: Results) -> Record:
    best = winner(rank(results.records, results.maximize))
    if best is None:
        raise NothingToShow(f"study {results.name!r} has no winner yet. `sweep status` shows its trials.")
    return min(best.counted, key=lambda record: (record.score or 0.0) * (-1 if results.maximize else 1))
