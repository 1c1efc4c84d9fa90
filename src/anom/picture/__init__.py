"""What both detectors do to frames first: steadying, bridging bad frames, the background, bodies and conditions."""
