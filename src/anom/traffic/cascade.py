"""TrafficCascade: the traffic pipeline's parameters, and their defaults."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from anom.common.progress import Progress, silent
from anom.common.threads import n_workers, single_threaded_libraries
from anom.detector import Detector
from anom.errors import InputError, InputWarning
from anom.pipeline.blocks import Block
from anom.pipeline.extraction import Extraction
from anom.sources.options import ReadOptions
from anom.traffic.pipeline import TrafficPipeline
from anom.traffic.timeline import BLOCK_S

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False, kw_only=True)
class TrafficCascade(Detector):
    """Finds red-light runs, wrong-way driving, forbidden turns, stalls, collisions and jams. See also `Detector`.

    Numbers and priors that are None are chosen from the data.

    Parameters
    ----------
    clip_s, n_headings : the length of the first stage's clips, and the directions in its words
    words : "smooth" words include standing, and are compared across neighbouring cells; "plain" are as published
    n_topics, n_categories, n_phases : local topics in a clip, behaviour categories, and second-stage topics
    alpha, beta : both stages' priors, for each topic and for each word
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
    coupling: float = 1.0
    scoring: str = "tracks"

    pipeline_type = TrafficPipeline

    @classmethod
    def paper(cls, **params: Any) -> Self:
        """As published, with a calibrated threshold in place of the paper's own."""
        numbers = {"n_headings": 4, "n_topics": 30, "n_categories": 20, "n_phases": 4, "alpha": 1 / 50, "beta": 0.01}
        return cls(**{**numbers, "coupling": 0.02, "words": "plain", "scoring": "clips", **params})

    def fit(
        self, sources: Any, clip_labels: Sequence[Any] | None = None, *, progress: Progress = silent, **reading: Any
    ) -> Self:
        """Learn from video or tracks. `clip_labels` may give a category for each 12 s of one input, from its start."""
        if clip_labels is None:
            return super().fit(sources, progress=progress, **reading)
        found = self._recordings(sources, reading, None)
        if len(found) > 1:
            raise InputError("clip labels need a single input: join several with join=True")
        labels = np.unique(np.asarray(clip_labels), return_inverse=True)[1]
        first_clip = None

        def label(block: Block) -> Block:
            nonlocal first_clip
            first_clip = block.start_s // BLOCK_S if first_clip is None else first_clip
            index = int(block.start_s // BLOCK_S - first_clip)
            if index >= len(labels) and block.end_s - block.start_s > 1:
                raise InputError(f"{len(labels)} clip labels are too few: one is needed for each {BLOCK_S:g} s")
            return replace(block, label=int(labels[min(index, len(labels) - 1)]))

        return self._learnt(self._fitting(self._new_pipeline(), progress).fit(found, adjust=label), found)

    def tracks(
        self,
        source: Any,
        output: str | os.PathLike[str] | None = None,
        *,
        video: str | os.PathLike[str] | None = None,
        progress: Progress = silent,
        **reading: Any,
    ) -> "pd.DataFrame":
        """The built-in tracker's table for one video, which is also written to `output` and drawn on `video` if given.

        Before `fit`, the road and the sizes of vehicles are learnt from the video's first minute.
        A video that can be read only in part gives that part, with a warning.
        """
        from anom.outputs.tracks import write_table, write_video  # pandas is slow to import
        from anom.traffic.tracking.table import one_video, surveyed, tracked

        fitted, threaded = self._as_fitted() if hasattr(self, "fitted_") else None, n_workers(self.n_jobs) > 1
        if fitted and not fitted.basis.view:
            raise InputError("the model is learnt from tracks, and knows nothing of the video")
        opened = partial(one_video, source, ReadOptions(**reading))
        footage, pipeline = opened(), fitted.pipeline if fitted else self._new_pipeline()
        with single_threaded_libraries:
            view, log = fitted.basis.view if fitted else surveyed(pipeline, opened, threaded), footage.log
            table = tracked(footage, Extraction(pipeline, log, view, "video", any_view=not fitted), threaded, progress)
        if not (log.analysed_s and log.size):
            raise InputError(f"{log.source}: {log.error or 'it is too short to track anything'}")
        if output:
            write_table(Path(output), table)
        if video:
            write_video(Path(video), table, footage, log.size)
        if log.error:
            warnings.warn(f"{log.source}: {log.error}", InputWarning, stacklevel=2)
        return table
