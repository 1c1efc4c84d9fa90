"""From a surprising step to the vehicle at fault, and a reason that an operator can read."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom import phrases
from anom.alarms.evidence import Cause
from anom.traffic.expectations import TURN_S
from anom.traffic.model import TrafficModel
from anom.traffic.steps import Steps
from anom.traffic.tokens import Motion

QUEUE_S = 50.0
PATH_S, MOST_PATH_POINTS = 20.0, 110


@dataclass(frozen=True)
class Context:
    model: TrafficModel
    steps: Steps
    category: ndarray  # of each step, or -1
    names: dict[int, str]
    stalling: ndarray  # each step's value in that channel


def cause_of(
    model: TrafficModel,
    motion: Motion,
    path: ndarray,
    names: dict[int, str],
    kind: str,
    reason: str,
    flows: list[int],
    n_guilty: int,
) -> Cause:
    """`path` is the offender's tokens, latest first, and `flows` the categories to show beside it.

    The offence spans the first `n_guilty` tokens.
    """
    at, half = complex(motion.position[path[0]]), 1.5 * model.grid.cell
    tracks = tuple(dict.fromkeys(motion.track[path].tolist()))
    line = np.column_stack([motion.position[path].real, motion.position[path].imag])[::-1]
    return Cause(
        float(motion.time_s[path[0]]),
        at.real,
        at.imag,
        (at.real - half, at.imag - half, at.real + half, at.imag + half),
        kind,
        reason,
        float(motion.time_s[path[:n_guilty][-1]]),
        tuple(names.get(track, str(track)) for track in tracks),
        paths=(line, *model.routes[flows]),
        path_times=motion.time_s[path][::-1],
        tracks=tracks,
    )


def way_of(model: TrafficModel, vector: complex) -> str:
    return phrases.direction(vector.real, vector.imag, model.north_up)


def explain_step(context: Context, step: int, kind: str) -> Cause:
    model, steps = context.model, context.steps
    tokens, motion = steps.tokens, steps.tokens.motion
    step = _head_of_queue(context, step) if kind == "stalled" else step
    path = steps.token_trails(steps.last[step : step + 1], PATH_S, MOST_PATH_POINTS)[0]
    path = path[path >= 0]
    heading, training = complex(motion.velocity[path[:5]].sum()), f"{phrases.duration(model.trained_s)} of training"
    way, flows = way_of(model, heading), _usual_here(model, int(tokens.word[path[0]]))
    n_guilty = int(np.sum(motion.time_s[path] > motion.time_s[path[0]] - 1.5))
    if kind == "wrong_phase":
        flows = _crossing_now(context, step, path, heading)
        if flows:
            other = way_of(model, complex(*(model.routes[flows[0], -1] - model.routes[flows[0], 0])))
            reason = f"moved {way} while traffic ran {other}; all but never seen together in {training}"
        else:
            reason = f"moved {way} at a point in the cycle when this way was still in {training}"
    elif kind == "wrong_way":
        reason = f"moved {way} where traffic runs {way_of(model, -heading)}"
    elif kind == "stalled":
        n_guilty = max(int(np.logical_and.accumulate(tokens.pace[path] < 0.25).sum()), 1)
        stood_s = steps.seconds[path[:n_guilty]].sum()
        length = f"over {PATH_S - 1:.0f}" if stood_s >= PATH_S - 1 else f"{max(stood_s, 1):.0f}"
        reason = f"stood for {length} s where and when traffic keeps moving"
    elif kind == "forbidden_turn":
        travelled = path[tokens.pace[path] > 0.25][:20]
        n_guilty = int(np.sum(motion.time_s[path] > motion.time_s[path[0]] - TURN_S))
        earlier = complex(motion.velocity[travelled[-5:]].sum())
        turn = "made a U-turn" if (earlier * heading.conjugate()).real < -0.6 * abs(earlier * heading) else "turned"
        reason = f"{turn} from going {way_of(model, earlier)} to going {way}; all but never seen in {training}"
    else:
        reason = f"moved {way} off every route seen in {training}"
    return cause_of(model, motion, path, context.names, kind, reason, flows, n_guilty)


def _head_of_queue(context: Context, step: int) -> int:
    """Those who wait behind a stalled vehicle look stalled too. The one that stopped first is at fault."""
    steps, stalling = context.steps, context.stalling
    odd = np.flatnonzero((steps.second == steps.second[step]) & (stalling >= min(0.3 * stalling[step], stalling[step])))
    trails = steps.token_trails(steps.last[odd], QUEUE_S, int(6 * QUEUE_S))
    slow = np.append(steps.tokens.pace < 0.25, False)[trails]
    return int(odd[np.logical_and.accumulate(slow, 1).sum(1).argmax()])


def _usual_here(model: TrafficModel, word: int) -> list[int]:
    """The category that uses a word's cell most, whatever the heading."""
    first = word - word % model.grid.word_shape[3]
    return [int((model.categories.word_topic[first : first + model.grid.n_headings].sum(0) * model.shares).argmax())]


def _crossing_now(context: Context, step: int, path: ndarray, heading: complex) -> list[int]:
    """The categories of the nearest other vehicles that were on the move in another direction."""
    steps, category = context.steps, context.category
    motion = steps.tokens.motion
    near = np.flatnonzero(
        (steps.second <= steps.second[step]) & (steps.second >= steps.second[step] - 2) & (category >= 0)
    )
    last = steps.last[near]
    crossing = np.abs(np.angle(motion.velocity[last] * heading.conjugate())) > np.pi / 4
    others = crossing & (steps.tokens.pace[last] > 0.4) & ~np.isin(motion.track[last], motion.track[path])
    order = np.argsort(np.abs(motion.place[last[others]] - motion.place[path[0]]), kind="stable")
    routes = context.model.routes
    return [
        index for index in dict.fromkeys(category[near[others][order]].tolist()) if np.ptp(routes[index], axis=0).any()
    ][:2]
