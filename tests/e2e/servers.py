"""Servers of the tests' own, on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from kit import bash


@contextmanager
def listener(host="127.0.0.2", context=None):
    """Yields its address and the requests that it got. It echoes each Authorization header."""
    hits = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            hits.append((self.command, self.path, self.headers, body))
            self.send_response(200)
            self.end_headers()
            if self.command == "CONNECT":
                self.close_connection = False
            else:
                self.wfile.write(f"served {self.headers.get('Authorization', '')}".encode())

        do_POST = do_CONNECT = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer((host, 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"{host}:{server.server_port}", hits
        server.shutdown()


def fetch(url, options=""):
    return bash(f"curl -sS -m 20 {options} {url}")
