"""The errors and warnings that callers may want to tell apart from others."""


class CheckpointError(ValueError):
    """A checkpoint is damaged, or comes from other data or settings."""


class DivergenceError(ArithmeticError):
    """The loss grew without bound: the settings are at fault, not the data."""


class HostError(RuntimeError):
    """The hosts that train together disagree, or one of them is lost."""


class ModelFileError(ValueError):
    """A file is damaged, is not a netwright model, or comes from a newer release."""


class ReadingWarning(UserWarning):
    """Part of a file was left out, or was not taken at face value."""


class NotLinearlySeparableError(ValueError):
    """No one threshold unit computes this function."""
