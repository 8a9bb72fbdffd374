"""Reads what a reader follows, and how often, from a row's cells."""

import json
import re
from functools import lru_cache

from notifier.core.errors import InvalidInput
from notifier.core.follows import Cadence, Follows


@lru_cache(maxsize=1024)
def read_choices(*, topics: str = "", cards: str = "", cadence: str = "") -> tuple[str, str]:
    """Returns the follows and the cadence as they are stored. Raises InvalidInput."""
    follows = Follows.of(_names(topics, "topics"), _names(cards, "cards"))
    return follows.dump(), str(Cadence.parse(cadence))


def _names(cell: str, column: str) -> list[str]:
    if not cell.startswith("["):
        return re.split(r"[|,;]", cell)
    try:
        return [str(name) for name in json.loads(cell)]
    except (ValueError, RecursionError):
        raise InvalidInput(f"{column} is not a list.", 'Write it like ["Safety"].') from None
