"""A crossroads with lights, seen from above: vehicles go straight or turn right, and queue at red."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy import ndarray

from anom.synthetic.common import SHIFT, Incident, fine, textured

WIDTH, HEIGHT, FPS = 336, 256, 10
PIXELS_PER_M, TILT = 3.4, 0.14
LANE_M, STOP_M, ARM_M = 2.6, 10.0, 58.0
STOP_AT = ARM_M - STOP_M  # along a route
CLEARANCE_S = 5.0
ARRIVALS_PER_S = 0.16  # on each arm
COLOURS = (232, 232, 228), (28, 32, 44), (210, 214, 224), (120, 16, 20), (240, 204, 90), (20, 40, 110)


def _route(arm: int, kind: str) -> ndarray:
    """Detections a tenth of a metre apart, in pixels, as complex numbers. Arm 0 comes from the left."""
    arc = np.linspace(0, 1, 30)
    corners = {
        "straight": [ARM_M + LANE_M * 1j],
        "wrong_way": [ARM_M - LANE_M * 1j],
        "right": [*(-8 + 8j + (8 - LANE_M) * -1j * np.exp(0.5j * np.pi * arc)), -LANE_M + ARM_M * 1j],
        "left": [*(-8 - 8j + (8 + LANE_M) * 1j * np.exp(-0.5j * np.pi * arc)), LANE_M - ARM_M * 1j],
        "u_turn": [*(-5 + LANE_M * 1j * np.exp(-1j * np.pi * arc)), -ARM_M - LANE_M * 1j],
    }[kind]
    points = np.array([-ARM_M + LANE_M * (-1j if kind == "wrong_way" else 1j), *corners])
    along = np.append(0, np.cumsum(np.abs(np.diff(points))))
    return to_pixels(np.interp(np.arange(0, along[-1], 0.1), along, points) * 1j**arm)


def to_pixels(metres: ndarray) -> ndarray:
    return metres * PIXELS_PER_M * np.exp(1j * TILT) + complex(WIDTH, HEIGHT) / 2


ROUTES = {
    (arm, kind): _route(arm, kind) for arm in range(4) for kind in ("straight", "right", "left", "u_turn", "wrong_way")
}


@dataclass
class Vehicle:
    id: int
    arm: int
    route: str
    top_speed: float
    speed: float
    along: float = 0.0
    incident: Incident | None = None

    def at(self, ahead: float = 0.0) -> complex:
        points = ROUTES[self.arm, self.route]
        return complex(points[min(max(int((self.along + ahead) * 10), 0), len(points) - 1)])

    def outline(self, back_m: float, front_m: float, half_width_m: float) -> ndarray:
        way = np.exp(1j * np.angle(self.at(1) - self.at(-1))) * PIXELS_PER_M
        return self.at() + way * rectangle(back_m, front_m, half_width_m)

    @property
    def visible(self) -> bool:
        return 0 <= self.at().real < WIDTH and 0 <= self.at().imag < HEIGHT


def _begin(incident: Incident, vehicles: list[Vehicle], green: int | None, left_s: float, now: float) -> Vehicle | None:
    """The vehicle that can commit the incident now, if there is one."""
    if green is None or left_s < 8:
        return None
    if incident.kind == "wrong_way":
        vehicles.append(Vehicle(-1, green, "wrong_way", 10, 10, along=8))
        return vehicles[-1]
    crossing = any(v.arm % 2 == green and STOP_AT - 25 < v.along < STOP_AT and v.speed > 2 for v in vehicles)
    for vehicle in vehicles:
        has_green, to_line = vehicle.arm % 2 == green, STOP_AT - vehicle.along
        if vehicle.incident or vehicle.route != "straight":
            continue
        if incident.kind == "red_light" and not has_green and 0 < to_line < 3 and crossing:
            return vehicle
        if incident.kind in ("u_turn", "left") and has_green and -2 < to_line < 0:
            vehicle.route, vehicle.top_speed = incident.kind, 6
            return vehicle
        if incident.kind == "stalled" and -30 < to_line < -28:
            return vehicle
    return None


def traffic(
    seconds: float, incidents: Sequence[Incident] = (), seed: int = 0, actuated: bool = False
) -> Iterator[tuple[float, list[Vehicle]]]:
    """The vehicles, FPS times a second. Each incident happens at the first chance after its time.

    Kinds are red_light, wrong_way, u_turn, left and stalled. With `actuated`, greens vary in length.
    """
    random = np.random.default_rng(seed)
    vehicles: list[Vehicle] = []
    waiting = sorted(incidents, key=lambda incident: incident.start_s)
    phase, change_s, count = 0, -10.0, 0
    for frame in range(-30 * FPS, round(seconds * FPS)):
        now = frame / FPS
        if now >= change_s + CLEARANCE_S:
            phase, change_s = 1 - phase, now + (random.uniform(12, 36) if actuated else 24)
        green = phase if now < change_s else None
        for arm in np.flatnonzero(random.random(4) < ARRIVALS_PER_S / FPS).tolist():
            if all(vehicle.along > 9 for vehicle in vehicles if vehicle.arm == arm):
                count += 1
                vehicles.append(
                    Vehicle(count, arm, "right" if random.random() < 0.25 else "straight", random.uniform(10, 13), 8)
                )
        if (
            waiting
            and now >= waiting[0].start_s
            and (culprit := _begin(waiting[0], vehicles, green, change_s - now, now))
        ):
            count += 1
            culprit.id = count if culprit.id < 0 else culprit.id
            culprit.incident = waiting.pop(0)
            culprit.incident.start_s = now
        for vehicle in vehicles:
            _drive(vehicle, vehicles, green, now)
        vehicles = [v for v in vehicles if v.along * 10 < len(ROUTES[v.arm, v.route]) - 1]
        if frame >= 0:
            yield now, vehicles


def _drive(vehicle: Vehicle, vehicles: list[Vehicle], green: int | None, now: float) -> None:
    incident, to_line = vehicle.incident, STOP_AT - vehicle.along
    ahead = [
        other.along - vehicle.along - 6.5
        for other in vehicles
        if other.arm == vehicle.arm and other.along > vehicle.along and other.route != "wrong_way"
        if other.route == vehicle.route or other.along < STOP_AT + 6
    ]
    room = min(ahead, default=99.0) if not incident else 99.0
    if not incident and vehicle.arm % 2 != green and to_line > vehicle.speed**2 / 12:
        room = min(room, to_line - 1)
    if incident and incident.kind == "stalled" and now < incident.start_s + incident.length_s:
        room = 0
    turning = vehicle.route == "right" and -14 < to_line < 4
    wanted = min(6 if turning else vehicle.top_speed, math.sqrt(6 * max(room, 0)))
    vehicle.speed = min(max(wanted, vehicle.speed - 8 / FPS), vehicle.speed + 2.6 / FPS)
    vehicle.along += vehicle.speed / FPS
    if incident and vehicle.visible:
        incident.end_s, incident.track_ids = now, [vehicle.id]
        incident.path.append((now, vehicle.at().real, vehicle.at().imag))


def junction_tracks(
    seconds: float, incidents: Sequence[Incident] = (), seed: int = 0, actuated: bool = False, break_s: float = math.inf
) -> dict[str, ndarray]:
    """The columns of a noisy tracker's table. With `break_s`, track `id` goes on as `id + 1000000` about that often."""
    random = np.random.default_rng(seed)
    rows = [
        (now, vehicle.id + 1_000_000 * int((now + vehicle.id) / break_s % 100), vehicle.at().real, vehicle.at().imag)
        for now, vehicles in traffic(seconds, incidents, seed, actuated)
        for vehicle in vehicles
        if vehicle.visible
    ]
    time_s, track, x, y = np.array(rows).reshape(-1, 4).T
    x, y = np.round(np.array([x, y]) + random.normal(0, 0.5, (2, len(x))), 2)
    return {"time_s": time_s, "track_id": track.astype(int), "x": x, "y": y}


