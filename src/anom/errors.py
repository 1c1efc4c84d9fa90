"""The errors that users can act on."""


class InputError(ValueError):
    """An input or a model cannot be used. The message is one line that names it and the cause."""


class InputWarning(UserWarning):
    """Part of the training input could not be used."""
