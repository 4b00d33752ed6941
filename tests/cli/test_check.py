"""`sweep check` passes a sound setup, and catches defects planted in the data and in the model."""

import random
import re
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from click.testing import CliRunner
from pypdf import PdfReader

from sweep.cli import main
from sweep_seq2seq import network
from sweep_seq2seq.corpus.loading import load
from sweep_seq2seq.corpus.recipe import Recipe
from sweep_seq2seq.diagnostics import histograms, model
from sweep_seq2seq.diagnostics.data import check_data

_draw = random.Random(0)
SOURCES = [" ".join(_draw.choices("abcdefghijkl", k=_draw.randint(3, 8))) for _ in range(2400)]
TARGETS = [source.upper() for source in SOURCES]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(model, "WARM_STEPS", 40)
    monkeypatch.setattr(model, "FIT_STEPS", 200)
    write("pairs.tsv", SOURCES, TARGETS)


def write(name, sources, targets):
    Path(name).write_text("".join(f"{a}\t{b}\n" for a, b in zip(sources, targets, strict=False)))
    return name


def check(*options):
    """The exit status, and the verdict on each subject."""
    arguments = ["check", "--data", "pairs.tsv", "--hidden-units", "48", "--embed-size", "16", *options]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    lines = re.findall(r"(?m)^  (ok|warning|problem) +(.+?)  ", result.stdout)
    return result.exit_code, {subject: verdict for verdict, subject in lines}


@pytest.fixture
def problems(monkeypatch):
    monkeypatch.setattr(histograms, "write_histograms", lambda *_: None)

    def problems(*options):
        status, verdicts = check(*options)
        assert status == 1
        return {subject for subject, verdict in verdicts.items() if verdict == "problem"}

    return problems


def test_a_sound_setup_passes_and_gets_a_page_but_no_study():
    status, verdicts = check()
    assert (status, set(verdicts.values())) == (0, {"ok"})
    assert {"size", "initial loss", "fitting", "encoder layer 1", "output"} <= verdicts.keys()
    (page,) = PdfReader("reports/pairs/check.pdf").pages
    assert "decoder attention" in page.extract_text()
    assert not Path("studies").exists()


def test_a_language_model_can_be_checked():
    Path("text.txt").write_text("\n".join(SOURCES))
    status, verdicts = check("--data", "text.txt", "--task", "lm", "--batch-size", "8")
    assert (status, verdicts["fitting"]) == (0, "ok")


def test_an_axis_takes_one_value():
    result = CliRunner().invoke(main, ["check", "--lr", "0.1,0.2"])
    assert result.exit_code == 2
    assert "--learning-rate has several values" in result.stderr


def test_a_wild_learning_rate_is_caught(problems):
    assert {"fitting", "training", "decoder layer 1"} <= problems("--lr", "5")


def test_overflow_is_caught_and_still_drawn():
    status, verdicts = check("--lr", "1e6", "--optimizer", "sgd", "--grad-clip", "0", "--weight-decay", "10")
    assert (status, verdicts["training"], verdicts["output"]) == (1, "problem", "problem")
    assert "not finite" in PdfReader("reports/pairs/check.pdf").pages[0].extract_text()


def test_a_learning_rate_that_does_nothing_is_caught(problems):
    assert problems("--lr", "1e-7") == {"fitting"}


def test_weights_that_start_too_large_are_caught(problems, monkeypatch):
    monkeypatch.setattr(
        network, "_uniform", lambda *shape, fan_in: torch.nn.Parameter(20 * torch.randn(shape))
    )
    assert {"initial loss", "decoder embedding"} <= problems()


def test_an_encoder_that_is_cut_off_is_caught(problems, monkeypatch):
    forward = network.Encoder.forward

    def forget(*arguments):
        context = forward(*arguments)
        return replace(context, states=[0 * state for state in context.states])

    monkeypatch.setattr(network.Encoder, "forward", forget)
    assert problems("--attention", "none") == {"fitting", "encoder embedding", "encoder layer 1"}


@pytest.mark.parametrize(
    ("sources", "targets", "options", "expected"),
    [
        (SOURCES, TARGETS[:1200] + TARGETS[1201:], {}, {"alignment": "problem"}),
        (SOURCES, SOURCES[1:], {}, {}),  # dialogue: each reply is the next source
        (SOURCES, ["CC-BY 2.0"] * 2400, {}, {"pairs": "problem"}),
        (SOURCES, SOURCES, {}, {"pairs": "warning"}),
        (SOURCES, TARGETS, {"val_data": "pairs.tsv"}, {"leakage": "problem"}),
        (SOURCES, TARGETS, {"vocab_size": 4}, {"unknown tokens": "problem"}),
        (SOURCES, TARGETS, {"max_len": 3}, {"lengths": "problem"}),
        (SOURCES[:100], TARGETS, {}, {"size": "warning"}),
    ],
)
def test_defects_of_the_data_are_caught(sources, targets, options, expected):
    findings = check_data(load(Recipe.of(data=write("planted.tsv", sources, targets), **options)))
    assert {one.subject: one.verdict for one in findings if one.verdict != "ok"} == expected


@pytest.mark.parametrize(("size", "advised"), [(20, True), (0, False)])
def test_a_larger_vocabulary_is_advised_only_where_it_would_hold_more(size, advised):
    unique = [f"word{n} again" for n in range(200)]
    loaded = load(Recipe.of(data=write("rare.tsv", unique, unique), vocab_size=size))
    (unknown,) = (finding for finding in check_data(loaded) if finding.subject == "unknown tokens")
    assert ("--vocab-size" in unknown.text) == advised
