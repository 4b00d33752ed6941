import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

import sweep_seq2seq
from sweep.cli.options import DATA_OPTIONS, Duration, axis_options, data_options, existing_study, model_task
from sweep.errors import SweepError
from sweep.params import option_name, show
from sweep.search.space import Spec, name_axes
from sweep.store.paths import StudyPaths

if TYPE_CHECKING:
    from sweep.api import Study
    from sweep.results import Record
    from sweep.search.plan import Point


class _Run(click.Command):
    """Only what follows `--` is a command: a stray word is a mistake, and must not be run."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        after = len(args) - args.index("--") - 1 if "--" in args else 0
        rest = super().parse_args(ctx, args)
        if len(ctx.params.get("command") or ()) > after:
            raise click.UsageError(
                f"{ctx.params['command'][0]!r} is not expected here. Join an axis's values with commas "
                "and no spaces (64,128), and put your own command after --.",
                ctx,
            )
        return rest


@click.command(cls=_Run, options_metavar="")
@click.argument("kind", metavar="grid|random|tpe [OPTIONS]")
@click.argument("command", nargs=-1, metavar="[-- COMMAND...]")
@click.option(
    "--study",
    metavar="NAME",
    help="studies/NAME.db, or a path ending in .db.  [default: after the data or script]",
)
@axis_options
@data_options
@click.option("--function", metavar="FILE:NAME", help="Sweep your own train(trial).")
@click.option("--metric", metavar="NAME", help="What own code reports.  [default: val_loss]")
@click.option(
    "--metric-regex", metavar="REGEX", help="Finds the metric in a command's output, as its first group."
)
@click.option("--maximize/--minimize", default=None, help="Which way is better.  [default: minimize]")
@click.option("--steps", type=int, metavar="N", help="How far to train each point.")
@click.option(
    "--eval-every", type=int, metavar="N", help="Steps between validations.  [default: a tenth of --steps]"
)
@click.option(
    "--trials", type=int, metavar="N", help="The total of a random or TPE search, earlier runs included."
)
@click.option("--repeats", type=int, metavar="N", help="Seeds for each configuration.  [default: 1]")
@click.option("--top", type=int, metavar="K", help="Take the best K further, with --steps or --repeats.")
@click.option("--seed", type=int, metavar="N", help="Of the random draws and the first repeat.  [default: 0]")
@click.option("--early-stop", is_flag=True, help="Stop the trials that fall behind.")
@click.option("--max-time", type=Duration(), help="Stop the run after this long: 90s, 30m, 8h.")
@click.option("--trial-timeout", type=Duration(), help="Fail a trial that takes longer than this.")
@click.option("--gpus", metavar="0,1|none", help="Among the visible ones.  [default: all that are free]")
@click.option("--per-gpu", type=int, metavar="N", help="Trials at once on each GPU.")
@click.option("--workers", type=int, metavar="N", help="Trials at once in all.")
@click.option("--threads", type=int, metavar="N", help="For each trial.")
@click.option("--ray", metavar="ADDRESS", help="Run on this Ray cluster, as HOST:PORT or auto.")
@click.option(
    "--send", multiple=True, metavar="PATH", help="A file or folder that own code needs on the cluster."
)
@click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Options as YAML. Those given here override it.",
)
@click.option("--dry-run", is_flag=True, help="List the points; train and write nothing.")
@click.option("--retry-failed", is_flag=True, help="Run failed trials again.")
@click.option("--accept-change", is_flag=True, help="Go on although the code or the command has changed.")
@click.option("--no-report", is_flag=True, help="Do not write report.pdf at the end.")
def run(kind: str, axes: dict[str, Spec], config: Path | None, **options: Any) -> None:
    """Make sure that the points of a search are trained. Run it again to resume or to add to it.

    \b
    sweep run grid
    sweep run grid --data train.en --target train.de --hidden-units 64,128 --lr 0.001,0.003
    sweep run random --data cmn.txt --trials 20 --learning-rate 1e-4..1e-1 --dropout 0..0.5
    sweep run grid -p lr=5,20 -p dropout=0.2,0.5 -- python main.py --save {dir}/model.pt
    sweep run grid --top 3 --repeats 5

    \b
    A SPEC is values (64,128), a range (0.0..0.5, log:1e-5..1e-1), or evenly
    spaced values of a range (log:1e-4..1e-1:4).
    """
    from sweep.api import run_sweep

    from_file: list[tuple[str, Spec]] = []
    if config:
        from_file = _merge(config, options)
    no_report = options.pop("no_report")
    data = {name: options.pop(name) for name in DATA_OPTIONS}
    options["command"] = options["command"] or None
    if _trains_the_model(options, data):
        options["task"] = model_task(options["study"], data)
    else:
        _refuse_model_axes()
    params = options["task"].params if "task" in options else ()
    axes = {**({} if options["top"] else name_axes(from_file, params)), **name_axes(axes.items(), params)}
    study = run_sweep(kind, axes, **options)
    if options["dry_run"]:
        _print_points(study)
    else:
        _print_results(study, no_report)


def _merge(config: Path, options: dict[str, Any]) -> list[tuple[str, Spec]]:
    """Fill in the options that the command line leaves out, and return the file's axes."""
    from sweep.cli.study_file import read_study_file

    context = click.get_current_context()
    file = read_study_file(config, context)
    defaults = {"study": config.stem, **file.options}
    # One file may serve several kinds of run.
    if options["top"] or context.params["kind"] == "grid":
        defaults.pop("trials", None)
    if options["top"]:
        defaults.pop("early_stop", None)
    if options["command"] or options["function"]:
        defaults.pop("command", None)
        defaults.pop("function", None)
    for name, value in defaults.items():
        if context.get_parameter_source(name) is ParameterSource.DEFAULT or options[name] == ():
            options[name] = value
    return file.axes


