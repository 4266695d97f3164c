"""A real PostgreSQL and a real Temporal server on loopback, and workers that share no folder."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.postgres import free_port, is_listening
from support.project import TOOL_PATH, wait_for


class PostgresServer:
    def __init__(self, folder):
        self.folder, self.port, self._databases = folder, free_port(), 0
        self._become = []
        if os.getuid() == 0:  # the server refuses to run as root
            shutil.chown(folder, "nobody")
            self._become = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        self._run("initdb", "--no-sync", "--username=app", "--auth=trust", "--encoding=UTF8", "--no-locale", "data")

    def start(self):
        self._run("pg_ctl", "start", "--wait", "-D", "data", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k ''")

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "-D", "data", "--mode", "immediate")

    def new_database(self):
        import psycopg

        self._databases += 1
        address = f"postgresql://app@127.0.0.1:{self.port}"
        with psycopg.connect(f"{address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE journal{self._databases}")
        return f"{address}/journal{self._databases}"

    def _run(self, *argv):
        subprocess.run(
            [*self._become, *argv], cwd=self.folder, env={"PATH": TOOL_PATH}, check=True, stdout=subprocess.DEVNULL
        )


class TemporalServer:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.env = {"PATH": TOOL_PATH, "HOME": str(folder), "TEMPORAL_VERSION_CHECK_DISABLED": "1"}

    def start(self):
        how = ["--headless", "--ip", "127.0.0.1", "--port", str(self.port), "--db-filename", "temporal.db"]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                ["temporal", "server", "start-dev", *how], cwd=self.folder, env=self.env, stdout=log, stderr=log
            )
        wait_for(
            lambda: (
                is_listening(self.port)
                and not self.ask("operator", "namespace", "describe", "-n", "default").returncode
            )
        )

    def stop(self):
        self.process.kill()
        self.process.wait()

    def ask(self, *args):
        return subprocess.run(
            ["temporal", *args, "--address", self.address], env=self.env, capture_output=True, text=True
        )


@contextmanager
def serving(kind):
    with tempfile.TemporaryDirectory(prefix="fleet-") as folder:
        server = kind(Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()


class Worker:
    def __init__(self, user, name, slots=2):
        self.home, self.log = user.root / f"worker-{name}", user.root / f"worker-{name}.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "loopwright", "worker", "--slots", str(slots)],
                cwd=user.home,
                env=user.env | {"LOOPWRIGHT_HOME": str(self.home)},
                stdout=log,
                stderr=log,
            )
        user.started.append(self.process)

    def wait_until(self, text):
        wait_for(lambda: text in self.log.read_text() or self.process.poll() is not None)
        assert text in self.log.read_text(), self.log.read_text()
        return self

    def drain(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(60) == 0 and "Traceback" not in self.log.read_text(), self.log.read_text()


def join(project, postgres, temporal):
    """Give the project a bare remote, and its user a fleet. Returns the remote."""
    remote = project.user.root / "origin.git"
    project.git("init", "-q", "--bare", "--template=", "-b", "main", str(remote))
    project.git("remote", "add", "origin", str(remote))
    project.git("push", "-q", "-u", "origin", "main")
    project.user.env |= {"LOOPWRIGHT_DATABASE_URL": postgres.new_database(), "TEMPORAL_ADDRESS": temporal.address}
    return remote
