"""The light and dark looks, which follow the system unless the user has chosen, and the size of text."""

from functools import cache
from string import Template

from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QFont, QPalette
from PySide6.QtWidgets import QApplication

from fitscope.plots.theme import DARK, LIGHT
from fitscope.ui import preferences
from fitscope_resources import ICON

SCHEMES = {"system": "Follow the &system", "light": "&Light", "dark": "&Dark"}
ROLES = {
    "Window": "window", "WindowText": "text", "Base": "field", "AlternateBase": "grid", "Text": "text",
    "Button": "field", "ButtonText": "text", "Highlight": "accent", "Accent": "accent", "HighlightedText": "on_accent",
    "ToolTipBase": "card", "ToolTipText": "text", "PlaceholderText": "muted", "Link": "accent", "Mid": "border",
    "Light": "card", "Midlight": "grid", "Dark": "border",
}  # fmt: skip
SHEET = Template("""
#card { background: $card; border: 1px solid $border; border-radius: 8px; }
#veil { background: $card; color: $muted; border: 1px solid $border; border-radius: 8px; }
#notice { background: $notice; border: 1px solid $border; border-radius: 8px; }
#plain, #plain > QWidget > QWidget { background: transparent; border: none; }
#title { font-weight: 600; }
#headline { font-size: ${large}pt; font-weight: 600; }
#answer { font-size: ${lead}pt; }
#brand { font-size: ${huge}pt; font-weight: 600; }
#muted { color: $muted; }
QToolTip { background: $card; color: $text; border: 1px solid $border; padding: 4px; }
QSplitter::handle { background: transparent; }
QStatusBar::item { border: none; }
QPushButton { background: $field; border: 1px solid $border; border-radius: 6px; padding: 4px 9px; }
QPushButton:hover, QPushButton:focus { border-color: $accent; }
QPushButton:pressed { background: $wash; }
QPushButton:checked, #primary { background: $accent; color: $on_accent; border-color: $accent; }
QPushButton:checked:focus, #primary:focus { border-color: $text; }
QPushButton:disabled, #primary:disabled { background: $window; color: $absent; border-color: $border; }
QPushButton#guess { padding: 2px 14px; text-align: left; }
QPushButton#segment { padding: 5px 2px; }
QPushButton#link { background: transparent; border: 1px solid transparent; color: $accent; padding: 1px 4px; }
QPushButton#remedy { background: transparent; border: 1px solid transparent; color: $accent; padding: 0;
                     text-align: left; }
QPushButton#link:hover, QPushButton#remedy:hover { background: $wash; }
QPushButton#link:focus, QPushButton#remedy:focus { background: $wash; border-color: $accent; }
QPushButton#link:disabled { color: $absent; }
QPushButton#sample { background: $card; border-radius: 10px; }
QPushButton#section { background: transparent; border: 1px solid transparent; color: $text; font-weight: 600;
                      text-align: left; padding: 3px 0; }
QPushButton#section:focus { color: $accent; border-color: $accent; }
QComboBox, QSpinBox, QLineEdit { background: $field; border: 1px solid $border; border-radius: 5px; padding: 2px 4px; }
QComboBox:hover, QComboBox:focus, QSpinBox:focus, QLineEdit:focus { border-color: $accent; }
QComboBox { combobox-popup: 0; padding: 3px 0 3px 6px; }
QComboBox QListView { border: 1px solid $border; }
QComboBox::drop-down, QSpinBox::up-button, QSpinBox::down-button { border: none; width: 16px; }
QComboBox::down-arrow, QSpinBox::down-arrow { image: url("$icons/down.svg"); width: 9px; height: 9px; }
QSpinBox::up-arrow { image: url("$icons/up.svg"); width: 9px; height: 9px; }
QCheckBox::indicator { width: 12px; height: 12px; border: 1px solid $muted; border-radius: 3px; background: $card; }
QCheckBox::indicator:checked { background: $accent; border-color: $accent; image: url("$icons/tick-$shade.svg"); }
QCheckBox:focus { color: $accent; background: $wash; }
QAbstractScrollArea::corner { background: transparent; }
QTabWidget::pane { border: none; }
QTabBar::tab { background: transparent; color: $muted; padding: 6px 13px; margin-bottom: 5px;
               border-bottom: 2px solid transparent; }
QTabBar::tab:hover { color: $text; }
QTabBar::tab:focus { background: $wash; }
QTabBar::tab:selected { color: $accent; border-bottom-color: $accent; }
QTableView, QListView { background: $card; border: 1px solid transparent; gridline-color: $grid; outline: none;
                        selection-background-color: $wash; selection-color: $text; }
QTableView:focus, QListView#features:focus { border-color: $accent; }
QHeaderView { background: $card; }
QHeaderView::section, QTableCornerButton::section { background: $card; color: $muted; border: none; padding: 2px 5px; }
QHeaderView::section:horizontal { border-bottom: 1px solid $border; }
QProgressBar { background: $border; border: none; border-radius: 3px; max-height: 6px; }
QProgressBar::chunk { background: $accent; border-radius: 3px; }
QScrollBar { background: transparent; border: none; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: $absent; border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 28px; }
QScrollBar::handle:horizontal { min-width: 28px; }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
QSlider { min-height: 20px; }
QSlider::groove:horizontal { height: 4px; background: $border; border-radius: 2px; }
QSlider::sub-page:horizontal { background: $accent; border-radius: 2px; }
QSlider::handle:horizontal { background: $accent; width: 14px; margin: -5px 0; border-radius: 7px; }
QSlider::handle:horizontal:focus { background: $text; }
QSlider::handle:horizontal:disabled, QSlider::sub-page:horizontal:disabled { background: $absent; }
""")


