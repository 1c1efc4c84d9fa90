"""What befalls real cameras, laid over grey frames, (n, height, width), at FPS. Each gives a changed copy."""

import cv2
import numpy as np
from numpy import ndarray

FPS = 10


def moved(frame: ndarray, x: float, y: float, degrees: float = 0.0) -> ndarray:
    matrix = cv2.getRotationMatrix2D((frame.shape[1] / 2, frame.shape[0] / 2), degrees, 1)
    matrix[:, 2] += x, y
    return cv2.warpAffine(frame, matrix, frame.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def whitened(frame: ndarray, opacity: ndarray) -> ndarray:
    return cv2.add(frame, cv2.multiply(255 - frame, opacity, dtype=cv2.CV_8U))


def in_wind(frames: ndarray) -> ndarray:
    """The camera sways and rolls, and its caption does not."""
    poses = np.random.default_rng(0).normal(0, (2, 2, 0.3), (len(frames), 3))
    swayed = [moved(frame, *pose) for frame, pose in zip(frames, poses, strict=True)]
    return np.array([cv2.putText(frame, "GATE 2", (8, 20), 0, 0.6, 255, 2) for frame in swayed])


def in_snow(frames: ndarray, n_flakes: int = 70) -> ndarray:
    random, size = np.random.default_rng(0), np.array(frames.shape[:0:-1])
    places, speeds = random.random((n_flakes, 2)) * size, random.normal((2, 6), 1.5, (n_flakes, 2))
    snowy = []
    for index, frame in enumerate(frames):
        layer = np.zeros(frame.shape, np.float32)
        for place in (places + index * speeds) % size:
            cv2.circle(layer, place.astype(int).tolist(), 1, 0.9, -1)
        snowy.append(whitened(frame, cv2.GaussianBlur(layer, (0, 0), 0.6)))
    return np.array(snowy)


def behind_web(frames: ndarray) -> ndarray:
    layer = np.zeros(frames.shape[1:], np.float32)
    cv2.polylines(layer, [np.array([[0, 60], [110, 90], [200, 160], [250, 239]], np.int32)], False, 0.5, 2)
    layer = cv2.GaussianBlur(layer, (0, 0), 1.3)
    return np.array([whitened(frame, moved(layer, 0, 4 * np.sin(index / 2))) for index, frame in enumerate(frames)])


def _spot(shape: tuple[int, ...], x: float, y: float, width: float, power: float) -> ndarray:
    down, across = np.indices(shape, np.float32)
    return np.exp(-((((across - x) ** 2 + (down - y) ** 2) / width**2) ** power))


def with_moth(frames: ndarray) -> ndarray:
    places = [(160 + 130 * np.sin(index / 9), 110 + 80 * np.sin(index / 5)) for index in range(len(frames))]
    return np.array([whitened(f, 0.85 * _spot(f.shape, *at, 13, 1.5)) for f, at in zip(frames, places, strict=True)])


def in_headlights(frames: ndarray) -> ndarray:
    gains = (1 + 0.7 * _spot(frames.shape[1:], 14 * index % 500 - 90, 150, 70, 1) for index in range(len(frames)))
    return np.array([cv2.multiply(frame, gain, dtype=cv2.CV_8U) for frame, gain in zip(frames, gains, strict=True)])


def defocused(frames: ndarray, from_s: float) -> ndarray:
    blurs = np.clip(np.arange(len(frames)) / FPS - from_s, 0.01, 1) * 5
    return np.array([cv2.GaussianBlur(frame, (0, 0), blur) for frame, blur in zip(frames, blurs, strict=True)])


def covered(frames: ndarray, from_s: float, share: float = 0.6) -> ndarray:
    """A card slides down over the lens."""
    hidden = frames.copy()
    for index, frame in enumerate(hidden):
        frame[: round(np.clip(index / FPS - from_s, 0, 1) * share * len(frame))] = 40
    return hidden
