"""The errors that callers may want to tell apart from a plain `ValueError`."""


class CheckpointError(ValueError):
    """A checkpoint is damaged, or comes from other data or settings."""


class DivergenceError(ArithmeticError):
    """The loss grew without bound: the settings are at fault, not the data."""


class ModelFileError(ValueError):
    """A file is damaged, is not a netwright model, or comes from a newer release."""


class NotLinearlySeparableError(ValueError):
    """No one threshold unit computes this function."""
