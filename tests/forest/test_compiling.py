import os

from fitscope.forest.compiling import _drop_stale_kernels


def test_kernels_older_than_any_source_file_are_compiled_again(tmp_path):
    (tmp_path / "__pycache__").mkdir()
    for name, time in (("__pycache__/old.nbi", 100), ("step.py", 200), ("__pycache__/new.nbi", 300)):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (time, time))
    _drop_stale_kernels(tmp_path)
    assert [path.name for path in (tmp_path / "__pycache__").iterdir()] == ["new.nbi"]
