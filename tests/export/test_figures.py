import re
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

from export.projects import awkward, project_of, sales
from fitscope import InputError
from fitscope.export.cells import as_cells
from fitscope.export.chart_table import chart_numbers
from fitscope.export.figures import Labels, figure_image, labels_of, save_figure
from fitscope.plots.catalogue import every_plot_of
from fitscope.plots.chart import Axis, Chart, Panel
from fitscope.plots.general.fit import fit_plot
from fitscope.plots.marks import Band, Bars, Line, Points
from fitscope.plots.plot import Cost, Scene
from fitscope.plots.theme import LIGHT
from fitscope.project.view import Tab

pytestmark = pytest.mark.usefixtures("qapp")

LABELS = Labels('<b>"A" & =1+1', "across <i>", "up")
BEYOND = Chart([Panel(Axis("x", 0, 1), Axis("y", 0, 1), [Bars(0.5, 3, -2, 0.5, colour="second")])])


def pixels(image):
    image = image.convertToFormat(QImage.Format.Format_RGB32)
    return np.frombuffer(image.constBits(), np.uint32).reshape(image.height(), -1).copy()


def extent(image):
    """Of the bar, as shares of the figure: top, bottom, left and right."""
    rows, columns = np.nonzero(pixels(image) == LIGHT.colour("second").rgb())
    return np.array([rows.min(), rows.max(), columns.min(), columns.max()]) / np.repeat(pixels(image).shape, 2)


def scene_of(project):
    return Scene(project.state, project.view, project.result)


def test_a_png_is_white_and_at_print_resolution(tmp_path):
    save_figure(BEYOND, LABELS, tmp_path / "f.png", size=(480, 288))
    image = QImage(str(tmp_path / "f.png"))
    assert (image.width(), image.height(), round(image.dotsPerMeterX() * 0.0254)) == (1500, 900, 300)
    assert (pixels(image)[[0, -1]] == QColor("white").rgb()).all()
    np.testing.assert_allclose(extent(image), [0.5, 0.85, 0.54, 0.96], atol=0.05)


def test_an_svg_is_the_same_picture_in_shapes_and_text(tmp_path):
    save_figure(BEYOND, LABELS, tmp_path / "f.svg")
    root = ElementTree.parse(tmp_path / "f.svg").getroot()
    words = " ".join("".join(text.itertext()) for text in root.findall(".//{*}text"))
    assert all(label in words for label in vars(LABELS).values())
    assert root.find(".//{*}clipPath") is not None and root.find(".//{*}image") is None
    image = QImage(640, 440, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        QSvgRenderer(str(tmp_path / "f.svg")).render(painter)
    corner = [0, 2]  # Qt's own renderer does not clip
    np.testing.assert_allclose(extent(image)[corner], extent(figure_image(BEYOND, LABELS))[corner], atol=0.01)


def test_a_pdf_is_one_page_of_shapes_and_text(tmp_path):
    save_figure(BEYOND, LABELS, tmp_path / "f.pdf", size=(480, 288))
    content = (tmp_path / "f.pdf").read_bytes()
    assert [float(side) for side in re.search(rb"MediaBox \[0 0 (\S+) (\S+)\]", content).groups()] == [360, 216]
    assert b"/Subtype /Image" not in content
    drawn = b"".join(
        zlib.decompress(s) for s in re.findall(rb"FlateDecode\s*>>\s*stream\n(.*?)endstream", content, re.S)
    )
    colours = {
        tuple(round(255 * float(c)) for c in rgb) for rgb in re.findall(rb"([\d.]+) ([\d.]+) ([\d.]+) scn", drawn)
    }
    assert LIGHT.colour("second").getRgb()[:3] in colours
    assert drawn.count(b"Tj") > len(LABELS.title)


def test_labels_start_as_the_charts_own_and_can_be_changed():
    chart = fit_plot.chart(scene_of(project_of(sales(), features=["size"])))
    labels = labels_of(fit_plot, chart)
    assert labels == Labels(fit_plot.title, "size", "price")
    before, after = (
        pixels(figure_image(chart, each, dpi=96)) for each in (labels, Labels(fit_plot.title, "area", "price"))
    )
    assert np.nonzero(before != after)[0].min() > 0.9 * len(before)


def test_no_widget_or_file_is_left_behind(tmp_path):
    before = len(QApplication.allWidgets())
    figure_image(Chart([], message="Nothing to show"), Labels(), dpi=48)
    with pytest.raises(InputError, match=r"\.png, \.svg or \.pdf"):
        save_figure(BEYOND, LABELS, tmp_path / "f.jpg")
    assert len(QApplication.allWidgets()) <= before and not list(tmp_path.iterdir())


def test_the_numbers_behind_marks():
    days, y = np.array([0.0, 1.0]), np.array([2.0, 3.0])
    marks = [
        Points(days, y, np.array([4, 9]), np.array([1, 0]), name="rows"),
        Line(days, np.array([y, [np.nan, 7]]), names=["a", "=b"]),
        Band(days[:1], y[:1], y[1:], name="band"),
    ]
    chart = Chart([Panel(Axis("day", 0, 1, "date"), Axis("", 0, 9), marks)], keys=[("no", 0), ("yes", 1)])
    assert as_cells(chart_numbers(chart)).replace("\t", ",").splitlines() == [
        "series,mark,row,x: day,y,y_to,class",
        "rows,points,5,1970-01-01,2,,yes",
        "rows,points,10,1970-01-02,3,,no",
        "a,line,,1970-01-01,2,,",
        "a,line,,1970-01-02,3,,",
        "'=b,line,,1970-01-02,7,,",
        "band,band,,1970-01-01,2,3,",
    ]


@pytest.mark.parametrize(("target", "model"), [("=1+1", "ols"), ("=1+1", "lasso"), ("<i>kind", "forest")])
def test_every_plot_has_numbers(target, model):
    scene = scene_of(project_of(awkward(), target, model, trees=30))
    for plot in [
        *every_plot_of(Tab.FIT, scene),
        *(p for p in every_plot_of(Tab.DIAGNOSTICS, scene) if p.cost is not Cost.SLOW),
    ]:
        chart = plot.chart(scene)
        numbers = chart_numbers(chart)
        assert bool(len(numbers)) == bool(chart.panels), plot.key
        assert numbers.columns.is_unique and as_cells(numbers)


def test_control_characters_leave_an_svg_well_formed(tmp_path):
    project = project_of(sales().assign(**{"ar\x01ea\x1b": np.arange(80.0) % 7}), features=["ar\x01ea\x1b"])
    chart = fit_plot.chart(Scene(project.state, project.view, project.result))
    save_figure(chart, Labels("a\x0b\ufffeb", "", "y\x02"), tmp_path / "fit.svg")
    assert ElementTree.parse(tmp_path / "fit.svg").getroot().findtext("{*}title").startswith("a")
