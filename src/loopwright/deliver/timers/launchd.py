"""A launchd agent in the user's login session, where the keychain is open."""

import os
import plistlib
from pathlib import Path

from loopwright.deliver.timers.base import SHELL, STOP_SECONDS, Timer, ask, order, write

DOMAIN = f"gui/{os.getuid()}"


class Launchd(Timer):
    name = "launchd"
    caveat = "It fires while you are logged in."

    @property
    def path(self) -> Path:
        return Path.home() / "Library" / "LaunchAgents" / f"{self.job}.plist"

    def is_available(self) -> bool:
        return not ask("launchctl", "print", DOMAIN).returncode

    def texts(self) -> dict[str, str]:
        job = {"Label": self.job, "ProgramArguments": [SHELL, str(self.script)]}
        return {str(self.path): plistlib.dumps(job | {"StartInterval": 60, "ExitTimeOut": STOP_SECONDS}).decode()}

    def is_installed(self) -> bool:
        return self.path.exists()

    def is_active(self) -> bool:
        return not ask("launchctl", "print", f"{DOMAIN}/{self.job}").returncode

    def install(self) -> None:
        text = self.texts()[str(self.path)]
        if self.is_installed() and self.path.read_text("utf-8") == text and self.is_active():
            return  # loading it again would end a pass that is under way
        self.remove()
        write(self.path, text)
        order("launchctl", "bootstrap", DOMAIN, str(self.path))

    def remove(self) -> None:
        ask("launchctl", "bootout", f"{DOMAIN}/{self.job}")
        self.path.unlink(missing_ok=True)
