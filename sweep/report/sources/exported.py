"""What the writer and the reader of our own export agree on."""

import json
from collections.abc import Sequence
from typing import Any

from sweep.errors import SweepError
from sweep.metric import spelling
from sweep.params import Value
from sweep.report.sources.sheet import Column
from sweep.results import Record, State

FIXED = ("trial", "state", "seed", "global_step", "loss")
OBJECTIVE = "sweep_objective"  # such as "maximize val_acc"; without it, `loss` is a val_loss to minimise
BUDGET = "sweep_budget"
UNEVALUATED = "sweep_unevaluated"  # JSON: points with no reading, and so with no row of their own
PARAM, METRIC = "param_", "metric_"  # before a name that would otherwise be misread

_TAKEN = {spelling(name) for name in (*FIXED, OBJECTIVE, BUDGET, UNEVALUATED, "index", "")}


def is_export(names: Sequence[str]) -> bool:
    return [spelling(name) for name in names[: len(FIXED)]] == [spelling(name) for name in FIXED]


def header(name: str, prefix: str, misread: bool) -> str:
    taken = spelling(name) in _TAKEN or name.startswith((PARAM, METRIC, "Unnamed: "))
    return prefix + name if taken or misread else name


def original(header: str) -> str:
    """The name behind a header."""
    name = header.removeprefix("'")
    return name.removeprefix(PARAM) if name.startswith(PARAM) else name.removeprefix(METRIC)


def pack(record: Record) -> dict[str, Any]:
    return {"trial": record.trial, "state": record.state, "seed": record.seed, "params": dict(record.params)}


def unpack(column: Column, where: object) -> list[Record]:
    try:
        return [
            Record(
                int(point["trial"]),
                State(point["state"]),
                {name: value for name, value in point["params"].items() if isinstance(value, Value)},
                None if point["seed"] is None else int(point["seed"]),
            )
            for text in column.texts
            if text.strip()
            for point in json.loads(text)
        ]
    except (ValueError, TypeError, KeyError, AttributeError):
        raise SweepError(f"{where}: the column {UNEVALUATED} has been edited. Delete it.") from None
