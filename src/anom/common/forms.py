"""The files that anom writes, and how each is known again by its content."""

import re
from dataclasses import dataclass
from pathlib import Path

GLANCE_BYTES = 16_384  # read from each end of a file
MP4_COMMENT = "made by anom"


@dataclass(frozen=True)
class Form:
    """`signature` is a pattern that the two ends of such a file hold, and `name` one that its name fits."""

    noun: str
    signature: bytes
    name: str = ".*"

    def fits(self, path: Path) -> bool:
        if not (re.fullmatch(self.name, path.name, re.DOTALL) and path.is_file()):
            return False
        with path.open("rb") as file:
            ends = file.read(GLANCE_BYTES)
            file.seek(max(path.stat().st_size - GLANCE_BYTES, len(ends)))
            return re.search(self.signature, ends + file.read(), re.DOTALL) is not None


def _mp4(crf: int) -> bytes:
    """Version 0.1.0 left no comment, but x264 notes its settings."""
    return rf"{MP4_COMMENT}| threads=1 [^\0]* crf={crf}\.0 ".encode()


MODEL = Form("a model", rb"\APK\x03\x04.{26}header\.json")
SCORES = Form("a table of scores", rb"\Asource,start_s,end_s,score,alarm\r\n", r"scores\.csv")
EVENTS = Form(
    "a table of events",
    rb"\Asource,start_s,end_s,raised_s,[\w,]+,reason,start_time(,event,file,offset_s)?\r\n",
    r"events\.csv",
)
MOVEMENTS = Form(
    "a table of movements", rb"\Asource,start_s,end_s,from,to,class,count,analysed_s,start_time\r\n", r"movements\.csv"
)
SUMMARY = Form("a summary", rb'\A\{\s+"detector": "\w+",\s+"false_alarms_per_hour"', r"summary\.json")
PAGE = Form("a page", rb'\A<!doctype html>.*<p class="brand">anom ')
ROC = Form("a ROC curve", rb'\A<svg .*font-weight="bold">ROC curve', r"roc\.svg")
CLIP = Form("a clip", _mp4(24), r"event-\d{4,}-[a-z_]+\.mp4")
POSTER = Form("a picture of an event", rb"\A\xff\xd8", r"event-\d{4,}-[a-z_]+\.jpg")
SNAPSHOT = Form("a snapshot", rb"\A\xff\xd8", r".*-\d{4}-\d\d-\d\dT\d\d_\d\d_\d\d-[0-9a-f]{8}-\d+\.jpg")
GENERATED_FOOTAGE = Form("generated footage", _mp4(22))
TRACKS = Form("a table of tracks", rb"\Atime_s,track_id,x,y,x0,y0,x1,y1,class\r\n")
TRACKED_FOOTAGE = Form("a video of tracks", rf"{MP4_COMMENT}.* crf=25\.0 | crf=25\.0 .*{MP4_COMMENT}".encode())

RESULTS = SCORES, EVENTS, MOVEMENTS, ROC, CLIP, POSTER, SNAPSHOT


def is_result(path: Path) -> bool:
    """Whether anom wrote it as a result, so that it must never be taken for input."""
    return any(form.fits(path) for form in RESULTS)
