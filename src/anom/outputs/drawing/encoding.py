"""Pictures as an MP4 that browsers play, or as a JPEG."""

from collections.abc import Iterable
from typing import IO, Any

import av
import cv2
import numpy as np
from numpy import ndarray

from anom.common.forms import MP4_COMMENT


def write_mp4(file: IO[bytes], pictures: Iterable[ndarray], fps: int, **x264: Any) -> None:
    """`pictures` are RGB and of one size."""
    with av.open(file, "w", format="mp4") as container:
        container.metadata["comment"] = MP4_COMMENT
        stream = container.add_stream("libx264", fps, {"preset": "veryfast"} | {k: str(v) for k, v in x264.items()})
        codec = stream.codec_context
        codec.pix_fmt, codec.thread_count = "yuv420p", 1
        for index, picture in enumerate(pictures):
            even = np.ascontiguousarray(picture[: picture.shape[0] // 2 * 2, : picture.shape[1] // 2 * 2])
            if index == 0:
                codec.height, codec.width = even.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(even, "rgb24")))
        container.mux(stream.encode())


def jpeg(picture: ndarray, quality: int = 80) -> bytes:
    """`picture` is grey or RGB."""
    ordered = picture[..., ::-1] if picture.ndim == 3 else picture
    return cv2.imencode(".jpg", np.ascontiguousarray(ordered), [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()
