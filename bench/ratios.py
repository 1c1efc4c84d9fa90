"""CPU time beside the floor or the fastest peer, in one run, start-up excluded.

python bench/ratios.py SCENES [kernels decoding cores]
"""

import json
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import av
import conftest  # noqa: F401 - keeps the libraries to one thread
import numpy as np
from accuracy import KINDS
from kernel_cases import CASES, SIZES


def best(*works, clock=time.process_time, rounds=3):
    """The least time of each, taking turns so that a busy moment hurts none alone."""
    return np.min([[timeit.timeit(work, number=1, timer=clock) for work in works] for _ in range(rounds)], 0)


def kernels(scenes, work):
    for case in CASES:
        ratios = [np.divide(*best(*case(size)[::-1], clock=time.perf_counter, rounds=30)) for size in SIZES.values()]
        print(f"{case.__name__}: {ratios[0]:.1f}x small, {ratios[1]:.1f}x large")


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-nostdin", *map(str, arguments)], check=True)


def decode(path):
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_count = 1
        return sum(1 for _ in container.decode(video=0))


def looped(scene, work, seconds=600):
    """A detector for the scene, and its test files end to end, repeated."""
    kind = KINDS[json.loads((scene / "scene.json").read_text())["detector"]]
    (work / "list.txt").write_text("".join(f"file '{path.resolve()}'\n" for path in sorted(scene.glob("test/*"))) * 40)
    ffmpeg("-f", "concat", "-safe", 0, "-i", work / "list.txt", "-t", seconds, "-c", "copy", work / "looped.mp4")
    return kind(n_jobs=1).fit(scene / "train"), work / "looped.mp4"


def decoding(scenes, work):
    def compare(name, detector, video, seconds):
        ours, floor = best(
            lambda: detector.detect(video).save(work / "out", report=False), lambda: decode(video), rounds=2
        )
        print(f"{name}: {ours / floor:.2f}x decoding; {seconds / ours:.0f} cameras a core")

    for name in ("street-c", "highway", "ped2-odd", "umn-indoor", "umn-lawn"):
        detector, video = looped(scenes / name, work)
        compare(name, detector, video, 600)
    ffmpeg("-i", video, "-t", 29, "-vf", "scale=1920:1080", "-b:v", "4M", "-preset", "veryfast", work / "large.mp4")
    compare("umn-lawn at 1080p", detector, work / "large.mp4", 29)


def cores(scenes, work):
    detector, video = looped(scenes / "umn-lawn", work, 240)
    for name, sources in (("one file", [video]), ("four files", [video] * 4)):
        runs = [lambda n=n, s=sources: detector.set_params(n_jobs=n).detect(s) for n in (1, 2)]
        print(f"{name}: {np.divide(*best(*runs, clock=time.perf_counter, rounds=2)):.2f}x faster on two cores")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for part in (kernels, decoding, cores):
            if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
                part(Path(sys.argv[1]), Path(folder))
