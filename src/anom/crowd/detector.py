"""CrowdDetector: the crowd pipeline's parameters, and their defaults."""

from dataclasses import dataclass
from typing import Any, Self

from anom.crowd.pipeline import CrowdPipeline
from anom.detector import Detector


@dataclass(eq=False, kw_only=True)
class CrowdDetector(Detector):
    """Finds odd movers, panics, intrusion, jams, left objects, loiterers and falls in video. See also `Detector`.

    Parameters
    ----------
    rate : frames analysed each second; None takes all
    window, hop : analysed frames in a window, and from one window to the next
    cuboids : "slices" finds blobs of force in the slices through each point, "projections" in whole-clip planes as
        published, and "fixed" cuts boxes of one size at random, the paper's baseline
    words : "motion" knows a cuboid's place, pace, heading and force profiles, and what its figure looks like; "force"
        only its values, as published
    n_words, n_topics : the most codewords for motion, with an eighth as many for looks; and the number of topics,
        which is chosen from the data if None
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

    pipeline_type = CrowdPipeline

    @classmethod
    def paper(cls, **params: Any) -> Self:
        """As published, with a calibrated threshold in place of the paper's own."""
        published: dict[str, Any] = {"rate": None, "window": 30, "hop": 30, "n_words": 1000, "n_topics": 4}
        published |= {"cuboids": "projections", "words": "force", "scoring": "likelihood"}
        return cls(**published | params)
