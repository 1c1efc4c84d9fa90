"""CrowdDetector: the crowd pipeline's settings, and its stages for the shared machinery."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from numpy import ndarray

from anom.alarms.evidence import Cause, Channel
from anom.blocks import Block, joined
from anom.crowd.cuboids import LAYOUT, CuboidExtractor
from anom.crowd.model import CrowdModel, learn_model
from anom.crowd.observed import Observed
from anom.crowd.scoring import LIKELIHOOD, SURPRISES, CrowdScorer
from anom.detector import Detector
from anom.errors import InputError
from anom.params import require_choice, require_range
from anom.sources.log import SourceLog


@dataclass(eq=False, kw_only=True)
class CrowdDetector(Detector):
    """Finds running, fast movers, counter-flow, intrusion and jams in video of people. See also `Detector`.

    Parameters
    ----------
    rate : frames analysed each second; None takes all
    window, hop : analysed frames in a window, and from one window to the next
    cuboids : "slices" finds blobs of force in the slices through each point, "projections" in whole-clip planes as
        published, and "fixed" cuts boxes of one size at random, the paper's baseline
    words : "motion" knows a cuboid's place, pace, heading and force profiles; "force" only its values, as published
    n_words, n_topics : the most codewords, and the number of topics, which is chosen from the data if None
    scoring : "surprise" judges each cuboid given its window's topics; "likelihood" is the published score
    """

    rate: float | None = 10.0
    window: int = 4
    hop: int = 2
    cuboids: str = "slices"
    words: str = "motion"
    n_words: int = 256
    n_topics: int | None = None
    scoring: str = "surprise"

    name = "crowd"
    model_type = CrowdModel
    layout = LAYOUT
    area = 256 * 176
    block_s = 2.0
    stretch_s = 30.0
    merge_s = 1.5
    shortest_training_s = 5.0

    @classmethod
    def paper(cls, **params: Any) -> Self:
        """As published, with a calibrated threshold in place of the paper's own."""
        published: dict[str, Any] = {"rate": None, "window": 30, "hop": 30, "n_words": 1000, "n_topics": 4}
        published |= {"cuboids": "projections", "words": "force", "scoring": "likelihood"}
        return cls(**published | params)

    def _check_params(self) -> None:
        super()._check_params()
        require_choice(self, cuboids=("slices", "projections", "fixed"), words=("motion", "force"))
        require_choice(self, scoring=("surprise", "likelihood"))
        require_range(self, window=(1, 300), n_words=(1, 100_000))
        require_range(self, hop=(1, self.window))
        require_range(self, optional=True, rate=(1.0, 240.0), n_topics=(1, 1000))

    def _check_kind(self, log: SourceLog, axes: str | None) -> None:
        if log.kind != "video":
            raise InputError("crowds are judged from video, and this is a track table")

    def _channels(self) -> Sequence[Channel]:
        return [channel for channel, _ in (SURPRISES if self.scoring == "surprise" else LIKELIHOOD)]

    def _extractor(self, ignored: ndarray | None) -> CuboidExtractor:
        return CuboidExtractor(self.window, self.hop, self.cuboids, self.words == "motion", ignored, self.random_state)

    def _learn(self, runs: list[list[Block]]) -> CrowdModel | None:
        if not runs or self.view_ is None:
            return None
        seen = Observed.of(joined([block for run in runs for block in run]))
        return learn_model(
            seen, self.view_.size, self.n_words, self.n_topics, self.words == "motion", self.random_state
        )

    def _scorer(self, model: CrowdModel) -> CrowdScorer:
        return CrowdScorer(model, self.scoring, self.hop / (self.rate or 30))

    def _discount(self, block: Block, causes: Sequence[Cause]) -> Block | None:
        # One visit barely marks the maps of place and heading, and a path that is used at all is not forbidden.
        return block if all(cause.kind in ("intrusion", "counter_flow") for cause in causes) else None
