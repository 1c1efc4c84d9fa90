"""Where each vehicle is, from video or from a tracker's table."""
