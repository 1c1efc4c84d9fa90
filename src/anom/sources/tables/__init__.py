"""Track tables, as timed detections."""
