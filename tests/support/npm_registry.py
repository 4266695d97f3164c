"""A registry of npm packages on a loopback port."""

import base64
import hashlib
import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            tar.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


class Shelf(ThreadingHTTPServer):
    """Serves `files` by path. With a `token`, only to those who show it."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.asked, self.token = {}, [], None
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class NpmRegistry(Shelf):
    def publish(self, name, version, code="", **fields):
        """The package exports its `version`, and whatever `code` adds."""
        manifest = {"name": name, "version": version, **fields}
        source = f"exports.version = '{version}';\n{code}\n"
        packed = archive({"package/package.json": json.dumps(manifest), "package/index.js": source})
        path = f"/{name}/-/{name}-{version}.tgz"
        dist = {
            "tarball": self.url + path,
            "shasum": hashlib.sha1(packed).hexdigest(),
            "integrity": "sha512-" + base64.b64encode(hashlib.sha512(packed).digest()).decode(),
        }
        versions = json.loads(self.files.get(f"/{name}", "{}")).get("versions", {})
        versions[version] = manifest | {"dist": dist}
        listing = {"name": name, "dist-tags": {"latest": version}, "versions": versions}
        self.files |= {path: packed, f"/{name}": json.dumps(listing).encode()}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        shelf = self.server
        shelf.asked.append(self.path)
        may = not shelf.token or self.headers.get("Authorization") == f"Bearer {shelf.token}"
        body = shelf.files.get(self.path) if may else None
        self.send_response(200 if body else 404 if may else 401)
        self.send_header("Content-Type", "application/octet-stream" if "." in self.path else "application/json")
        self.send_header("Content-Length", str(len(body or b"{}")))
        self.end_headers()
        self.wfile.write(body or b"{}")

    def log_message(self, *_):
        pass
