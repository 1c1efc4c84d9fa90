"""From a channel's values to one scale: how seldom normal footage gets so high.

A score of s means once in 10 ** s hours, counting all channels together.
"""

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np
from numpy import ndarray

from anom.alarms.channel import Prior
from anom.alarms.evidence import Evidence, Scores
from anom.alarms.lessons import Examples, relieved
from anom.common.arrays import group_max

MOST_PEAKS = 40  # in a tail; with more footage the tail starts higher, and less is extrapolated
TOP_SHARE = 0.3  # of the peaks, in a tail
SURELY_NORMAL = 0.6  # the lowest share of peaks, which are never taken for incidents
PRIOR_PEAKS = 8  # what a channel's stated scale counts for
DOUBTING_PEAKS = 200  # with fewer, an odd peak is likelier the fault of a half-trained model
CERTAIN_PEAKS = 1e9  # so many that a scale is taken as exact
CORRECTING_PEAKS = 16  # the top peaks of the scores, whose own rate corrects them
CORRECTING_S = 2400.0  # footage from which that correction counts in full
LEAST_SPREAD = 0.1  # of those peaks' scores
MOST_WIDENING = 1.8  # of a tail after short training, so that a plain offence is still found
LOWEST_SCORE = -20.0


@dataclass(frozen=True)
class Tail:
    """One channel's peaks pass `level` some number of times an hour, and get e times rarer with each `scale`."""

    level: float
    scale: float
    n_peaks: float  # behind the scale
    score_at_level: float
    widening: float = 1.0  # of the scale above the level, where short training has to be extrapolated

    def __post_init__(self) -> None:
        if not (self.scale > 0 and self.n_peaks > 0 and self.widening >= 1):
            raise ValueError("a calibration is out of range")


@dataclass(frozen=True)
class Calibration:
    tails: dict[str, Tail]  # by the channel's kind
    backed_s: float  # the left-out footage behind it
    stretch: float = 1.0  # with `shift`, corrects the scores of all channels together
    shift: float = 0.0
    taught: tuple[Examples, ...] = ()

    def __post_init__(self) -> None:
        if not self.stretch > 0:
            raise ValueError("a calibration is out of range")

    @cached_property
    def _tail_columns(self) -> ndarray:
        """Each field of `Tail` as a column over the channels, so that a live row is scored in a few calls."""
        return np.array([astuple(tail) for tail in self.tails.values()]).T[..., None]

    def scores(self, evidence: Evidence) -> Scores:
        level, scale, n_peaks, score_at_level, widening = self._tail_columns
        excess = (np.array([evidence.readings[kind].values for kind in self.tails]) - level) / scale
        # The scale is only estimated. Averaging over what it might be thickens the tail, most after short training.
        rarity = np.minimum(excess, 0) + n_peaks * np.log1p(np.maximum(excess, 0) / (widening * n_peaks))
        scores = score_at_level + rarity / math.log(10)
        scores = scores * self.stretch + self.shift
        if self.taught:
            scores = np.array([relieved(self.taught, evidence, *own) for own in zip(self.tails, scores, strict=True)])
        # Rounding hides the last bits, which depend on how the input was cut into blocks.
        return Scores(tuple(self.tails), np.round(np.maximum(scores, LOWEST_SCORE), 3))

    def needed(self, kind: str, threshold: float) -> float:
        """The value from which a channel reaches `threshold`, lessons aside: the reverse of `scores`."""
        tail, score = self.tails[kind], (threshold - self.shift) / self.stretch
        rarity = (score - tail.score_at_level) * math.log(10)
        excess = tail.widening * tail.n_peaks * math.expm1(min(rarity / tail.n_peaks, 50)) if rarity > 0 else rarity
        return tail.level + tail.scale * excess


def threshold_for(false_alarms_per_hour: float) -> float:
    return -math.log10(false_alarms_per_hour)


def peaks_of(evidence: Evidence, by_suspect: ndarray, apart_s: float, ignored: ndarray) -> ndarray:
    """The values of rows that top all others within `apart_s`: what would be separate alarms."""
    values = group_max(evidence.row, by_suspect, len(evidence.start_s), -np.inf)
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


