"""The options that several commands share."""

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click

import sweep_seq2seq
from sweep.errors import SweepError
from sweep.params import option_name, show
from sweep.search.space import Spec, name_axes
from sweep.store.paths import StudyPaths
from sweep.task import Task

F = TypeVar("F", bound=Callable[..., Any])

study_option = click.option(
    "--study", metavar="NAME", help="studies/NAME.db, or a path ending in .db.  [default: the one last run]"
)

# Name -> metavar, type, help. The names are the keywords of `sweep_seq2seq.task`.
DATA_OPTIONS: dict[str, tuple[str | None, Any, str]] = {
    "data": ("PATH", str, "A file of pairs, a Cornell folder or plain text.  [default: CMUdict]"),
    "target": ("PATH", str, "The other side, if --data is one of two aligned files."),
    "val_data": ("PATH", str, "Validate on this instead of a held-out part of --data."),
    "val_target": ("PATH", str, "The other side of --val-data."),
    "columns": ("A,B", str, "The source and target columns or JSON keys."),
    "encoding": ("NAME", str, "The encoding of the files, such as cp1252."),
    "task": ("seq2seq|lm", str, "Pairs, or next-word prediction on plain text.  [default: seq2seq]"),
    "tokenizer": ("word|char|bpe", str, "How text is cut into tokens.  [default: word]"),
    "vocab_size": ("N", int, "The most tokens in each vocabulary; 0 keeps all.  [default: 8000]"),
    "max_len": ("N", int, "Longer sequences are cut.  [default: 200 tokens; 1000 for char]"),
}


class Duration(click.ParamType[float]):
    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        match = re.fullmatch(r"([0-9]{0,9}\.?[0-9]+)\s*([smhd]?)", str(value).strip().lower())
        if not match or float(match[1]) == 0:
            self.fail(f"{value!r} is not a time above zero. Write it as 90, 90s, 30m or 8h.", param, ctx)
        return float(match[1]) * {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[match[2]]


def data_options(command: F) -> F:
    for name, (metavar, kind, text) in reversed(DATA_OPTIONS.items()):
        command = click.option(option_name(name), metavar=metavar, type=kind, help=text)(command)
    return command


def axis_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds an option for each of the model's axes, and -p. The command receives them all as `axes`."""

    @functools.wraps(command)
    def gather(*args: Any, param: tuple[str, ...], **options: Any) -> Any:
        given: list[tuple[str, Spec]] = [
            (p.name, spec) for p in sweep_seq2seq.PARAMS for spec in options.pop(p.name)
        ]
        for text in param:
            name, equals, spec = text.partition("=")
            if not equals:
                raise SweepError(f"-p {text} needs a name and values, as in -p lr=0.01,0.1.")
            given.append((name, spec))
        # Names are checked once the task is known; here, only that none comes twice.
        return command(*args, axes=name_axes(given, ()), **options)

    decorated = click.option(
        "-p", "--param", multiple=True, metavar="NAME=SPEC", help="Any axis, by its name."
    )(gather)
    for param in reversed(sweep_seq2seq.PARAMS):
        default = "" if param.default is None else f"  [default: {show(param.default)}]"
        spellings = map(option_name, (param.name, *param.aliases))
        metavar = "|".join(param.choices) or ("true|false" if param.type == "bool" else "SPEC")
        option = click.option(
            param.name, *spellings, multiple=True, metavar=metavar, help=param.help + default
        )
        decorated = option(decorated)
    return decorated


def existing_study(study: str | None) -> StudyPaths:
    paths = StudyPaths.existing(study)
    if not study:
        click.echo(f"Study {paths.name!r}, the one last run ({paths.db}).", err=True)
    return paths


def model_task(study: str | None, data: Mapping[str, Any]) -> Task:
    """The model on the data that the options name. What they leave out is as the study has it."""
    from sweep.store.read import read_memory

    given = {name: value for name, value in data.items() if value is not None}
    paths = StudyPaths.named(study or _default_name(given))
    if not paths.exists() or (memory := read_memory(paths.db)).kind != "model":
        return sweep_seq2seq.task(**given)
    # The files go together: other data must not be paired with the old target.
    other_data = "data" in given and sweep_seq2seq.task(**given).settings["data"] != memory.settings["data"]
    dropped = ("target", "val_data", "val_target", "columns", "encoding") if other_data else ()
    return sweep_seq2seq.task(**{**{k: v for k, v in memory.settings.items() if k not in dropped}, **given})


def _default_name(given: Mapping[str, Any]) -> str:
    return sweep_seq2seq.task(**given).name
