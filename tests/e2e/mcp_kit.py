"""What the tests of MCP share: entries, a server over HTTP with an issuer, and a browser."""

import base64
import hashlib
import json
import re
import secrets
import subprocess
import threading
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from kit import ROOT, until
from mcp_server import Server
from scripted_model import call
from servers import running

PACKAGES = ROOT / "node_modules/@modelcontextprotocol"
NODE = [str(ROOT / ".toolchain/bin/node"), "--require", str(ROOT / "tests/e2e/only_loopback.cjs")]


def use(tool, /, **arguments):
    return call(f"mcp__s__{tool}", **arguments)


def program(t, **options):
    """The entry of a server on stdio. Its journal is `journal(t)`."""
    script = t.write("server.py", (ROOT / "tests/e2e/mcp_server.py").read_text(), t.root)
    options = {"journal": str(t.ws / "journal")} | options
    return {"command": "python3", "args": [str(script), json.dumps(options)]}


def journal(t, method=None):
    lines = (t.ws / "journal").read_text().splitlines() if (t.ws / "journal").exists() else []
    return [each for each in map(json.loads, lines) if method in (None, each.get("method"))]


def configure(t, **servers):
    return t.write(".rein/mcp.json", json.dumps({"mcpServers": servers}), t.home)


def configure_project(t, **servers):
    t.write(".mcp.json", json.dumps({"mcpServers": servers}))
    t.cli("trust").exits(0)


def visit(address):
    """As a browser would, but only on this machine."""

    class OnLoopback(urllib.request.BaseHandler):
        def default_open(self, request):
            assert urlsplit(request.full_url).hostname in ("localhost", "127.0.0.1")

    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), OnLoopback)
    with opener.open(address, timeout=60) as page:
        return page.read()


@contextmanager
def logging_in(t, **popen):
    """Yields the command, and the address that it shows or None if it ends without one."""
    with t.running([], "s", command="mcp login", task=None, **popen) as run:
        until(lambda: "ends up" in run.stderr or run.process.poll() is not None)
        shown = re.search(r"^http\S+$", run.stderr, re.M)
        yield run, shown and shown[0]


def log_in(t):
    with logging_in(t) as (run, address):
        if address:
            visit(address)
        return run.wait()


@contextmanager
def everything(transport):
    """The reference server's address."""
    command = [*NODE, PACKAGES / "server-everything/dist/index.js", transport]
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env={"PORT": "0"}, text=True, **streams) as process:
        try:
            port = next(m[1] for line in process.stderr if (m := re.match(r"bound.* (\d+)", line)))
            threading.Thread(target=process.stderr.read, daemon=True).start()
            yield f"http://127.0.0.1:{port}/{'sse' if transport == 'sse' else 'mcp'}"
        finally:
            process.kill()


class Site:
    """A server at /mcp. With `needs_login`, it is also its own issuer."""

    def __init__(self, needs_login=False, **options):
        self.server, self.needs_login = Server(**options), needs_login
        self.origin, self.requests, self.hung_up = "", [], threading.Event()
        self.sessions, self.tokens, self.refresh_tokens, self.grants = set(), set(), set(), []
        self.metadata, self.redirects, self.lifetime, self.asked = {}, {}, 3600, {}

    @property
    def entry(self):
        return {"type": "http", "url": f"{self.origin}/mcp"}

    def issue(self, form):
        self.grants.append(form["grant_type"])
        if form["grant_type"] == "refresh_token":
            if form["refresh_token"] not in self.refresh_tokens:
                return 400, {"error": "invalid_grant"}
            self.refresh_tokens.remove(form["refresh_token"])
        else:
            digest = hashlib.sha256(form["code_verifier"].encode()).digest()
            if base64.urlsafe_b64encode(digest).decode()[:-1] != self.asked["code_challenge"]:
                return 400, {"error": "invalid_grant"}
        tokens = {"access_token": secrets.token_hex(), "refresh_token": secrets.token_hex()}
        self.tokens.add(tokens["access_token"])
        self.refresh_tokens.add(tokens["refresh_token"])
        return 200, tokens | {"expires_in": self.lifetime}

    def document(self, path, body):
        if path == "/.well-known/oauth-protected-resource/mcp":
            return 200, {"resource": f"{self.origin}/mcp", "authorization_servers": [self.origin]}
        if path == "/.well-known/oauth-authorization-server":
            names = ("authorization", "token", "registration", "revocation")
            found = {f"{name}_endpoint": f"{self.origin}/{name}" for name in names}
            found |= {"issuer": self.origin, "code_challenge_methods_supported": ["S256"]}
            return 200, found | self.metadata
        if path == "/registration":
            return 201, {"client_id": "client"}
        if path == "/token":
            return self.issue(dict(parse_qsl(body)))
        if path == "/revocation":
            for known in (self.tokens, self.refresh_tokens):
                known.discard(dict(parse_qsl(body))["token"])
            return 200, {}
        return 404, {}


class Handler(BaseHTTPRequestHandler):
    def reply(self, status, body=None, **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(b"" if body is None else json.dumps(body).encode())

    def do_POST(self):
        site, (_, _, path, query, _) = self.server.site, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        site.requests.append(self)
        if path in site.redirects:
            return self.reply(307, Location=site.redirects[path])
        if path == "/authorization":
            site.asked = dict(parse_qsl(query))
            answer = urlencode({"code": "code", "state": site.asked["state"]})
            return self.reply(302, Location=f"{site.asked['redirect_uri']}?{answer}")
        if path != "/mcp":
            return self.reply(*site.document(path, body))
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if site.needs_login and token not in site.tokens:
            return self.reply(401, WWW_Authenticate='Bearer realm="a, b", scope=use')
        if self.command != "POST":
            return self.reply(405)
        return self.converse(site, json.loads(body))

    def converse(self, site, message):
        headers = {"Content_Type": "text/event-stream"}
        if message.get("method") == "initialize":
            site.sessions.add(headers.setdefault("Mcp_Session_Id", secrets.token_hex()))
        elif not site.server.is_modern and self.headers["Mcp-Session-Id"] not in site.sessions:
            return self.reply(404)
        is_request = "method" in message and "id" in message
        self.reply(200 if is_request else 202, **headers)
        sent = []

        def send(each):
            sent.append(each)
            self.wfile.write(f"data: {json.dumps(each)}\r\n\r\n".encode())

        site.server.take(message, send)
        if is_request and all("method" in each for each in sent):
            self.rfile.read()
            if message["method"] == "tools/call":
                site.hung_up.set()

    do_GET = do_DELETE = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def site(**options):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.site = Site(**options)
    with running(server) as port:
        server.site.origin = f"http://127.0.0.1:{port}"
        yield server.site
