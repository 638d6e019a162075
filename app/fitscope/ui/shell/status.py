"""The status bar: what was fitted, what is selected, and the progress of long work."""

import gc
import threading
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from fitscope.ui.jobs import Job, Lane
from fitscope.ui.widgets.basics import ElidedLabel, button, label

NOTICEABLE = 0.15  # seconds; shorter work shows no progress, which would only flicker


class Status(QStatusBar):
    def __init__(self, cancel: Callable[[], None]) -> None:
        super().__init__(sizeGripEnabled=False)
        self.lanes: list[Lane] = []
        self.summary, self._doing = ElidedLabel(style="muted"), label(style="muted")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMaximumWidth(160)
        self._bar.setAccessibleName("Progress")
        self.cancel = button("Cancel", "Stop this work. A forest keeps the trees that it has.", cancel, "link")
        self.setContentsMargins(8, 0, 8, 2)
        self.addWidget(self.summary, 1)
        for part in (self._doing, self._bar, self.cancel):
            self.addPermanentWidget(part)
        self.setFixedHeight(self.cancel.sizeHint().height() + 10)
        self._resting = QTimer(self, singleShot=True, interval=3000)
        self._resting.timeout.connect(self._rest)
        self._timer = QTimer(self, interval=80)
        self._timer.timeout.connect(self._poll)
        self._show(None)

    def watch(self, *lanes: Lane) -> None:
        self.lanes += lanes
        for lane in lanes:
            lane.busy_changed.connect(self._wake)

    def announce_saved(self, path: str) -> None:
        self.showMessage(f"Saved {Path(path).name}", 4000)

    def _rest(self) -> None:
        from fitscope.memory import hand_back

        threading.Thread(target=hand_back, daemon=True).start()

    def _wake(self) -> None:
        self._resting.stop()
        if not self._timer.isActive():
            self._timer.start()
        elif not any(lane.running for lane in self.lanes):
            self._show(None)

    def _poll(self) -> None:
        jobs = [lane.running for lane in self.lanes if lane.running]
        if not jobs:
            self._timer.stop()
            self._resting.start()
        elif gc.get_count()[0] > 20_000:  # the collector is off while any lane works, so do its rounds from here
            gc.collect(0)
        seen = [job for job in jobs if job.label and not job.progress.cancelled]
        self._show(next((job for job in seen if time.perf_counter() - job.started > NOTICEABLE), None))

    def _show(self, job: Job | None) -> None:
        for part in (self._doing, self._bar):
            part.setVisible(job is not None)
        self.cancel.setVisible(job is not None and not job.must_finish)
        if job is not None:
            self._doing.setText(f"{job.progress.label or job.label}…")
            self._bar.setMaximum(0 if job.progress.fraction is None else 1000)
            self._bar.setValue(round(1000 * (job.progress.fraction or 0)))
