"""An HTTPS page, under a certificate authority made for it."""

import json
import shutil
import ssl
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support import run

# The address that tools/isolate, and the pods' bridge, give this namespace.
ADDRESS = "192.0.2.1"
PAGE = """<!doctype html><meta charset=utf-8><input id=name><a href=/file download>File</a>
<canvas></canvas><p id=out></p>
<script>
document.querySelector("canvas").getContext("2d").fillText("🙂", 9, 9);
new Worker(URL.createObjectURL(new Blob(["new WebAssembly.Memory({initial: 1})"])));
out.textContent = `Grüße over ${location.protocol} ${(1234.5).toLocaleString()}`;
</script>"""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/octet-stream" if self.path == "/file" else "text/html")
        self.end_headers()
        self.wfile.write(PAGE.encode())

    def log_message(self, *_: object) -> None:
        pass


class HttpsSite:
    """`folder` has ca.crt, and tls.crt and tls.key for ADDRESS and any further `names`."""

    def __init__(self, *names: str) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self._certify("ca", "-subj", "/CN=Test authority")
        alternatives = ",".join([f"IP:{ADDRESS}", *(f"DNS:{name}" for name in names)])
        extensions = ["-addext", f"subjectAltName={alternatives}", "-addext", "basicConstraints=CA:FALSE"]
        self._certify("tls", "-subj", "/CN=Test site", "-CA", "ca.crt", "-CAkey", "ca.key", *extensions)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.folder / "tls.crt", self.folder / "tls.key")
        self._server = ThreadingHTTPServer((ADDRESS, 0), Handler)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        self.url = f"https://{ADDRESS}:{self._server.server_port}/"

    def _certify(self, name: str, *more: str) -> None:
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{name}.key"]
        run("openssl", "req", "-x509", *key, "-out", f"{name}.crt", *more, cwd=self.folder)

    def read_with(self, *browserd: str | Path) -> str:
        """Reads the page with a command that takes browserd's arguments. The locale needs ICU's data."""
        config = {"allowPrivateHosts": [ADDRESS], "pageCaFile": "ca.crt", "browser": {"locale": "de-DE"}}
        (self.folder / "config.json").write_text(json.dumps(config))
        return run(*browserd, "read", self.url, "--config", "config.json", "--data-dir", "data", cwd=self.folder)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
        shutil.rmtree(self.folder)
