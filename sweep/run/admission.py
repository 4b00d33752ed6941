"""A study is one task. Whether this task may run in that study, and what to say if not."""

from sweep.errors import SweepError
from sweep.store.format import Memory

_EDITS = ("command", "metric regex", "function")  # what --accept-change covers, beside the revision


def is_same_task(old: Memory, new: Memory) -> bool:
    return (old.kind, old.identity, old.metric, old.maximize) == (
        new.kind,
        new.identity,
        new.metric,
        new.maximize,
    )


def admit(name: str, old: Memory, new: Memory, accept_change: bool) -> None:
    """Refuse what would put scores that cannot be compared into a study that has results."""
    another = "Name a new one with --study."
    if old.kind != new.kind:
        raise SweepError(f"study {name!r} sweeps a {old.kind} ({_summary(old)}), not a {new.kind}. {another}")
    if (old.metric, old.maximize) != (new.metric, new.maximize):
        raise SweepError(f"study {name!r} {_goal(old)}, and this run {_goal(new)}. {another}")
    labels = [
        label
        for label in {**old.identity, **new.identity}
        if old.identity.get(label) != new.identity.get(label)
    ]
    if labels and not (accept_change and set(labels) <= set(_EDITS)):
        lines = "".join(f"\n  {label}: {_contrast(old, new, label)}" for label in labels)
        if set(labels) <= set(_EDITS):
            another = "Name a new one with --study, or add --accept-change if the results stay comparable."
        what = "on other data" if old.kind == "model" else f"with another {labels[0]}"
        raise SweepError(f"study {name!r} was trained {what}.{lines}\n{another}")
    if old.revision != new.revision and not accept_change:
        what = "the built-in model" if old.kind == "model" else f"the code of {_summary(old)}"
        raise SweepError(
            f"{what} has changed since study {name!r} was last run "
            f"(revision {old.revision}, now {new.revision}). "
            "Name a new study with --study, or add --accept-change if the results stay comparable."
        )


def _summary(memory: Memory) -> str:
    return next(iter(memory.shown.values()), "")


def _goal(memory: Memory) -> str:
    return f"{'maximises' if memory.maximize else 'minimises'} {memory.metric}"


def _contrast(old: Memory, new: Memory, label: str) -> str:
    was, now = old.shown.get(label, "none"), new.shown.get(label, "none")
    return f"was {was}, now with other content" if was == now else f"was {was}, now {now}"
