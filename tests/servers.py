"""Real servers on loopback, which tests start, kill and start again."""

import getpass
import json
import ssl
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from cameras import certificate
from support import free_port, listening, program, wait_until

PASSWORD = "s3cr3t-Pw"


class Process:
    def __init__(self, command, port=None):
        self.command, self.port, self.process = list(map(str, command)), port, None

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        if self.port:
            wait_until(lambda: listening(self.port))
        return self

    def kill(self, *exception):
        self.process.kill()
        self.process.wait()

    __enter__, __exit__ = start, kill


def rtsp_server(folder):
    port = free_port()
    users = [
        {"user": "any", "permissions": [{"action": "publish"}]},
        {"user": "viewer", "pass": PASSWORD, "permissions": [{"action": "read"}]},
    ]
    settings = {"rtspAddress": f"127.0.0.1:{port}", "rtspTransports": ["tcp"], "authInternalUsers": users}
    off = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False)
    (folder / "mediamtx.yml").write_text(json.dumps(settings | off | {"paths": {"all_others": {}}}))
    return Process([program("mediamtx"), folder / "mediamtx.yml"], port)


def camera(video, server, name="cam"):
    """Plays `video` into the server, in real time and for ever."""
    address = f"rtsp://127.0.0.1:{server.port}/{name}"
    play = [program("ffmpeg"), "-nostdin", "-re", "-stream_loop", -1, "-i", video, "-c", "copy"]
    return Process([*play, "-f", "rtsp", "-rtsp_transport", "tcp", address])


def broker(folder, *settings):
    port = free_port()
    # As root it would become another user, who cannot read the test's files.
    lines = [f"user {getpass.getuser()}", f"listener {port} 127.0.0.1", "allow_anonymous true", *settings]
    (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
    return Process([program("mosquitto"), "-c", folder / "mosquitto.conf"], port)


def self_signed(folder):
    """The paths of a certificate for 127.0.0.1, and of its key."""
    pem = certificate(folder, "receiver", "-addext", "subjectAltName=IP:127.0.0.1")
    return pem, pem.with_suffix(".key")


@contextmanager
def web_server(answer, certificate_and_key=None):
    """`answer(request)` gives a status and a body, and perhaps headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, *headers = answer(self)
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 32

    with Server(("127.0.0.1", 0), Handler) as server:
        if certificate_and_key:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate_and_key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def webhook_server(answer=lambda message: 200, certificate_and_key=None):
    """`answer(message)` gives a status, or a status and headers. It notes all `posts`, and the messages `taken`."""
    hook = SimpleNamespace(posts=[], taken=[])

    def note(request):
        message = json.loads(request.rfile.read(int(request.headers["Content-Length"])))
        hook.posts.append(SimpleNamespace(at=time.monotonic(), message=message, headers=request.headers))
        status, *headers = reply if isinstance(reply := answer(message), tuple) else (reply,)
        if status == 200:
            hook.taken.append(message)
        return status, b"", *headers

    with web_server(note, certificate_and_key) as hook.host:
        hook.url = f"http{'s' * bool(certificate_and_key)}://u:{PASSWORD}@{hook.host}/{PASSWORD}"
        yield hook


def quickened(**waits):
    """The command `anom`, with the named waits shortened wherever its modules define them."""
    script = f"""
import sys, anom.cli, anom.site.watching, anom.site.batch
for name, seconds in {waits}.items():
    owners = [module for path, module in sys.modules.items() if path.startswith("anom.") and name in vars(module)]
    assert owners, name
    for module in owners:
        setattr(module, name, seconds)
anom.cli.main()
"""
    return [sys.executable, "-c", script]


class Watcher:
    """`anom watch`, with what it has said so far."""

    def __init__(self, *arguments, waits=None, **settings):
        command = [*quickened(**waits or {}), "watch", *map(str, arguments)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **settings)
        self.lines, self.errors = [], []
        self._readers = [
            threading.Thread(target=into.extend, args=(pipe,))
            for into, pipe in ((self.lines, self.process.stdout), (self.errors, self.process.stderr))
        ]
        for reader in self._readers:
            reader.start()

    def said(self, **fields):
        return [message for message in map(json.loads, list(self.lines)) if fields.items() <= message.items()]

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
        for reader in self._readers:
            reader.join()
        self.process.__exit__(None, None, None)
        assert "Traceback" not in "".join(self.errors), "".join(self.errors)
