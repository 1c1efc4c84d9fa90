"""Sending to one receiver on threads of its own, and counting the alarms that it never got."""

import math
import threading
import time
from collections.abc import Callable

from anom.common import phrases
from anom.outputs.delivery import backlog
from anom.outputs.delivery.backlog import Backlog, Letter
from anom.outputs.delivery.receiver import Message, NotNowError, Receiver, RefusedError, Warn

PATIENCE_S = 30.0  # with a receiver that takes nothing, for those who wait on it
LONGEST_EXTRA_S = 120.0  # of patience, when the receiver has asked for a pause
SILENT_S = 10.0  # of taking nothing, before that is said
REPEAT_S = 60.0  # before the same trouble is said again
POLL_S = 0.1


class Outbox:
    """`warn` hears of trouble, from any thread, and must not block."""

    def __init__(self, receiver: Receiver, warn: Warn) -> None:
        self._receiver, self._warn = receiver, warn
        self._backlog = Backlog(receiver.n_at_once)
        self._change = threading.Condition()
        self._closed = False
        self._moved_at = time.monotonic()  # when a message was last taken, or came to an empty backlog
        self._pause_s = 0.0
        self._said_at: dict[str, float] = {}
        self._n_lost = 0
        for _ in range(receiver.n_at_once):
            threading.Thread(target=self._run, daemon=True).start()

    def put(self, message: Message) -> None:
        """Never waits."""
        with self._change:
            now = time.monotonic()
            if not self._backlog.letters:
                self._moved_at = now
            if dropped := self._backlog.add(message, now):
                self._lose(dropped, "too many messages are waiting")
            self._say_if_silent()
            self._change.notify_all()

    def wait_for_room(self, give_up: Callable[[], bool]) -> None:
        """For a file, which can wait where a camera cannot."""
        self._wait_while(lambda: self._backlog.full and not give_up(), since=-math.inf)

    def drain(self, since: float, give_up: Callable[[], bool]) -> None:
        """Wait for the alarms to be taken, with a patience that starts at `since` on the monotonic clock."""
        self._wait_while(lambda: self._backlog.n_alarms > 0 and not give_up(), since)

    def hurry(self) -> None:
        """Skip the updates that stand before an event's end."""
        with self._change:
            self._backlog.drop_stale(math.inf)

    def close(self) -> int:
        """Say and return how many alarms were not delivered."""
        with self._change:
            self._closed = True
            self._change.notify_all()
            n_lost = self._n_lost + self._backlog.n_alarms
        self._receiver.close()
        if n_lost:
            self._warn(f"{self._receiver.name}: {phrases.counted(n_lost, 'alarm')} not delivered")
        return n_lost

    def _wait_while(self, waiting: Callable[[], bool], since: float) -> None:
        with self._change:
            while waiting():
                patience_s = PATIENCE_S + min(self._pause_s, LONGEST_EXTRA_S)
                if time.monotonic() > max(self._moved_at, since) + patience_s:
                    return
                self._say_if_silent()
                self._change.wait(POLL_S)

    def _run(self) -> None:
        while letter := self._take():
            failure = None
            try:
                self._receiver.send(letter.message)
            except (RefusedError, NotNowError) as error:
                failure = error
            except Exception as error:  # its text may hold the address
                failure = RefusedError(type(error).__name__)
            with self._change:
                if not self._closed:
                    self._settle(letter, failure)
                self._change.notify_all()

    def _take(self) -> Letter | None:
        with self._change:
            while not self._closed:
                now = time.monotonic()
                self._backlog.drop_stale(now - backlog.STALE_S)
                if letter := self._backlog.next(now):
                    letter.sending = True
                    return letter
                self._change.wait(POLL_S if self._backlog.letters else None)
            return None

    def _settle(self, letter: Letter, failure: RefusedError | NotNowError | None) -> None:
        if isinstance(failure, NotNowError):
            self._backlog.postpone(letter, time.monotonic(), failure.pause_s)
            self._pause_s = max(self._pause_s, failure.pause_s)
            self._say(f"{failure}; alarms are kept and tried again")
            return
        self._backlog.letters.remove(letter)
        self._moved_at, self._pause_s = time.monotonic(), 0.0
        if failure:
            self._lose(letter, str(failure))

    def _lose(self, letter: Letter, cause: str) -> None:
        self._n_lost += letter.alarm
        if letter.alarm:
            self._say(f"{cause}; alarms are being lost", f" ({self._n_lost:,} so far)")
        elif not self._n_lost:
            self._say(f"{cause}; heartbeats or updates are being lost")

    def _say_if_silent(self) -> None:
        if time.monotonic() - self._moved_at > SILENT_S:
            self._say("it is taking no messages; alarms are kept")

    def _say(self, trouble: str, detail: str = "") -> None:
        now = time.monotonic()
        if now - self._said_at.get(trouble, -math.inf) > REPEAT_S:
            self._said_at[trouble] = now
            self._warn(f"{self._receiver.name}: {trouble}{detail}")
