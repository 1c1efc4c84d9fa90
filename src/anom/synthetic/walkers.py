"""The walkway's people and things: where its camera sees them, and what they look like."""

import cmath
import math
from dataclasses import dataclass

import cv2
from numpy import ndarray

from anom.synthetic.common import SHIFT, Incident, fine

WIDTH, HEIGHT = 320, 240
FOCAL, CAMERA_M, HORIZON = 215.0, 8.6, -2.0
TROUSERS, SKIN = (38, 42, 60), (96, 66, 50)
# Each slab's left, right, bottom and top, in metres from the thing's foot.
SLABS = {"bag": ((-0.25, 0.25, 0, 0.45),), "cart": ((-0.7, 0.7, 0.05, 0.75), (-0.7, -0.2, 0.75, 1.1))}


@dataclass
class Walker:
    """x is across and z away from the camera, in metres."""

    x: float
    z: float
    vx: float
    shirt: tuple[int, ...]
    stride: float
    vz: float = 0.0
    incident: Incident | None = None
    shape: str = "person"  # or one of SLABS
    lean: float = 0.0  # radians from upright

    @property
    def feet(self) -> tuple[float, float]:
        return WIDTH / 2 + FOCAL * self.x / self.z, HORIZON + FOCAL * CAMERA_M / self.z

    def _at(self, across: float, up: float) -> tuple[int, ...]:
        point = complex(*self.feet) + FOCAL / self.z * complex(across, -up) * cmath.rect(1, self.lean)
        return fine(point.real, point.imag)

    def draw(self, picture: ndarray) -> None:
        if self.shape in SLABS:
            for left, right, bottom, top in SLABS[self.shape]:
                cv2.rectangle(picture, self._at(left, top), self._at(right, bottom), self.shirt, -1, cv2.LINE_AA, SHIFT)
            return
        size, swing = FOCAL / self.z, 0.28 * math.sin(self.stride)
        for side in (-1, 1):
            leg = self._at(0, 0.85), self._at(side * swing, 0)
            cv2.line(picture, *leg, TROUSERS, max(round(0.13 * size), 1), cv2.LINE_AA, SHIFT)
        bob = 0.04 * math.cos(2 * self.stride)
        trunk = self._at(0, 1.15 + bob), fine(0.24 * size, 0.38 * size), math.degrees(self.lean)
        cv2.ellipse(picture, *trunk, 0, 360, self.shirt, -1, cv2.LINE_AA, SHIFT)
        cv2.circle(picture, self._at(0, 1.64 + bob), fine(0.13 * size)[0], SKIN, -1, cv2.LINE_AA, SHIFT)
