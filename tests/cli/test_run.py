import os
import pty
import subprocess
import sys

import pytest
from pypdf import PdfReader

from sweep.cli import COMMANDS
from tests.lab import FUNCTION


def test_a_grid_on_real_text_ends_in_a_leaderboard_and_pdfs(lab):
    result = lab.sweep("run grid --hidden-units 8,16 --lr 0.001,0.03 --embed-size 8 --steps 20 --gpus none")
    assert result.stdout.split()[:3] == ["rank", "trial", "val_loss"]
    assert "\x1b" not in result.stdout + result.stderr
    assert lab.trials()[0]["params"]["learning_rate"] == 0.03
    lab.sweep("report --split lr --nested state_size")
    for name in ("report", "learning_rate_hidden_units"):
        pages = PdfReader(lab.folder / f"reports/cmudict/{name}.pdf").pages
        assert "0.03" in pages[0].extract_text()


def test_a_dry_run_lists_the_points_and_writes_nothing(lab):
    lab.write_pairs()
    rows = lab.sweep(
        "run grid --data pairs.tsv --lr log:1e-4..1e-1:4 --layers 1,2 --dry-run"
    ).stdout.splitlines()
    assert [row.split() for row in rows[:2]] == [
        ["learning_rate", "num_layers", "seed", "state"],
        ["0.0001", "1", "0", "new"],
    ]
    assert len(rows) == 9
    assert os.listdir(lab.folder) == ["pairs.tsv"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("run grid --dropout 1.5", "--dropout 1.5 is out of range"),
        ("run grid --hiden-units 8", "--hidden-units"),
        ("run grid -p lern_rate=1", "Did you mean learning_rate"),
        ("run grid --lr 0.1 -p learning_rate=1", "given twice"),
        ("run grid --hidden-units 64, 128", "no spaces"),
        ("run gird", "Did you mean grid"),
        ("run grid --steps 0", "--steps 0 is out of range"),
        ("run grid --max-time soon", "30m"),
        ("run grid --study ../up", "not a usable name"),
        ("run grid --data missing.tsv", "missing.tsv"),
        ("stats", "Did you mean status"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(lab, line, words):
    assert words in lab.sweep(line, status=2).stderr
    assert os.listdir(lab.folder) == []


@pytest.mark.parametrize("command", ["status", "best", "export", "report"])
def test_with_no_study_there_is_nothing_to_show(lab, command):
    assert "sweep run" in lab.sweep(command, status=1).stderr


def test_a_terminal_shows_each_running_trial_and_the_best_so_far(lab):
    lab.write("train.py", FUNCTION)
    screen, terminal = pty.openpty()
    arguments = ["run", "grid", "-p", "mode=hang,[red]ok", "--function", "train.py:train", "--no-report"]
    run = subprocess.Popen(
        [sys.executable, "-m", "sweep", *arguments, "--workers", "2", "--gpus", "none", "--max-time", "60"],
        cwd=lab.folder,
        env={**lab.env, "TERM": "xterm"},
        stderr=terminal,
        stdout=subprocess.DEVNULL,
    )
    os.close(terminal)
    shown = b""
    while b"1 of 2 trials done" not in shown:
        shown += os.read(screen, 4096)
    os.close(screen)  # as when the window is closed
    run.terminate()
    assert run.wait() == 130
    assert b"best val_loss 0.2500" in shown and b"mode=hang" in shown and b"mode=[red]ok" in shown


def test_help_imports_nothing_heavy():
    program = f"""
import sys
from sweep.cli import main
for command in [[], *[[name] for name in {list(COMMANDS)}]]:
    main([*command, "--help"], standalone_mode=False)
heavy = {{"torch", "numpy", "pandas", "matplotlib", "optuna", "sqlalchemy", "rich", "ray"}}
sys.exit(", ".join(heavy & set(sys.modules)) or 0)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
