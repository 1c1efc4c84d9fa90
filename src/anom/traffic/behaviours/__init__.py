"""The first stage: MRF-LDA on each clip, and its topics clustered into behaviour categories."""
