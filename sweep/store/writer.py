"""The one writer of a study. It fills Optuna's tables itself, so that each change is one transaction."""

import json
import math
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime

from sweep.errors import SweepError
from sweep.params import Config
from sweep.results import State
from sweep.store.database import explained, on_network
from sweep.store.format import KEY, METRICS_KEY, OPTUNA_SCHEMA, OPTUNA_STATES, Attempt, Memory
from sweep.store.mirror import Mirror
from sweep.store.paths import StudyPaths
from sweep.trial import atomic_write

_TRIAL_TABLES = (
    "trial_intermediate_values",
    "trial_params",
    "trial_user_attributes",
    "trial_values",
    "trials",
)


@dataclass
class _Curve:
    """The readings of an attempt that is running."""

    values: dict[int, float] = field(default_factory=dict)
    others: dict[int, dict[str, float]] = field(default_factory=dict)
    unsaved: set[int] = field(default_factory=set)


class Writer:
    """Changes reach the disk together at `commit`. The caller holds the study's lock."""

    def __init__(self, paths: StudyPaths, memory: Memory, attempts: Sequence[Attempt]) -> None:
        """Open or create the study, and record `memory`. `attempts` are those that it holds."""
        self._db, self._memory = paths.db, memory
        self._curves: dict[int, _Curve] = {}
        self._changed: dict[int, Attempt] = {}
        self._broken = False
        with explained(paths.db):
            if not paths.exists():
                _create(paths, memory)
            self._sql = sqlite3.connect(paths.db, timeout=30)
            try:
                self._open(attempts)
            except BaseException:
                self._sql.close()
                raise

    def _open(self, attempts: Sequence[Attempt]) -> None:
        sql = self._sql
        (schema,) = sql.execute("SELECT version_num FROM alembic_version").fetchone()
        if schema != OPTUNA_SCHEMA:
            raise SweepError(f"{self._db} has tables of a newer Optuna ({schema}). Upgrade sweep to run it.")
        # With a write-ahead log no reader can block the writer, but it needs memory shared with all readers.
        networked = on_network(self._db.parent)
        sql.execute(f"PRAGMA journal_mode = {'DELETE' if networked else 'WAL'}")
        sql.execute("PRAGMA synchronous = FULL")
        (self._study,) = sql.execute(
            "SELECT study_id FROM study_user_attributes WHERE key = ?", [KEY]
        ).fetchone()
        _remember(sql, self._study, self._memory)
        rows = sql.execute(
            "SELECT number, trial_id, state FROM trials WHERE study_id = ?", [self._study]
        ).fetchall()
        self._rows: dict[int, int] = {number: row for number, row, _ in rows}
        self._mirror = Mirror(sql, {self._rows[attempt.number]: attempt.params for attempt in attempts})
        left_running = {number for number, _, state in rows if state == "RUNNING"}
        self._changed = {attempt.number: attempt for attempt in attempts if attempt.number in left_running}
        if networked:  # rather than wait for a reader, commit later
            sql.execute("PRAGMA busy_timeout = 100")

    @contextmanager
    def _access(self) -> Iterator[None]:
        """An error may have undone part of the transaction, so nothing after it may be committed."""
        try:
            with explained(self._db):
                yield
        except SweepError:
            self._broken = True
            raise

    def clear(self) -> None:
        """Remove every trial, so that a study with no result can take another task."""
        with self._access():
            for table in _TRIAL_TABLES:
                self._sql.executemany(
                    f"DELETE FROM {table} WHERE trial_id = ?", [[r] for r in self._rows.values()]
                )
            self._rows, self._changed, self._mirror = {}, {}, Mirror(self._sql, {})

    @property
    def next_number(self) -> int:
        return len(self._rows)

    def expect(self, configs: Iterable[Config]) -> None:
        self._mirror.expect(configs)

    def begin(self, attempt: Attempt, keep_curve: bool) -> None:
        """Record a new attempt, or that an interrupted one runs again."""
        curve = self._curves[attempt.number] = _Curve()
        with self._access():
            if attempt.number not in self._rows:
                cursor = self._sql.execute(
                    "INSERT INTO trials (number, study_id, state, datetime_start) "
                    "VALUES (?, ?, 'RUNNING', ?)",
                    [attempt.number, self._study, _now()],
                )
                row = self._rows[attempt.number] = cursor.lastrowid or 0
                self._mirror.add(row, attempt.params)
            elif keep_curve:
                curve.values = self.curve(attempt)
                stored = self._sql.execute(
                    "SELECT value_json FROM trial_user_attributes WHERE trial_id = ? AND key = ?",
                    [self._rows[attempt.number], METRICS_KEY],
                ).fetchone()
                for name, values in json.loads(stored[0] if stored else "{}").items():
                    for step, value in zip(curve.values, values, strict=True):
                        curve.others.setdefault(step, {})[name] = math.nan if value is None else value
            else:
                self.forget_curve(attempt)
        self.update(attempt)

    def curve(self, attempt: Attempt) -> dict[int, float]:
        """The stored readings, by rising step."""
        with self._access():
            rows = self._sql.execute(
                "SELECT step, intermediate_value FROM trial_intermediate_values "
                "WHERE trial_id = ? ORDER BY step",
                [self._rows[attempt.number]],
            )
            return {step: math.nan if value is None else value for step, value in rows}

    def forget_curve(self, attempt: Attempt) -> None:
        row = self._rows[attempt.number]
        with self._access():
            self._sql.execute("DELETE FROM trial_intermediate_values WHERE trial_id = ?", [row])
            self._sql.execute(
                "DELETE FROM trial_user_attributes WHERE trial_id = ? AND key = ?", [row, METRICS_KEY]
            )
        self._curves[attempt.number] = _Curve()
        attempt.score = attempt.step = None
        self.update(attempt)

    def record(self, attempt: Attempt, step: int, value: float | None, others: Mapping[str, float]) -> None:
        """Add a reading, replacing any at its step. With no value, add to the reading already there."""
        curve = self._curves[attempt.number]
        if value is not None:
            replaced = curve.values.get(step, value) != value
            curve.values[step] = value
            curve.unsaved.add(step)
            candidates = curve.values.values() if replaced else (attempt.score, value)
            finite = [v for v in candidates if v is not None and math.isfinite(v)]
            attempt.score = (max if self._memory.maximize else min)(finite, default=None)
            attempt.step = max(step, attempt.step or 0)
        if others:
            curve.others.setdefault(step, {}).update(others)
        self.update(attempt)

    def update(self, attempt: Attempt) -> None:
        """Note that an attempt's fields have changed."""
        self._changed[attempt.number] = attempt

    def commit(self) -> bool:
        """False if a reader stood in the way, which only a network file system allows. Nothing is dropped."""
        if self._broken:
            return True
        with self._access():
            for attempt in self._changed.values():
                self._write(attempt)
            self._changed.clear()
            try:
                self._sql.commit()
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY":
                    raise
                return False
        return True

    def close(self) -> None:
        self._sql.close()

    def _write(self, attempt: Attempt) -> None:
        row = self._rows[attempt.number]
        attributes = {KEY: attempt.to_json()}
        if curve := self._curves.get(attempt.number):
            self._sql.executemany(
                "INSERT OR REPLACE INTO trial_intermediate_values "
                "(trial_id, step, intermediate_value, intermediate_value_type) VALUES (?, ?, ?, ?)",
                [(row, step, *_typed(curve.values[step])) for step in sorted(curve.unsaved)],
            )
            curve.unsaved.clear()
            if curve.others:
                attributes[METRICS_KEY] = _columns(curve)
            if attempt.state is not State.RUNNING:
                del self._curves[attempt.number]
        self._sql.executemany(
            "INSERT OR REPLACE INTO trial_user_attributes (trial_id, key, value_json) VALUES (?, ?, ?)",
            [(row, key, text) for key, text in attributes.items()],
        )
        ended = None if attempt.state in (State.RUNNING, State.INTERRUPTED) else _now()
        self._sql.execute(
            "UPDATE trials SET state = ?, datetime_complete = ? WHERE trial_id = ?",
            [OPTUNA_STATES[attempt.state], ended, row],
        )
        if attempt.state in (State.COMPLETE, State.STOPPED) and attempt.score is not None:
            self._sql.execute(
                "INSERT OR REPLACE INTO trial_values (trial_id, objective, value, value_type) "
                "VALUES (?, 0, ?, 'FINITE')",
                [row, attempt.score],
            )


