"""From a channel's values to one scale: how seldom normal footage gets so high.

A score of s means once in 10 ** s hours, counting all channels together.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Channel, Evidence
from anom.arrays import require_shape

MOST_PEAKS = 40  # in a tail; with more footage the tail starts higher, and less is extrapolated
TOP_SHARE = 0.3  # of the peaks, in a tail
SURELY_NORMAL = 0.6  # the lowest share of peaks, which are never taken for incidents
PRIOR_PEAKS = 8  # what a channel's stated scale counts for
CORRECTING_PEAKS, TRUSTED_S = 16, 2400.0
LESSON_REACH = 1.5
LOWEST_SCORE = -20.0


@dataclass(frozen=True)
class Calibration:
    """Peaks pass `level` some number of times an hour, and get e times rarer with each further `scale`."""

    level: ndarray
    scale: ndarray
    n_peaks: ndarray  # behind each scale
    score_at_level: ndarray
    minor: ndarray  # whether a channel has only a small share of the false alarms
    backed_s: float  # the left-out footage behind it
    stretch: float = 1.0  # with `shift`, corrects the scores of all channels together
    shift: float = 0.0
    lessons: ndarray = field(default_factory=lambda: np.zeros((0, 4)))  # channel, x, y, score taken off there

    def __post_init__(self) -> None:
        for array in (self.level, self.scale, self.n_peaks, self.score_at_level, self.minor):
            require_shape(array, len(self.level))
        require_shape(self.lessons, None, 4)
        if not (
            self.stretch > 0
            and (self.scale > 0).all()
            and (self.n_peaks > 0).all()
            and np.isin(self.lessons[:, 0], range(len(self.level))).all()
        ):
            raise ValueError("a calibration is out of range")

    def scores(self, evidence: Evidence, reach: float) -> ndarray:
        """(n_suspects, n_channels). A lesson holds near its place, as measured by `reach`."""
        excess = (evidence.values - self.level) / self.scale
        # The scale is only estimated. Averaging over what it might be thickens the tail, most after short training.
        rarity = np.minimum(excess, 0) + self.n_peaks * np.log1p(np.maximum(excess, 0) / self.n_peaks)
        scores = self.score_at_level + rarity / math.log(10)
        # Well below any threshold, the rarely used channels give way, so that their noise does not order the rows.
        scores += self.minor * np.minimum(scores + 1, 0)
        scores = scores * self.stretch + self.shift
        relief = np.zeros_like(scores)
        for channel, x, y, taken_off in self.lessons:
            places, column = evidence.places[:, int(channel)], relief[:, int(channel)]
            np.maximum(
                column, taken_off * (np.hypot(places[:, 0] - x, places[:, 1] - y) <= LESSON_REACH * reach), out=column
            )
        # Rounding hides the last bits, which depend on how the input was cut into blocks.
        return np.round(np.maximum(scores - relief, LOWEST_SCORE), 3)


def threshold_for(false_alarms_per_hour: float) -> float:
    return -math.log10(false_alarms_per_hour)


def peaks_of(evidence: Evidence, by_suspect: ndarray, apart_s: float, ignored: ndarray) -> ndarray:
    """The values of rows that top all others within `apart_s`: what would be separate alarms."""
    values = np.full(len(evidence.start_s), -np.inf)
    np.maximum.at(values, evidence.row, by_suspect.astype(float))
    values[ignored] = -np.inf
    peak = np.isfinite(values)
    for lag in range(1, len(values)):
        near = evidence.start_s[lag:] - evidence.end_s[:-lag] < apart_s
        if not near.any():
            break
        later_wins = values[lag:] > values[:-lag]
        peak[:-lag] &= ~(near & later_wins)
        peak[lag:] &= ~(near & ~later_wins)
    return values[peak]


def _tail(peaks: ndarray, channel: Channel) -> tuple[float, float, float]:
    """Level, scale and the number of peaks past the level, of an exponential fitted to the top of rising `peaks`."""
    n_top = min(math.ceil(len(peaks) * TOP_SHARE), MOST_PEAKS)
    level = max(peaks[-n_top - 1] if len(peaks) > n_top else peaks.min(initial=channel.floor), channel.floor)
    excess = peaks[peaks > level] - level
    total = excess.sum() + PRIOR_PEAKS * channel.scale
    return float(level), float(total / (len(excess) + PRIOR_PEAKS)), max(len(excess), 1)


def calibrate(peaks: Sequence[ndarray], channels: Sequence[Channel], seconds: float) -> Calibration:
    """Fit each channel's tail to its `peaks` in `seconds` of left-out footage."""
    level, scale, count = np.array([_tail(np.sort(own), c) for own, c in zip(peaks, channels, strict=True)]).T
    shares = np.array([channel.share for channel in channels])
    hourly = count / max(seconds, 1.0) * 3600
    return Calibration(
        level.copy(), scale.copy(), count + PRIOR_PEAKS, -np.log10(hourly / shares * shares.sum()), shares < 1, seconds
    )


def corrected(calibration: Calibration, peaks: ndarray) -> Calibration:
    """Fit the tail once more, to the `peaks` of the scores themselves.

    Channels' floors and stated scales are cautious, and some channels never use their share. The longer the footage,
    the more its own rate of alarms overrules them.
    """
    top = np.sort(peaks)[-CORRECTING_PEAKS - 1 :]
    if len(top) <= CORRECTING_PEAKS:
        return calibration
    stretch = 1 / (math.log(10) * max(float(top[1:].mean() - top[0]), 0.1))
    shift = -math.log10(CORRECTING_PEAKS / calibration.backed_s * 3600) - stretch * top[0]
    trust = min(calibration.backed_s / TRUSTED_S, 1) ** 2
    return replace(calibration, stretch=1 + trust * (stretch - 1), shift=float(trust * shift))


def outlier_bounds(peaks: Sequence[ndarray], channels: Sequence[Channel], rarity: float, widest: float) -> Calibration:
    """A calibration that scores 0 or more where a value is e ** `rarity` times too rare for this much footage.

    Peaks are admitted from below, for as long as the tail of those already in makes the next plausible. That tail's
    scale is held to `widest` times the channel's own, or incidents that recur would pass for a long tail.
    """
    tails = []
    for own, channel in zip(map(np.sort, peaks), channels, strict=True):
        n_in, n_plausible = -1, math.ceil(len(own) * SURELY_NORMAL)
        while n_plausible > n_in:
            n_in = n_plausible
            level, scale, count = _tail(own[:n_in], channel)
            scale = min(scale, widest * channel.scale)
            n_plausible = int(np.searchsorted(own, level + scale * (math.log(count) + rarity), "right"))
        tails.append((level, scale, -(math.log(count) + rarity) / math.log(10)))
    levels, scales, scores = np.array(tails).T
    return Calibration(levels, scales, np.full(len(tails), 1e9), scores, np.zeros(len(tails)), 0.0)
