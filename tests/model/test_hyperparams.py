import subprocess
import sys

import pytest

from sweep import SweepError
from sweep_seq2seq.hyperparams import PARAMS, SPACES, cost, gpu_bytes, resolve

SIZES = {"source_vocab": 900, "target_vocab": 8000, "source_length": 12, "target_length": 14}


def test_resolving_fills_every_axis_within_its_limits_and_only_once():
    whole = resolve({}, "seq2seq")
    assert list(whole) == [param.name for param in PARAMS]
    assert all(param.allows(whole[param.name]) for param in PARAMS if param.type in ("int", "float"))
    assert resolve(whole, "seq2seq") == whole


def test_each_optimizer_has_its_own_learning_rate_unless_one_is_given():
    rules = ("adam", "adagrad", "sgd")
    assert len({resolve({"optimizer": rule}, "lm")["learning_rate"] for rule in rules}) == 3
    assert resolve({"optimizer": "sgd", "learning_rate": 0.7}, "lm")["learning_rate"] == 0.7


@pytest.mark.parametrize(
    ("task", "base", "idle"),
    [
        ("seq2seq", {}, {"conv_padding": "full"}),
        ("seq2seq", {"kernel_width": 1}, {"conv_padding": "valid"}),
        ("seq2seq", {}, {"num_sampled": 8000}),
        ("lm", {}, {"attention": "dot", "bidirectional": True, "kernel_width": 3, "conv_padding": "full"}),
    ],
)
def test_an_axis_with_no_effect_makes_no_new_point(task, base, idle):
    assert resolve({**base, **idle}, task, 8000) == resolve(base, task, 8000)


def test_a_model_too_large_for_any_machine_is_refused():
    with pytest.raises(SweepError, match="--hidden-units 8192 with --num-layers 16"):
        resolve({"hidden_units": 8192, "num_layers": 16}, "seq2seq")


@pytest.mark.parametrize("estimate", [cost, gpu_bytes])
@pytest.mark.parametrize("larger", [{"hidden_units": 512}, {"num_layers": 3}, {"batch_size": 256}])
def test_estimates_grow_with_the_model(estimate, larger):
    assert estimate(resolve(larger, "seq2seq"), **SIZES) > estimate(resolve({}, "seq2seq"), **SIZES)


def test_default_spaces_cover_the_five_main_axes():
    assert all(list(space) == [param.name for param in PARAMS[:5]] for space in SPACES.values())


def test_the_table_imports_nothing_heavy():
    code = "import sys, sweep_seq2seq.hyperparams; sys.exit(bool({'torch', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