def _create(paths: StudyPaths, memory: Memory) -> None:
    """Optuna makes the tables, in memory. The file appears only once it is a whole study."""
    from optuna.storages import RDBStorage
    from sqlalchemy import StaticPool

    target = paths.db.resolve()
    for suffix in ("-wal", "-shm", "-journal"):  # of a deleted study; SQLite would apply them to this one
        target.with_name(target.name + suffix).unlink(missing_ok=True)
    with closing(sqlite3.connect(":memory:")) as blank:
        RDBStorage("sqlite://", engine_kwargs={"creator": lambda: blank, "poolclass": StaticPool})
        blank.execute("INSERT INTO studies (study_id, study_name) VALUES (1, ?)", [paths.name])
        blank.execute(
            "INSERT INTO study_directions (direction, study_id, objective) VALUES ('MINIMIZE', 1, 0)"
        )
        _remember(blank, 1, memory)
        blank.commit()
        with atomic_write(target) as file:
            file.write(blank.serialize())


def _remember(sql: sqlite3.Connection, study: int, memory: Memory) -> None:
    sql.execute(
        "INSERT OR REPLACE INTO study_user_attributes (study_id, key, value_json) VALUES (?, ?, ?)",
        [study, KEY, memory.to_json()],
    )
    direction = "MAXIMIZE" if memory.maximize else "MINIMIZE"
    sql.execute("UPDATE study_directions SET direction = ? WHERE study_id = ?", [direction, study])


def _columns(curve: _Curve) -> str:
    rows = [curve.others.get(step, {}) for step in sorted(curve.values)]
    names = dict.fromkeys(name for row in rows for name in row)
    return json.dumps({name: [_typed(row.get(name, math.nan))[0] for row in rows] for name in names})


def _typed(value: float) -> tuple[float | None, str]:
    if math.isfinite(value):
        return value, "FINITE"
    return None, "NAN" if math.isnan(value) else "INF_POS" if value > 0 else "INF_NEG"


def _now() -> str:
    return datetime.now().isoformat(" ", "microseconds")
