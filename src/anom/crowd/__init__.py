"""Abnormal crowd behaviour from social force, size-adapted cuboids and LDA (Wang, Ye, Li and Zhao)."""