def fill(picture: ndarray, corners: ndarray, colour: Sequence[int]) -> None:
    points = np.array([fine(corner.real, corner.imag) for corner in corners], np.int32)
    cv2.fillConvexPoly(picture, points, tuple(colour), cv2.LINE_AA, SHIFT)


def rectangle(x0: float, x1: float, half_width: float) -> ndarray:
    return np.array([x0, x1, x1, x0]) + 1j * half_width * np.array([-1, -1, 1, 1])


def ground_from_above(margin: int = 0) -> ndarray:
    """The empty crossroads, with `margin` more pixels on each side."""
    ground, shift = np.full((HEIGHT + 2 * margin, WIDTH + 2 * margin, 3), (108, 138, 96), np.uint8), margin * (1 + 1j)
    for arm in range(4):
        fill(ground, shift + to_pixels(rectangle(0, 70, 2 * LANE_M + 0.6) * 1j**arm), (112, 114, 118))
        fill(ground, shift + to_pixels((rectangle(14, 34, 7) + 19j) * 1j**arm), (150 + 12 * arm, 120, 104))
    for arm in range(4):
        fill(ground, shift + to_pixels(rectangle(STOP_M - 2, 70, 0.08) * 1j**arm), (170, 170, 170))
    return textured(ground, 1, 3)


def junction_pictures(seconds: float, incidents: Sequence[Incident] = (), seed: int = 0) -> Iterator[ndarray]:
    """The same traffic as RGB pictures."""
    ground = ground_from_above()
    for _, vehicles in traffic(seconds, incidents, seed):
        picture = ground.copy()
        for vehicle in (own for own in vehicles if own.visible):
            colour = COLOURS[vehicle.id % len(COLOURS)]
            fill(picture, vehicle.outline(-2.2, 2.2, 0.95), colour)
            fill(picture, vehicle.outline(-0.2, 1.0, 0.65), (40, 50, 60) if sum(colour) > 300 else (170, 190, 205))
        yield picture
