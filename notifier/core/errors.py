"""Errors that are shown to people. Each says what went wrong and what to do about it."""

from typing import Any


class NotifierError(Exception):
    """The work failed. `cause` and `fix` are whole sentences, and true wherever the error can be shown.

    An error that can reach the desk or the API names commands and options only in `hint`. The command line
    prints the whole error, and the others show its `message`, which leaves the hint out.
    """

    exit_code = 1

    def __init__(self, cause: str, fix: str, *, hint: str = "") -> None:
        self.cause = cause
        self.fix = fix
        self.hint = hint
        self.message = f"{cause} {fix}".strip()
        super().__init__(f"{self.message} {hint}".strip())

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets it be pickled, as a task queue does, whichever arguments its class takes."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class ConfigError(NotifierError):
    """The configuration or the call is wrong."""

    exit_code = 2


class InvalidInput(ConfigError):
    """A value was refused. `field` lets a form show the message beside it."""

    def __init__(self, cause: str, fix: str, field: str = "", *, hint: str = "") -> None:
        super().__init__(cause, fix, hint=hint)
        self.field = field


class NotFound(NotifierError):
    """The thing that the caller named does not exist."""


class Conflict(NotifierError):
    """The thing has changed since the caller saw it, or its state does not allow the action."""


class TooMany(NotifierError):
    """A rate limit was reached."""


class FileError(NotifierError):
    """A file cannot be read as it is."""


class DatabaseFailed(NotifierError):
    """Our own database is away, locked or full. It is safe to try again."""
