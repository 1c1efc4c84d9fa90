"""The papers' baselines: one flat topic model from scikit-learn, over each clip's words."""

import warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from anom.common.arrays import normalised
from anom.crowd.channels.base import Crowd
from anom.crowd.observed import Observed
from anom.crowd.trails import Trails
from anom.pipeline.blocks import concatenated
from anom.pipeline.extraction import Extraction
from anom.sources.inputs import recordings
from anom.sources.options import ReadOptions
from anom.traffic.words.tokens import Tokens


def clip_counts(detector, folder):
    """For each recording: its name, its clips' starts and ends, and their word counts."""
    for recording in recordings(folder, ReadOptions()):
        block = concatenated(
            list(Extraction(detector.fitted_.pipeline, recording.log, detector.view_, None).read(recording))
        )
        if detector.name == "crowd":
            seen = Observed.of(block, detector.model_.perspective)
            corpus = Crowd(detector.model_, seen, Trails()).words.corpus
            docs, words, n_words = corpus.docs, corpus.words, corpus.n_words
            starts, ends = seen.windows["start_s"], seen.windows["end_s"]
        else:
            tokens = Tokens.of(block.arrays["points"], detector.model_.grid)
            docs, words = (tokens.motion.time_s[tokens.wordy] // 12).astype(int), tokens.word[tokens.wordy]
            starts, n_words = np.arange(0, block.end_s, 12), tokens.grid.n_words
            ends = np.minimum(starts + 12, block.end_s)
        counts = np.zeros((len(starts), n_words))
        np.add.at(counts, (docs, words), 1)
        yield recording.log.source, starts, ends, counts


def flat_scores(detector, model, scene):
    """Rows for scores.csv: each clip's mean surprise per word under its fitted mixture."""
    detector.fit(scene / "train")
    tables = []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning), np.errstate(invalid="ignore"):
        model.fit(np.vstack([counts for *_, counts in clip_counts(detector, scene / "train")]))
        for source, starts, ends, counts in clip_counts(detector, scene / "test"):
            topics = model.components_ if hasattr(model, "beta_loss") else normalised(model.components_)
            surprise = -np.log(normalised(model.transform(counts) @ topics) + 1e-7)
            score = (counts * surprise).sum(1) / counts.sum(1).clip(1)
            tables.append(pd.DataFrame({"source": source, "start_s": starts, "end_s": ends, "score": score}))
    return pd.concat(tables)
