"""Tests need no display, and never touch the settings or files of whoever runs them."""

import logging
import os
import tempfile

import numpy as np
import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if os.name == "nt":  # there, the offscreen platform finds no fonts by itself
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests themselves run side by side


def pytest_configure(config):
    home = tempfile.TemporaryDirectory(prefix="fitscope-tests-")
    config.add_cleanup(home.cleanup)
    os.environ["FITSCOPE_HOME"] = home.name


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def user(qtbot, tmp_path, monkeypatch, caplog):
    """Someone at a fresh window. A test fails if the window logs an error."""
    from driver import User

    monkeypatch.setenv("FITSCOPE_HOME", str(tmp_path / "home"))
    person = User()
    yield person
    person.leave()
    assert not [record.exc_text for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
