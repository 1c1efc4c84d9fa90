"""Whoever and whatever stays: found in the picture, and followed for as long as it does."""
