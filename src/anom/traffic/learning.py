"""Learning the cascade: fragments -> MRF-LDA -> categories -> phases."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from anom.arrays import normalised
from anom.blocks import Block, joined
from anom.topics.corpus import Corpus
from anom.topics.fitted import Topics
from anom.topics.sampling import choose_n_topics, sample
from anom.traffic import expectations as expect
from anom.traffic.behaviours import SIGMA, cluster_topics
from anom.traffic.clips import clip_documents, find_clip_categories
from anom.traffic.local_topics import Settings, cut_clips, learn_priors, sample_clips, topic_vectors
from anom.traffic.model import TrafficModel
from anom.traffic.phases import binary_clips, learn_cycle
from anom.traffic.points import POINT
from anom.traffic.routes import trace_routes
from anom.traffic.signs import learn_signs
from anom.traffic.steps import Steps
from anom.traffic.tokens import Motion, Tokens
from anom.traffic.words import Grid, learn_grid, unmasked

BLOCK_S = 12.0
LONGEST_PAUSE_S = 60  # longer silences are shortened to this, and runs are set this far apart
PHASE_CLIP_S = 3
PHASE_COUNTS = (2, 3, 4, 5, 6, 8)
N_CYCLES = 3  # fits of the phases, whose predictions are averaged
LEAST_TOKENS = 30
MOST_CLIPS = 300  # sampled for local topics


@dataclass(frozen=True)
class Plan:
    """The parameters of `TrafficCascade` that learning needs."""

    clip_s: float
    n_headings: int
    words: str
    n_topics: int | None
    n_categories: int | None
    n_phases: int | None
    alpha: float | None
    beta: float | None
    coupling: float
    links: bool
    scoring: str
    random_state: int


def _timeline(runs: list[list[Block]]) -> tuple[ndarray, dict[int, int], float]:
    """All runs' points on one clock with tracks kept apart, the user's label for each block of it, and its length."""
    parts = []
    labels: dict[int, int] = {}
    clock_s = seconds = 0.0
    n_tracks = 0
    for run in runs:
        points = joined(run).arrays["points"].copy()
        starts = np.array([block.start_s // BLOCK_S * BLOCK_S for block in run])
        placed = clock_s + np.cumsum(np.minimum(np.diff(starts, prepend=starts[0]), LONGEST_PAUSE_S))
        points["time_s"] += np.repeat(placed - starts, [len(block.arrays["points"]) for block in run])
        points["track"] = n_tracks + np.unique(points["track"], return_inverse=True)[1]
        labels |= {round(at / BLOCK_S): block.label for at, block in zip(placed, run, strict=True) if block.label >= 0}
        seconds += placed[-1] - clock_s + run[-1].end_s - starts[-1] - (run[0].start_s - starts[0])
        clock_s, n_tracks = placed[-1] + 2 * BLOCK_S, n_tracks + len(points)
        parts.append(points.view(np.uint8))
    return np.concatenate(parts).view(POINT), labels, float(seconds)


def learn_model(
    runs: list[list[Block]], plan: Plan, view_size: tuple[int, int] | None, ignored: ndarray | None, n_threads: int
) -> TrafficModel | None:
    """None if too little moves."""
    points, labels, seconds = _timeline(runs)
    north_up, smooth = runs[0][0].axes in ("map", "degrees"), plan.words == "smooth"
    motion = Motion.of(points)
    grid = learn_grid(motion.place, motion.velocity, motion.user, plan.n_headings, smooth)
    if grid is None:
        return None
    if ignored is not None and view_size is None:
        points = unmasked(points, ignored, grid.extent, north_up)
    tokens = Tokens.of(points, grid)
    if np.count_nonzero(~tokens.standing) < LEAST_TOKENS:
        return None
    links = tokens.links(smooth, plan.links)

    clips = cut_clips(tokens, tokens.wordy, links, plan.clip_s, plan.coupling)
    clips = clips[:: len(clips) // MOST_CLIPS + 1] if plan.scoring == "tracks" else clips
    alpha, beta = plan.alpha, plan.beta
    if alpha is None or beta is None:
        learnt = learn_priors(clips, plan.n_topics, grid.n_words, plan.random_state)
        alpha, beta = alpha or learnt[0], beta or learnt[1]
    local = Settings(plan.n_topics, alpha, beta, plan.coupling, plan.random_state)
    topic = sample_clips(clips, len(tokens), grid.n_words, local, n_threads)
    if topic.max() < 1:
        return None
    topics = topic_vectors(topic, tokens.word, grid.n_words)
    category = np.append(cluster_topics(topics, grid, plan.n_categories, smooth, plan.random_state), -1)[topic]
    categories = _categories(tokens, category, smooth)

    expectations = None
    clip_topics: tuple[Topics, ...] = ()
    if plan.scoring == "tracks":
        expectations = _expectations(Steps.of(tokens, tokens.chained(links)), categories, labels, plan)
    else:
        documents = clip_documents(clips, category, len(categories))
        given = np.array([labels.get(int(clip.number * plan.clip_s // BLOCK_S), -1) for clip in clips])
        kinds = given if labels else find_clip_categories(documents, plan.n_phases or 4, plan.random_state)
        clip_topics = _second_stage(documents, kinds, plan, plan.n_phases, plan.random_state)
    routes = trace_routes(categories, grid)
    return TrafficModel(grid, local, categories, expectations, clip_topics, routes, seconds, north_up, view_size)


def _categories(tokens: Tokens, category: ndarray, smooth: bool) -> Topics:
    """Each category as a distribution over words, so that new fragments can be folded in."""
    grid, used, n_categories = tokens.grid, category >= 0, int(category.max()) + 1
    cells = tokens.word[used].astype(np.int64) * n_categories + category[used]
    counts = np.bincount(cells, minlength=grid.n_words * n_categories).reshape(grid.n_words, -1)
    spread = grid.smoothed(counts, SIGMA) if smooth else counts
    return Topics(normalised(spread + 1e-4, 0).astype(float), np.maximum(normalised(counts.sum(0)), 1e-4))


def _second_stage(documents: Corpus, kinds: ndarray, plan: Plan, n_phases: int | None, seed: int) -> tuple[Topics, ...]:
    """One LDA for each kind of clip."""
    alpha = None if plan.alpha is None else (n_phases or 4) / 50
    stages = []
    for kind in np.unique(kinds):
        own = documents.select(kinds == kind)
        own = own.select(np.arange(len(own)) % (len(own.words) // 30_000 + 1) == 0)
        n_topics = n_phases or choose_n_topics(own, PHASE_COUNTS, seed=seed, gain=0.03)
        stages.append(sample(own, n_topics, alpha=alpha, beta=plan.beta, n_sweeps=100, seed=seed).topics)
    return tuple(stages)


def _expectations(steps: Steps, categories: Topics, labels: dict[int, int], plan: Plan) -> expect.Expectations:
    grid: Grid = steps.tokens.grid
    support = expect.learn_support(steps)
    category = expect.fold_steps(steps, categories, support)
    signs = learn_signs(steps, category, len(categories))
    sign, second = signs.of(steps, category), steps.second - steps.second.min()
    present = np.zeros((second.max() + 1, len(signs)))
    present[second[sign >= 0], sign[sign >= 0]] = 1
    # Phases are found from what moves. Queues then count as evidence of them.
    clips = binary_clips(present * np.isin(np.arange(len(signs)), signs.numbers[..., 0]), PHASE_CLIP_S)
    blocks = (np.arange(len(present)) + steps.second.min()) // int(BLOCK_S)
    kinds = np.array([labels.get(block, min(labels.values(), default=0)) for block in blocks.tolist()])
    cycles, lifts, n_phases = [], [], plan.n_phases
    for attempt in range(N_CYCLES):
        stages = _second_stage(clips, kinds, plan, n_phases, plan.random_state + attempt)
        n_phases = len(stages[0])
        topics = Topics(np.hstack([stage.word_topic for stage in stages]), np.hstack([stage.alpha for stage in stages]))
        cycle, states = learn_cycle(present, clips, topics)
        cycles.append(cycle)
        lifts.append(expect.learn_lift(steps, grid, states[second], cycle.occupancy))
    turns, paces = expect.learn_turns(steps), expect.learn_paces(steps)
    return expect.Expectations(support, turns, paces, signs, tuple(cycles), tuple(lifts))
