"""What tests of standing loops need: loop files, a clock that they set, and a webhook that they read."""

import json
import threading
import time
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Loaded by each `loopwright` process. The product reads the wall clock only through time.time().
SHIFTED_CLOCK = """
import pathlib, time
real, offset = time.time, pathlib.Path(__file__).with_name("offset")
time.time = lambda: real() + float(offset.read_text())
"""


def loop_file(project, name, instruction="Do it.", **keys):
    """Write `.loops/NAME.md`. Its agents may write to `user.spy`."""
    keys = {"sandbox": {"write": [str(project.user.spy)]}} | keys
    front = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in keys.items())
    project.write({f".loops/{name}.md": f"---\n{front}---\n{instruction}\n"})


class Clock:
    """Once it is made, it is the wall clock of this user's commands, running ones too."""

    def __init__(self, user):
        self.folder = user.root / "clock"
        self.folder.mkdir()
        (self.folder / "sitecustomize.py").write_text(SHIFTED_CLOCK)
        self.set(time.time())
        user.env["PYTHONPATH"] = str(self.folder)

    def set(self, when):
        """`when` is Unix time, or text such as `2031-01-06 07:00+09:00`."""
        target = datetime.fromisoformat(when).timestamp() if isinstance(when, str) else when
        (self.folder / "draft").write_text(str(target - time.time()))
        (self.folder / "draft").replace(self.folder / "offset")
        return target


class Webhook:
    """Collects what is posted to `url`, which is Apprise's form for plain JSON. Set `status` to make it fail."""

    def __init__(self):
        self.received, self.status = [], 200
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                if hook.status == 200:
                    hook.received.append(body)
                self.send_response(hook.status)
                self.end_headers()

            def log_message(self, *args):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"json://127.0.0.1:{self.server.server_port}/hook"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exc):
        self.server.shutdown()
        self.server.server_close()
