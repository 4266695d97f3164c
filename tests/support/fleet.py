"""A real PostgreSQL and a real Temporal server on loopback, and workers that share no folder."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psycopg

from support.postgres import free_port, is_listening
from support.project import TOOL_PATH, wait_for

PASSWORD, API_KEY = "Journal-Passw0rd", "Temporal-Api-Key-1"
PATIENCE = 300


class Tied(subprocess.Popen):
    """A process that gets the signal `ending` when this one ends, even by `kill -9`, which closes its pipe."""

    def __init__(self, argv, ending="KILL", **how):
        script = f'exec 3<&0; (read -r _ <&3; kill -s {ending} 0) >&- 2>&- & exec "$@" 3<&- </dev/null'
        super().__init__(["sh", "-c", script, "tied", *argv], stdin=subprocess.PIPE, start_new_session=True, **how)

    def wait(self, timeout=None):
        code = super().wait(timeout)
        self.stdin.close()
        return code

    def end(self):
        self.stdin.close()
        self.wait()


class PostgresServer:
    def __init__(self, folder):
        self.folder, self.port, self._databases = folder, free_port(), 0
        self._become = []
        (folder / "password").write_text(PASSWORD)
        if os.getuid() == 0:  # the server refuses to run as root
            shutil.chown(folder, "nobody")
            self._become = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
        login = ("--username=app", "--auth=scram-sha-256", "--pwfile=password")
        self._where = {"cwd": folder, "env": {"PATH": TOOL_PATH}}
        argv = [*self._become, "initdb", "--no-sync", *login, "--encoding=UTF8", "--no-locale", "data"]
        subprocess.run(argv, **self._where, check=True, stdout=subprocess.DEVNULL)
        self.address = f"postgresql://app:{PASSWORD}@127.0.0.1:{self.port}"

    def start(self):
        argv = [*self._become, "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        with (self.folder / "log").open("a") as log:
            self.process = Tied(argv, "QUIT", **self._where, stdout=log, stderr=log)
        wait_for(self._answers, PATIENCE)

    def stop(self):
        """As in a crash."""
        self.process.end()

    def new_database(self):
        self._databases += 1
        sql(f"{self.address}/postgres", f"CREATE DATABASE journal{self._databases}")
        return f"{self.address}/journal{self._databases}"

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(psycopg.OperationalError):
            return sql(f"{self.address}/postgres", "SELECT 1")


class TemporalServer:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.env = {"PATH": TOOL_PATH, "HOME": str(folder), "TEMPORAL_VERSION_CHECK_DISABLED": "1"}

    def start(self):
        how = ["--headless", "--ip", "127.0.0.1", "--port", str(self.port), "--db-filename", "temporal.db"]
        with (self.folder / "log").open("a") as log:
            self.process = Tied(
                ["temporal", "server", "start-dev", *how], cwd=self.folder, env=self.env, stdout=log, stderr=log
            )
        wait_for(lambda: is_listening(self.port), PATIENCE)
        wait_for(lambda: not self.ask("operator", "namespace", "describe", "-n", "default").returncode, PATIENCE)

    def stop(self):
        self.process.end()

    def ask(self, *args):
        return subprocess.run(
            ["temporal", *args, "--address", self.address], env=self.env, capture_output=True, text=True
        )


@contextmanager
def serving(kind):
    with tempfile.TemporaryDirectory(prefix="fleet-") as folder:
        server = kind(Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.stop()


def sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []


@contextmanager
def behind_tls(temporal):
    """Yield the variables that reach Temporal through a proxy which demands TLS and an API key."""
    key, certificate = temporal.folder / "key.pem", temporal.folder / "certificate.pem"
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"]
    subject += ["-addext", "basicConstraints=critical,CA:FALSE"]
    made = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key, "-out", certificate]
    subprocess.run(["openssl", "req", "-x509", *subject, *made], check=True, capture_output=True)
    argv = ["node", Path(__file__).with_name("tls_proxy.cjs"), key, certificate, API_KEY, temporal.address]
    with Tied(argv, env={"PATH": TOOL_PATH}, stdout=subprocess.PIPE) as proxy:
        try:
            yield {
                "TEMPORAL_ADDRESS": f"127.0.0.1:{int(proxy.stdout.readline())}",
                "TEMPORAL_API_KEY": API_KEY,
                "TEMPORAL_TLS_SERVER_CA_CERT_PATH": str(certificate),
            }
        finally:
            proxy.kill()


@contextmanager
def collecting_spans():
    """Yield the address of an OTLP collector, and the list that it fills."""
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    spans = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["content-length"])))
            spans.extend(span for each in sent.resource_spans for scope in each.scope_spans for span in scope.spans)
            self.send_response(200)
            self.end_headers()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", spans
        finally:
            server.shutdown()


class Worker:
    NAME = "$(pwd | grep -o 'worker-[a-z]' | tail -1 | cut -c8-)"
    """Shell text with which an agent finds out whose it is."""

    def __init__(self, user, name, slots=1, env=None):
        self.name, self.home, self.log = name, user.root / f"worker-{name}", user.root / f"worker-{name}.log"
        with self.log.open("w") as log:
            self.process = Tied(
                [sys.executable, "-P", "-m", "loopwright", "worker", "--slots", str(slots)],
                cwd=user.home,
                env=user.env | (env or {}) | {"LOOPWRIGHT_HOME": str(self.home)},
                stdout=log,
                stderr=log,
            )
        user.started.append(self.process)

    def wait_until(self, text):
        wait_for(lambda: text in self.log.read_text() or self.process.poll() is not None, 120)
        assert text in self.log.read_text(), self.log.read_text()
        return self

    def signal(self, number=signal.SIGTERM):
        self.process.send_signal(number)

    def wait_for_end(self):
        assert self.process.wait(120) == 0 and "Traceback" not in self.log.read_text(), self.log.read_text()


def start_workers(user, names, slots=1, env=None):
    return [worker.wait_until("Ready") for worker in [Worker(user, name, slots, env) for name in names]]


def drain(workers):
    for worker in workers:
        worker.signal()
    for worker in workers:
        worker.wait_for_end()


def add_remote(project):
    remote = project.user.root / f"{project.path.name}.git"
    project.git("init", "-q", "--bare", "--template=", "-b", "main", str(remote))
    project.git("-C", str(remote), "config", "core.logAllRefUpdates", "true")
    project.git("remote", "add", "origin", str(remote))
    project.git("push", "-q", "-u", "origin", "main")
    return remote
