"""Handing each message to every receiver, and winding up when `watch` ends."""

import math
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from anom.errors import InputError
from anom.outputs.delivery.lines import Lines
from anom.outputs.delivery.outbox import Outbox
from anom.outputs.delivery.receiver import Message, Receiver

LAST_WORDS_S = 1.0  # for stderr, which may be as blocked as stdout


class Dispatch:
    """An outbox each for stdout, a broker and a webhook. `as_line` makes a warning fit for stderr."""

    def __init__(
        self, mqtt: str | None, webhook: str | None, certificate: Path | None, as_line: Callable[[str], str]
    ) -> None:
        stderr = Lines("stderr", sys.stderr, lambda message: as_line(message["text"]))
        self._warnings = Outbox(stderr, lambda trouble: None)
        self._stdout = Lines("stdout", sys.stdout)
        receivers: list[Receiver] = [self._stdout]
        if webhook:
            from anom.outputs.delivery.webhook import Webhook

            receivers.append(Webhook(webhook, certificate))
        if mqtt:
            if find_spec("paho") is None:
                raise InputError("--mqtt needs paho-mqtt: install the [mqtt] extra")
            from anom.outputs.delivery.mqtt import Broker

            receivers.append(Broker(mqtt, self.warn, certificate))
        self._outboxes = [Outbox(receiver, self.warn) for receiver in receivers]
        self._deadline = math.inf

    @property
    def unheard(self) -> bool:
        """Whether stdout was the only receiver, and its reader has left."""
        return self._stdout.gone and len(self._outboxes) == 1

    def warn(self, text: str) -> None:
        self._warnings.put({"type": "warning", "text": text})

    def put(self, message: Message) -> None:
        for outbox in self._outboxes:
            outbox.put(message)

    def wait_for_room(self) -> None:
        for outbox in self._outboxes:
            outbox.wait_for_room(self._hurried)

    def finish_within(self, seconds: float) -> None:
        """It takes no lock, so a signal handler may call it."""
        self._deadline = min(self._deadline, time.monotonic() + seconds)

    def close(self) -> bool:
        """Wait for the receivers that are still taking messages. Says whether all of them got every alarm."""
        began = time.monotonic()
        for outbox in self._outboxes:
            outbox.drain(began, self._hurried)
        for outbox in self._outboxes:
            outbox.hurry()
        for outbox in self._outboxes:
            outbox.drain(began, lambda: time.monotonic() > self._deadline)
        n_lost = sum(outbox.close() for outbox in self._outboxes)
        ended = time.monotonic()
        self._warnings.drain(ended, lambda: time.monotonic() > ended + LAST_WORDS_S)
        self._warnings.close()
        return not n_lost

    def _hurried(self) -> bool:
        return self._deadline < math.inf
