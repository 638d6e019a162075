"""What differs between systems: names, locks, code pages, the clipboard and durable saves."""

import os
import stat
import subprocess
import sys
from contextlib import contextmanager

import pytest
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

import fitscope
from fitscope.cli import main
from fitscope.export.formats import FORMATS
from fitscope.project.atomic import replacing
from tables import plain

on_windows = pytest.mark.skipif(os.name != "nt", reason="only Windows locks open files")


@contextmanager
def held_alone(path):
    import _winapi

    handle = _winapi.CreateFile(str(path), _winapi.GENERIC_READ, 0, 0, _winapi.OPEN_EXISTING, 0, 0)
    yield
    _winapi.CloseHandle(handle)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".dta"])
def test_paths_with_spaces_and_other_alphabets(tmp_path, suffix, qapp):
    (folder := tmp_path / "Мои данные 数据").mkdir()
    table, project = folder / f"πίνακας 1{suffix}", folder / "проект.fitscope"
    writer = {".csv": "to_csv", ".xlsx": "to_excel", ".parquet": "to_parquet", ".dta": "to_stata"}[suffix]
    getattr(plain(), writer)(table)
    assert main(["fit", str(table), "--target", "y", "--features", "x0", "--save", str(project)]) == 0
    assert main(["predict", str(project), str(table), "-o", str(folder / "予測.csv")]) == 0
    for ending in FORMATS if suffix == ".csv" else ():
        assert main(["export", str(project), "-o", str(folder / f"отчёт{ending}")]) == 0


@on_windows
def test_a_file_that_is_held_open_is_named_and_left_whole(tmp_path):
    (path := tmp_path / "sales.csv").write_text("x,y\n1,2\n")
    with held_alone(path):
        with pytest.raises(fitscope.InputError, match=r"sales\.csv.*another program"):
            fitscope.read_table(path)
        with pytest.raises(fitscope.InputError, match=r"sales\.csv.*another program"), replacing(path) as file:
            file.write(b"new")
    assert (path.read_text(), list(tmp_path.iterdir())) == ("x,y\n1,2\n", [path])


def test_a_legacy_code_page_loses_nothing_from_a_pipe(tmp_path):
    plain().rename(columns={"y": "価格"}).to_csv(tmp_path / "t.csv", index=False)
    command, legacy = [sys.executable, "-m", "fitscope", "fit", "t.csv", "--target"], {"PYTHONIOENCODING": "cp437"}
    found, lacking = (
        subprocess.run([*command, name], cwd=tmp_path, env=os.environ | legacy, capture_output=True)
        for name in ("価格", "値段")
    )
    assert "価格" in found.stdout.decode() and "“値段”" in lacking.stderr.decode()


def test_cells_as_excel_copies_them(user):
    cells = QMimeData()
    cells.setText('size\t"price\n(€)"\r\n1\t1,200.50\r\n2\t2,300.00\r\n3\t\r\n4\t4,100.25\r\n5\t5,050.00\r\n')
    cells.setHtml("<table><tr><td>1</td></tr></table>")
    cells.setImageData(QImage(2, 2, QImage.Format.Format_RGB32))
    QApplication.clipboard().setMimeData(cells)
    user.click("Paste cells")
    QApplication.clipboard().clear()
    assert user.session.state.table.frame.iloc[:, 1].dropna().tolist() == [1200.5, 2300, 4100.25, 5050]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems sync in other ways")
def test_the_file_and_then_its_folder_reach_the_disk(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda own: synced.append((stat.S_ISDIR(os.fstat(own).st_mode), path.exists())))
    with replacing(path := tmp_path / "new") as file:
        file.write(b"1")
    assert synced == [(False, False), (True, True)]
