"""The parts of the executable that need no build. Its own self-test covers the rest."""

import shutil
import sys
from importlib import metadata
from pathlib import Path

import build
import desktop
import launch
import notices
import numpy as np
import pandas as pd
import processors
import pytest
import ziamath

from fitscope_resources import samples


@pytest.mark.parametrize(
    ("machine", "found", "shipped", "chosen"),
    [
        ("x86_64", ["X86_V3", "X86_V4"], ["x86-64-v2", "x86-64-v3"], "x86-64-v3"),
        ("x86_64", ["X86_V3"], ["x86-64-v2", "x86-64-v3", "x86-64-v4"], "x86-64-v3"),
        ("AMD64", [], ["x86-64-v2", "x86-64-v3"], "x86-64-v2"),
        ("x86_64", ["X86_V3"], ["x86-64-v2"], "x86-64-v2"),
        ("arm64", ["ASIMDHP"], ["generic"], "generic"),
    ],
)
def test_the_kernels_suit_the_processor(tmp_path, monkeypatch, machine, found, shipped, chosen):
    monkeypatch.setattr("platform.machine", lambda: machine)
    monkeypatch.setattr(np, "show_config", lambda mode: {"SIMD Extensions": {"found": found} if found else {}})
    for level in shipped:
        (tmp_path / level).mkdir()
    assert processors.best_level(tmp_path) == chosen


@pytest.mark.skipif(sys.platform != "linux", reason="other desktops have no such files")
def test_the_desktop_entry_comes_and_goes(tmp_path, monkeypatch):
    folder, home = tmp_path / "my $5 100% apps", tmp_path / "data"
    shutil.copytree(Path(desktop.__file__).with_name("share"), folder / "share")
    monkeypatch.setenv("XDG_DATA_HOME", str(home))
    assert desktop.main(folder / "fitscope", installing=True) == 0
    entry = (home / "applications/fitscope.desktop").read_text()
    assert f'Exec="{tmp_path}/my \\\\$5 100%% apps/fitscope" %f' in entry
    assert (home / "mime/packages/fitscope.xml").is_file()
    assert desktop.main(folder / "fitscope", installing=False) == 0
    assert not list(home.rglob("fitscope.*"))


def test_an_executable_over_the_limit_fails_the_build(tmp_path, monkeypatch):
    monkeypatch.setattr(build, "MOST_BYTES", 10)
    (tmp_path / "program").write_bytes(bytes(10))
    assert build.checked_size(tmp_path) == 10
    (tmp_path / "library").write_bytes(bytes(1))
    with pytest.raises(SystemExit, match="the limit is"):
        build.checked_size(tmp_path)


def test_the_notices_name_what_is_inside_and_nothing_else():
    text = notices.notices([np.__file__])
    assert f"numpy {np.__version__}" in text and "NumPy Developers" in text
    assert all(sample.source in text and sample.terms in text for sample in samples().values())
    assert f"pytest {pytest.__version__}" not in text


def test_the_notices_hold_every_licence_file_the_fonts_and_what_qt_requires():
    font = next(Path(ziamath.__file__).parent.rglob("*.ttf"))
    text = notices.notices([np.__file__, pd.__file__, str(font)])
    for library in ("numpy", "pandas"):
        files = [file for file in metadata.files(library) if "licenses" in file.parts]
        assert len(files) > 10 and all(file.read_text(encoding="utf-8").strip() in text for file in files)
    wanted = ("STIX Fonts Project", "SIL OPEN FONT LICENSE", "GNU LESSER GENERAL PUBLIC", "HarfBuzz", "download.qt.io")
    assert all(words in text for words in wanted)


def test_help_lists_the_executables_own_options(capsys, monkeypatch):
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.setattr(launch, "_do_without_opengl", lambda: None)
    with pytest.raises(SystemExit):
        launch.main(["--help"])
    printed = capsys.readouterr().out
    assert all(option in printed for option in ("--install", "--uninstall", "--self-test", "predict"))
