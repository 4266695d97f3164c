"""Registries of npm and Python packages on a loopback port."""

import base64
import hashlib
import html
import io
import json
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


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
    def publish(self, name, version, code="", tag="latest", at=None, **fields):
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
        listing = {"name": name, "dist-tags": {}, "versions": {}} | json.loads(self.files.get(f"/{name}", "{}"))
        listing["versions"][version] = manifest | {"dist": dist}
        listing["dist-tags"][tag] = version
        if at:
            listing.setdefault("time", {})[version] = at
        self.files |= {path: packed, f"/{name}": json.dumps(listing).encode()}


class PythonIndex(Shelf):
    def publish(self, name, version, is_yanked=False, python=">=3", at=None):
        """The package holds its `VERSION`. With `at` it is listed as JSON, since pip reads times only there."""
        info, file, packed = f"{name}-{version}.dist-info", f"{name}-{version}-py3-none-any.whl", io.BytesIO()
        content = {
            f"{name}.py": f"VERSION = {version!r}\n",
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nRequires-Python: {python}\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        }
        content[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in (*content, f"{info}/RECORD"))
        with zipfile.ZipFile(packed, "w") as wheel:
            for path, text in content.items():
                wheel.writestr(path, text)
        about = f'data-requires-python="{html.escape(python)}"' + ' data-yanked=""' * is_yanked
        link = f'<a href="/{file}#sha256={hashlib.sha256(packed.getvalue()).hexdigest()}" {about}>{file}</a>\n'
        page = self.files.get(f"/{name}/", b"<!DOCTYPE html>\n") + link.encode()
        if at:
            entry = {"filename": file, "url": f"/{file}", "hashes": {}, "upload-time": at}
            files = [*json.loads(self.files.get(f"/{name}/", "{}")).get("files", ()), entry]
            page = json.dumps({"meta": {"api-version": "1.1"}, "name": name, "files": files}).encode()
        self.files |= {f"/{file}": packed.getvalue(), f"/{name}/": page}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        shelf = self.server
        shelf.asked.append(self.path)
        may = not shelf.token or self.headers.get("Authorization") == f"Bearer {shelf.token}"
        body = shelf.files.get(unquote(self.path)) if may else None
        self.send_response(200 if body else 404 if may else 401)
        kind = "application/octet-stream" if "." in self.path else "application/json"
        page = "application/vnd.pypi.simple.v1+json" if (body or b"").startswith(b"{") else "text/html"
        self.send_header("Content-Type", page if self.path.endswith("/") else kind)
        self.send_header("Content-Length", str(len(body or b"{}")))
        self.end_headers()
        self.wfile.write((body or b"{}") * (self.command == "GET"))

    do_HEAD = do_GET

    def log_message(self, *_):
        pass
