"""How surprising each window is, and where and why."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom import phrases
from anom.alarms.evidence import Cause, Channel, Evidence
from anom.arrays import group_max, normalised
from anom.blocks import Block
from anom.crowd.force import CELL
from anom.crowd.habits import N_HEADINGS, bins_of, travel_of
from anom.crowd.model import CrowdModel
from anom.crowd.observed import Observed

LONGEST_ROW_S = 0.25
HURRIED = 1.5  # times the usual speed
# Each channel, and the seconds over which its evidence is averaged.
SURPRISES = (
    (Channel("fast_mover", share=4, scale=0.06, floor=1.1), 0.6),
    (Channel("running", share=4, scale=0.07, floor=0.5), 0.2),
    (Channel("counter_flow", share=0.5, scale=0.35, floor=0.5), 1.2),
    (Channel("intrusion", share=0.5, scale=0.33, floor=0.5), 1.2),
    (Channel("jam", share=0.5, scale=0.08, floor=0.2), 3.0),
    (Channel("unusual", share=0.25, scale=0.3, floor=1.0), 1.2),
)
LIKELIHOOD = ((Channel("unusual", share=1, scale=5.0, floor=0.0), 0.0),)


@dataclass(frozen=True)
class _Findings:
    """Values by (window, channel), and each cuboid's part in them by (cuboid, channel)."""

    values: ndarray
    blame: ndarray
    pace: ndarray


