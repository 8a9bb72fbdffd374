"""What a connection to a site's PostgreSQL needs beyond SQLAlchemy's defaults. It assumes psycopg."""

import json
import os
import socket
import threading
from contextlib import ExitStack, suppress
from itertools import accumulate
from typing import Any

from notifier.core.files import MOST_DEPTH


def cut_off_after(driver: Any, seconds: float, cleanup: ExitStack) -> None:
    """Ends the connection on our side after so many seconds, unless `cleanup` has run by then.

    The server's own timeout is no help if a proxy stalls.
    """
    line = cleanup.enter_context(socket.socket(fileno=os.dup(driver.pgconn.socket)))

    def cut() -> None:
        with suppress(OSError):
            line.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(seconds, cut)
    timer.daemon = True
    timer.start()
    cleanup.callback(timer.cancel)


def learn_types(driver: Any) -> None:
    """Makes arrays of the site's own types, such as enums, arrive as lists and not as "{a,b}"."""
    from psycopg.types import TypeInfo
    from psycopg.types.json import set_json_loads

    own = "SELECT typname, oid, typarray FROM pg_type WHERE typarray <> 0 AND typtype IN ('b', 'd', 'e')"
    for name, oid, array_oid in driver.execute(own).fetchall():
        if driver.adapters.types.get(oid) is None:
            TypeInfo(name, oid, array_oid).register(driver)
    set_json_loads(_load_json, driver)


def _load_json(data: str | bytes) -> Any:
    """Returns the parsed value. A very deeply nested one stays text, so that it spoils only its own row."""
    text = data if isinstance(data, str) else data.decode()
    if _is_too_deep(text):
        return text
    return json.loads(text)


def _is_too_deep(text: str) -> bool:
    limit = 4 * MOST_DEPTH
    if text.count("[") + text.count("{") <= limit:
        return False
    steps = ((char in "[{") - (char in "]}") for char in text)
    return max(accumulate(steps)) > limit
