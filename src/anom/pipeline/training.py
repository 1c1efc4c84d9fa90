"""Learning from blocks of features: calibration on left-out time, with incidents discounted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy import ndarray

from anom.alarms.calibration import Calibration, OutlierRule, calibrate, corrected, outlier_bounds, peaks_of
from anom.alarms.evidence import Cause, Evidence
from anom.alarms.tracking import around_alarms
from anom.common.progress import Progress, silent
from anom.common.threads import single_threaded_libraries
from anom.errors import InputError
from anom.pipeline.blocks import Block, concatenated, runs_of
from anom.pipeline.fitted import Basis, Fitted
from anom.pipeline.stages import Model
from anom.pipeline.teaching import taught

N_FOLDS = 5
BLOCKS_PER_DEAL, MOST_DEALS = 100, 4  # long input is dealt out to the folds in several rounds
MOST_LASTING_PEAKS = 2 * N_FOLDS  # with more, long stays are common there
MOST_DISCOUNTED = 0.5  # of the blocks
LONGEST_QUIET_S = 60.0  # what a silence in a track table counts for, since it says nothing about false alarms
ROUNDING_S = 0.25  # by which footage may fall short of the least that is needed
TOO_STILL = "too little moves in the input to learn from"


@dataclass(frozen=True)
class Screening:
    """How incidents are sought in training, round by round."""

    rule: OutlierRule
    rarities: tuple[float, ...]  # for each round: see `outlier_bounds`
    keeps_last_two: bool = False  # rounds' incidents, since two at one place can take turns to hide each other
    learns_the_new: bool = True  # what is only new is learnt, even if nothing else in training is like it


VETTED = Screening(OutlierRule(widest=4.0, is_wary=True), (5.0, 5.0, 5.0))
# Incidents that recur hide each other, so the first round discounts freely and later ones take back the innocent.
UNVETTED = Screening(
    OutlierRule(widest=1.0, is_wary=False), (0.5, 1.0, 2.0, 2.0), keeps_last_two=True, learns_the_new=False
)


@dataclass(frozen=True)
class LeftOut:
    """Evidence on a run of blocks, from a model that never saw them."""

    first: int  # the index of the run's first block
    block_starts_s: ndarray
    evidence: Evidence
    discounted: ndarray  # whether each row is taken for an incident

    def block_at(self, times_s: ndarray) -> ndarray:
        """Counted from the run's first."""
        return np.searchsorted(self.block_starts_s, times_s, "right").clip(1) - 1


def train(basis: Basis, n_threads: int, progress: Progress = silent) -> Fitted:
    with single_threaded_libraries:
        fitted = taught(_Training(basis, n_threads, progress).run())
    progress("learning", 1, 1)
    return fitted


