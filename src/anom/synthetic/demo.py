"""The demo's footage."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from numpy import ndarray

from anom.alarms.events import Event
from anom.common import forms, guard
from anom.synthetic.common import Incident, film
from anom.synthetic.junction import FPS
from anom.synthetic.pole import pole_pictures
from anom.synthetic.walkway import walkway

CROWD_INCIDENTS = {
    "fast_mover": 10,
    "counter_flow": 30,
    "intrusion": 58,
    "odd_shape": 90,
    "fall": 115,
    "left_object": 160,
    "running": 210,
}
# How to draw each scene, the seconds of normal and of eventful footage, and what is planted when.
SCENES: dict[str, tuple[Callable[..., Iterator[ndarray]], int, int, dict[str, int]]] = {
    "crowd": (walkway, 180, 220, CROWD_INCIDENTS),
    "traffic": (pole_pictures, 720, 240, {"red_light": 40, "wrong_way": 90, "u_turn": 150, "stalled": 200}),
}
REPORTED_AS = {"red_light": "wrong_phase", "u_turn": "forbidden_turn"}  # the rest keep their names
LABELS = forms.Form(
    "the demo's labels", rb"\Afile,start_s,end_s,kind\s+eventful\.mp4,\d+\.\d,\d+\.\d,(fast_mover|red_light)\s"
)


def make_footage(kind: str, folder: Path) -> tuple[Path, Path, list[Incident]]:
    """Write normal.mp4, eventful.mp4 and its labels.csv."""
    draw, normal_s, eventful_s, times = SCENES[kind]
    planted = [Incident(name, start_s) for name, start_s in times.items()]
    normal = film(folder / "normal.mp4", draw(normal_s, seed=1), FPS)
    eventful = film(folder / "eventful.mp4", draw(eventful_s, planted, seed=2), FPS)
    rows = [f"{eventful.name},{incident.start_s:.1f},{incident.end_s:.1f},{incident.kind}\n" for incident in planted]
    guard.write_text(folder / "labels.csv", LABELS, "file,start_s,end_s,kind\n" + "".join(rows))
    return normal, eventful, planted


def is_found(incident: Incident, events: Sequence[Event]) -> bool:
    """By an event of its own kind, so that a false alarm at that time does not count."""
    kind = REPORTED_AS.get(incident.kind, incident.kind)
    return any(own.kind == kind and own.start_s < incident.end_s and incident.start_s < own.end_s for own in events)