def _surprises(model: CrowdModel, seen: Observed) -> _Findings:
    """Each cuboid against what the window's topics lead one to expect at its place."""
    habits, n_windows = model.habits, len(seen.windows)
    corpus, distances = model.corpus(seen)
    mixtures, predicted = model.topics.fold_in(corpus, n_passes=3)
    mixture = mixtures[seen.window]
    row, column, heading = bins_of(seen, habits.speed.shape)
    usual_speed = (habits.speed[row, column] * mixture).sum(1)
    pace = seen.speed / usual_speed
    travel = travel_of(seen, pace)

    # A topic's traffic is scaled to the whole of training, so that rare topics are judged as firmly as common ones.
    # The main topic is favoured, since whoever goes against it draws the mixture towards another.
    weights = normalised(mixture**2) / np.maximum(habits.topic_shares, 0.05)
    along = (habits.traffic[row, column, heading] * weights).sum(1)
    against = (habits.traffic[row, column, (heading + N_HEADINGS // 2) % N_HEADINGS] * weights).sum(1)
    contrary = travel * np.log((against + 0.01) / (along + 0.01))
    trespass = travel * habits.trespass[row, column]

    # Fast and jostling at once: a bicycle is only the first, and a knot of people talking only the second.
    hurry = seen.weight * pace**2 * seen.force / (usual_speed * habits.usual_force)
    movers = seen.total(seen.weight)
    mean_pace = (seen.total(seen.weight * pace) + 0.2 * habits.usual_movers) / (movers + 0.2 * habits.usual_movers)
    novelty = seen.weight * (np.log1p(distances) - np.log(predicted * corpus.n_words + 1e-6))
    values = np.column_stack(
        [
            group_max(seen.window, pace, n_windows),
            np.sqrt(seen.total(hurry) / (movers + habits.usual_movers)),
            group_max(seen.window, contrary, n_windows),
            group_max(seen.window, trespass, n_windows),
            -np.log(mean_pace),
            seen.total(novelty) / (movers + 0.5 * habits.usual_movers),
        ]
    )
    dawdle = seen.weight * np.maximum(1 - pace, 0)
    return _Findings(values, np.column_stack([pace, hurry, contrary, trespass, dawdle, novelty]), pace)


def _likelihood(model: CrowdModel, seen: Observed) -> _Findings:
    """As published: a clip is abnormal if its log-likelihood is low."""
    corpus, _ = model.corpus(seen)
    blame = -np.log(model.topics.fold_in(corpus)[1] + 1e-30)
    return _Findings(-model.topics.log_likelihood(corpus)[:, None], blame[:, None], np.ones(len(blame)))


class CrowdScorer:
    """Scores one segment. `hop_s` is the time from one window to the next."""

    def __init__(self, model: CrowdModel, scoring: str, hop_s: float) -> None:
        self.model = model
        self._find, channels = (_surprises, SURPRISES) if scoring == "surprise" else (_likelihood, LIKELIHOOD)
        self._kinds = [channel.kind for channel, _ in channels]
        self._longest_row_s = LONGEST_ROW_S if scoring == "surprise" else np.inf
        spans = np.array([max(round(seconds / hop_s), 1) for _, seconds in channels])
        self._averaging = (np.arange(spans.max(), 0, -1)[:, None] <= spans) / spans
        # The time before the segment is taken to have been normal.
        self._history = np.tile([channel.floor for channel, _ in channels], (spans.max() - 1, 1))

    def push(self, block: Block) -> Evidence | None:
        if not len(block.arrays["windows"]):
            return None
        seen = Observed.of(block)
        found = self._find(self.model, seen)
        values = self._averaged(found.values)
        places = self._places(seen, found.blame)
        # At a low frame rate, a window is reported in several rows.
        start_s, end_s = seen.windows["start_s"], seen.windows["end_s"]
        n_rows = np.maximum(np.ceil((end_s - start_s) / self._longest_row_s - 1e-3), 1).astype(int)
        window = np.repeat(np.arange(len(n_rows)), n_rows)
        length = ((end_s - start_s) / n_rows)[window]
        starts = start_s[window] + length * (np.arange(len(window)) - np.searchsorted(window, window))
        return Evidence(
            starts,
            starts + length,
            seen.windows["known_s"][window],
            np.arange(len(window)),
            values[window],
            places[window],
            lambda row, channel: self._explain(seen, found, window[row], channel, places[window[row], channel]),
        )

    def _averaged(self, values: ndarray) -> ndarray:
        known = np.vstack([self._history, values])
        self._history = known[len(values) :]
        recent = np.lib.stride_tricks.sliding_window_view(known, len(self._averaging), 0)
        # Evidence builds up slowly, but ends when its cause does.
        return np.minimum((recent * self._averaging.T).sum(2), recent[..., -2:].max(2))

    def _places(self, seen: Observed, blame: ndarray) -> ndarray:
        """The place of each window's most blamed cuboid in each channel, or the middle of the view."""
        places = np.tile(np.array(self.model.size) / 2, (len(seen.windows), blame.shape[1], 1))
        filled = np.flatnonzero(seen.windows["n_cuboids"])
        if len(filled):
            worst = np.zeros((len(places), blame.shape[1]))
            worst[filled] = np.maximum.reduceat(blame, seen.offsets[filled])
            cuboid, channel = np.nonzero(blame == worst[seen.window])
            places[seen.window[cuboid], channel] = seen.place[cuboid] * CELL
        return places

    def _explain(self, seen: Observed, found: _Findings, window: int, channel: int, place: ndarray) -> Cause:
        own = slice(seen.offsets[window], seen.offsets[window + 1])
        time_s = float(seen.windows["start_s"][window] + seen.windows["end_s"][window]) / 2
        kind, (x, y) = self._kinds[channel], place.tolist()
        if own.start == own.stop:
            return Cause(
                time_s, x, y, (0, 0, *self.model.size), kind, "the movement that was unusual has stopped", time_s
            )
        blame, pace = found.blame[own, channel], found.pace[own]
        worst = int(blame.argmax())
        hurrying = (pace > min(1 + 0.5 * (pace[worst] - 1), HURRIED)) & (seen.weight[own] > 0.4)
        apart = np.hypot(*(seen.place[own] * CELL - place).T) > self.model.reach
        if kind in ("fast_mover", "running"):
            # The two share their evidence, so the number of people decides the name.
            many = np.count_nonzero(hurrying & apart) >= 2
            kind, blamed = ("running", hurrying) if many else ("fast_mover", hurrying & ~apart)
        else:
            blamed = blame > 0.5 * blame[worst]
            blamed &= ~apart if kind in ("counter_flow", "intrusion") else True
        blamed[worst] = True
        boxes = seen.cuboids["box"][own][:, [2, 1, 5, 4]] * float(CELL)
        box = (*boxes[blamed, :2].min(0).tolist(), *boxes[blamed, 2:].max(0).tolist())
        reason = self._reason(kind, place, seen.velocity[own][blamed], pace[blamed])
        return Cause(
            time_s, x, y, box, kind, reason, time_s, marks=np.column_stack([boxes, seen.cuboids["force"][own], blamed])
        )

    def _reason(self, kind: str, place: ndarray, velocities: ndarray, paces: ndarray) -> str:
        where = phrases.region(*(place / self.model.size))
        dx, dy = velocities.sum(0)
        way, training = phrases.direction(dx, dy), f"{phrases.duration(self.model.trained_s)} of training"
        together = np.hypot(dx, dy) > 0.7 * np.hypot(*velocities.T).sum()
        return {
            "fast_mover": f"something moved {way} {where} at {paces.max():.1f} times the usual speed there",
            "running": f"people {f'ran {way}' if together else 'scattered'} at up to {paces.max():.1f} times the "
            f"usual speed, fastest {where}",
            "counter_flow": f"someone moved {way} {where}, where the flow runs {phrases.direction(-dx, -dy)}",
            "intrusion": f"someone moved {way} {where}, where hardly anyone went in {training}",
            "jam": f"the flow slowed to {paces.mean():.0%} of its usual speed, most of all {where}",
            "unusual": f"a pattern of movement {where} that is unlike those in {training}",
        }[kind]