class Look(QObject):
    changed = Signal()

    def __init__(self, app: QApplication) -> None:
        super().__init__(app)
        self._app, self._font = app, QFont(app.font())
        self.scheme, self.zoom = str(preferences.settings().value("scheme", "system")), 1.0
        app.setStyle("Fusion")
        app.styleHints().colorSchemeChanged.connect(self._apply)
        self._apply()

    def set_scheme(self, scheme: str) -> None:
        self.scheme = scheme
        preferences.settings().setValue("scheme", scheme)
        self._apply()

    def set_zoom(self, zoom: float) -> None:
        self.zoom = min(max(zoom, 0.8), 2.0)
        self._apply()

    def _apply(self) -> None:
        hints = self._app.styleHints()
        with QSignalBlocker(hints):  # for title bars and native menus
            hints.setColorScheme(Qt.ColorScheme[{"light": "Light", "dark": "Dark"}.get(self.scheme, "Unknown")])
        system_is_dark = hints.colorScheme() == Qt.ColorScheme.Dark
        self.theme = DARK if self.scheme == "dark" or (self.scheme != "light" and system_is_dark) else LIGHT
        palette = QPalette(self.theme.colour("field"), self.theme.colour("window"))
        for role, colour in ROLES.items():
            palette.setColor(QPalette.ColorRole[role], self.theme.colour(colour))
            if colour == "text":
                palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], self.theme.colour("absent"))
        font, size = QFont(self._font), self._font.pointSizeF() * self.zoom
        font.setPointSizeF(size)
        self._app.setPalette(palette)
        self._app.setFont(font)
        details = {"icons": ICON.parent.as_posix(), "shade": "dark" if self.theme is DARK else "light"}
        details |= {"lead": f"{1.1 * size:.1f}", "large": f"{1.6 * size:.1f}", "huge": f"{3 * size:.1f}"}
        self._app.setStyleSheet(SHEET.substitute(self.theme.roles, **details))
        self.changed.emit()


@cache
def look() -> Look:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    return Look(app)
