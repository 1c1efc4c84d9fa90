"""Messages as lines on stdout or stderr."""

import json
import os
import time
from collections.abc import Callable
from typing import TextIO

from anom.errors import describe
from anom.outputs.delivery.receiver import Message, RefusedError

FULL_PIPE_WAIT_S = 0.05


class Lines:
    """Writes past the stream's buffer, which Python would wait for at exit. A stream closed at the start is None."""

    n_at_once = 1

    def __init__(self, name: str, stream: TextIO | None, as_text: Callable[[Message], str] = json.dumps) -> None:
        self.name, self._stream, self._as_text = name, stream, as_text
        self.gone = False  # nobody will ever read it again
        self._torn = False  # a full disk cut the last line short

    def send(self, message: Message) -> None:
        if self._stream is None:
            self.gone = True
            raise RefusedError("it is closed")
        line = "\n" * self._torn + self._as_text(message) + "\n"
        rest = line.encode(self._stream.encoding, "backslashreplace")
        while rest:
            try:
                rest = rest[os.write(self._stream.fileno(), rest) :]
                self._torn = bool(rest)
            except BlockingIOError:
                time.sleep(FULL_PIPE_WAIT_S)
            except OSError as error:
                self.gone = isinstance(error, ConnectionError)
                raise RefusedError(describe(error)) from None

    def close(self) -> None:
        pass
