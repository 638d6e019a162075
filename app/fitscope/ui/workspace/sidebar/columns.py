"""Choosing the features, under the target."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPen
from PySide6.QtWidgets import (
    QLineEdit,
    QListView,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from fitscope.abridging import Boilerplate
from fitscope.analysis.plot_data.columns import Profile
from fitscope.analysis.structure import default_features, reasons_left_out
from fitscope.data.kinds import Kind
from fitscope.data.roles.features import MOSTLY_MISSING
from fitscope.data.shapes import shapes_in
from fitscope.plots.drawing.painting import elided
from fitscope.plots.plot import boilerplate_in
from fitscope.ui.flow.feeds import PROFILES
from fitscope.ui.flow.session import Session
from fitscope.ui.look import look
from fitscope.ui.widgets.basics import button, column, describe, label, row, tooltip
from fitscope.ui.widgets.listing import Align, Index, Role
from fitscope.ui.widgets.sparkline import paint_bars, summary_of
from fitscope.ui.workspace.sidebar.shapes import Terms, shape_menu, word_for
from fitscope.ui.workspace.sidebar.target import Target

SIGNS = {Kind.NUMBER: "#", Kind.CATEGORY: "A", Kind.DATE: "D", Kind.TEXT: "T"}


class FeatureModel(QStringListModel):
    """Qt holds the names, so that laying out 20,000 of them calls no Python."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.search = session, ""
        self.names: list[str] = []
        self.kinds: Mapping[str, Kind] = {}
        self.ticked: set[str] = set()
        self._shaping: object = None
        self.profiles: Mapping[str, Profile] = {}

    def refresh(self) -> None:
        table, spec = self._session.state.table, self._session.state.spec
        names = [name for name in table.names if name != spec.target and self.search in name.casefold()]
        ticked = set(default_features(table, spec.effective) if spec.features is None else spec.features)
        coded = [
            shape.column for shape in shapes_in(spec.terms) if shape.form == "category" and shape.column in table.kinds
        ]
        kinds = table.kinds | dict.fromkeys(coded, Kind.CATEGORY) if coded else table.kinds
        was, self._shaping = self._shaping, (shaping := (spec.terms, spec.model))
        if names != self.names:
            self.names, self.ticked, self.kinds = names, ticked, kinds
            self.setStringList(names)
        elif (ticked, kinds, shaping) != (self.ticked, self.kinds, was):
            self.ticked, self.kinds = ticked, kinds
            self.dataChanged.emit(self.index(0), self.index(len(names) - 1))

    @property
    def chosen(self) -> list[str]:
        return [name for name in self._session.state.table.names if name in self.ticked]

    @property
    def boilerplate(self) -> Boilerplate:
        return boilerplate_in(self._session.state.table)

    def word(self, name: str) -> str:
        """For its shape."""
        table, spec = self._session.state.table, self._session.state.spec
        kind = table.kinds.get(name, Kind.TEXT)
        return (
            word_for(spec.terms, name, kind, spec.uses("degree"))
            if name in self.ticked and kind is not Kind.TEXT
            else ""
        )

    def tick(self, names: list[str], on: bool) -> None:
        ticked = self.ticked | set(names) if on else self.ticked - set(names)
        self._session.set(features=[name for name in self._session.state.table.names if name in ticked])

    def flags(self, _: Index) -> Qt.ItemFlag:
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsUserCheckable | Qt.ItemFlag.ItemIsSelectable

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        name = self.names[index.row()]
        if role == Role.CheckStateRole:
            return Qt.CheckState.Checked if name in self.ticked else Qt.CheckState.Unchecked
        if role == Role.ToolTipRole:
            return tooltip(summary_of(name, self.profiles.get(name)))
        return name if role == Role.DisplayRole else None

    def setData(self, index: Index, value: Any, role: int = Role.CheckStateRole) -> bool:
        self.tick([self.names[index.row()]], Qt.CheckState(value) == Qt.CheckState.Checked)
        return True


