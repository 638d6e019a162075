import base64
import html
import json
import os
import re
import subprocess
import sys
import zlib
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue

import numpy as np
import pandas as pd
import pytest
from PySide6.QtGui import QImage

from export.projects import awkward, project_in, project_of, sales
from fitscope import InputError, __version__
from fitscope.export.contents import contents
from fitscope.export.formats import FORMATS, export
from fitscope.export.page import page
from fitscope.project.file import Project
from fitscope.project.state import State

pytestmark = pytest.mark.usefixtures("qapp")


def words_of(markup):
    return " ".join(html.unescape(re.sub(r"<style.*</style>|<[^>]*>", " ", markup, flags=re.S)).split())


def without_figures(project):
    return page(contents(project), lambda _: [], "")


def test_the_report_tells_the_whole_story(tmp_path):
    state = project_in(tmp_path / "sales.csv", model="lasso", seed=7, holdout=0.1).state.editing("leave_out", rows=[2])
    project = Project(state.pinning(state.spec, state.spec.but(model="ols")))
    export(project, tmp_path / "r.html")
    markup, result = (tmp_path / "r.html").read_text("utf-8"), project.result
    wanted = [
        "Source sales.csv",
        "71 fitted, 8 held out and 1 left out",
        "Left out row 3",
        f"{result.equation()[1]['size']:.6g} size",
        f"λ = {result.penalty:.6g}",
        "RMSE " + " ".join(f"{errors['rmse']:.4g}" for errors in result.errors.values()),
        "Baseline: the mean",
        f"fitscope {__version__}",
        "Seed 7",
        *(finding.text for finding in result.findings),
    ]
    assert [part for part in wanted if part not in words_of(markup)] == []
    figures = re.findall(r'src="data:image/png;base64,([^"]+)"', markup)
    assert len(set(figures)) == markup.count("src=") >= 8
    for figure in figures:
        image = QImage.fromData(base64.b64decode(figure))
        assert 0.01 < (np.frombuffer(image.constBits(), np.uint32) != 0xFFFFFFFF).mean() < 0.8
    bare = re.sub(r'src="[^"]+"', "", markup)
    assert not re.search(r"<script|<link|https?:|href|url\(|Drag|Click", bare) and str(tmp_path) not in bare


def test_a_sample_keeps_its_credit_and_a_forest_its_importances():
    words = words_of(without_figures(Project(State.of_sample("penguins").setting(trees=10))))
    assert all(part in words for part in ["Palmer Station", "CC0", "permutation impurity advantage", "Breiman's bound"])


def test_names_stay_text():
    markup = without_figures(project_of(awkward(), "=1+1"))
    assert "<i>" not in markup and "<r>" not in markup and markup.count("<b>") == 1
    assert all(part in words_of(markup) for part in ["Predicting =1+1", "<i>kind[<b>]", 'say "hi"', "two lines"])


def test_a_wide_model_is_cut_to_its_leading_terms():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 500))).add_prefix("x")
    markup = without_figures(project_of(frame.assign(price=frame["x444"]), model="ridge", penalty=1))
    assert len(markup) < 50_000
    assert all(part in words_of(markup) for part in ["The leading 60 of 501", "x444", "leading 30 of the 500 terms"])


@pytest.mark.qt_log_level_fail("WARNING")
def test_from_a_worker_only_figures_go_to_the_gui_thread(tmp_path):
    requests, pieces = SimpleQueue(), []

    def on_gui(work):
        requests.put((work, answer := Future()))
        return answer.result(20)

    with ThreadPoolExecutor(1) as worker:
        job = worker.submit(export, project_of(sales(), "region", "forest", trees=30), tmp_path / "r.pdf", on_gui)
        job.add_done_callback(lambda _: requests.put(None))
        for work, answer in iter(requests.get, None):
            pieces.append(work())
            answer.set_result(pieces[-1])
        job.result()
    content = (tmp_path / "r.pdf").read_bytes()
    assert content.count(b"/Subtype /Image") == len(pieces) - 1 >= 4  # one asks for the screen's resolution
    assert 2 <= len(re.findall(rb"/Type /Page\b", content)) <= 5 and b"/FontFile" in content


def test_the_command_line_needs_no_display(tmp_path):
    project_of(sales(), features=["size"]).save(tmp_path / "p.fitscope")
    bare = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}
    command = [sys.executable, "-m", "fitscope", "export", "p.fitscope", "-o", "r.pdf"]
    run = subprocess.run(command, cwd=tmp_path, env=bare, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert (tmp_path / "r.pdf").read_bytes().count(b"/Subtype /Image") >= 4


def test_only_drawing_imports_qt():
    modules = ", ".join(f"fitscope.export.{name}" for name in ("formats", "predictions", "workbook", "script"))
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'PySide6' not in sys.modules"], check=True)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_failed_export_leaves_nothing_and_says_why(suffix, tmp_path):
    project = project_in(tmp_path / "sales.csv")
    with pytest.raises(InputError, match="folder does not exist"):
        export(project, tmp_path / "gone" / f"r{suffix}")
    with pytest.raises(InputError, match="no column called"):
        export(Project(project.state.setting(features=["lost"])), tmp_path / f"r{suffix}")
    assert [path.name for path in tmp_path.iterdir()] == ["sales.csv"]


@pytest.mark.parametrize(("name", "reason"), [("sales.csv", "read from"), ("r.docx", r"\.html, \.pdf")])
def test_refused_names(name, reason, tmp_path):
    with pytest.raises(InputError, match=reason):
        export(project_in(tmp_path / "sales.csv"), tmp_path / name)


def test_a_pdf_is_laid_out_alike_on_a_screen_of_72_dpi(tmp_path):
    project_of(sales(), "region", "lasso").save(tmp_path / "p.fitscope")
    script = (
        "from PySide6.QtWidgets import QApplication; from fitscope.cli import main; "
        "QApplication(['', '-platform', 'offscreen:configfile=screen.json']); "
        "main(['export', 'p.fitscope', '-o', 'r.pdf'])"
    )
    widths = []
    for dpi in (96, 72):
        screen = {"name": "one", "width": 800, "height": 600, "logicalDpi": dpi, "logicalBaseDpi": dpi}
        (tmp_path / "screen.json").write_text(json.dumps({"screens": [screen]}))
        subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
        streams = [b"x\x9c" + own for own in (tmp_path / "r.pdf").read_bytes().split(b"stream\nx\x9c")[1:]]
        drawn = b"".join(zlib.decompressobj().decompress(own) for own in streams)
        widths.append(
            [
                float(own) * 72 / dpi
                for own in re.findall(rb"\n([\d.]{1,12}) 0 0 [-\d. ]{1,60} cm\n[^/]{0,60}/Im", drawn)
            ]
        )
    assert len(widths[0]) >= 4 and widths[1] == pytest.approx(widths[0], rel=0.01)
