"""The set-up script, with the commands that it would run written down and not run."""

import io
import re
import tomllib
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import start
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


@pytest.fixture
def commands(tmp_path, monkeypatch):
    given = []

    def call(command, **_):
        given.append(" ".join(map(str, command)))
        return 0

    (tmp_path / "pyproject.toml").write_text("one")
    (tmp_path / ".venv").mkdir()
    monkeypatch.setattr(start, "ROOT", tmp_path)
    monkeypatch.setattr(start, "subprocess", SimpleNamespace(call=call))
    monkeypatch.setattr(start, "shutil", SimpleNamespace(which=lambda name: name))
    monkeypatch.setattr(start, "environment", lambda folder: "python")
    monkeypatch.setattr(start, "missing_packages", lambda *_, **__: [])
    return given


def installs(commands):
    return [command.split()[-1] for command in commands if "pip install" in command]


def test_sets_up_again_only_when_the_project_changed(commands):
    start.main([])
    start.main(["my table.csv"])
    assert installs(commands) == ["."]
    assert commands[-1] == "python -m fitscope my table.csv"
    (start.ROOT / "pyproject.toml").write_text("two")
    start.main([])
    assert installs(commands) == [".", "."]


def test_the_tests_add_their_tools_once(commands):
    for arguments in ([], ["--test"], [], ["--test", "-k", "lasso"]):
        start.main(arguments)
    assert installs(commands) == [".", ".[test]"]
    assert commands[-1] == "python -m pytest -n auto -k lasso"


def test_a_failed_set_up_is_tried_again(commands, monkeypatch):
    with monkeypatch.context() as broken, pytest.raises(SystemExit, match="pip install"):
        broken.setattr(start.subprocess, "call", lambda *_, **__: 1)
        start.main([])
    start.main([])
    assert installs(commands) == ["."]


def test_root_installs_without_asking(commands, monkeypatch):
    monkeypatch.setattr(start, "is_root", lambda: True)
    start.install_system_packages(["libgl1"])
    assert re.fullmatch("apt-get install .* libgl1", commands[-1])


@pytest.mark.parametrize(
    ("terminal", "answer", "agreed"), [(True, "y", True), (True, "", False), (True, "no", False), (False, "y", False)]
)
def test_sudo_needs_a_yes_at_a_terminal(commands, monkeypatch, capsys, terminal, answer, agreed):
    keyboard = type("Keyboard", (io.StringIO,), {"isatty": lambda _: terminal})
    monkeypatch.setattr("sys.stdin", keyboard(answer + "\n"))
    monkeypatch.setattr(start, "is_root", lambda: False)
    if agreed:
        start.install_system_packages(["libgl1"])
        assert re.fullmatch("sudo apt-get install .* libgl1", commands[-1])
    else:
        with pytest.raises(SystemExit):
            start.install_system_packages(["libgl1"])
        assert not commands
    assert re.search("sudo apt-get install .* libgl1", capsys.readouterr().err)


def test_the_pins_are_exact_and_meet_the_requirements():
    pins = [Requirement(line) for line in start.PINS.read_text().splitlines() if not line.startswith("#")]
    assert all(re.fullmatch(r"==[\w.]+", str(pin.specifier)) for pin in pins)
    project = tomllib.loads((start.ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    for needed in map(Requirement, project["project"]["dependencies"] + project["build-system"]["requires"]):
        own = [pin for pin in pins if pin.name == canonicalize_name(needed.name)]
        own = [pin for pin in own if not needed.marker or pin.marker.evaluate({"sys_platform": "win32"})]
        versions = [str(pin.specifier)[2:] for pin in own]
        assert versions and all(version in needed.specifier for version in versions), f"renew the pin of {needed}"


@pytest.mark.parametrize(
    ("system", "machine", "version", "works"),
    [
        ("linux", "x86_64", "2.34", True), ("linux", "x86_64", "2.31", False), ("linux", "x86_64", "", False),
        ("linux", "aarch64", "2.36", False), ("linux", "aarch64", "2.41", True), ("darwin", "x86_64", "15.1", False),
        ("darwin", "arm64", "13.6", False), ("darwin", "arm64", "14.0", True), ("win32", "arm64", "10.0.22631", False),
        ("win32", "amd64", "10.0.19045", True),
    ],
)  # fmt: skip
def test_a_system_with_no_libraries_is_told_so_before_anything_runs(
    commands, monkeypatch, system, machine, version, works
):
    answers = {"machine": machine, "version": version, "mac_ver": (version,), "libc_ver": ("glibc", version)}
    monkeypatch.setattr(start, "platform", SimpleNamespace(**{k: lambda v=v: v for k, v in answers.items()}))
    monkeypatch.setattr(start, "sys", SimpleNamespace(platform=system, stderr=None))
    monkeypatch.setattr(start, "sysconfig", SimpleNamespace(get_platform=lambda: f"win-{machine}"))
    with nullcontext() if works else pytest.raises(SystemExit, match="libraries need"):
        start.main([])
    assert bool(commands) == works
