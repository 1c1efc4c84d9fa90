"""The second stage: LDA over the categories seen together, which finds the phases of the lights."""
