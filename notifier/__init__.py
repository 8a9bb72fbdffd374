"""Pack Notifier: a short email when a card ships or changes status.

Programs start with `Newsletter`, which docs/python.md describes.
"""

from typing import TYPE_CHECKING

from notifier.core.errors import (
    ConfigError,
    Conflict,
    DatabaseFailed,
    FileError,
    InvalidInput,
    NotFound,
    NotifierError,
    TooMany,
)
from notifier.core.version import __version__

if TYPE_CHECKING:
    from notifier.newsletter import Newsletter

__all__ = [
    "ConfigError",
    "Conflict",
    "DatabaseFailed",
    "FileError",
    "InvalidInput",
    "Newsletter",
    "NotFound",
    "NotifierError",
    "TooMany",
    "__version__",
]


def __getattr__(name: str) -> "type[Newsletter]":
    """Loads `Newsletter` when it is first used, which keeps `import notifier` and `--help` quick."""
    if name != "Newsletter":
        raise AttributeError(f"module 'notifier' has no attribute {name!r}")
    from notifier.newsletter import Newsletter

    return Newsletter
