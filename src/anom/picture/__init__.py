"""What both detectors do to frames first: camera conditions, alignment with the learnt view, and the mask."""
