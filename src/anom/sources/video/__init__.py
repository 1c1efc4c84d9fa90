"""Video files, cameras and pictures, as timed frames."""
