"""A walkway seen in perspective: people go right in the near lane and left in the far one, and keep off the lawn."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np
from numpy import ndarray

from anom.synthetic.common import Incident, textured
from anom.synthetic.walkers import CAMERA_M, FOCAL, HEIGHT, HORIZON, WIDTH, Walker

LANES = ((8.2, 10.0, 1), (11.5, 14.0, -1))  # nearest and farthest distance in metres, and direction
LAWN_M = 23.0
ARRIVALS_PER_S = 0.55  # in each lane
LENGTHS_S = {"running": 4.0, "fast_mover": 4.0, "counter_flow": 8.0, "intrusion": 8.0, "jam": 14.0, "odd_shape": 8.0}
STAYS = {"left_object": -1.0, "loitering": 2.0, "fall": -3.0}  # metres across, where each stays for its `length_s`
MIDDLE_M = {"bag": 0.2, "cart": 0.5}
STAYING_M, WALKING, OWNER_S, FALLING_S = 10.3, 1.3, 5.0, 0.7


def _edge(z: float) -> float:
    return WIDTH / 2 * z / FOCAL + 0.5


def _ground(seed: int) -> ndarray:
    random = np.random.default_rng(seed)
    picture = np.full((HEIGHT, WIDTH, 3), (176, 172, 164), np.uint8)
    kerb = round(HORIZON + FOCAL * CAMERA_M / 15.5)
    for x in np.arange(-14, 14, 2.0) + random.uniform(0, 2):
        cv2.line(
            picture,
            (round(WIDTH / 2 + FOCAL * x / 15.5), kerb),
            (round(WIDTH / 2 + FOCAL * x / 7.5), 245),
            (150, 146, 140),
        )
    picture[:kerb], picture[kerb - 2 : kerb + 1] = (104, 142, 88), (205, 203, 196)
    left = 0
    while left < WIDTH:
        right, base = left + int(random.integers(35, 80)), int(random.integers(30, 56))
        picture[:base, left:right] = random.integers(70, 190) + np.array([25, 5, 0])
        for x in range(left + 5, right - 8, int(random.integers(11, 18))):
            picture[base - 24 : base - 9, x : x + 6] = (50, 62, 80)
        left = right
    return textured(picture, seed, 4)


def _act(actor: Walker, incident: Incident, now: float, step_s: float) -> list[Walker]:
    """For one who stops at the `start_s` of an incident. Returns what he puts down."""
    stopped_s = now - incident.start_s
    if not 0 <= stopped_s < (OWNER_S if incident.kind == "left_object" else incident.end_s - incident.start_s):
        actor.vx, actor.lean = WALKING, 0.0
    elif incident.kind == "fall":
        actor.vx, actor.lean = 0.0, min(stopped_s / FALLING_S, 1) * 1.5
    else:
        actor.vx, actor.stride = 0.06 * math.sin(1.3 * stopped_s), 0.3  # he sways
    if incident.kind == "left_object" and stopped_s - step_s < OWNER_S / 2 <= stopped_s:
        actor.incident = None
        return [Walker(actor.x - 0.45, actor.z, 0.0, (50, 40, 36), 0.0, incident=incident, shape="bag")]
    return []


def walkway(
    seconds: float, incidents: Sequence[Incident] = (), fps: int = 10, seed: int = 0, scene: int = 0, tide_s: float = 0
) -> Iterator[ndarray]:
    """RGB pictures. `scene` picks the buildings. With `tide_s`, both lanes run one way, and turn round that often."""
    random, ground = np.random.default_rng(seed), _ground(scene)
    people: list[Walker] = []
    for incident in incidents:
        incident.end_s = incident.start_s + LENGTHS_S.get(incident.kind, incident.length_s)
    actors: list[tuple[Walker, Incident]] = []

    def arrive(z: float, vx: float, start: float = 1.0) -> Walker:
        shirt = tuple(
            random.permutation([random.integers(10, 60), random.integers(20, 110), random.integers(40, 200)]).tolist()
        )
        people.append(Walker(-math.copysign(_edge(z), vx) * start, z, vx, shirt, random.uniform(0, 6)))
        return people[-1]

    for frame in range(-20 * fps, round(seconds * fps)):
        now = frame / fps
        active = {incident.kind: incident for incident in incidents if incident.start_s <= now < incident.end_s}
        tide = 1 - 2 * (max(now, 0) // tide_s % 2) if tide_s else 0
        slowing = 0.15 if "jam" in active else 1.0
        for near, far, way in LANES:
            ebbing = tide_s and now % tide_s > tide_s - 14 and now > 0
            if random.random() < ARRIVALS_PER_S / fps and not ebbing:
                arrive(random.uniform(near, far), (tide or way) * np.clip(random.normal(1.3, 0.12), 1.0, 1.6))
        for kind, incident in active.items():
            if now - 1 / fps >= incident.start_s - 1e-9:
                continue
            if kind == "running":
                for person in people:
                    angle = math.atan2(person.z - 11, person.x) + random.normal(0, 0.3)
                    person.vx, person.vz = 4.2 * math.cos(angle), 1.5 * math.sin(angle)
            elif kind != "jam" and kind not in STAYS:
                z, vx = {
                    "fast_mover": (9.2, 3.8),
                    "counter_flow": (9.0, -1.3 * (tide or 1)),
                    "intrusion": (LAWN_M, 1.4),
                    "odd_shape": (9.2, WALKING),
                }[kind]
                offender = arrive(z, vx, 0.9)
                offender.incident, offender.shape = incident, "cart" if kind == "odd_shape" else "person"
        for incident in (own for own in incidents if own.kind in STAYS):
            if now - 1 / fps < incident.start_s - (STAYS[incident.kind] + _edge(STAYING_M)) / WALKING <= now:
                actors.append((arrive(STAYING_M, WALKING), incident))
                people[-1].incident = incident
        for actor, incident in actors:
            people += _act(actor, incident, now, 1 / fps)
        for person in people:
            person.x += slowing * person.vx / fps
            person.z += slowing * person.vz / fps
            person.stride += slowing * 4.2 * math.hypot(person.vx, person.vz) ** 0.7 / fps
            if person.incident:
                person.incident.path.append(
                    (now, person.feet[0], person.feet[1] - MIDDLE_M.get(person.shape, 1) * FOCAL / person.z)
                )
                if person.incident.kind not in STAYS or person.shape == "bag":
                    person.incident.end_s = max(person.incident.end_s, now)
        people[:] = [person for person in people if abs(person.x) <= _edge(person.z) and person.z > 6]
        if frame >= 0:
            picture = ground.copy()
            for person in sorted(people, key=lambda person: -person.z):
                person.draw(picture)
            yield picture
