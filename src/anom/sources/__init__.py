"""Video, image folders, streams and track tables, read as timed frames or track points."""
