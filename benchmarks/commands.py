"""Every command, on an input of the usual size and on one ten times as large."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks import corpora
from benchmarks.bench import Bench
from benchmarks.process import SWEEP, Timing, timed
from benchmarks.studies import made_up

LOAD = "import sweep, sys; sweep.load_study(sys.argv[1]).frame()"

Timings = Iterator[tuple[str, str, Timing]]  # what was run, on what, and how it went


def measure(bench: Bench) -> None:
    table = bench.table(
        "Whole commands", {"command": "{}", "input": "{}", "seconds": "{:.2f}", "peak MB": "{:,.0f}"}
    )
    parts = [_help(bench.folder)]
    for trials in (4,) if bench.quick else (100, 1000):
        parts.append(_on_a_study(bench.folder / f"study-{trials}", trials))
    for pairs in (200,) if bench.quick else (10_000, 100_000):
        parts.append(_on_a_model(bench.folder / f"model-{pairs}", pairs, bench.budget(20)))
    for pairs in (200,) if bench.quick else (10_000, 100_000, 1_000_000):
        parts.append(_on_a_corpus(bench.folder / f"corpus-{pairs}", pairs))
    for part in parts:
        for command, size, timing in part:
            table.add(command, size, timing.seconds, timing.megabytes)


def _help(folder: Path) -> Timings:
    for command in ("--help", "run grid --help"):
        yield f"`sweep {command}`", "", _sweep(command, folder)


def _on_a_study(folder: Path, trials: int) -> Timings:
    db, size = made_up(folder, trials, evaluations=20), f"{trials:,} trials × 20 evaluations"
    for command in ("status", "best", "export", "report --split learning_rate", "report"):
        yield f"`sweep {command}`", size, _sweep(command, folder)
    yield "`sweep.load_study().frame()`", size, timed([sys.executable, "-c", LOAD, db], folder)


def _on_a_model(folder: Path, pairs: int, steps: int) -> Timings:
    folder.mkdir()
    data, size = corpora.generated(folder, pairs), f"{pairs:,} pairs"
    given = corpora.options(data)
    run = f"run grid --hidden-units 64,128 --steps {steps} --eval-every {steps}"
    _sweep(f"{run} --no-report", folder, given)
    yield "`sweep run` with nothing to do, `--no-report`", size, _sweep(f"{run} --no-report", folder, given)
    yield "`sweep run` with nothing to do", size, _sweep(run, folder, given)
    sources = [line.partition("\t")[0] for line in data["data"].read_text().splitlines()[: pairs // 100]]
    yield "`sweep generate`", f"{len(sources):,} sentences", _sweep("generate", folder, sources)
    yield "`sweep evaluate`", size, _sweep("evaluate", folder)
    yield "`sweep check`", size, _sweep("check", folder, given)


def _on_a_corpus(folder: Path, pairs: int) -> Timings:
    folder.mkdir()
    given = corpora.options(corpora.generated(folder, pairs))
    yield (
        "loading a corpus (`sweep run grid --dry-run`)",
        f"{pairs:,} pairs",
        _sweep("run grid --dry-run", folder, given),
    )


def _sweep(command: str, folder: Path, arguments: Sequence[str] = ()) -> Timing:
    return timed([*SWEEP, *command.split(), *arguments], folder)
