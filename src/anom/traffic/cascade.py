"""TrafficCascade: the traffic pipeline's settings, and its stages for the shared machinery."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Cause, Channel
from anom.blocks import Block
from anom.detector import Detector, Progress, silent
from anom.errors import InputError
from anom.params import require_choice, require_range
from anom.sources.inputs import Recording
from anom.threads import n_workers
from anom.traffic.clip_scoring import CLIP_CHANNELS, assess_clips
from anom.traffic.learning import BLOCK_S, Plan, learn_model
from anom.traffic.model import TrafficModel
from anom.traffic.points import LAYOUT, PointExtractor
from anom.traffic.scoring import TrafficScorer
from anom.traffic.surprise import CHANNELS, PAST_S, Surprise
from anom.training import VETTED


@dataclass(eq=False, kw_only=True)
class TrafficCascade(Detector):
    """Finds red-light runs, wrong-way driving, forbidden turns and stalls, in video or tracks. See also `Detector`.

    Numbers and priors that are None are chosen from the data.

    Parameters
    ----------
    clip_s, n_headings : the length of the first stage's clips, and the directions in its words
    words : "smooth" words include standing, and are compared across neighbouring cells; "plain" are as published
    n_topics, n_categories, n_phases : local topics in a clip, behaviour categories, and second-stage topics
    alpha, beta : the first stage's priors. If given, the second stage uses alpha = K / 50 and the same beta.
    links, coupling : whether fragments are linked into vehicles, and the links' strength lambda in MRF-LDA
    scoring : "tracks" judges each vehicle every second; "clips" judges whole clips, as published
    """

    clip_s: float = 12.0
    n_headings: int = 8
    words: str = "smooth"
    n_topics: int | None = None
    n_categories: int | None = None
    n_phases: int | None = None
    alpha: float | None = None
    beta: float | None = None
    links: bool = True
    coupling: float = 0.02
    scoring: str = "tracks"

    name = "traffic"
    model_type = TrafficModel
    layout = LAYOUT
    rate = 10.0
    area = 336 * 256
    block_s = BLOCK_S
    stretch_s = 600.0
    merge_s = 3.0
    shortest_training_s = 15.0

    @classmethod
    def paper(cls, **params: Any) -> Self:
        """As published, with a calibrated threshold in place of the paper's own."""
        numbers = {"n_headings": 4, "n_topics": 30, "n_categories": 20, "n_phases": 4, "alpha": 30 / 50, "beta": 0.01}
        return cls(**{**numbers, "words": "plain", "scoring": "clips", **params})

    def fit(
        self, sources: Any, clip_labels: Sequence[Any] | None = None, *, progress: Progress = silent, **reading: Any
    ) -> Self:
        """Learn from video or tracks. `clip_labels` may give a category for each 12 s of one input, from its start."""
        if clip_labels is None:
            return super().fit(sources, progress=progress, **reading)
        found = self._recordings(sources, reading)
        if len(found) > 1:
            raise InputError("clip labels need a single input: join several with join=True")
        labels = np.unique(np.asarray(clip_labels), return_inverse=True)[1]
        first_clip = None

        def label(recording: Recording, block: Block) -> Block:
            nonlocal first_clip
            first_clip = block.start_s // BLOCK_S if first_clip is None else first_clip
            index = int(block.start_s // BLOCK_S - first_clip)
            if index >= len(labels) and block.end_s - block.start_s > 1:
                raise InputError(f"{len(labels)} clip labels are too few: one is needed for each {BLOCK_S:g} s")
            return replace(block, label=int(labels[min(index, len(labels) - 1)]))

        return self._fit(found, VETTED, progress, adjust=label)

    def _check_params(self) -> None:
        super()._check_params()
        require_choice(self, words=("smooth", "plain"), scoring=("tracks", "clips"), links=(True, False))
        require_range(self, clip_s=(1.0, 600.0), n_headings=(4, 32), coupling=(0.0, 10.0))
        require_range(self, optional=True, n_topics=(1, 1000), n_categories=(1, 200), n_phases=(1, 32))
        require_range(self, optional=True, alpha=(1e-6, 1e3), beta=(1e-6, 1e3))

    def _channels(self) -> Sequence[Channel]:
        return CHANNELS if self.scoring == "tracks" else CLIP_CHANNELS

    def _extractor(self, ignored: ndarray | None) -> PointExtractor:
        return PointExtractor(ignored)

    def _learn(self, runs: list[list[Block]]) -> TrafficModel | None:
        plan = Plan(**{field.name: getattr(self, field.name) for field in fields(Plan)})
        size = self.view_.size if self.view_ else None
        return learn_model(runs, plan, size, self.ignored_, n_workers(self.n_jobs)) if runs else None

    def _scorer(self, model: TrafficModel) -> TrafficScorer:
        if self.scoring == "tracks":
            return TrafficScorer(model, self.ignored_, partial(Surprise(model).assess, self.links), 1.0, PAST_S)
        if not model.clip_topics:
            raise ValueError("the model was not learnt to judge clips")
        return TrafficScorer(
            model, self.ignored_, partial(assess_clips, model, self.clip_s, self.links), self.clip_s, 5
        )

    def _discount(self, block: Block, causes: Sequence[Cause]) -> Block | None:
        points = block.arrays["points"]
        guilty = np.isin(points["track"], [track for cause in causes for track in cause.tracks])
        return replace(block, arrays={"points": points[~guilty]})
