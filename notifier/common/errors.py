"""Errors meant for people. Each message gives the cause and the fix."""


class NotifierError(Exception):
    """The work failed."""

    exit_code = 1


class ConfigError(NotifierError):
    """The configuration or the call is wrong."""

    exit_code = 2


class InvalidInput(ConfigError):
    """A value was refused. `field` lets a form show the message beside it."""

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class NotFound(NotifierError):
    """The thing named does not exist."""


class Conflict(NotifierError):
    """The thing has moved on since the caller saw it."""


class TooMany(NotifierError):
    """A rate limit was reached."""


class FileError(NotifierError):
    """A file cannot be read as it is."""
