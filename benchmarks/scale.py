"""Reading and reporting a very large study, against the time that Optuna takes just to load it."""

import sys

from benchmarks.bench import Bench
from benchmarks.process import SWEEP, timed
from benchmarks.studies import made_up

LOAD = (
    "import optuna, sys; optuna.load_study(study_name=None, storage=sys.argv[1]).get_trials(deepcopy=False)"
)


def measure(bench: Bench) -> None:
    trials, evaluations = (12, 5) if bench.quick else (10_000, 100)
    folder = bench.folder / "large"
    db = made_up(folder, trials, evaluations)
    table = bench.table(
        f"A study of {trials:,} trials × {evaluations} evaluations",
        {"": "{}", "seconds": "{:.2f}", "faster than the load": "{:.1f}×", "peak MB": "{:,.0f}"}
        | {"PDF MB": "{:.1f}"},
    )
    load = timed([sys.executable, "-c", LOAD, f"sqlite:///{db}"], folder)
    table.add("Optuna's load", load.seconds, None, load.megabytes, None)
    for command, pdf in (
        ("status", None),
        ("report --split learning_rate", "learning_rate.pdf"),
        ("report", "report.pdf"),
        ("export", None),
    ):
        timing = timed([*SWEEP, *command.split()], folder)
        size = (folder / "reports" / db.stem / pdf).stat().st_size / 1e6 if pdf else None
        table.add(f"`sweep {command}`", timing.seconds, load.seconds / timing.seconds, timing.megabytes, size)
