"""Hyperparameters: their values, how a task declares them, and how they are named and shown."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypeGuard

Value = bool | int | float | str
Config = Mapping[str, Value]


@dataclass(frozen=True)
class Param:
    """One hyperparameter of a task that declares them. Options, checks and advice derive from it."""

    name: str
    type: Literal["int", "float", "bool", "choice"]
    default: Value | None  # None: `Task.resolve` chooses it from the other values
    help: str
    aliases: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    log: bool = False  # the scale of a range that names none
    multiple: int = 1  # values drawn from a range are multiples of this
    at_least: float | None = None
    above: float | None = None
    at_most: float | None = None
    below: float | None = None
    capacity: Literal[-1, 0, 1] = 0  # whether a larger value lowers or raises what the model can fit

    @property
    def option(self) -> str:
        return option_name(self.name)

    def allows(self, number: float) -> bool:
        return (
            (self.at_least is None or number >= self.at_least)
            and (self.above is None or number > self.above)
            and (self.at_most is None or number <= self.at_most)
            and (self.below is None or number < self.below)
        )

    @property
    def limits(self) -> str:
        """The limits in words, as in 'at least 0 and below 1'."""
        bounds = {
            "at least": self.at_least,
            "above": self.above,
            "at most": self.at_most,
            "below": self.below,
        }
        return " and ".join(f"{words} {show(bound)}" for words, bound in bounds.items() if bound is not None)


def option_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def find_param(typed: str, params: Iterable[Param]) -> Param | None:
    """The parameter that `typed` names, in any of its spellings."""
    name = typed.lstrip("-").replace("-", "_").lower()
    return next((param for param in params if name == param.name or name in param.aliases), None)


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def show(value: Value) -> str:
    """A value as a person would type it: 0.0001, 256, true."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return f"{value:.12g}"
    return str(value)


def spell(name: str, config: Config, spelled: Mapping[str, str]) -> str:
    """The text that gives a value back exactly: as it was typed, where that is known."""
    value = config[name]
    return spelled.get(name) or (show(value) if isinstance(value, bool) else str(value))


def config_key(config: Config) -> str:
    """Equal for equal configurations, whatever their order or spelling (1e-2 = 0.01, 1 = 1.0)."""
    plain = {name: int(v) if isinstance(v, float) and v.is_integer() else v for name, v in config.items()}
    return json.dumps(plain, sort_keys=True)


def varied(configs: Iterable[Config]) -> list[str]:
    """The names that do not have one value in all of `configs`, in order of appearance."""
    seen: dict[str, set[Value]] = {}
    counts: dict[str, int] = {}
    total = 0
    for config in configs:
        total += 1
        for name, value in config.items():
            seen.setdefault(name, set()).add(value)
            counts[name] = counts.get(name, 0) + 1
    return [name for name, values in seen.items() if len(values) > 1 or counts[name] < total]
