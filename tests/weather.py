"""What befalls real cameras, laid over generated frames. Each function gives a changed copy."""

import cv2
import numpy as np

FPS = 10


def moved(frame, x, y, degrees=0.0):
    matrix = cv2.getRotationMatrix2D((frame.shape[1] / 2, frame.shape[0] / 2), degrees, 1)
    matrix[:, 2] += x, y
    return cv2.warpAffine(frame, matrix, frame.shape[1::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def whitened(frame, opacity):
    return cv2.add(frame, cv2.multiply(255 - frame, opacity, dtype=cv2.CV_8U))


def in_wind(frames):
    """The camera sways and rolls, and its caption does not."""
    poses = np.random.default_rng(0).normal(0, (2, 2, 0.3), (len(frames), 3))
    swayed = [moved(frame, *pose) for frame, pose in zip(frames, poses, strict=True)]
    return np.array([cv2.putText(frame, "GATE 2", (8, 20), 0, 0.6, 255, 2) for frame in swayed])


def in_snow(frames, n_flakes=70):
    random, size = np.random.default_rng(0), np.array(frames.shape[:0:-1])
    places, speeds = random.random((n_flakes, 2)) * size, random.normal((2, 6), 1.5, (n_flakes, 2))
    snowy = []
    for index, frame in enumerate(frames):
        layer = np.zeros(frame.shape, np.float32)
        for place in (places + index * speeds) % size:
            cv2.circle(layer, np.int32(place), 1, 0.9, -1)
        snowy.append(whitened(frame, cv2.GaussianBlur(layer, (0, 0), 0.6)))
    return np.array(snowy)


def behind_web(frames):
    layer = np.zeros(frames.shape[1:], np.float32)
    cv2.polylines(layer, [np.int32([[0, 60], [110, 90], [200, 160], [250, 239]])], False, 0.5, 2)
    layer = cv2.GaussianBlur(layer, (0, 0), 1.3)
    return np.array([whitened(frame, moved(layer, 0, 4 * np.sin(index / 2))) for index, frame in enumerate(frames)])


def _spot(shape, x, y, width, power):
    down, across = np.indices(shape, np.float32)
    return np.exp(-((((across - x) ** 2 + (down - y) ** 2) / width**2) ** power))


def with_moth(frames):
    places = [(160 + 130 * np.sin(index / 9), 110 + 80 * np.sin(index / 5)) for index in range(len(frames))]
    return np.array([whitened(f, 0.85 * _spot(f.shape, *at, 13, 1.5)) for f, at in zip(frames, places, strict=True)])


def in_headlights(frames):
    gains = (1 + 0.7 * _spot(frames.shape[1:], 14 * index % 500 - 90, 150, 70, 1) for index in range(len(frames)))
    return np.array([cv2.multiply(frame, gain, dtype=cv2.CV_8U) for frame, gain in zip(frames, gains, strict=True)])


def defocused(frames, from_s):
    blurs = np.clip(np.arange(len(frames)) / FPS - from_s, 0.01, 1) * 5
    return np.array([cv2.GaussianBlur(frame, (0, 0), blur) for frame, blur in zip(frames, blurs, strict=True)])


def covered(frames, from_s, share=0.6):
    """A card slides down over the lens."""
    hidden = frames.copy()
    for index, frame in enumerate(hidden):
        frame[: round(np.clip(index / FPS - from_s, 0, 1) * share * len(frame))] = 40
    return hidden
