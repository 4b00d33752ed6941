"""A sweep kept in a YAML file, whose keys are the names of `sweep run`'s options."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

import sweep_seq2seq
from sweep.errors import SweepError, nearest
from sweep.params import find_param
from sweep.search.space import Spec

MAX_BYTES = 2**20
_PATHS = ("data", "target", "val_data", "val_target", "function", "send")


@dataclass
class StudyFile:
    options: dict[str, Any] = field(default_factory=dict)  # as click would have given them
    axes: list[tuple[str, Spec]] = field(default_factory=list)


def read_study_file(path: Path, context: click.Context) -> StudyFile:
    options = {
        spelling.lstrip("-").replace("-", "_"): option
        for option in context.command.params
        for spelling in (*option.opts, *option.secondary_opts)
        if option.name not in ("config", "kind", "help")
    }
    result = StudyFile()
    for key, (line, value) in _load(path).items():
        name, where = key.lstrip("-").replace("-", "_").lower(), f"{path}, line {line}: {key}"
        if name in ("p", "param", "params"):
            result.axes += _axes(value, where)
        elif find_param(name, sweep_seq2seq.PARAMS):
            result.axes.append((key.lstrip("-"), _spec(value, where)))
        elif name not in options:
            known = [spelling.replace("_", "-") for spelling in (*options, "params")]
            raise SweepError(f"{where} is not an option of `sweep run`. {nearest(key, known)}")
        elif options[name].name in result.options:
            raise SweepError(f"{where} is given twice. Keep one.")
        else:
            converted = _convert(options[name], _spec(value, where), where, context)
            result.options[options[name].name or name] = not converted if name == "minimize" else converted
    _anchor(result.options, path.parent)
    return result


def _load(path: Path) -> dict[str, tuple[int, Any]]:
    """Key -> its line and value. Scalars stay text, to mean what they would on the command line."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if not path.is_file():
        raise SweepError(f"--config {path}: there is no such file.")
    if path.stat().st_size > MAX_BYTES:
        raise SweepError(
            f"{path} is larger than {MAX_BYTES:,} bytes, the limit for a study file. Is it the right file?"
        )
    data = path.read_bytes()
    try:
        loaded, tree = YAML(typ="base").load(data), YAML(typ="base").compose(data)
    except (YAMLError, RecursionError, TypeError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise SweepError(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: {problem}. Write it as UTF-8 YAML, indented "
            "with spaces, and put quotes around text that has braces or a colon."
        ) from None
    if not isinstance(loaded, dict) or not all(isinstance(key, str) for key in loaded):
        raise SweepError(f"{path} must hold options as keys, as in `learning-rate: [0.001, 0.003]`.")
    lines: dict[str, int] = {}
    for key, _ in tree.value:
        if lines.setdefault(key.value, key.start_mark.line + 1) != key.start_mark.line + 1:
            raise SweepError(f"{path}, line {key.start_mark.line + 1}: {key.value} is given twice. Keep one.")
    return {key: (lines[key], value) for key, value in loaded.items()}


def _spec(value: Any, where: str) -> Spec:
    if value and (
        isinstance(value, str) or (isinstance(value, list) and all(isinstance(v, str) for v in value))
    ):
        return value
    raise SweepError(
        f"{where} needs a value or a flat list of values. Put quotes around text that has braces."
    )


def _axes(value: Any, where: str) -> list[tuple[str, Spec]]:
    if isinstance(value, Mapping):
        return [(str(name), _spec(spec, f"{where}.{name}")) for name, spec in value.items()]
    items = _spec(value, where)
    pairs = [item.partition("=") for item in ([items] if isinstance(items, str) else items)]
    if not all(equals for _, equals, _ in pairs):
        raise SweepError(
            f"{where} needs a name and values on each indented line below it, as in `lr: [0.01, 0.1]`."
        )
    return [(name, spec) for name, _, spec in pairs]


def _convert(option: click.Parameter, value: Spec, where: str, context: click.Context) -> Any:
    try:
        if option.name == "command":
            return shlex.split(value) if isinstance(value, str) else value
        if option.multiple:
            return [value] if isinstance(value, str) else value
        return option.type.convert(value if isinstance(value, str) else ",".join(value), option, context)
    except (click.BadParameter, ValueError) as error:
        raise SweepError(f"{where}: {getattr(error, 'message', error)}") from None


def _anchor(options: dict[str, Any], folder: Path) -> None:
    """Paths in the file are relative to the file."""

    def anchored(text: str) -> str:
        return os.path.normpath(folder / os.path.expanduser(text))

    for name in options.keys() & _PATHS:
        value: str | Sequence[str] = options[name]
        options[name] = anchored(value) if isinstance(value, str) else [anchored(text) for text in value]
    if options.get("study", "").endswith(".db"):
        options["study"] = anchored(options["study"])
    if "command" in options and folder.resolve() != Path.cwd():
        # The script keeps the user's working directory, so only words that name its inputs can be moved.
        options["command"] = [
            os.path.join(".", anchored(word)) if _is_input(word, folder) else word
            for word in options["command"]
        ]


def _is_input(word: str, folder: Path) -> bool:
    return not os.path.isabs(word) and ("." in word or "/" in word) and os.path.exists(folder / word)
