"""From a channel's evidence to calibrated scores and events."""
