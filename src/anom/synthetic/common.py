"""What the generated scenes share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from numpy import ndarray

from anom.common import forms, guard
from anom.outputs.drawing.encoding import write_mp4

SHIFT = 4  # OpenCV draws at sixteenths of a pixel


@dataclass
class Incident:
    """Asked for at `start_s`. The scene corrects the times, and notes where the offender went, as it plays."""

    kind: str
    start_s: float
    end_s: float = 0.0
    track_ids: list[int] = field(default_factory=list)
    path: list[tuple[float, float, float]] = field(default_factory=list)  # time, x, y
    length_s: float = 20.0  # of a stall, a fall or a loiterer's stay


def fine(*values: float) -> tuple[int, ...]:
    return tuple(round(value * (1 << SHIFT)) for value in values)


def textured(picture: ndarray, seed: int, strength: float = 7.0) -> ndarray:
    grain = cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 4 * strength, picture.shape[:2]), (0, 0), 1.2)
    return np.clip(picture + grain[..., None], 0, 255).astype(np.uint8)


def film(path: Path, pictures: Iterable[ndarray], fps: int, noise: int = 3, **x264: object) -> Path:
    """Save pictures as a video, with a sensor's noise."""
    random = np.random.default_rng(0)
    grains: list[ndarray] = []

    def noisy(picture: ndarray) -> ndarray:
        if len(grains) < 16:
            grains.append(random.integers(0, noise + 1, (*picture.shape[:2], 1), np.uint8).repeat(3, 2))
        return cv2.add(picture, grains[random.integers(len(grains))])

    with guard.replacing({path: forms.GENERATED_FOOTAGE}) as (draft,), draft.open("wb") as file:
        write_mp4(file, map(noisy, pictures), fps, **{"crf": 22, "g": 2 * fps, "preset": "superfast", **x264})
    return path
