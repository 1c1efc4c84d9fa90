"""Sending messages to MQTT brokers and webhooks, without ever making detection wait."""

import base64
import json
import re
import threading
import urllib.error
import urllib.request
from collections import deque
from collections.abc import Callable
from http.client import HTTPException
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from anom.errors import InputError
from anom.sources.secrets import expanded

MOST_WAITING = 1000
TIMEOUT_S = 5.0
FIRST_WAIT_S, LONGEST_WAIT_S = 0.25, 10.0

Message = dict[str, Any]


class RefusedError(Exception):
    """The receiver will never take this message."""


class Outbox:
    """Sends messages in order on its own thread, and retries. When it is full, the oldest are dropped."""

    def __init__(self, name: str, send: Callable[[Message], None], warn: Callable[[str], None]) -> None:
        self.name, self._send, self._warn = name, send, warn
        self.n_dropped = 0
        self._waiting: deque[Message] = deque(maxlen=MOST_WAITING)
        self._change = threading.Condition()
        self._closed = threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    def put(self, message: Message) -> None:
        with self._change:
            if message["type"] == "heartbeat" and len(self._waiting) > MOST_WAITING / 10:
                return  # stale heartbeats must not push alarms out
            self.n_dropped += len(self._waiting) == MOST_WAITING
            self._waiting.append(message)
            self._change.notify_all()

    def close(self, wait_s: float) -> None:
        with self._change:
            self._change.wait_for(lambda: not self._waiting, wait_s)
            self._closed.set()
            self._change.notify_all()
            if lost := len(self._waiting) + self.n_dropped:
                self._warn(f"{self.name}: {lost} messages were not delivered")

    def _run(self) -> None:
        wait_s = 0.0
        while not self._closed.wait(wait_s):
            with self._change:
                self._change.wait_for(lambda: self._waiting or self._closed.is_set())
                if not self._waiting:
                    return
                message = self._waiting[0]
            try:
                self._send(message)
            except RefusedError as error:
                self.n_dropped += 1
                self._warn(f"{self.name}: a message was refused ({error})")
            except (OSError, HTTPException) as error:
                if not wait_s:
                    self._warn(f"{self.name}: not reached ({getattr(error, 'reason', type(error).__name__)}); retrying")
                wait_s = min(max(2 * wait_s, FIRST_WAIT_S), LONGEST_WAIT_S)
                continue
            wait_s = 0.0
            with self._change:
                if self._waiting and self._waiting[0] is message:
                    self._waiting.popleft()
                self._change.notify_all()


def _parsed(url: str, *schemes: str) -> SplitResult:
    try:
        parts = urlsplit(expanded(url))
        usable = (
            parts.scheme in schemes and parts.hostname and parts.port != 0 and "@" not in parts.path + parts.fragment
        )
    except InputError:
        raise
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"the address must look like {schemes[0]}://user:password@host:port/path, with / ? # escaped")
    return parts


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would turn the POST into a GET, and take the password to another host."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


def webhook(url: str, warn: Callable[[str], None]) -> Outbox:
    """POSTs each message as JSON. Only the host is ever shown, since a webhook's path is often its secret."""
    parts = _parsed(url, "https", "http")
    headers = {"Content-Type": "application/json"}
    if parts.username is not None:
        login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    if not address.isascii() or re.search(r"\s", address):
        raise InputError("the webhook's address must have its spaces and accents escaped")
    opener = urllib.request.build_opener(_NoRedirects)

    def send(message: Message) -> None:
        try:
            opener.open(
                urllib.request.Request(address, json.dumps(message).encode(), headers), timeout=TIMEOUT_S
            ).close()
        except urllib.error.HTTPError as error:
            error.close()
            if error.code < 500 and error.code not in (408, 429):
                raise RefusedError(f"HTTP {error.code}") from None
            raise

    return Outbox(f"webhook {parts.hostname}", send, warn)


def mqtt(url: str, warn: Callable[[str], None]) -> Outbox:
    """Publishes each message to PREFIX/CAMERA/TYPE, at least once. The prefix is the URL's path, or "anom"."""
    try:
        from paho.mqtt.client import Client
        from paho.mqtt.enums import CallbackAPIVersion
    except ImportError:
        raise InputError("--mqtt needs paho-mqtt: install the [mqtt] extra") from None
    parts = _parsed(url, "mqtt", "mqtts")
    prefix = unquote(parts.path).strip("/") or "anom"
    if re.search("[+#]", prefix):
        raise InputError("an MQTT topic cannot hold + or #")
    client = Client(CallbackAPIVersion.VERSION2)
    if parts.username is not None:
        client.username_pw_set(unquote(parts.username), unquote(parts.password or ""))
    if parts.scheme == "mqtts":
        client.tls_set()
    client.reconnect_delay_set(1, int(LONGEST_WAIT_S))
    client.max_queued_messages_set(10)
    connected = threading.Event()

    def on_connect(client: Any, data: Any, flags: Any, reason: Any, properties: Any) -> None:
        if reason.is_failure:
            warn(f"MQTT {parts.hostname}: refused ({reason})")
        else:
            connected.set()

    client.on_connect, client.on_disconnect = on_connect, lambda *arguments: connected.clear()
    client.connect_async(str(parts.hostname), parts.port or (8883 if parts.scheme == "mqtts" else 1883), keepalive=15)
    client.loop_start()

    def send(message: Message) -> None:
        if not connected.wait(TIMEOUT_S):
            raise ConnectionError
        topic = f"{prefix}/{re.sub('[/+#]', '_', message['camera'])}/{message['type']}"
        sent = client.publish(topic, json.dumps(message), qos=1)
        if sent.rc:
            raise ConnectionError
        sent.wait_for_publish(TIMEOUT_S)
        if not sent.is_published():
            raise TimeoutError

    return Outbox(f"MQTT {parts.hostname}", send, warn)
