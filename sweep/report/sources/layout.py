"""Which column of a log is the step, which the metric, and what the others may be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sweep.errors import NothingToShow
from sweep.metric import VALIDATION, direction, spelling
from sweep.phrases import counted
from sweep.report.sources import columns as named
from sweep.report.sources import exported
from sweep.report.sources.sheet import Column, NotALog, Sheet
from sweep.results import State

STATES = {state.value: state for state in State} | {
    "completed": State.COMPLETE,
    "finished": State.COMPLETE,
    "pruned": State.STOPPED,
    "fail": State.FAILED,
    "crashed": State.FAILED,
    "killed": State.INTERRUPTED,
}
_PARTS = (*VALIDATION, "evaluation", "test", "testing", "train", "training")  # the preferred one first


@dataclass(frozen=True)
class Layout:
    step: Column
    value: Column
    metric: str
    maximize: bool
    ours: bool  # written by `sweep export`
    special: Mapping[str, Column]  # those of trial, seed, state and our bookkeeping columns that it has
    measured: Sequence[Column]  # measurements, by their names
    others: Sequence[Column]  # parameters, unless they vary within a run


def step_column(sheet: Sheet) -> Column:
    usable = {column.name: column for column in sheet.columns if column.numeric.any()}
    if not (name := named.first_named(named.STEPS, usable)):
        raise NothingToShow(f"{sheet.path} has a header but no evaluation yet.")
    return usable[name]


def data_rows(sheet: Sheet) -> tuple[Sheet, list[str]]:
    """Without empty rows, repeats of the header, and the totals or remarks that have no step; and a note."""
    step = step_column(sheet)
    keep = step.numeric
    sheet.refuse(step, keep & ~((step.numbers >= 0) & (step.numbers < 2**53)), "a step of 0 or more")
    if keep.all():
        return sheet, []
    headers = np.array([spelling(text) == spelling(step.name) for text in step.texts])[step.codes]
    sheet.refuse(step, step.wordy & ~headers & np.logical_or.accumulate(keep[::-1])[::-1], "a step")
    lost = sheet.lines[~keep & np.any([column.numeric for column in sheet.columns], axis=0)]
    notes = [f"left out {counted(len(lost), 'row')} with no {step.name}, from line {n}" for n in lost[:1]]
    return sheet.take(keep), notes


def held_out_rows(sheet: Sheet, layout: Layout) -> tuple[Sheet, str] | None:
    """Where a column labels each row train or val, the latter and a note. As a parameter, train would win."""
    for column in () if layout.ours else (c for c in sheet.columns if len(c.texts) <= len(_PARTS)):
        labels = np.array([text.strip().lower() for text in column.texts])[column.codes]
        present = set(np.unique(labels[layout.value.numeric]))
        if len(present) > 1 and present <= set(_PARTS):
            label = next(part for part in _PARTS if part in present)
            rest = replace(sheet, columns=[other for other in sheet.columns if other is not column])
            return rest.take(labels == label), f"only the rows whose {column.name} is {label} were read"
    return None


def read_layout(sheet: Sheet, wanted: str | None, maximize: bool | None) -> Layout:
    step = step_column(sheet)
    free = {c.name: c for c in sheet.columns if c is not step and not named.is_aside(c.name)}
    declared = named.first_named([spelling(exported.OBJECTIVE)], free) is not None
    special = {}
    for role, spellings in {"trial": named.TRIALS, "seed": named.SEEDS, "state": named.STATES}.items():
        if (name := named.first_named(spellings, free)) and (declared or _fits(role, free[name])):
            special[role] = free.pop(name)
    present = {spelling(name) for name in (step.name, *special, *free)}
    ours = present >= set(map(spelling, exported.FIXED)) and len(special) == 3
    ours &= declared or "valloss" not in present
    columns = list(free.values())
    if not (ours and "loss" in free):  # letter case is the spreadsheet's, not the experiment's
        columns = [replace(column, name=named.plain(column.name, list(free))) for column in columns]
    if ours:
        return _export_layout(sheet, step, special, columns, wanted, maximize)
    measured = [column for column in columns if _is_measured(column) or named.is_step(column.name)]
    value = _choose(sheet, [c for c in columns if c.numeric.any() or not c.wordy.any()], wanted)
    others = [column for column in columns if column not in (value, *measured)]
    measured = [column for column in measured if column is not value]
    return Layout(step, value, value.name, direction(value.name, maximize), False, special, measured, others)


def _export_layout(
    sheet: Sheet,
    step: Column,
    special: dict[str, Column],
    columns: list[Column],
    wanted: str | None,
    maximize: bool | None,
) -> Layout:
    special = special | {c.name: c for c in columns if c.name in exported.BOOKKEEPING}
    goal = special[exported.OBJECTIVE].text(0) if exported.OBJECTIVE in special else exported.USUAL_OBJECTIVE
    verb, _, metric = goal.strip().partition(" ")
    loss = replace(_choose(sheet, columns, "loss"), name=metric)
    measured = [loss]
    others: list[Column] = []
    for column in columns:
        if column.name not in exported.BOOKKEEPING and column.codes is not loss.codes:
            prefix, name = exported.split(column.name)
            renamed = replace(column, name=name)
            by_name = prefix == exported.METRIC or (not prefix and _is_measured(renamed))
            (measured if by_name else others).append(renamed)
    own = wanted is None or (wanted == "loss" and all(column.name != "loss" for column in measured))
    value = loss if own else _choose(sheet, [*measured, *others], wanted)
    if value is loss and maximize is None:
        maximize = verb.lower() == "maximize"
    measured, others = ([column for column in kind if column is not value] for kind in (measured, others))
    return Layout(step, value, value.name, direction(value.name, maximize), True, special, measured, others)


def _choose(sheet: Sheet, columns: Sequence[Column], wanted: str | None) -> Column:
    names = list(dict.fromkeys(column.name for column in columns))
    if (name := named.choose_metric(names, wanted, sheet.path)) is None:
        raise NotALog(f"{sheet.path} {named.no_metric(names, wanted)}")
    return next(column for column in columns if column.name == name)


def _fits(role: str, column: Column) -> bool:
    if role == "state":
        return all(text.strip().lower() in STATES for text in column.texts)
    if role == "seed":
        return not column.wordy.any() and not (column.numbers[column.finite] % 1 != 0).any()
    return bool((column.identities >= 0).any())


def _is_measured(column: Column) -> bool:
    """A `loss` column of words (mse, huber) is a parameter."""
    name = column.name
    return named.is_measurement(name) and (bool(column.numeric.any()) or not named.is_outcome(name))
