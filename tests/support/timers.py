"""Stand-ins for `crontab`, `systemctl` and `launchctl`, first on a user's PATH, and the command that each would run."""

import plistlib
import re
import shlex
import subprocess

FAKES = {
    "crontab": """case $1 in
-l) [ -e "$S/unreadable" ] && { echo "Permission denied" >&2; exit 1; }
    cat "$S/crontab" 2>/dev/null || { echo "no crontab for test" >&2; exit 1; };;
-r) rm "$S/crontab";;
-) cat > "$S/crontab";;
esac""",
    "systemctl": """case $2 in
enable) touch "$S/active";; disable) rm "$S/active";; is-active) test -e "$S/active";;
esac""",
    "launchctl": """case $1:$2 in
bootstrap:*) test ! -e "$S/active" && touch "$S/active";; bootout:*) rm "$S/active";;
print:gui/*/*) test -e "$S/active";;
esac""",
}
PROGRAMS = {"cron": "crontab", "systemd": "systemctl", "launchd": "launchctl"}


class System:
    """A machine on which only this scheduler answers."""

    def __init__(self, user, scheduler):
        self.user, self.scheduler, self.folder = user, scheduler, user.root / "system"
        self.folder.mkdir()
        self.crontab = self.folder / "crontab"
        for program, script in FAKES.items():
            body = script if program == PROGRAMS[scheduler] else "exit 1"
            (user.bin / program).write_text(f"#!/bin/sh\nS={shlex.quote(str(self.folder))}\n{body}\n")
            (user.bin / program).chmod(0o755)

    def command(self):
        if self.scheduler == "launchd":
            (plist,) = self.user.home.glob("Library/LaunchAgents/*")
            return plistlib.loads(plist.read_bytes())["ProgramArguments"]
        if self.scheduler == "systemd":
            (unit,) = self.user.home.glob(".config/systemd/user/*.service")
            line = re.search("ExecStart=(.*)", unit.read_text())[1]
            return shlex.split(re.sub(r"([%$])(.)", lambda found: found[1] * (found[1] == found[2]), line))
        (line,) = [line for line in self.crontab.read_text().splitlines() if "loopwright-" in line]
        return ["/bin/sh", "-c", re.split(r"(?<!\\)%", line.split(maxsplit=5)[5])[0].replace(r"\%", "%")]

    def tick(self, **env):
        """As the scheduler does: with an empty environment, from another folder."""
        done = subprocess.run(self.command(), env=env, cwd="/", capture_output=True, text=True, timeout=300)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", ""), self.log.read_text()

    @property
    def log(self):
        return next(self.user.root.rglob("schedules/*/log"))


def env_file(user, **values):
    path = user.home / ".config/loopwright/env"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{name}={value}\n" for name, value in values.items()))
    path.chmod(0o600)
