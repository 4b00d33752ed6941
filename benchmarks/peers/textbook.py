"""Optuna's grid sampler and SQLite around the padded loop: one process, with all of torch's threads."""

import optuna

from benchmarks.peers.job import Job, Outcome, serve
from benchmarks.peers.loop import train


def search(job: Job) -> list[Outcome]:
    outcomes = []

    def objective(trial: optuna.Trial) -> float:
        point = {name: trial.suggest_categorical(name, values) for name, values in job.axes.items()}
        outcomes.append(train(job, point, trial.report))
        return outcomes[-1].loss

    sampler = optuna.samplers.GridSampler(job.axes, seed=0)
    optuna.create_study(storage="sqlite:///study.db", sampler=sampler).optimize(objective)
    return outcomes


if __name__ == "__main__":
    serve(search)
