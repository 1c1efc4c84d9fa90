"""From evidence to calibrated scores and events, and the camera conditions that must not become events."""
