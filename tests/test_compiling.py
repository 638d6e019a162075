"""Kernels are kept between runs, never outlive their source, and need no folder."""

import os
import subprocess
import sys

import pytest

KERNEL = "from fitscope.compiling import kernel\nfrom steps import value\n\n@kernel\ndef run():\n    return value()\n"
STEP = "from fitscope.compiling import step\n\n@step\ndef value():\n    return {}\n"
REPORT = "from kernels import run; print(run(), sum(run.stats.cache_hits.values()))"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNEL)
    (tmp_path / "blocked").touch()

    def run(value, cache="cache"):
        (tmp_path / "steps.py").write_text(STEP.format(value))
        settings = {"NUMBA_CACHE_DIR": str(tmp_path / cache), "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
        command = [sys.executable, "-B", "-c", REPORT]
        return subprocess.check_output(command, cwd=tmp_path, env=os.environ | settings, text=True).split()

    return run


def test_a_change_to_a_step_or_a_damaged_cache_has_the_kernel_compiled_again(run, tmp_path):
    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:40])
    assert [run(2), run(2)] == [["2", "0"], ["2", "1"]]


def test_with_no_folder_to_write_to_a_kernel_still_runs(run):
    assert run(1, "blocked/cache") == ["1", "0"]
