"""What each tab of the browser holds, so that a reload loses nothing.

It lies in the server's memory, because a browser writes its own storage to the disk.
"""

import json
import threading
from typing import Any


class Tabs:
    def __init__(self) -> None:
        self._held: dict[str, tuple[int, str]] = {}
        self._lock = threading.Lock()

    def recall(self, tab: str) -> dict[str, Any]:
        revision, text = self._held.get(tab, (0, "{}"))
        return {"revision": revision, "state": json.loads(text)}

    def keep(self, tab: str, revision: int, state: dict[str, Any]) -> None:
        """Keep a tab's state, unless a later one has overtaken it."""
        with self._lock:
            if tab not in self._held or revision > self._held[tab][0]:
                self._held[tab] = revision, json.dumps(state)

    def uses(self, identifier: str) -> bool:
        """Whether any tab names this upload or job. A duplicated tab shares its original's."""
        with self._lock:
            return any(f'"{identifier}"' in text for _, text in self._held.values())
