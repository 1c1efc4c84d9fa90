"""Mock cameras on loopback."""

import io
import itertools
import socketserver
import ssl
import struct
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler

import av
import cv2
from footage import numbered
from support import program


def certificate(folder, name, *extensions):
    """Self-signed. Its key lies beside it."""
    command = f"req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN={name}".split()
    files = "-keyout", folder / f"{name}.key", "-out", folder / f"{name}.pem"
    subprocess.run([program("openssl"), *command, *files, *map(str, extensions)], check=True, capture_output=True)
    return folder / f"{name}.pem"


@contextmanager
def serving(handler, pem=None):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads, server.handle_error = True, lambda *arguments: None  # clients hang up at any time
        if pem:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(pem, pem.with_suffix(".key"))
            server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def files(folder, login=None):
    """Serves a folder. /to/URL redirects."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if self.path.startswith("/to/"):
                self.send_response(302)
                self.send_header("Location", self.path.removeprefix("/to/"))
            elif login and self.headers["Authorization"] != login:
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            else:
                return super().do_GET()
            self.end_headers()

        def log_message(self, *arguments):
            pass

    return partial(Handler, directory=folder)


def mjpeg(fps):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=frame\r\n\r\n")
            began = time.monotonic()
            for number in itertools.count():
                jpeg = cv2.imencode(".jpg", numbered(number))[1].tobytes()
                time.sleep(max(began + number / fps - time.monotonic(), 0))
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg + b"\r\n")

    return Handler


def rtsp(video):
    """Sends all of a small H.264 `video` at once, and then only sound."""
    with av.open(io.BytesIO(video.read_bytes())) as container:
        pictures = [bytes(packet).split(b"\0\0\1")[1:] for packet in container.demux() if packet.size]
    description = (
        "v=0\r\ns=camera\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:0\r\n"
        "m=audio 0 RTP/AVP 0\r\na=control:1\r\n"
    )

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            while request := list(iter(lambda: self.rfile.readline().decode().strip(), "")):
                method, fields = request[0].split()[0], dict(line.split(": ", 1) for line in request[1:])
                body = description if method == "DESCRIBE" else ""
                echoed = "".join(f"{name}: {fields[name]}\r\n" for name in ("CSeq", "Transport") if name in fields)
                head = f"RTSP/1.0 200 OK\r\n{echoed}Session: 1\r\nContent-Length: {len(body)}\r\n\r\n"
                self.wfile.write((head + body).encode())
                if method == "PLAY":
                    with suppress(OSError):
                        self.play()
                    return

        def play(self):
            units = [(index, unit.rstrip(b"\0")) for index, picture in enumerate(pictures) for unit in picture]
            for number, (index, unit) in enumerate(units):
                self.send(0, 96, number, 9000 * index, unit)
            for number in range(250):
                self.send(2, 0, number, 160 * number, bytes(160))
                time.sleep(0.02)

        def send(self, channel, kind, number, stamp, payload):
            packet = struct.pack(">BBHII", 0x80, kind, number, stamp, channel + 1) + payload
            self.wfile.write(struct.pack(">cBH", b"$", channel, len(packet)) + packet)

    return Handler
