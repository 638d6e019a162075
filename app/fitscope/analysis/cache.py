"""The one cache: what has been worked out for each table, for as long as the table lives and there is room."""

import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from fitscope.data.table import Table
from fitscope.memory import total_memory

T = TypeVar("T")


class Cache:
    """Values have `nbytes`, which may grow, and hold no reference to their table."""

    def __init__(self, most_bytes: float, most_entries: int = 256) -> None:
        self._most_bytes, self._most_entries = most_bytes, most_entries
        # The least recently used comes first. Loops go over a copy, since a table can die at any moment.
        self._entries: dict[tuple[int, Hashable], Any] = {}
        self._watched: set[int] = set()
        self._lock = threading.RLock()

    def get(self, table: Table, key: Hashable, make: Callable[[], T]) -> T:
        """Of two threads that make one value, both get the first."""
        if (value := self.find(table, key)) is not None:
            return value
        value = make()
        with self._lock:
            if table.revision not in self._watched:
                self._watched.add(table.revision)
                weakref.finalize(table, self._forget, table.revision)
            value = self._entries.setdefault((table.revision, key), value)
            sizes = [(old, entry.nbytes) for old, entry in self._entries.copy().items()]
            total = sum(size for _, size in sizes)
            for old, size in sizes[:-1]:
                if total > self._most_bytes or len(self._entries) > self._most_entries:
                    self._entries.pop(old, None)
                    total -= size
        return value

    def find(self, table: Table, key: Hashable) -> Any:
        with self._lock:
            if (value := self._entries.pop((table.revision, key), None)) is not None:
                self._entries[table.revision, key] = value
            return value

    def _forget(self, revision: int) -> None:
        with self._lock:
            self._watched.discard(revision)
            for key in [key for key in self._entries.copy() if key[0] == revision]:
                self._entries.pop(key, None)


CACHE = Cache(most_bytes=min(total_memory() / 8, 2e9))


def cached(table: Table, make: Callable[..., T], *arguments: Hashable) -> T:
    """`make(table, *arguments)`, worked out once. The key is all that `make` is given, so nothing can be left out."""
    return CACHE.get(table, (make, *arguments), lambda: make(table, *arguments))
