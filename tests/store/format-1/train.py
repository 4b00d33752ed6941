import math
import time


def train(trial):
    x, mode = trial.params["x"], trial.params["mode"]
    if mode == "raise":
        raise ValueError("a bad value")
    for step in range(1, trial.steps + 1):
        loss = math.nan if mode == "nan" and step == 2 else x + 1 / step + trial.seed / 100
        trial.log(step, val_loss=loss, train_loss=1 / step)
    if mode == "wait":
        time.sleep(600)
