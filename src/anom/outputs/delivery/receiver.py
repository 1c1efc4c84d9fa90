"""What a receiver of messages is, and the two ways in which it can fail."""

from collections.abc import Callable
from typing import Any, Protocol

Message = dict[str, Any]
Warn = Callable[[str], None]


class RefusedError(Exception):
    """The receiver will never take this message."""


class NotNowError(Exception):
    """The receiver may take this message later. `pause_s` is how long it asked to be left alone."""

    def __init__(self, cause: str, pause_s: float = 0.0) -> None:
        super().__init__(cause)
        self.pause_s = pause_s


class Receiver(Protocol):
    """Its name and its errors are shown, so they hold no secret. One that takes one message at once keeps all order."""

    name: str
    n_at_once: int

    def send(self, message: Message) -> None:
        """Return once the message has been taken, however long that is."""

    def close(self) -> None: ...
