"""Figures are painted on the GUI thread. From a worker, `on_gui(work)` must run `work` there and return its result."""

from collections.abc import Callable
from typing import Any

OnGui = Callable[[Callable[[], Any]], Any]


def directly(work: Callable[[], Any]) -> Any:
    return work()