class _Feature(QStyledItemDelegate):
    """A tick, the kind, the name and a histogram, or else the shape. A click anywhere but on the shape ticks it."""

    shaping = Signal(QPoint)

    def __init__(self, features: FeatureModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._features = features

    def sizeHint(self, option: QStyleOptionViewItem, _: Index) -> QSize:
        return QSize(60, option.fontMetrics.height() + 8)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        features, theme, rect = self._features, look().theme, QRectF(option.rect)
        name, text_height = features.names[index.row()], option.fontMetrics.height()
        ticked, profile = name in features.ticked, features.profiles.get(name)
        if option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus):
            painter.fillRect(rect, theme.colour("wash"))
        box = QRectF(
            rect.left() + 4.5, int(rect.center().y() - text_height / 2) + 1.5, text_height - 2, text_height - 2
        )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(theme.colour("accent" if ticked else "muted"))
        painter.setBrush(theme.colour("accent" if ticked else "card"))
        painter.drawRoundedRect(box, 3, 3)
        if ticked:
            painter.setPen(QPen(theme.colour("on_accent"), 1.8))
            corners = ((0.22, 0.52), (0.43, 0.73), (0.78, 0.3))
            painter.drawPolyline([box.topLeft() + QPointF(x, y) * box.width() for x, y in corners])
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(theme.colour("muted"))
        sign = QRectF(box.right() + 2, rect.top(), text_height + 2, rect.height())
        painter.drawText(sign, Align.AlignCenter, SIGNS[features.kinds[name]])
        text = rect.adjusted(2 * text_height + 9, 0, -64, 0)
        painter.setPen(theme.colour("text" if ticked else "muted"))
        painter.drawText(text, Align.AlignVCenter, elided(option.fontMetrics, name, text.width(), features.boilerplate))
        is_active = option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus)
        word, place = features.word(name), QRectF(rect.right() - 62, rect.top(), 60, rect.height())
        if word and (is_active or word not in ("line", "labels", "number") or not profile):
            painter.setPen(theme.colour("accent"))
            painter.drawText(place, Align.AlignVCenter | Align.AlignRight | Qt.TextFlag.TextDontClip, f"{word} ▾")
            return
        if profile:
            paint_bars(painter, place.adjusted(4, 4, -14, -4), profile.bars)
        painter.setPen(theme.colour("muted"))
        painter.drawText(place, Align.AlignVCenter | Align.AlignRight, "▾" if word else "")

    def editorEvent(self, event: QEvent, model: Any, option: QStyleOptionViewItem, index: Index) -> bool:
        if not isinstance(event, QMouseEvent):
            return super().editorEvent(event, model, option, index)
        pressed = event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)
        if pressed and event.button() == Qt.MouseButton.LeftButton:
            name = self._features.names[index.row()]
            if self._features.word(name) and event.position().x() > option.rect.right() - 62:
                self.shaping.emit(QPoint(option.rect.right() - 62, option.rect.bottom() - 1))
            else:
                self._features.tick([name], name not in self._features.ticked)
        return pressed


class Columns(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        features = FeatureModel(session)
        self._session, self.features = session, features
        self._target = Target(session)
        self._search = QLineEdit(placeholderText="search…", clearButtonEnabled=True)
        describe(self._search, "Search the features", "List only the columns whose name contains this.")
        self._list = view = QListView(uniformItemSizes=True)
        view.setMouseTracking(True)
        view.setMinimumHeight(70)
        view.setObjectName("features")
        view.setAccessibleName("Features")
        view.setModel(self.features)
        view.setItemDelegate(rows := _Feature(self.features, self))
        view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        for signal in (rows.shaping, view.customContextMenuRequested):
            signal.connect(self._shape)
        self._terms = Terms(session)
        view.setLayoutMode(QListView.LayoutMode.Batched)  # laying out each row waits for the GIL
        view.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        heading = label("From", "title")
        heading.setMinimumWidth(self._target.heading.minimumWidth() + 4)
        every = button(
            "all", "Tick every column listed, except those that cannot predict, and the group.", self._tick_all, "link"
        )
        none = button("none", "Untick every column listed.", lambda: features.tick(features.names, False), "link")
        self.setLayout(
            column(self._target, row(heading, self._search, every, none, spacing=2), self._list, self._terms)
        )
        self._terms.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._search.textChanged.connect(self._narrow)
        session.follow(PROFILES, self._show_profiles)

    def refresh(self) -> None:
        self._target.refresh()
        self.features.refresh()
        self._terms.refresh(self.features.chosen if self._session.state.spec.terms else [])

    def _shape(self, at: QPoint) -> None:
        features, index = self.features, self._list.indexAt(at)
        if index.isValid() and features.word(name := features.names[index.row()]):
            shape_menu(self._session, name, features.chosen, self).popup(self._list.viewport().mapToGlobal(at))

    def _tick_all(self) -> None:
        state, features = self._session.state, self.features
        barred = {
            name for name, why in reasons_left_out(state.table, state.spec.effective).items() if why != MOSTLY_MISSING
        }
        barred |= {name for name in features.names if features.kinds[name] is Kind.TEXT}
        features.tick([name for name in features.names if name not in barred], True)

    def _narrow(self, text: str) -> None:
        self.features.search = text.strip().casefold()
        self.features.refresh()

    def _show_profiles(self, value: object) -> None:
        self.features.profiles = value if isinstance(value, dict) else {}
        self._list.viewport().update()
        if value is None:  # another table
            self._search.clear()
            self._list.scrollToTop()
