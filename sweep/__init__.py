"""Hyperparameter sweeps that survive anything and say what to run next."""

from sweep.errors import SweepError
from sweep.params import Config, Param, Value
from sweep.task import Description, Task
from sweep.trial import Diverged, Trial, atomic_write

__all__ = [
    "Config",
    "Description",
    "Diverged",
    "Param",
    "SweepError",
    "Task",
    "Trial",
    "Value",
    "atomic_write",
]