class _Training:
    def __init__(self, basis: Basis, n_threads: int, progress: Progress) -> None:
        self._basis, self._n_threads, self._progress = basis, n_threads, progress
        self._pipeline, self._blocks = basis.pipeline, basis.learnt_from
        self._n_fits = 0

    def run(self) -> Fitted:
        seconds = self._basis.learnt_s
        if seconds < self._pipeline.shortest_training_s - ROUNDING_S:
            raise self._too_little(f"{seconds:.1f} s of input with movement is too little to learn from")
        kept, left_out = self._screen(VETTED if self._basis.vetted else UNVETTED)
        lengths = np.concatenate([np.minimum(p.evidence.end_s - p.evidence.start_s, LONGEST_QUIET_S) for p in left_out])
        familiar = np.concatenate([self._familiar_rows(part) for part in left_out])
        left_out = [replace(part, discounted=part.discounted | self._familiar_rows(part)) for part in left_out]
        discounted = np.concatenate([part.discounted for part in left_out])
        calibration = calibrate(self._channel_peaks(left_out), self._pipeline.priors, float(lengths[~discounted].sum()))
        worst = [calibration.scores(part.evidence).worst for part in left_out]
        calibration = corrected(calibration, self._peaks(left_out, worst))
        model = self._learn(kept, np.ones(len(kept), bool))
        if model is None:
            raise self._too_little(TOO_STILL)
        return Fitted(self._basis, model, calibration, float(lengths[discounted & ~familiar].sum()))

    def _familiar_rows(self, part: LeftOut) -> ndarray:
        blocks = self._blocks[part.first : part.first + len(part.block_starts_s)]
        return np.array([block.familiar for block in blocks])[part.block_at(part.evidence.start_s)]

    def _too_little(self, problem: str) -> InputError:
        needed_s = self._pipeline.shortest_training_s
        return InputError(f"{problem}: at least {needed_s:g} s with movement is needed, and some minutes are better")

    def _screen(self, screening: Screening) -> tuple[Sequence[Block | None], list[LeftOut]]:
        """Each block without its incidents, or None if it goes whole; and the left-out evidence that shows them."""
        causes: dict[int, list[Cause]] = {}
        kept: Sequence[Block | None] = self._blocks
        doubting = False
        for number, rarity in enumerate(screening.rarities, 1):
            unmarked, earlier, suspected = self._leave_out(kept), causes, causes.keys()
            peaks = self._channel_peaks(unmarked)
            bounds_for = partial(outlier_bounds, peaks, self._pipeline.priors, screening.rule, rarity)
            bounds = bounds_for(doubting)
            left_out, causes = self._find_incidents(unmarked, bounds)
            is_last = number == len(screening.rarities)
            if not doubting and (is_last or causes.keys() == suspected):  # no more plain incidents will come to light
                stricter = bounds_for(True)
                marked, more = self._find_incidents(unmarked, stricter)
                if _n_discounted(marked) > _n_discounted(left_out):
                    doubting, bounds, left_out, causes = True, stricter, marked, more
            if screening.keeps_last_two and is_last:
                causes = {index: earlier.get(index, []) + causes.get(index, []) for index in earlier | causes}
            # A rare movement is new to the fold that lacks it. Taking it out would make all its like look guilty too.
            kept = self._without(causes, left_out, bounds, spares_the_new=True)
            if causes.keys() == suspected and (not causes or rarity == screening.rarities[-1]):
                break
        return self._without(causes, left_out, bounds, screening.learns_the_new), left_out

    def _without(
        self, causes: dict[int, list[Cause]], left_out: list[LeftOut], bounds: Calibration, spares_the_new: bool
    ) -> list[Block | None]:
        kept = []
        for index, block in enumerate(self._blocks):
            own = [cause for cause in causes.get(index, []) if not (spares_the_new and cause.is_only_new)]
            kept.append(self._pipeline.discount(block, own) if own and not block.familiar else block)
        if sum(block is None for block in kept) > MOST_DISCOUNTED * len(kept):
            return self._spare_the_mildest(kept, left_out, bounds)
        return kept

    def _learn(self, kept: Sequence[Block | None], chosen: ndarray) -> Model | None:
        self._progress("learning", self._n_fits, (self._n_fits // N_FOLDS + 1) * N_FOLDS + 1)
        self._n_fits += 1
        runs, view = runs_of(kept, chosen), self._basis.view
        return self._pipeline.learn(runs, view, self._basis.vetted, self._n_threads) if runs else None

    def _evidence(self, model: Model, run: list[Block]) -> Evidence | None:
        return self._pipeline.scorer(model).push(replace(concatenated(run), fresh=True, last=True))

    def _leave_out(self, kept: Sequence[Block | None]) -> list[LeftOut]:
        folds = _folds(self._blocks)
        position = {id(block): index for index, block in enumerate(self._blocks)}
        parts = []
        for fold in np.unique(folds):
            model = self._learn(kept, folds != fold)
            if model is None:  # this fold holds most of the movement, and the others must back the calibration
                continue
            for run in runs_of(self._blocks, folds == fold):
                if evidence := self._evidence(model, run):
                    starts_s = np.array([block.start_s for block in run])
                    parts.append(LeftOut(position[id(run[0])], starts_s, evidence, np.zeros(len(evidence.end_s), bool)))
        if not parts:
            raise self._too_little(TOO_STILL)
        self._level_lasting_incidents(parts)
        return parts

    def _level_lasting_incidents(self, left_out: list[LeftOut]) -> None:
        """A bag that lies through all the folds has a peak in each. Its time is normal for the other channels."""
        for kind, prior in self._pipeline.priors.items():
            values = [part.evidence.readings[kind].values for part in left_out]
            if prior.lasts and np.count_nonzero(self._peaks(left_out, values) > prior.floor) <= MOST_LASTING_PEAKS:
                for own in values:
                    np.minimum(own, prior.floor, out=own)

    def _peaks(self, left_out: list[LeftOut], values: list[ndarray]) -> ndarray:
        """The peaks of each part's `values`, which are by suspect, outside its incidents."""
        parts = zip(left_out, values, strict=True)
        return np.concatenate([peaks_of(p.evidence, own, self._pipeline.merge_s, p.discounted) for p, own in parts])

    def _channel_peaks(self, left_out: list[LeftOut]) -> dict[str, ndarray]:
        return {
            kind: self._peaks(left_out, [part.evidence.readings[kind].values for part in left_out])
            for kind in self._pipeline.priors
        }

    def _find_incidents(
        self, left_out: list[LeftOut], bounds: Calibration
    ) -> tuple[list[LeftOut], dict[int, list[Cause]]]:
        """The parts with their incidents marked, and the causes that fall in each block."""
        marked, merge_s = [], self._pipeline.merge_s
        causes: dict[int, list[Cause]] = {}
        for part in left_out:
            scores = bounds.scores(part.evidence)
            rows, suspects = around_alarms(part.evidence, scores, merge_s)
            marked.append(replace(part, discounted=rows))
            for suspect in suspects:
                cause = part.evidence.explain(suspect, scores.worst_kind(suspect))
                first, end = np.searchsorted(part.block_starts_s, (cause.time_s - merge_s, cause.time_s + merge_s / 2))
                for index in range(max(first - 1, 0), end):
                    causes.setdefault(part.first + index, []).append(cause)
        return marked, causes

    def _spare_the_mildest(
        self, kept: Sequence[Block | None], left_out: list[LeftOut], bounds: Calibration
    ) -> list[Block | None]:
        """Whatever fills most of the input is its normal, so only the worst blocks go."""
        worst = np.full(len(kept), -np.inf)
        for part in left_out:
            own = part.block_at(part.evidence.suspect_s)
            np.maximum.at(worst, part.first + own, bounds.scores(part.evidence).worst)
        spared = worst <= np.quantile(worst, 1 - MOST_DISCOUNTED)
        blocks = zip(self._blocks, kept, spared, strict=True)
        return [rest or (block if spare else None) for block, rest, spare in blocks]


def _n_discounted(left_out: list[LeftOut]) -> int:
    return sum(int(part.discounted.sum()) for part in left_out)


def _folds(blocks: list[Block]) -> ndarray:
    """Each block's fold.

    Stretches hold equal amounts of features, so that each fold has movement. Long input is dealt out in more of
    them, so that every model sees both day and night.
    """
    n_stretches = N_FOLDS * min(max(len(blocks) // BLOCKS_PER_DEAL, 1), MOST_DEALS)
    sizes = np.array([block.n_bytes for block in blocks])
    return ((np.cumsum(sizes) - sizes / 2) * n_stretches / sizes.sum()).astype(int) % N_FOLDS
