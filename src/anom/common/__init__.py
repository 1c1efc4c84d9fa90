"""Helpers that know nothing of cameras: arrays, threads, safe writing, checks of parameters, and wording."""
