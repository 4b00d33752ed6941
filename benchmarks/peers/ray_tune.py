"""Ray Tune around the padded loop: one core a trial, actors reused."""

import os
import sys
import tempfile
from pathlib import Path

import psutil
import ray
from ray import tune

from benchmarks.peers.job import Job, Outcome, Point, serve


def search(job: Job) -> list[Outcome]:
    def trainable(point: Point) -> None:
        from benchmarks.peers.loop import train  # the driver has no use for torch

        outcome = train(job, point, lambda loss, step: tune.report({"loss": loss, "step": step}))
        tune.report({"loss": outcome.loss, "seconds": outcome.seconds})

    # Ray's sockets need a short path.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as scratch:
        ray.init("local", num_cpus=len(os.sched_getaffinity(0)), include_dashboard=False, _temp_dir=scratch)
        results = tune.Tuner(
            tune.with_resources(trainable, {"cpu": 1}),
            param_space={name: tune.grid_search(values) for name, values in job.axes.items()},
            tune_config=tune.TuneConfig(reuse_actors=True),
            run_config=tune.RunConfig(storage_path=str(Path("results").resolve()), verbose=0),
        ).fit()
        ray.shutdown()
    return [Outcome(result.config, result.metrics["loss"], result.metrics["seconds"]) for result in results]


if __name__ == "__main__":
    if any(stats.isup for name, stats in psutil.net_if_stats().items() if name != "lo"):
        sys.exit("A Ray head asks cloud metadata addresses, so this peer runs only with no network but lo.")
    serve(search)
