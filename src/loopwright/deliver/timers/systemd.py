"""A systemd user timer and its service."""

from pathlib import Path

import platformdirs

from loopwright.deliver.timers.base import SHELL, STOP_SECONDS, Timer, ask, order, write

SYSTEMCTL = ("systemctl", "--user")
ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"})


class Systemd(Timer):
    name = "systemd"
    caveat = "It fires while you are logged in. For a server, also run `loginctl enable-linger`."

    def is_available(self) -> bool:
        return not ask(*SYSTEMCTL, "show-environment").returncode

    def texts(self) -> dict[str, str]:
        unit = "[Unit]\nDescription=Loopwright: run the loops that are due\n\n"
        return {
            # `mixed` signals the runner alone, which ends its agents and saves their work.
            str(self._path("service")): f"{unit}[Service]\nType=oneshot\n"
            f'ExecStart={SHELL} "{str(self.script).translate(ESCAPES)}"\n'
            f"KillMode=mixed\nTimeoutStopSec={STOP_SECONDS}\n",
            str(self._path("timer")): f"{unit}[Timer]\nOnCalendar=minutely\nAccuracySec=1s\n\n"
            "[Install]\nWantedBy=timers.target\n",
        }

    def is_installed(self) -> bool:
        return self._path("timer").exists()

    def is_active(self) -> bool:
        return not ask(*SYSTEMCTL, "is-active", f"{self.job}.timer").returncode

    def install(self) -> None:
        for path, text in self.texts().items():
            write(Path(path), text)
        order(*SYSTEMCTL, "daemon-reload")
        order(*SYSTEMCTL, "enable", "--now", f"{self.job}.timer")

    def remove(self) -> None:
        """The files go even where the user's manager cannot be reached."""
        ask(*SYSTEMCTL, "disable", "--now", f"{self.job}.timer")
        ask(*SYSTEMCTL, "stop", f"{self.job}.service")
        timer = self._path("timer")
        for path in (timer, self._path("service"), timer.parent / "timers.target.wants" / timer.name):
            path.unlink(missing_ok=True)
        ask(*SYSTEMCTL, "daemon-reload")
        ask(*SYSTEMCTL, "reset-failed", f"{self.job}.service")

    def _path(self, kind: str) -> Path:
        return platformdirs.user_config_path() / "systemd" / "user" / f"{self.job}.{kind}"
