"""Push a third-party tracker's output into TrafficCascade, frame by frame.

    python examples/push_tracks.py junction.anom tracker-output.csv

The model is learnt from the same tracker's output on the same camera: anom fit traffic normal.csv -o junction.anom
"""

import csv
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import anom

Frame = tuple[float, list[str], list[tuple[float, float]]]


def tracker(path: Path) -> Iterator[Frame]:
    """Replays a saved table. Put your own tracker's loop here: ByteTrack, DeepStream, a smart camera's feed."""
    with path.open(newline="") as file:
        for time_s, group in groupby(csv.DictReader(file), lambda row: float(row["time_s"])):
            rows = list(group)
            yield time_s, [row["track_id"] for row in rows], [(float(row["x"]), float(row["y"])) for row in rows]


def announce(updates: list[anom.Update]) -> None:
    for update in updates:
        event = update.event
        print(f"{update.state:6} {event.end_s:7.1f} s  track {event.track_ids[0]}: {event.kind}: {event.reason}")


stream = anom.load(sys.argv[1]).stream("junction")
for time_s, ids, positions in tracker(Path(sys.argv[2])):
    announce(stream.push_tracks(time_s, ids, positions))  # boxes (x0, y0, x1, y1) and classes may be given too
announce(stream.close())
