"""Keeps the database library's exceptions from reaching the newsletter's callers."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from notifier.store.engine import DATABASE_ERRORS, database_failed

Class = TypeVar("Class", bound=type)


@contextmanager
def own_errors() -> Iterator[None]:
    """Turns a failure of the database within the block into DatabaseFailed."""
    try:
        yield
    except DATABASE_ERRORS as error:
        raise database_failed(error) from None


def with_own_errors(cls: Class) -> Class:
    """Runs each public method of a class under `own_errors`. A generator must enter that by itself."""
    for name, member in list(vars(cls).items()):
        if inspect.isfunction(member) and not name.startswith("_"):
            setattr(cls, name, own_errors()(member))
    return cls
