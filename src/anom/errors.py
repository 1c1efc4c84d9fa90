"""The errors that users can act on."""


class InputError(ValueError):
    """An input or a model cannot be used. The message is one line that names it and the cause."""


class NotFittedError(InputError, AttributeError):
    """A detector was used before `fit`. As in scikit-learn, `hasattr` is false for its learnt attributes."""


class OverwriteError(InputError):
    """An output would replace a file that anom did not write."""


class InputWarning(UserWarning):
    """Part of the input could not be used."""


def describe(error: Exception) -> str:
    """An error's cause, without the number and file name that the system adds."""
    return getattr(error, "strerror", None) or str(error)
