"""Reading studies, ours and anyone's, into records. Plain SQL: Optuna's loader is far too slow at scale."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from sweep.errors import NothingToShow, SweepError, nearest
from sweep.params import Value
from sweep.results import Origin, Record, Results, State
from sweep.store import lock
from sweep.store.database import Query, reading
from sweep.store.format import KEY, Attempt, Memory, by_point, fold
from sweep.store.paths import StudyPaths

_FOREIGN_STATES = {
    "RUNNING": State.RUNNING,
    "COMPLETE": State.COMPLETE,
    "PRUNED": State.STOPPED,
    "FAIL": State.FAILED,
}


@dataclass(frozen=True)
class Study:
    """An open view of one study, from which its curves can still be fetched."""

    results: Results
    study_id: int
    curve_of: Mapping[int, int]  # the Optuna trial number that holds a point's curve -> the point's number


def read_results(
    source: Path | str, study_name: str | None = None, metric: str | None = None, maximize: bool | None = None
) -> Results:
    with reading(source) as query:
        return read_study(query, source, study_name, metric, maximize).results


def read_memory(db: Path) -> Memory:
    with reading(db) as query:
        return _own(query, db)[1]


def read_attempts(db: Path) -> tuple[Memory, list[Attempt]]:
    """All of a study of ours, as a run that is about to go on with it sees it: nothing is running."""
    with reading(db) as query:
        study_id, memory = _own(query, db)
        return memory, _attempts(query, study_id, live=False)


def read_study(
    query: Query, source: Path | str, study_name: str | None, metric: str | None, maximize: bool | None
) -> Study:
    where = str(source) if isinstance(source, Path) else "the database"
    study_id, name = _choose(query, where, study_name)
    memory = _memory(query, study_id, where)
    if memory is None:
        return _foreign(query, study_id, name, metric, maximize)
    if metric not in (None, memory.metric) or maximize not in (None, memory.maximize):
        goal = "maximises" if memory.maximize else "minimises"
        raise SweepError(
            f"{where} {goal} {memory.metric}. To rank it otherwise, report on the output of `sweep export`."
        )
    paths = StudyPaths(source if isinstance(source, Path) else Path(source.partition(":///")[2] or name))
    folded = [fold(point) for point in by_point(_attempts(query, study_id, live=lock.is_held(paths)))]
    recall = memory.recall
    origin = Origin(
        study=paths.argument,
        kind=memory.kind,
        task=memory.shown,
        params=memory.params,
        steps=recall.steps,
        repeats=recall.repeats,
        takes_seed=memory.takes_seed,
        takes_steps=memory.takes_steps,
        baseline=memory.baseline,
        last_kind=recall.last_kind,
    )
    results = Results(paths.name, memory.metric, memory.maximize, [record for record, _ in folded], origin)
    return Study(results, study_id, {attempt.number: attempt.trial for _, attempt in folded})


def _choose(query: Query, where: str, name: str | None) -> tuple[int, str]:
    ids = {name: int(study_id) for study_id, name in query("SELECT study_id, study_name FROM studies")}
    if not ids:
        raise NothingToShow(f"{where} is an Optuna database with no study in it.")
    if name is None and len(ids) > 1:
        raise SweepError(
            f"{where} holds {len(ids)} studies. Pick one by adding #NAME to it: {', '.join(ids)}."
        )
    if name is not None and name not in ids:
        raise SweepError(f"{where} has no study {name!r}. {nearest(name, ids)}")
    name = next(iter(ids)) if name is None else name
    return ids[name], name


def _memory(query: Query, study_id: int, where: str) -> Memory | None:
    for key, text in query(
        f"SELECT a.key, a.value_json FROM study_user_attributes a WHERE study_id = {study_id}"
    ):
        if key == KEY and isinstance(stored := json.loads(text), dict) and "format" in stored:
            return Memory.from_json(text, where)
    return None


def _own(query: Query, db: Path) -> tuple[int, Memory]:
    for (study_id,) in list(query("SELECT study_id FROM studies")):
        if memory := _memory(query, study_id, str(db)):
            return study_id, memory
    raise SweepError(
        f"{db} is an Optuna database that sweep did not make. `sweep report` and `sweep status` can read it; "
        "for anything else, name another study with --study."
    )


def _attempts(query: Query, study_id: int, live: bool) -> list[Attempt]:
    rows = query(
        "SELECT a.value_json FROM trials t JOIN trial_user_attributes a ON a.trial_id = t.trial_id "
        f"WHERE t.study_id = {study_id} AND a.key = '{KEY}' ORDER BY t.number"
    )
    attempts = [Attempt.from_json(text) for (text,) in rows]
    for attempt in attempts:
        if attempt.state is State.RUNNING and not live:
            attempt.state = State.INTERRUPTED
    return attempts


def _foreign(query: Query, study_id: int, name: str, metric: str | None, maximize: bool | None) -> Study:
    """A study that another program wrote. A trial's score is its value, as Optuna ranks it."""
    mine = f"t.study_id = {study_id}"
    directions = list(query(f"SELECT direction FROM study_directions t WHERE {mine}"))
    if len(directions) != 1:
        raise SweepError(f"study {name!r} has {len(directions)} objectives, and sweep can rank by only one.")
    if maximize is None:
        maximize = directions[0][0] == "MAXIMIZE"
    params: dict[int, dict[str, Value]] = {}
    for row, param, number, distribution in query(
        "SELECT t.trial_id, param_name, param_value, distribution_json "
        f"FROM trials t JOIN trial_params p ON p.trial_id = t.trial_id WHERE {mine}"
    ):
        params.setdefault(row, {})[param] = _external(number, distribution)
    readings = "FROM trial_intermediate_values i WHERE i.trial_id = t.trial_id"
    rows = query(
        "SELECT t.trial_id, t.number, t.state, t.datetime_start, t.datetime_complete, v.value, v.value_type, "
        f"(SELECT MAX(step) {readings}), "
        f"(SELECT intermediate_value_type {readings} ORDER BY step DESC LIMIT 1), "
        "CASE WHEN t.state <> 'COMPLETE' THEN "
        f"(SELECT {'MAX' if maximize else 'MIN'}(intermediate_value) {readings}) END "
        f"FROM trials t LEFT JOIN trial_values v ON v.trial_id = t.trial_id WHERE {mine} ORDER BY t.number"
    )
    records = [_foreign_record(row[1:], params.get(row[0], {})) for row in rows if row[2] != "WAITING"]
    named = query(f"SELECT t.key, t.value_json FROM study_system_attributes t WHERE {mine}")
    metric = metric or next(
        (json.loads(text)[0] for key, text in named if key == "study:metric_names"), "value"
    )
    return Study(Results(name, metric, maximize, records), study_id, {r.trial: r.trial for r in records})


def _foreign_record(row: Sequence[Any], params: dict[str, Value]) -> Record:
    number, stored_state, start, end, value, value_type, step, last_type, best = row
    state = _FOREIGN_STATES[stored_state]
    if value_type not in (None, "FINITE") or (
        state is not State.COMPLETE and last_type not in (None, "FINITE")
    ):
        state = State.DIVERGED
    score = value if best is None else best
    seconds = (_time(end) - _time(start)).total_seconds() if start and end else None
    return Record(number, state, params, None, score, step, None, seconds)


def _time(stored: str | datetime) -> datetime:
    return datetime.fromisoformat(stored) if isinstance(stored, str) else stored


_distribution = cache(json.loads)


def _external(number: float, distribution_json: str) -> Value:
    distribution = _distribution(distribution_json)
    if "Categorical" in distribution["name"]:
        choice = distribution["attributes"]["choices"][int(number)]
        return choice if isinstance(choice, Value) else str(choice)
    return int(number) if "Int" in distribution["name"] else number
