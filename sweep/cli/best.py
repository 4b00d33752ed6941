import contextlib
import itertools
import json
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path

import click

from sweep.cli.options import existing_study, study_option
from sweep.errors import NothingToShow
from sweep.params import option_name, spell
from sweep.phrases import assignments, printable, score
from sweep.ranking import Standing, rank, winner
from sweep.run.script import fill
from sweep.store.format import Memory
from sweep.store.paths import StudyPaths
from sweep.store.read import read_memory, read_results


@click.command()
@study_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def best(study: str | None, as_json: bool) -> None:
    """Show the winner, and a command that trains it again.

    \b
    sweep best
    sweep best --study cmn --json
    """
    paths = existing_study(study)
    results = read_results(paths.db)
    first = winner(rank(results.records, results.maximize))
    if first is None:
        raise NothingToShow(f"study {paths.name!r} has no winner: no trial has a result. See `sweep status`.")
    trials = [record.trial for record in first.counted]
    words = _again(first, read_memory(paths.db), paths) if results.origin else None
    command = words and shlex.join(words)
    if as_json:
        click.echo(
            json.dumps({"params": first.params, "score": first.score, "trials": trials, "command": command})
        )
        return
    spread = f" ± {first.spread:.2g}, the mean of {len(trials)} seeds," if first.spread is not None else ""
    where = f"trial{'s' * (len(trials) > 1)} {', '.join(map(str, trials))}"
    lines = [f"{results.metric} {score(first.score)}{spread} by step {first.step} ({where}, {first.state})"]
    lines += [f"  {assignments(first.params, [name], first.counted[0].spelled)}" for name in first.params]
    lines += ["", "To train it again:", f"  {command}"] if command else []
    click.echo(printable("\n".join(lines)))


def _again(first: Standing, memory: Memory, paths: StudyPaths) -> list[str] | None:
    """A script's own command; for anything else, a sweep of one configuration into a study of its own."""
    record = first.counted[0]
    if memory.kind == "command":
        given = {"dir": _empty_folder(paths.trial(record.trial)), "seed": record.seed, "steps": record.budget}
        return fill(memory.settings["command"], record.params, record.spelled, given)
    if memory.kind == "function" and "function" not in memory.settings:
        return None  # it was passed as an object
    again = StudyPaths(paths.db.with_stem(f"{paths.name}-trial-{record.trial}"))
    options = {"study": again.argument, **memory.settings}
    axes = []
    for name in record.params:
        text = spell(name, record.params, record.spelled)
        axes += [option_name(name), text] if memory.params else ["-p", f"{name}={text}"]
    seeds = [counted.seed or 0 for counted in first.counted]
    budget = {"steps": record.budget, "eval_every": memory.recall.eval_every, "seed": min(seeds)}
    budget["repeats"] = len(seeds) if len(seeds) > 1 else None
    goal = [] if memory.metric == "val_loss" and not memory.maximize else ["--metric", memory.metric]
    goal += ["--maximize" if memory.maximize else "--minimize"] if goal else []
    return ["sweep", "run", "grid", *_options(options), *axes, *_options(budget), *goal]


def _options(values: Mapping[str, object]) -> Iterator[str]:
    for name, value in values.items():
        if value is not None:
            yield option_name(name)
            yield ",".join(value) if isinstance(value, list) else str(value)


def _empty_folder(parent: Path) -> Path:
    """As fresh as the `{dir}` that the script had, so that it finds no checkpoint to resume from."""
    folders = (parent / f"again-{number}" for number in itertools.count(1))
    folder = next(folder for folder in folders if not any(folder.glob("*")))
    with contextlib.suppress(OSError):  # the study may be read-only
        folder.mkdir(parents=True, exist_ok=True)
    return folder
