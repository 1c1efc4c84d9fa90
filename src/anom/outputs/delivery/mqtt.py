"""Messages to an MQTT broker. Each is handed to paho once, which reconnects and resends by itself."""

import json
import sys
import threading
import unicodedata
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from paho.mqtt.client import Client, MQTTv5, MQTTv311
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from anom.errors import InputError
from anom.outputs.delivery.network import split_address, tls_context, why_unreached
from anom.outputs.delivery.receiver import Message, NotNowError, RefusedError, Warn

KEEPALIVE_S = 30  # a broker that stalls for less keeps its connection, so nothing is sent twice
FIRST_WAIT_S, LONGEST_WAIT_S = 1, 10  # between connections
LONGEST_NAME = 256  # characters of a camera's name in a topic
PORTS = {"mqtt": 1883, "mqtts": 8883}


def topic_level(name: str) -> str:
    """A broker drops the connection over a wildcard, a control character or anything that is not Unicode."""
    unfit = {mark for mark in name if mark in "/+#" or unicodedata.category(mark) in ("Cc", "Cs", "Cn")}
    return "".join("_" if mark in unfit else mark for mark in name.strip("\r\n")[:LONGEST_NAME]) or "_"


class Broker:
    """Publishes to PREFIX/CAMERA/TYPE at QoS 1. The prefix is the URL's path, or "anom"."""

    n_at_once = 8

    def __init__(self, url: str, warn: Warn, certificate: Path | None = None) -> None:
        self._parts, self._warn = split_address(url, *PORTS), warn
        self.name = f"MQTT {self._parts.hostname}"
        self._prefix = unquote(self._parts.path).strip("/") or "anom"
        if any(level and level != topic_level(level) for level in self._prefix.split("/")):
            raise InputError("an MQTT topic cannot hold +, # or a control character")
        self._tls = tls_context(certificate) if self._parts.scheme == "mqtts" else None
        self._change = threading.Condition()
        self._answers: dict[int, ReasonCode] = {}  # by message id
        self._connected = self._version_agreed = self._closed = False
        self._trouble: str | None = None
        self._connect(MQTTv5)

    def send(self, message: Message) -> None:
        topic = f"{self._prefix}/{topic_level(message['camera'])}/{message['type']}"
        with self._change:
            self._change.wait_for(lambda: self._connected or self._closed)
        # Even if the connection has just been lost, paho keeps the message.
        message_id = self._client.publish(topic, json.dumps(message), qos=1).mid
        with self._change:
            self._change.wait_for(lambda: message_id in self._answers or self._closed)
            answer = self._answers.pop(message_id, None)
        if answer is None or answer == "Quota exceeded":
            raise NotNowError(str(answer or "closed"))
        if answer.is_failure:
            raise RefusedError(f"{topic} was refused ({answer})")

    def close(self) -> None:
        with self._change:
            self._closed = True
            self._change.notify_all()
        self._client.disconnect()

    def _connect(self, version: MQTTProtocolVersion) -> None:
        if self._closed:
            return
        parts = self._parts
        client = self._client = Client(CallbackAPIVersion.VERSION2, protocol=version)
        if parts.username is not None:
            client.username_pw_set(unquote(parts.username), unquote(parts.password or ""))
        if self._tls:
            client.tls_set_context(self._tls)
        client.reconnect_delay_set(FIRST_WAIT_S, LONGEST_WAIT_S)
        client.on_connect, client.on_disconnect = self._on_connect, self._on_disconnect
        client.on_connect_fail, client.on_publish = self._on_connect_fail, self._on_publish
        client.connect_async(str(parts.hostname), parts.port or PORTS[parts.scheme], KEEPALIVE_S)
        client.loop_start()

    def _on_connect(self, client: Client, data: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        if reason == "Unsupported protocol version":
            return
        with self._change:
            self._version_agreed, self._connected = True, not reason.is_failure
            self._change.notify_all()
        self._tell(f"the connection was refused ({reason})" if reason.is_failure else None)

    def _on_connect_fail(self, client: Client, data: Any) -> None:
        self._tell(why_unreached(sys.exception()))  # paho passes no cause, but calls this while it handles one
        if self._closed:
            client.loop_stop()
        elif not self._version_agreed and client.protocol != MQTTv5:
            self._try_other_version(client)

    def _on_disconnect(self, client: Client, data: Any, flags: Any, reason: ReasonCode, properties: Any) -> None:
        was_connected, self._connected = self._connected, False
        if was_connected:
            self._tell(f"the connection was lost ({reason})")
        elif not self._version_agreed:
            if client.protocol != MQTTv5:
                self._tell("it does not answer as a broker: check the port, and mqtt:// or mqtts://")
            self._try_other_version(client)

    def _try_other_version(self, client: Client) -> None:
        """Only MQTT 5 tells of a denied topic. An older broker refuses it or hangs up, and paho does not step down."""
        client.on_disconnect = None
        client.loop_stop()
        version, wait_s = (MQTTv311, 0) if client.protocol == MQTTv5 else (MQTTv5, FIRST_WAIT_S)
        timer = threading.Timer(wait_s, self._connect, [version])
        timer.daemon = True
        timer.start()

    def _on_publish(self, client: Client, data: Any, message_id: int, reason: ReasonCode, properties: Any) -> None:
        with self._change:
            self._answers[message_id] = reason
            self._change.notify_all()

    def _tell(self, trouble: str | None) -> None:
        if trouble != self._trouble and not self._closed:
            self._warn(f"{self.name}: {trouble}; reconnecting" if trouble else f"{self.name}: connected")
        self._trouble = trouble