def _trains_the_model(options: dict[str, Any], data: dict[str, Any]) -> bool:
    """Whether the built-in model is meant. A run that can only mean the last study gets its name."""
    from sweep.store.read import read_memory

    given = [option_name(name) for name, value in data.items() if value is not None]
    if options["command"] or options["function"]:
        if given:
            raise SweepError(
                f"{given[0]} is an option of the built-in model. Put your script's options after --."
            )
        return False
    if given:
        return True
    if not options["study"] and (options["top"] or options["retry_failed"]):
        options["study"] = existing_study(None).argument
    paths = StudyPaths.named(options["study"]) if options["study"] else None
    return not (paths and paths.exists()) or read_memory(paths.db).kind == "model"


def _refuse_model_axes() -> None:
    typed = click.get_current_context().params
    for param in sweep_seq2seq.PARAMS:
        if typed[param.name]:
            example = f"-p {param.name}={typed[param.name][0]}"
            raise SweepError(
                f"{param.option} is an axis of the built-in model. For own code, write {example}."
            )


def _print_points(study: "Study") -> None:
    from sweep.cli.leaderboard import axis_names, print_table

    points = study.last_run.points if study.last_run else []
    names = axis_names([point.config for point, _ in points])
    rows = (
        [
            *(point.spelled.get(n) or show(point.config.get(n, "-")) for n in names),
            str(point.seed),
            _state(point, record),
        ]
        for point, record in points
    )
    if points:
        print_table([*names, "seed", "state"], rows)


def _state(point: "Point", record: "Record | None") -> str:
    if record is None:
        return "new"
    short = record.state == "complete" and (record.budget or 0) < (point.steps or 0)
    return f"complete to step {record.budget}" if short else record.state


def _print_results(study: "Study", no_report: bool) -> None:
    from sweep.cli.leaderboard import print_leaderboard
    from sweep.phrases import counted, printable
    from sweep.run.logs import tail

    if study.results.records:
        print_leaderboard(study.results)
    if study.best and not no_report:
        from sweep.cli.report import write_study_report

        write_study_report(study.paths)
    if study.last_run and study.last_run.failed:
        first = study.last_run.failed[0]
        name = shlex.quote(study.paths.argument)
        click.echo(
            printable(
                f"{counted(len(study.last_run.failed), 'trial')} failed. Trial {first.trial}: {first.cause}\n"
                f"{tail(study.paths.log(first.trial))}"
                f"See `sweep logs {first.trial} --study {name}`. Add --retry-failed to run them again."
            ),
            err=True,
        )
        sys.exit(1)
