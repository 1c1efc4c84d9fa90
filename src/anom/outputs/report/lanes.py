"""A site's timeline: a lane for each camera. Those whose recordings know the wall clock share one axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import accumulate
from typing import Any

from anom.common import phrases
from anom.outputs.report.cards import Card
from anom.outputs.report.timeline import DAY_S, Axis


@dataclass(frozen=True)
class Recorded:
    """One recording, and its events' cards."""

    first_s: float  # on its own clock
    length_s: float
    wall: str | None  # at `first_s`
    cards: list[Card]


def lanes(cameras: dict[str, list[Recorded]]) -> list[dict[str, Any]]:
    dated = {name: own for name, own in cameras.items() if own and all(each.wall for each in own)}
    spans = [(_seconds(each), _seconds(each) + each.length_s) for own in dated.values() for each in own]
    shared = Axis.over([time_s for span in spans for time_s in span]) if spans else None
    found = []
    for name, recordings in cameras.items():
        if name in dated and shared:
            found.append(_lane(name, recordings, [_seconds(each) for each in recordings], shared, is_dated=True))
        elif recordings:  # end to end
            edges_s = list(accumulate((each.length_s for each in recordings), initial=0.0))
            found.append(_lane(name, recordings, edges_s[:-1], Axis.over(edges_s), is_dated=False))
    return found


def _seconds(recording: Recorded) -> float:
    """Its start as it is shown, taken as if it were UTC, so that a day on the axis is a day on the cards."""
    return datetime.fromisoformat(recording.wall or "").replace(tzinfo=UTC).timestamp()


def _lane(
    name: str, recordings: list[Recorded], starts_s: Sequence[float], axis: Axis, is_dated: bool
) -> dict[str, Any]:
    def label(time_s: float) -> str:
        moment = datetime.fromtimestamp(time_s, UTC)
        if not is_dated:
            return phrases.clock(time_s)
        return f"{moment:%a} {moment.day}" if time_s % DAY_S == 0 else f"{moment:%H:%M:%S}".removesuffix(":00")

    placed = list(zip(recordings, starts_s, strict=True))
    return {
        "camera": name,
        "axis": axis if is_dated else None,
        "n_events": sum(len(each.cards) for each in recordings),
        "recorded": [axis.band(start_s, start_s + each.length_s) for each, start_s in placed],
        "events": [
            axis.band(*(start_s + card.event[key] - each.first_s for key in ("start_s", "end_s"))) | {"id": card.id}
            for each, start_s in placed
            for card in each.cards
        ],
        "ticks": axis.ticks(label),
    }
