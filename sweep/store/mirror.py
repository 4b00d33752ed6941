"""Optuna's parameter table, kept as a mirror of the exact values so that Optuna's own tools work.

Optuna wants one distribution for a parameter in all trials. When an axis outgrows its
distribution, the mirror of that parameter is written again for every trial.
"""

import json
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field

from sweep.params import Config, Value, is_number

_INSERT = (
    "INSERT OR REPLACE INTO trial_params (trial_id, param_name, param_value, distribution_json) "
    "VALUES (?, ?, ?, ?)"
)


@dataclass
class _Column:
    values: dict[Value, int] = field(default_factory=dict)  # each one seen -> its index as a choice
    numbers: bool = True
    whole: bool = True
    low: float = float("inf")
    high: float = -float("inf")
    distribution: str = ""  # as last written

    def admit(self, value: Value) -> None:
        self.values.setdefault(value, len(self.values))
        if is_number(value):
            self.low, self.high = min(self.low, value), max(self.high, value)
            self.whole &= isinstance(value, int)
        else:
            self.numbers = False

    def describe(self) -> str:
        if not self.numbers:
            return json.dumps(
                {"name": "CategoricalDistribution", "attributes": {"choices": list(self.values)}}
            )
        name, step = ("IntDistribution", 1) if self.whole else ("FloatDistribution", None)
        log = self.low > 0 and self.high >= 30 * self.low
        return json.dumps(
            {"name": name, "attributes": {"low": self.low, "high": self.high, "log": log, "step": step}}
        )

    def internal(self, value: Value) -> float:
        return float(value) if self.numbers else self.values[value]


class Mirror:
    def __init__(self, connection: sqlite3.Connection, stored: dict[int, Config]) -> None:
        """`stored` maps the row of each trial in the study to its configuration."""
        self._connection = connection
        self._configs = stored
        self._columns: dict[str, _Column] = {}
        self.expect(stored.values())
        for name, text in connection.execute(
            "SELECT param_name, distribution_json FROM trial_params GROUP BY param_name"
        ):
            self._columns.setdefault(name, _Column()).distribution = text

    def expect(self, configs: Iterable[Config]) -> None:
        """Make room for configurations to come, so that the mirror is rewritten once, not for each."""
        for config in configs:
            for name, value in config.items():
                if name not in self._columns:
                    self._columns[name] = _Column()
                self._columns[name].admit(value)

    def add(self, row: int, config: Config) -> None:
        self._configs[row] = config
        self.expect([config])
        for name in config:
            column = self._columns[name]
            distribution = column.describe()
            stale = {row: config} if distribution == column.distribution else self._configs
            column.distribution = distribution
            self._connection.executemany(
                _INSERT,
                [(r, name, column.internal(c[name]), distribution) for r, c in stale.items() if name in c],
            )
