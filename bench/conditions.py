"""Accuracy with wind, weather or a bad stream laid over a scene's test footage. The model has not seen them.

    python bench/conditions.py SCENES NAME ...

Scenes are as in accuracy.py. Each cell is AUROC, incidents found, and false alarms.
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import av
import numpy as np
from accuracy import KINDS, cell

from anom.synthetic import weather
from anom.synthetic.common import film


def torn(frames):
    frames = frames.copy()
    frames[17::40, frames.shape[1] // 3 :] = np.roll(frames[17::40, frames.shape[1] // 3 :], 9, 2)
    return frames


def stuttering(frames):
    index = np.arange(len(frames))
    return frames[np.where(index % 40 > 36, index // 40 * 40 + 36, index)]


CONDITIONS = {
    "clean": np.asarray,
    "wind": weather.in_wind,
    "snow": weather.in_snow,
    "a web": weather.behind_web,
    "a moth": weather.with_moth,
    "headlights": weather.in_headlights,
    "a torn frame every 4 s": torn,
    "0.3 s repeated every 4 s": stuttering,
    "2 frames a second": lambda frames: frames[::5],
    "30% covered": partial(weather.covered, from_s=2, share=0.3),
}


def frames_in(path):
    with av.open(path) as container:
        step = round(container.streams.video[0].average_rate / weather.FPS)
        return np.array([frame.to_ndarray(format="gray") for frame in container.decode(video=0)][::step])


def column(scene, work):
    facts = json.loads((scene / "scene.json").read_text())
    detector = KINDS[facts["detector"]]().fit(scene / "train")
    clean = {path.name: frames_in(path) for path in sorted(scene.glob("test/*"))}
    for number, befall in enumerate(CONDITIONS.values()):
        (folder := work / scene.name / str(number)).mkdir(parents=True)
        for name, frames in clean.items():
            changed = befall(frames)
            fps = round(weather.FPS * len(changed) / len(frames))
            film(folder / name, changed[..., None].repeat(3, 3), fps, noise=0, crf=18)
        detector.detect(folder).save(work / "out", report=False)
        yield cell(scene, work / "out", facts["window_s"])


if __name__ == "__main__":
    scenes, names = Path(sys.argv[1]), sys.argv[2:]
    with tempfile.TemporaryDirectory() as temporary:
        columns = [list(column(scenes / name, Path(temporary))) for name in names]
    for line in (["", *names], ["---"] * (len(names) + 1), *zip(CONDITIONS, *columns, strict=True)):
        print(f"| {' | '.join(line)} |")
