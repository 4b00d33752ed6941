"""`sweep report` as people run it, on real studies."""

import json
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from pypdf import PdfReader

from sweep.cli import main

TRAIN = """
import math, random

def train(trial):
    rng = random.Random(repr((trial.seed, sorted(trial.params.items()))))
    level = 1 + (math.log2(trial.params["width"]) - 8.2) ** 2 / 20 + 0.001 * rng.gauss(0, 1)
    for step in range(1, trial.steps + 1):
        trial.log(step, val_loss=level + math.exp(-step / 3) + 0.0005 * rng.gauss(0, 1))
"""
DATA = Path(__file__).parents[3] / "shared" / "data"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        f"{step},{1 + rate + 8 / size + 1 / step},{rate},{size}"
        for rate in (0.001, 0.01)
        for size in (64, 128)
        for step in (1, 2, 3)
    ]
    Path("log.csv").write_text("\n".join(["global_step,loss,learning_rate,state_size", *rows]))


def sweep(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def written():
    return sorted(str(path) for path in Path().rglob("*") if path.suffix in (".pdf", ".png", ".svg"))


def test_each_pasted_command_does_what_it_says():
    def paste(output):
        command = output.splitlines()[-1].strip()
        assert command in PdfReader("reports/demo/report.pdf").pages[0].extract_text()
        return sweep(command.removeprefix("sweep")).stdout

    def trials():
        return json.loads(sweep("status --json").stdout)["trials"]

    Path("train.py").write_text(TRAIN)
    output = sweep(
        "run grid --study demo --function train.py:train -p width=16,32,64,128,256 --steps 12"
    ).stdout
    assert "edge of its range" in output
    output = paste(output)
    assert sorted(trial["params"]["width"] for trial in trials()) == [16, 32, 64, 128, 256, 512]
    assert "twice as long" in output
    paste(output)
    assert [trial["step"] for trial in trials()] == [24, 24, 24, 12, 12, 12]


def test_an_export_gives_the_same_findings_as_its_study():
    def findings(output):
        return output.split("\n\n")[1]

    Path("train.py").write_text(TRAIN)
    sweep("run grid --function train.py:train -p width=16,32,64,128,256 --steps 12 --no-report")
    Path("export.csv").write_text(sweep("export").stdout)
    assert findings(sweep("report export.csv").stdout) == findings(sweep("report").stdout) != ""


@pytest.mark.parametrize(
    ("options", "files"),
    [
        ("", ["reports/log/report.pdf"]),
        ("--split lr --split hidden_units", ["reports/log/learning_rate.pdf", "reports/log/state_size.pdf"]),
        ("--split lr --nested state_size --format svg", ["reports/log/learning_rate_state_size.svg"]),
        (
            "--split lr --where hidden_size=64 --out o --format png",
            ["o/learning_rate_where_state_size=64.png"],
        ),
        ("--where lr=0.01", ["reports/log/report_where_learning_rate=0.01.pdf"]),
    ],
)
def test_files_have_their_fixed_names(options, files):
    result = sweep(f"report log.csv {options}")
    assert written() == files
    assert all(file in result.stderr for file in files)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--split lr --split state_sise", "Did you mean state_size?"),
        ("--nested lr", "Add --split"),
        ("--study other", "one or the other"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_written(options, message):
    assert message in sweep(f"report log.csv {options}", status=2).stderr
    assert not written()


def test_open_hands_the_file_to_the_viewer(monkeypatch):
    opened = []
    monkeypatch.setattr(click, "launch", opened.append)
    sweep("report log.csv --split lr --open")
    assert opened == [str(Path("reports/log/learning_rate.pdf").resolve())]


@pytest.mark.skipif(not DATA.exists(), reason="needs the shared data")
def test_real_curves_get_the_findings_that_a_reader_would_see():
    output = sweep(f"report {shlex.quote(str(DATA / 'curves' / 'cmudict_gru.csv'))}").stdout
    assert "The best state_size lies at the edge" in output
    assert "still improving" in output
    assert "The best learning_rate lies" not in output


def test_a_source_leaves_the_report_of_a_study_with_its_name_alone():
    sweep("run grid --study log -p x=1,2 -- echo val_loss {x}")
    own = Path("reports/log/report.pdf").read_bytes()
    sweep("report log.csv")
    assert Path("reports/log/report.pdf").read_bytes() == own
    assert written() == ["reports/log-source/report.pdf", "reports/log/report.pdf"]
    assert "Wrote reports/log/report.pdf" in sweep("report studies/log.db").stderr


def test_a_log_of_epochs_is_drawn_against_epochs():
    Path("keras.csv").write_text("epoch,loss,val_loss\n0,2,3\n1,1,2\n")
    sweep("report keras.csv")
    text = "".join(page.extract_text() for page in PdfReader("reports/keras/report.pdf").pages)
    assert "global step" not in text
    assert "\nepoch" in text
