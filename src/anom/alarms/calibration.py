"""From a channel's values to one scale: how seldom normal footage gets so high.

A score of s means once in 10 ** s hours, counting all channels together.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Channel, Evidence
from anom.arrays import require_shape

MOST_PEAKS = 40  # in a tail; with more footage the tail starts higher, and less is extrapolated
TOP_SHARE = 0.3
PRIOR_PEAKS = 8  # what a channel's stated scale counts for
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
    lessons: ndarray = field(default_factory=lambda: np.zeros((0, 4)))  # channel, x, y, score taken off there

    def __post_init__(self) -> None:
        for array in (self.level, self.scale, self.n_peaks, self.score_at_level, self.minor):
            require_shape(array, len(self.level))
        require_shape(self.lessons, None, 4)
        if not (
            (self.scale > 0).all()
            and (self.n_peaks > 0).all()
            and np.isin(self.lessons[:, 0], range(len(self.level))).all()
        ):
            raise ValueError("a calibration is out of range")

    def scores(self, evidence: Evidence, reach: float) -> ndarray:
        """(n_suspects, n_channels). A lesson holds within `reach` of its place."""
        excess = (evidence.values - self.level) / self.scale
        # The scale is only estimated. Averaging over what it might be thickens the tail, most after short training.
        rarity = np.minimum(excess, 0) + self.n_peaks * np.log1p(np.maximum(excess, 0) / self.n_peaks)
        scores = self.score_at_level + rarity / math.log(10)
        # Well below any threshold, the rarely used channels give way, so that their noise does not order the rows.
        scores += self.minor * np.minimum(scores + 1, 0)
        relief = np.zeros_like(scores)
        for channel, x, y, taken_off in self.lessons:
            places, column = evidence.places[:, int(channel)], relief[:, int(channel)]
            np.maximum(column, taken_off * (np.hypot(places[:, 0] - x, places[:, 1] - y) <= reach), out=column)
        # Rounding hides the last bits, which depend on how the input was cut into blocks.
        return np.round(np.maximum(scores - relief, LOWEST_SCORE), 3)


def threshold_for(false_alarms_per_hour: float) -> float:
    return -math.log10(false_alarms_per_hour)


def peaks_of(evidence: Evidence, channel: int, apart_s: float, ignored: ndarray) -> ndarray:
    """The values of rows that top all others within `apart_s`: what would be separate alarms."""
    values = np.full(len(evidence.start_s), -np.inf)
    np.maximum.at(values, evidence.row, evidence.values[:, channel].astype(float))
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


def _without_outliers(peaks: ndarray, channel: Channel, rarity: float, most: float) -> ndarray:
    """Admit peaks from below, for as long as the tail of those already in makes the next one plausible."""
    n_in = max(math.ceil(len(peaks) * (1 - most)), 1)
    while n_in < len(peaks):
        level, scale, count = _tail(peaks[:n_in], channel)
        n_plausible = int(np.searchsorted(peaks, level + scale * (math.log(count) + rarity), "right"))
        if n_plausible <= n_in:
            break
        n_in = n_plausible
    return peaks[:n_in]


def calibrate(peaks: Sequence[ndarray], channels: Sequence[Channel], seconds: float) -> Calibration:
    """Fit each channel's tail to its `peaks` in `seconds` of left-out footage."""
    level, scale, count = np.array([_tail(np.sort(own), c) for own, c in zip(peaks, channels, strict=True)]).T
    shares = np.array([channel.share for channel in channels])
    hourly = count / max(seconds, 1.0) * 3600
    return Calibration(
        level.copy(), scale.copy(), count + PRIOR_PEAKS, -np.log10(hourly / shares * shares.sum()), shares < 1, seconds
    )


def outlier_bounds(peaks: Sequence[ndarray], channels: Sequence[Channel], rarity: float, most: float) -> Calibration:
    """A calibration that scores 0 or more where a value is e ** `rarity` times too rare for this much footage.

    Up to the share `most` of each channel's peaks may be outliers.
    """
    tails = [_tail(_without_outliers(np.sort(own), c, rarity, most), c) for own, c in zip(peaks, channels, strict=True)]
    level, scale, count = np.array(tails).T
    return Calibration(
        level.copy(), scale.copy(), count * 1e6, -(np.log(count) + rarity) / math.log(10), np.zeros(len(level)), 0.0
    )
