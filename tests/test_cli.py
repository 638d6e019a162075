"""The command line."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import fitscope
from fitscope.cli import main
from fitscope_resources import samples
from tables import mixed, plain


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    mixed().to_csv("shops.csv", index=False)

    def command(line, status=0):
        assert main(line.split()) == status
        printed = capsys.readouterr()
        assert not (printed.out if status else printed.err)
        return printed.err if status else printed.out

    return command


def test_describe(run):
    described = json.loads(run("describe shops.csv --json"))
    assert described["rows"] == 120
    assert described["columns"][3] == {"name": "shop", "kind": "category", "missing": 2}
    assert "How this file was read" in run("describe shops.csv")


@pytest.mark.parametrize(
    ("line", "options"),
    [
        (
            "--model lasso --penalty 1se --features x0,x1",
            {"model": "lasso", "penalty": "1se", "features": ["x0", "x1"]},
        ),
        ("--model ridge --penalty 0.5 --folds loo", {"model": "ridge", "penalty": 0.5, "folds": "loo"}),
        ("--model OLS --degree 2 --no-intercept --folds 5", {"degree": 2, "intercept": False, "folds": 5}),
        ("--model forest --trees 20 --max-depth 3", {"model": "forest", "trees": 20, "max_depth": 3}),
    ],
)
def test_fit_prints_what_python_gives(run, line, options):
    wanted = fitscope.fit(fitscope.read_table("shops.csv"), "y", **options)
    assert json.loads(run(f"fit shops.csv --target Y {line} --json")) == wanted.to_dict()
    assert run(f"fit shops.csv --target y {line}").startswith(wanted.title)


def test_save_predict_and_export(run, tmp_path):
    run("fit shops.csv --target y --model ols --save p.fitscope")
    assert "RMSE" in run("predict p.fitscope shops.csv -o out.csv")
    wanted = fitscope.fit(mixed(), "y").predict(mixed()).prediction
    assert pd.read_csv("out.csv").prediction.to_numpy() == pytest.approx(wanted.to_numpy(), nan_ok=True)
    run("export p.fitscope -o out.py")
    assert "fitscope.fit" in (tmp_path / "out.py").read_text(encoding="utf-8")
    assert "not written" in run("predict p.fitscope shops.csv -o shops.csv", 2)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fit nothing.csv --target y", "nothing.csv"),
        ("fit shops.csv --target z", "no column called “z”"),
        ("fit shops.csv --target shop --model ols", "Use logistic regression or a forest"),
        ("fit shops.csv --model svm", "model must be"),
        ("fit shops.csv --degree two", "degree must be a whole number"),
        ("fit shops.csv --save shops.csv", "End the name with .fitscope"),
        ("predict shops.csv shops.csv -o out.csv", "not a fitscope project"),
        ("fitt shops.csv", "not a command"),
    ],
)
def test_a_refusal_is_one_message_and_status_2(run, line, words):
    message = run(line, 2)
    assert words in message
    assert message.count("\n") == 1


def test_an_ambiguous_column_is_refused_only_if_it_is_used(run):
    days = [
        f"{day:02}/{month:02}/2020" for day, month in zip([3, 1, 9, 4, 11, 2] * 20, [2, 8, 1, 12, 6] * 24, strict=True)
    ]
    mixed().assign(day=days).to_csv("doubt.csv", index=False)
    assert "--date-order" in run("fit doubt.csv --target y", 2)
    assert "day" in run("fit doubt.csv --target y --date-order day-first")
    assert run("fit doubt.csv --target y --features x0")


def test_no_command_overwrites_a_table(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for folder in ("data/2024", "work/fits"):
        Path(folder).mkdir(parents=True)
    for name in ("data/2024/sales.csv", "renamed.csv", "new.csv"):
        plain().to_csv(name, index=False)
    project = "work/fits/p.fitscope"
    assert main(["fit", "data/2024/sales.csv", "--target", "y", "--save", project]) == 0
    plain().assign(later=1).to_csv("data/2024/sales.csv", index=False)
    before = {path: path.read_bytes() for path in Path().rglob("*.csv")}
    for table in ("data/2024/sales.csv", "renamed.csv"):
        assert main(["predict", project, "new.csv", "-o", table]) == main(["export", project, "-o", table]) == 2
        assert main(["fit", "new.csv", "--target", "y", "--save", table]) == 2
    assert {path: path.read_bytes() for path in before} == before
    assert capsys.readouterr().err.count("not written") == 4
    for _ in range(2):  # its own output it does replace, whatever that is called
        assert main(["predict", project, "new.csv", "-o", "work/sales.csv"]) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full")
@pytest.mark.parametrize("words", [["--help"], ["describe", str(samples()["diabetes"].path)]], ids=["help", "describe"])
def test_output_that_cannot_be_written_gives_no_traceback(words):
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    run = partial(subprocess.run, [sys.executable, "-m", "fitscope", *words], env=buffered, stderr=subprocess.PIPE)
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed, open("/dev/full", "wb") as full:
        piped, stored = run(stdout=closed), run(stdout=full)
    assert (piped.returncode, piped.stderr) == (0, b"")
    assert (stored.returncode, stored.stderr) == (
        2,
        b"fitscope: Could not write the output: no space left on device.\n",
    )
