"""Topic models on a compiled collapsed Gibbs sampler, in scikit-learn's style."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from anom.topics.estimators import LDA, MRFLDA

__all__ = ["LDA", "MRFLDA"]


def __getattr__(name: str) -> Any:
    # Scoring uses this package's other modules, and should not wait for scikit-learn to load.
    if name not in __all__:
        raise AttributeError(f"module 'anom.topics' has no attribute {name!r}")
    from anom.topics import estimators

    return getattr(estimators, name)
