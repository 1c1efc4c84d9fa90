"""Real servers on loopback, which tests start, kill and start again."""

import json
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import ANOM, free_port, listening, program, wait_until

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


def broker(folder):
    port = free_port()
    (folder / "mosquitto.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    return Process([program("mosquitto"), "-c", folder / "mosquitto.conf"], port)


@contextmanager
def web_server(answer):
    """`answer(request)` gives a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = answer(self)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


class Watcher:
    """`anom watch`, with what it has said so far."""

    def __init__(self, *arguments, **settings):
        command = [*ANOM, "watch", *map(str, arguments)]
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
