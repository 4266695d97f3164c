"""Other machines' runs, read from the state branch while pages are being asked for."""

import math
import threading
import time
from pathlib import Path

from loopwright.api import refreshing

EVERY = 60


class News:
    def __init__(self, checkout: Path) -> None:
        self.checkout, self.warning = checkout, ""
        self._asked = -math.inf

    def read(self) -> None:
        self._asked = time.time()
        self.warning = refreshing.refresh(self.checkout)

    def read_soon(self) -> None:
        """The page in hand does not wait for the network. It shows the news when it next refreshes itself."""
        if abs(time.time() - self._asked) > EVERY:
            self._asked = time.time()
            threading.Thread(target=self.read, daemon=True).start()
