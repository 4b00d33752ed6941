"""A user's function as `train(trial)`, loaded as it would be if their file were run by hand."""

import importlib.machinery
import importlib.util
import os
import pickle
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sweep
from sweep.errors import SweepError
from sweep.trial import Trial

PICKLE = "function.pickle"  # in `Trial.data`, for a function that lives in no file of its own


def train(trial: Trial) -> None:
    function = _unpickle(trial.data / PICKLE) if trial.data else _load(trial.settings["function"])
    try:
        result = function(trial)
    except SystemExit as exit:
        if exit.code:
            raise
        result = None
    if trial.last_step is None and result is not None:
        if isinstance(result, str | bool) or not hasattr(result, "__float__"):
            raise SweepError(f"the function returned {result!r:.60}. Return one number, or call trial.log.")
        trial.log(trial.steps, **{trial.metric: result})


def _load(target: str) -> Callable[[Trial], Any]:
    file, _, name = target.rpartition(":")
    path = Path(file).absolute()
    root = path.parent
    while (root / "__init__.py").exists() and root != root.parent:
        root = root.parent
    folders = dict.fromkeys([str(path.parent), str(root), os.getcwd()])
    _give_way(list(folders))
    sys.argv = [file]  # so that an argument parser at the top of the file sees no arguments of ours
    module_name = ".".join(path.relative_to(root).with_suffix("").parts)
    spec = importlib.util.spec_from_file_location(module_name, path)
    if spec is None or spec.loader is None:
        raise SweepError(f"{file} is not a Python file.")
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    function: Callable[[Trial], Any] = getattr(module, name)
    return function


def _give_way(folders: list[str]) -> None:
    """Put the user's folders first. If one has a `sweep` of its own, `import sweep` must find that."""
    sys.path[:0] = folders
    theirs = importlib.machinery.PathFinder.find_spec("sweep", folders)
    if theirs and theirs.origin and not os.path.samefile(theirs.origin, sweep.__file__):
        for name in [name for name in sys.modules if name.partition(".")[0] == "sweep"]:
            del sys.modules[name]


def _unpickle(path: Path) -> Callable[[Trial], Any]:
    folders, pickled = pickle.loads(path.read_bytes())
    sys.path[:0] = folders
    function: Callable[[Trial], Any] = pickle.loads(pickled)
    return function
