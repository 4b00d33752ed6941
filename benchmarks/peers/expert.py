"""Optuna with a single-thread process a core, the largest trials first, no logits for padding, fused Adam."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import optuna
import torch
from optuna.distributions import BaseDistribution, CategoricalDistribution

from benchmarks.peers.job import Job, Outcome, Point, serve
from benchmarks.peers.loop import train


def search(job: Job) -> list[Outcome]:
    torch.set_num_threads(1)
    points = sorted(job.points, key=lambda point: (-point["hidden_units"], -point["num_layers"]))
    choices: dict[str, BaseDistribution] = {name: CategoricalDistribution(a) for name, a in job.axes.items()}
    study, outcomes = optuna.create_study(storage="sqlite:///study.db"), []
    # Points are handed out from here, because grid samplers in several processes repeat some.
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), multiprocessing.get_context("fork")) as pool:
        for outcome, curve in pool.map(partial(_trial, job), points):
            trial = optuna.trial.create_trial(
                params=outcome.point, distributions=choices, value=outcome.loss, intermediate_values=curve
            )
            study.add_trial(trial)
            outcomes.append(outcome)
    return outcomes


def _trial(job: Job, point: Point) -> tuple[Outcome, dict[int, float]]:
    curve: dict[int, float] = {}
    return train(job, point, lambda loss, step: curve.update({step: loss}), expert=True), curve


if __name__ == "__main__":
    serve(search)
