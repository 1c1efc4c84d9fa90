"""Abnormal traffic from a cascade of topic models: MRF-LDA, spectral clustering and a second LDA."""
