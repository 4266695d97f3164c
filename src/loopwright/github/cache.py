"""What passes and processes share on disk: replies with their ETags, and when a rate limit ends."""

import hashlib
import json
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

KEPT_SECONDS = 14 * 86400


class Cache:
    """Only ever a saving: an entry that cannot be read or written is one more request."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: str) -> Any:
        with suppress(OSError, ValueError):
            return json.loads(self._file(key).read_bytes())
        return None

    def put(self, key: str, value: Any) -> None:
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self.folder, delete=False) as draft:
                json.dump(value, draft)
            Path(draft.name).replace(self._file(key))

    def prune(self) -> None:
        with suppress(OSError):
            for file in self.folder.iterdir():
                if file.stat().st_mtime < time.time() - KEPT_SECONDS:
                    file.unlink()

    def _file(self, key: str) -> Path:
        return self.folder / hashlib.sha256(key.encode()).hexdigest()[:32]
