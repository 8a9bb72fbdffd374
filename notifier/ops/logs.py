"""Logging, plain or as JSON, with a last filter that keeps addresses and tokens out."""

import json
import logging
import re
import sys
from datetime import UTC, datetime

from notifier.config.settings import Log
from notifier.core import addresses

_TOKEN = re.compile(r"(/(?:confirm|unsubscribe|manage|enter|password)/)[\w-]+")


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        without_addresses = addresses.redact(super().format(record))
        message = _TOKEN.sub(r"\1[token]", without_addresses)
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="seconds")
        level = record.levelname.lower()
        if self._as_json:
            return json.dumps({"at": at, "level": level, "logger": record.name, "message": message})
        return f"{at} {level} {message}"


def configure(settings: Log) -> None:
    """Sends all logging to standard error, in the configured format."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter(as_json=settings.format == "json"))
    # Libraries stay at warnings whatever the level: below that they log peers' addresses and raw traffic.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("notifier").setLevel(settings.level.upper())
