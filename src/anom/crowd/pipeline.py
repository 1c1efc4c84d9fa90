"""The crowd's stages in order: force -> cuboids -> perspective -> codebook -> LDA -> flow maps -> channels."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Cause
from anom.common.params import require_choice, require_range
from anom.crowd.channels import BY_SCORING
from anom.crowd.channels.base import CrowdChannel
from anom.crowd.cuboids import AREA, FEATURES, CuboidExtractor
from anom.crowd.model import CrowdModel, learn_model
from anom.crowd.observed import Observed
from anom.crowd.perspective import Perspective, learn_perspective
from anom.crowd.scoring import CrowdScorer
from anom.crowd.sketches import sketch_model
from anom.crowd.trails import Trails
from anom.picture.background import CELL
from anom.picture.view import View
from anom.pipeline.blocks import Block, concatenated
from anom.pipeline.sketch import Sketch
from anom.pipeline.stages import Pipeline

LONGEST_ROW_S = 0.25
MOVING_SHARE = 0.3  # of a block's windows; noise stirs only one or two
STRIDE_S = 1.0  # over which a velocity is averaged, so that a bobbing head does not seem to walk away
ASSUMED_FPS = 30.0  # where every frame is analysed


@dataclass(frozen=True, eq=False, kw_only=True)
class CrowdPipeline(Pipeline):
    """`CrowdDetector` explains the fields."""

    rate: float | None
    window: int
    hop: int
    cuboids: str
    words: str
    n_words: int
    n_topics: int | None
    scoring: str

    name = "crowd"
    kinds = frozenset(channel.kind for own in BY_SCORING.values() for channel in own)
    features = FEATURES
    model_type = CrowdModel
    model_version = 1
    takes_tracks = False
    area = AREA
    block_s = 2.0
    stretch_s = 30.0
    merge_s = 2.0
    shortest_training_s = 5.0
    lead_in_s = 15.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice(self, cuboids=("slices", "projections", "fixed"), words=("motion", "force"))
        require_choice(self, scoring=tuple(BY_SCORING))
        require_range(self, window=(1, 300), n_words=(1, 100_000))
        require_range(self, hop=(1, self.window))
        require_range(self, optional=True, rate=(1.0, 240.0), n_topics=(1, 1000))

    @property
    def frame_rate(self) -> float | None:
        return self.rate

    @property
    def channel_types(self) -> Sequence[type[CrowdChannel]]:
        return BY_SCORING[self.scoring]

    def extractor(self) -> CuboidExtractor:
        profiles = self.words == "motion"
        return CuboidExtractor(
            self.window, self.hop, self.rate, self.cuboids, profiles, self.ignored, self.random_state
        )

    def learn(self, runs: list[list[Block]], view: View | None, is_vetted: bool, n_threads: int) -> CrowdModel | None:
        assert view is not None
        whole = concatenated([block for run in runs for block in run])
        flat = Observed.of(whole, Perspective(view.size))
        trails = Trails()
        trails.push(flat)
        velocity, _ = trails.mean("velocity", flat.velocity, flat.weight, STRIDE_S, 1e-9)
        steps = CELL * velocity * flat.window_s[flat.window, None]
        seen = Observed.of(whole, learn_perspective(flat.figures, CELL * flat.place, steps, view.size))
        model = learn_model(
            seen, view.picture, self.n_words, self.n_topics, self.words == "motion", is_vetted, self.random_state
        )
        if model is None:
            return None
        return replace(model, channels={channel.kind: channel.learn(model, seen) for channel in self.channel_types})

    def scorer(self, model: CrowdModel) -> CrowdScorer:
        longest_row_s = LONGEST_ROW_S if self.scoring == "surprise" else math.inf
        return CrowdScorer(model, self.hop / (self.rate or ASSUMED_FPS), longest_row_s)

    def moves(self, block: Block) -> bool:
        seen = Observed.of(block, Perspective((0, 0)))
        return bool(np.mean(seen.total(seen.is_moving) > 0) > MOVING_SHARE) if len(seen.windows) else False

    def places(self, model: CrowdModel, block: Block) -> ndarray:
        seen = Observed.of(block, model.perspective)
        return seen.place[seen.is_moving] * CELL

    def discount(self, block: Block, causes: Sequence[Cause]) -> Block | None:
        spoiling = {channel.kind for channel in self.channel_types if channel.spoils_training}
        return None if any(cause.kind in spoiling for cause in causes) else block

    def sketch(self, model: CrowdModel) -> list[Sketch]:
        return sketch_model(model)
