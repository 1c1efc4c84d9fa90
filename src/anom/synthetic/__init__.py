"""Generated footage and tracks with planted incidents, for the demo, the tests and the benchmarks."""
