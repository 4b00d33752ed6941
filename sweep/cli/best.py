import contextlib
import itertools
import json
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import click

from sweep.cli.options import existing_study, study_option
from sweep.errors import NothingToShow
from sweep.params import option_name, spell
from sweep.phrases import assignments, printable, score
from sweep.ranking import Standing, rank, winner
from sweep.results import State
from sweep.run.script import fill
from sweep.search.space import split_values
from sweep.store.format import Attempt, Memory, by_point, fold
from sweep.store.paths import StudyPaths
from sweep.store.read import read_attempts, read_results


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
    command = _again(first, paths) if results.origin else None
    if as_json:
        click.echo(
            json.dumps({"params": first.params, "score": first.score, "trials": trials, "command": command})
        )
        return
    spread = f" ± {first.spread:.2g}, the mean of {len(trials)} seeds," if first.spread is not None else ""
    where = f"trial{'s' * (len(trials) > 1)} {', '.join(map(str, trials))}"
    lines = [f"{results.metric} {score(first.score)}{spread} by step {first.step} ({where}, {first.state})"]
    lines += [f"  {assignments(first.params, [name], first.counted[0].spelled)}" for name in first.params]
    one = first.counted[0]
    is_one_seed = len(trials) > 1 and results.origin and results.origin.kind == "command"
    which = f" (seed {one.seed}, which scored {score(one.score)})" if is_one_seed else ""
    lines += ["", f"To train it again{which}:", f"  {command}"] if command else []
    click.echo(printable("\n".join(lines)))


def _again(first: Standing, paths: StudyPaths) -> str | None:
    """A script's own command; for anything else, a sweep of one configuration into a study of its own."""
    memory, attempts = read_attempts(paths.db)
    record = first.counted[0]
    if memory.kind == "command":
        given = {"dir": _empty_folder(paths.trial(record.trial)), "seed": record.seed, "steps": record.budget}
        return shlex.join(fill(memory.settings["command"], record.params, record.spelled, given))
    texts = {name: spell(name, record.params, record.spelled) for name in record.params}
    if memory.kind == "function" and "function" not in memory.settings:
        return None  # it was passed as an object
    if any(len(split_values(text)) > 1 for text in texts.values()):
        return None  # no command line can give it as one value
    again = StudyPaths(paths.db.with_stem(f"{paths.name}-trial-{record.trial}"))
    words = ["sweep", "run", "grid", *_options({"study": again.argument, **memory.settings})]
    for name, text in texts.items():
        words += [option_name(name), text] if memory.params else ["-p", f"{name}={text}"]
    if memory.metric != "val_loss" or memory.maximize:
        words += ["--metric", memory.metric, "--maximize" if memory.maximize else "--minimize"]
    return " && ".join(shlex.join([*words, *_options(run)]) for run in _budgets(first, memory, attempts))


def _budgets(first: Standing, memory: Memory, attempts: Sequence[Attempt]) -> list[dict[str, int | None]]:
    """One run if --repeats can name the counted seeds and they were trained alike; else a run for each."""
    points = {point[0].trial: point for point in by_point(attempts)}
    seeds = {
        record.seed or 0: {
            "steps": record.budget if record.state is State.COMPLETE else record.budget and record.step,
            "eval_every": fold(points[record.trial])[1].eval_every or memory.recall.eval_every,
        }
        for record in first.counted
    }
    low = min(seeds)
    if len(seeds) > 1 and all(seeds.get(low + offset) == seeds[low] for offset in range(len(seeds))):
        return [{**seeds[low], "seed": low, "repeats": len(seeds)}]
    return [{**budget, "seed": seed} for seed, budget in seeds.items()]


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
