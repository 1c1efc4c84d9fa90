"""The account of a recording's time: every second is analysed, blind or a gap, and unjudged input is an error."""

from anom.common import phrases
from anom.sources.inputs import Recording
from anom.sources.tables.track_table import TrackTable
from anom.sources.video.frames import LONGEST_STEP_S

LEAST_S = 0.5  # shorter slivers are the rounding at the ends of segments
# Blind conditions that say that the input is unfit, however little of it they cover.
UNFIT = {"low_frame_rate": f"its frames are more than {LONGEST_STEP_S:g} s apart, too far to measure motion"}


def settle(recording: Recording) -> None:
    """Close the account, once the recording has been read and judged."""
    log = recording.log
    if not (isinstance(recording, TrackTable) or recording.live):
        with log.catching_errors():
            start_s, end_s = recording.options.span(log)
            for first_s, last_s in log.unaccounted(max(start_s, 0.0), min(end_s, recording.end_s), LEAST_S):
                log.add_gap("no_frames", first_s, last_s)
    blind_s, causes = sum(log.blinded_s.values()), " and ".join(log.blinded_s)
    if unfit := next((kind for kind in UNFIT if kind in log.blinded_s), None):
        log.fail(f"{phrases.duration(log.blinded_s[unfit])} could not be judged: {UNFIT[unfit]}")
    elif blind_s > max(log.analysed_s, LEAST_S):
        whole = phrases.duration(blind_s + log.analysed_s)
        log.fail(f"the detector was blind for {phrases.duration(blind_s)} of {whole}, because of {causes}")
    elif log.analysed_s < LEAST_S < log.blind_s:
        log.fail(f"nothing could be judged: no two frames are within {LONGEST_STEP_S:g} s")