def _exponential_top(peaks: ndarray, prior: Prior) -> tuple[float, float, int]:
    """Level, scale and the number of peaks past the level, of an exponential fitted to the top of rising `peaks`."""
    n_top = min(math.ceil(len(peaks) * TOP_SHARE), MOST_PEAKS)
    level = max(peaks[-n_top - 1] if len(peaks) > n_top else peaks.min(initial=prior.floor), prior.floor)
    excess = peaks[peaks > level] - level
    n_sure = len(excess) - int(prior.odd_share * len(excess))  # of the others, it is only known that they are higher
    total = np.minimum(excess, excess[:n_sure].max(initial=0)).sum() + PRIOR_PEAKS * prior.scale
    return float(level), float(total / (n_sure + PRIOR_PEAKS)), max(len(excess), 1)


def calibrate(peaks: Mapping[str, ndarray], priors: Mapping[str, Prior], seconds: float) -> Calibration:
    """Fit each channel's tail to its `peaks` in `seconds` of left-out footage."""
    all_shares = sum(prior.share for prior in priors.values())
    tails, counted_s = {}, max(seconds, 1.0)
    for kind, prior in priors.items():
        level, scale, count = _exponential_top(np.sort(peaks[kind]), prior)
        hourly, widening = count / counted_s * 3600, min(1 + prior.linger_s / counted_s, MOST_WIDENING)
        score_at_level = threshold_for(hourly / prior.share * all_shares)
        tails[kind] = Tail(level, scale, count + PRIOR_PEAKS, score_at_level, widening)
    return Calibration(tails, seconds)


def corrected(calibration: Calibration, peaks: ndarray) -> Calibration:
    """Fit the tail once more, to the `peaks` of the scores themselves.

    Channels' floors and stated scales are cautious, and some channels never use their share. The longer the footage,
    the more its own rate of alarms overrules them.
    """
    if len(peaks) <= CORRECTING_PEAKS:
        return calibration
    level, *top = np.sort(peaks)[-CORRECTING_PEAKS - 1 :]
    stretch = 1 / (math.log(10) * max(float(np.mean(top) - level), LEAST_SPREAD))
    shift = threshold_for(CORRECTING_PEAKS / calibration.backed_s * 3600) - stretch * level
    trust = min(calibration.backed_s / CORRECTING_S, 1) ** 2
    return replace(calibration, stretch=1 + trust * (stretch - 1), shift=float(trust * shift))


@dataclass(frozen=True)
class OutlierRule:
    """How readily a high value in training is taken for an incident."""

    widest: float  # times the channel's own scale, or incidents that recur would pass for a long tail
    is_wary: bool  # it heeds each channel's `wariness`


def outlier_bounds(
    peaks: Mapping[str, ndarray], priors: Mapping[str, Prior], rule: OutlierRule, rarity: float, doubting: bool
) -> Calibration:
    """A calibration that scores 0 or more where a value is e ** `rarity` times too rare for this much footage.

    Peaks are admitted from below, for as long as the tail of those already in makes the next plausible. With
    `doubting`, a channel's own `doubt` may lower the rarity.
    """
    tails = {}
    for kind, prior in priors.items():
        own = np.sort(peaks[kind])
        allowed = min(rarity, prior.doubt) if doubting and len(own) >= DOUBTING_PEAKS else rarity
        n_in, n_plausible = -1, math.ceil(len(own) * SURELY_NORMAL)
        while n_plausible > n_in:
            n_in = n_plausible
            level, scale, count = _exponential_top(own[:n_in], prior)
            scale = min(scale, rule.widest * prior.scale)
            scale *= 1 + rule.is_wary * prior.wariness / count
            n_plausible = int(np.searchsorted(own, level + scale * (math.log(count) + allowed), "right"))
        tails[kind] = Tail(level, scale, CERTAIN_PEAKS, -(math.log(count) + allowed) / math.log(10))
    return Calibration(tails, backed_s=0.0)
