"""The cascade's stages in order: fragments -> words and links -> MRF-LDA -> categories -> phases -> channels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy import ndarray

from anom.alarms.evidence import Cause
from anom.common.arrays import take_or
from anom.common.params import require_choice, require_range
from anom.picture.view import View
from anom.pipeline.blocks import Block
from anom.pipeline.sketch import Sketch
from anom.pipeline.stages import Pipeline
from anom.traffic import matching
from anom.traffic.behaviours.categories import category_words, cluster_topics
from anom.traffic.behaviours.exemplars import choose_exemplars
from anom.traffic.behaviours.joining import join_fragments
from anom.traffic.behaviours.local_topics import (
    FOR_CLIPS,
    FOR_JOINING,
    Clip,
    SamplerSettings,
    clip_of_topics,
    cut_clips,
    learn_priors,
    sample_clips,
    topic_vectors,
)
from anom.traffic.behaviours.movements import learn_movements
from anom.traffic.behaviours.routes import trace_routes
from anom.traffic.channels import BY_SCORING
from anom.traffic.channels.base import TrafficChannel
from anom.traffic.channels.odd_clip import UNEXPLAINED
from anom.traffic.counting import MovementCounter
from anom.traffic.ground import Ground, learn_ground
from anom.traffic.model import TrafficModel, watched
from anom.traffic.phases.clip_fit import ClipCategory, ClipModel, clip_documents, find_clip_categories
from anom.traffic.phases.learning import SecondStage, learn_phases
from anom.traffic.scoring import CLIP_PAST_S, VEHICLE_PAST_S, TrafficScorer, assess_clips, assess_vehicles
from anom.traffic.sketches import sketch_model
from anom.traffic.timeline import BLOCK_S, Timeline
from anom.traffic.tracking.points import AREA, FEATURES, PointExtractor
from anom.traffic.usage import learn_usage
from anom.traffic.words.grid import Grid, learn_grid, unmasked
from anom.traffic.words.moments import Moments
from anom.traffic.words.tokens import Motion, Tokens

FRAME_RATE = 10.0
LEAST_TOKENS = 30  # that move, to learn from
MOST_CLIPS = 300  # sampled for local topics
MOST_CLIP_CATEGORIES = 4  # the paper's patterns of traffic
EFFORTS = {"tracks": FOR_JOINING, "clips": FOR_CLIPS}


@dataclass(frozen=True, eq=False, kw_only=True)
class TrafficPipeline(Pipeline):
    """`TrafficCascade` explains the fields."""

    clip_s: float
    n_headings: int
    words: str
    n_topics: int | None
    n_categories: int | None
    n_phases: int | None
    alpha: float | None
    beta: float | None
    links: bool
    coupling: float
    scoring: str

    name = "traffic"
    kinds = frozenset({UNEXPLAINED, *(channel.kind for own in BY_SCORING.values() for channel in own)})
    features = FEATURES
    model_type = TrafficModel
    model_version = 1
    takes_tracks = True
    area = AREA
    block_s = BLOCK_S
    stretch_s = 600.0
    merge_s = 3.0
    shortest_training_s = 15.0
    lead_in_s = VEHICLE_PAST_S
    counts = True

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice(self, words=("smooth", "plain"), scoring=tuple(BY_SCORING), links=(True, False))
        require_range(self, clip_s=(1.0, 600.0), n_headings=(4, 32), coupling=(0.0, 10.0))
        require_range(self, optional=True, n_topics=(1, 1000), n_categories=(1, 200), n_phases=(1, 32))
        require_range(self, optional=True, alpha=(1e-6, 1e3), beta=(1e-6, 1e3))

    @property
    def frame_rate(self) -> float:
        return FRAME_RATE

    @property
    def channel_types(self) -> Sequence[type[TrafficChannel]]:
        return BY_SCORING[self.scoring]

    def extractor(self) -> PointExtractor:
        return PointExtractor(self.ignored)

    def learn(self, runs: list[list[Block]], view: View | None, is_vetted: bool, n_threads: int) -> TrafficModel | None:
        timeline, north_up, smooth = Timeline.of(runs), runs[0][0].axes in ("map", "degrees"), self.words == "smooth"
        points, is_video = timeline.points, view is not None
        grid = None if is_video else self._grid_for(points)
        extent = (0.0, 0.0, *view.size) if view else grid.extent if grid else None
        if extent is None:
            return None
        points = watched(points, self.ignored, extent, north_up, is_video)
        ground = learn_ground(points, is_video) if smooth and not north_up else Ground()
        points = ground.laid_out(points)
        if grid is None or points is not timeline.points:  # a mask or a tilt changes the scene
            grid = self._grid_for(points)
        tokens = Tokens.of(points, grid) if grid else None
        if tokens is None or np.count_nonzero(~tokens.standing) < LEAST_TOKENS:
            return None
        grid, links = tokens.grid, tokens.links(smooth, self.links)

        far = tokens.far_links(links) if self.links and self.scoring == "tracks" else None
        clips = cut_clips(tokens, tokens.wordy, links, self.clip_s, self.coupling, far)
        clips = clips[:: len(clips) // MOST_CLIPS + 1]
        sampler = self._sampler(clips, grid.n_words)
        topic = sample_clips(clips, len(tokens), grid.n_words, sampler, n_threads)
        if topic.max() < 1:
            return None
        topics = topic_vectors(topic, tokens.word, grid.n_words)
        names = cluster_topics(topics, grid, self.n_categories, smooth, self.random_state)
        category = take_or(names, topic, -1)
        categories = category_words(tokens, category, smooth)

        moments = join_fragments(tokens, categories, self.links)
        usage, routes = learn_usage(moments), trace_routes(categories, grid)
        model = TrafficModel(
            *(ground, grid, sampler, categories, routes, learn_movements(moments, north_up), usage, None, None),
            *(timeline.length_s, north_up, is_video, extent, {}),
        )
        if self.scoring == "tracks":
            model = self._with_phases(model, timeline, moments)
        else:
            exemplars = choose_exemplars(topics, names, clip_of_topics(clips, topic), self.random_state)
            model = replace(model, clips=ClipModel(exemplars, self._clip_categories(timeline, clips, category)))
        return replace(model, channels={channel.kind: channel.learn(model, moments) for channel in self.channel_types})

    def _grid_for(self, points: ndarray) -> Grid | None:
        motion = Motion.of(points)
        return learn_grid(motion.place, motion.velocity, motion.user, self.n_headings, self.words == "smooth")

    def _sampler(self, clips: list[Clip], n_words: int) -> SamplerSettings:
        alpha, beta, effort = self.alpha, self.beta, EFFORTS[self.scoring]
        if alpha is None or beta is None:
            learnt_alpha, learnt_beta = learn_priors(clips, self.n_topics, n_words, effort.n_sweeps, self.random_state)
            alpha, beta = alpha or learnt_alpha, beta or learnt_beta
        return SamplerSettings(self.n_topics, alpha, beta, self.coupling, effort, self.random_state)

    @property
    def _second_stage(self) -> SecondStage:
        return SecondStage(self.n_phases, self.alpha, self.beta, self.random_state)

    def _with_phases(self, model: TrafficModel, timeline: Timeline, moments: Moments) -> TrafficModel:
        category = model.usage.categories_of(moments, model.categories)
        seconds = np.arange(moments.second.min(), moments.second.max() + 1)
        kinds = timeline.labels_at(seconds, missing=min(timeline.labels.values(), default=0))
        phases = learn_phases(moments, category, len(model.categories), model.usage.support, kinds, self._second_stage)
        return replace(model, phases=phases)

    def _clip_categories(self, timeline: Timeline, clips: list[Clip], category: ndarray) -> tuple[ClipCategory, ...]:
        documents = clip_documents(clips, category, int(category.max()) + 1)
        if timeline.labels:
            kinds = timeline.labels_at(np.array([clip.number for clip in clips]) * self.clip_s, missing=-1)
        else:
            presence = documents.binary.reshape(len(clips), len(category), -1).mean(1)
            kinds = find_clip_categories(presence, self.n_phases or MOST_CLIP_CATEGORIES, self.random_state)
        kinds = kinds.repeat(len(category))
        lengths = (max(float(documents.lengths[kinds == kind].mean()), 1.0) for kind in np.unique(kinds))
        return tuple(map(ClipCategory, self._second_stage.fit(documents, kinds), lengths))

    def scorer(self, model: TrafficModel) -> TrafficScorer:
        if not (model.phases if self.scoring == "tracks" else model.clips):
            raise ValueError(f"the model was not learnt to judge {self.scoring}")
        if self.scoring == "tracks":
            return TrafficScorer(model, self.ignored, partial(assess_vehicles, model, self.links), 1.0, VEHICLE_PAST_S)
        assess = partial(assess_clips, model, self.links, self.clip_s)
        return TrafficScorer(model, self.ignored, assess, self.clip_s, CLIP_PAST_S)

    def tally(self, model: TrafficModel) -> MovementCounter:
        return MovementCounter(model, self.ignored, self.links)

    def moves(self, block: Block) -> bool:
        return matching.anything_travels(block.arrays["points"], from_video=block.axes == "video")

    def places(self, model: TrafficModel, block: Block) -> ndarray:
        points = model.laid_out(block.arrays["points"], self.ignored)
        return np.column_stack([points["x"], points["y"]])

    def mismatch(self, model: TrafficModel | None, block: Block, has_matched: bool) -> str | None:
        points = block.arrays["points"]
        if model and self.ignored is not None:
            # A mask's edge reaches out without end, and must not hide that all the tracks lie elsewhere.
            shown = unmasked(points, self.ignored, model.extent, model.north_up)
            points = shown if len(shown) else points
        return matching.mismatch(model, points, has_matched)

    def discount(self, block: Block, causes: Sequence[Cause]) -> Block | None:
        points = block.arrays["points"]
        guilty = np.isin(points["track"], [track for cause in causes for track in (*cause.tracks, *cause.doubtful)])
        return replace(block, arrays={"points": points[~guilty]})

    def sketch(self, model: TrafficModel) -> list[Sketch]:
        return sketch_model(model)
