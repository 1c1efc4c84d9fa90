"""The false alarms asked for and those got, on hours of generated normal input, or on a crowd scene's training files.

python bench/false_alarms.py [SCENE]
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from anom import CrowdDetector, TrafficCascade
from anom.synthetic.common import film
from anom.synthetic.junction import junction_tracks
from anom.synthetic.walkway import walkway


def compare(name, detector, normal, hours):
    """One pass serves all rates: an event at a strict rate is an event at a laxer one with a high enough peak."""
    events = detector.detect(normal, false_alarms_per_hour=10).events
    got = [f"{rate} asked, {sum(10**-event.score <= rate for event in events) / hours:.2f} got" for rate in (1, 3, 10)]
    print(f"{name}, {hours} h:", "; ".join(got), flush=True)


def halves(scene):
    """Each half of the files is judged by a model of the other."""
    files = sorted(scene.glob("train/*"))
    first, second = files[: len(files) // 2], files[len(files) // 2 :]
    for seed in range(3):
        results = [CrowdDetector(random_state=seed).fit(a).detect(b) for a, b in ((first, second), (second, first))]
        print(f"seed {seed}:", *(f"{Path(own.source).name} {own.kind};" for result in results for own in result.events))


def generated():
    normal = pd.DataFrame(junction_tracks(12 * 3600, seed=2, actuated=True, break_s=6))
    for minutes in (15, 60):
        training = pd.DataFrame(junction_tracks(60 * minutes, seed=1, actuated=True, break_s=6))
        compare(f"tracks, {minutes} min of training", TrafficCascade().fit(training), normal, 12)
    with tempfile.TemporaryDirectory() as folder:
        training, video = (
            film(Path(folder, f"{hours}.mp4"), walkway(3600 * hours, seed=hours), 10, preset="ultrafast")
            for hours in (1, 3)
        )
        for minutes in (15, 60):
            compare(f"crowd, {minutes} min of training", CrowdDetector().fit(training, duration=60 * minutes), video, 3)


if __name__ == "__main__":
    halves(Path(sys.argv[1])) if sys.argv[1:] else generated()
