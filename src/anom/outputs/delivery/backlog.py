"""Which waiting message goes next, and which is given up. There are no threads or clocks here."""

import math
from collections.abc import Hashable
from dataclasses import dataclass

from anom.outputs.delivery.receiver import Message

MOST_WAITING = 1000  # messages
STALE_S = 10.0  # after which a heartbeat or an update gives way to a later message on its subject
FIRST_WAIT_S, LONGEST_WAIT_S = 1.0, 10.0  # between the turns of an alarm that fails


@dataclass(eq=False)
class Letter:
    """A message on its way. Times are on the monotonic clock."""

    message: Message
    posted_at: float
    due_at: float
    wait_s: float = 0.0  # after its last failure
    sending: bool = False
    stale: bool = False  # if it is under way, later messages on its subject no longer wait for it

    @property
    def alarm(self) -> bool:
        """The start or end of an event, a condition or an outage. Heartbeats and updates are soon repeated."""
        return self.message["type"] != "heartbeat" and self.message.get("state") != "update"

    @property
    def urgent(self) -> bool:
        return self.alarm and not self.wait_s

    @property
    def subject(self) -> Hashable:
        """The messages on one subject, such as one event, keep their order."""
        message = self.message
        return message.get("camera"), message["type"], message.get("id") or message.get("kind")


class Backlog:
    """The messages that one receiver has not yet taken, oldest first."""

    def __init__(self, n_at_once: int) -> None:
        self.letters: list[Letter] = []
        self._n_at_once = n_at_once
        self._all_paused_until = self._routine_paused_until = -math.inf

    @property
    def full(self) -> bool:
        return len(self.letters) >= MOST_WAITING

    @property
    def n_alarms(self) -> int:
        return sum(letter.alarm for letter in self.letters)

    def add(self, message: Message, now: float) -> Letter | None:
        """Returns the letter that had to make room, if any: the oldest, and an alarm only if all are."""
        was_full = self.full
        self.letters.append(Letter(message, now, now))
        if not was_full:
            return None
        dropped = min((letter for letter in self.letters if not letter.sending), key=lambda letter: letter.alarm)
        self.letters.remove(dropped)
        return dropped

    def drop_stale(self, posted_before: float) -> None:
        latest = {letter.subject: letter for letter in self.letters}
        for letter in self.letters:
            letter.stale |= (
                not letter.alarm and letter.posted_at <= posted_before and latest[letter.subject] is not letter
            )
        self.letters = [letter for letter in self.letters if letter.sending or not letter.stale]

    def next(self, now: float) -> Letter | None:
        """Starts go before other alarms, those before updates and heartbeats, and what has failed goes last."""
        if self._n_at_once == 1:
            return next((letter for letter in self.letters[:1] if self._ready(letter, now)), None)
        first_on_subject = {letter.subject: letter for letter in reversed(self.letters) if not letter.stale}
        ready = [letter for letter in first_on_subject.values() if self._ready(letter, now)]
        if sum(letter.sending and not letter.urgent for letter in self.letters) >= self._n_at_once // 2:
            ready = [letter for letter in ready if letter.urgent]  # the other half is kept free for new alarms
        return min(ready, key=_precedence, default=None)

    def postpone(self, letter: Letter, now: float, pause_s: float) -> None:
        """An alarm waits for another turn. A pause that was asked of a mere heartbeat or update holds no alarm."""
        self._routine_paused_until = max(self._routine_paused_until, now + pause_s)
        if not letter.alarm:
            self.letters.remove(letter)
            return
        self._all_paused_until = max(self._all_paused_until, now + pause_s)
        letter.wait_s = min(max(2 * letter.wait_s, FIRST_WAIT_S), LONGEST_WAIT_S)
        letter.due_at, letter.sending = now + letter.wait_s, False

    def _ready(self, letter: Letter, now: float) -> bool:
        paused_until = self._all_paused_until if letter.alarm else self._routine_paused_until
        return not letter.sending and now >= max(letter.due_at, paused_until)


def _precedence(letter: Letter) -> tuple[bool, bool, bool, float]:
    opens = letter.urgent and letter.message.get("state") == "start"
    return bool(letter.wait_s), not opens, not letter.alarm, letter.due_at
