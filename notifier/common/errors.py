"""Errors that are shown to people. Each says what went wrong and what to do about it."""


class NotifierError(Exception):
    """The work failed. `cause` and `fix` are whole sentences, and the message is the two together."""

    exit_code = 1

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(f"{cause} {fix}".strip())
        self.cause, self.fix = cause, fix


class ConfigError(NotifierError):
    """The configuration or the call is wrong."""

    exit_code = 2


class InvalidInput(ConfigError):
    """A value was refused. `field` lets a form show the message beside it."""

    def __init__(self, cause: str, fix: str, field: str = "") -> None:
        super().__init__(cause, fix)
        self.field = field


class NotFound(NotifierError):
    """The thing that the caller named does not exist."""


class Conflict(NotifierError):
    """The thing has changed since the caller saw it, or its state does not allow the action."""


class TooMany(NotifierError):
    """A rate limit was reached."""


class FileError(NotifierError):
    """A file cannot be read as it is."""
