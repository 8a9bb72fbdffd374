"""What `doctor` reports."""

from dataclasses import dataclass
from functools import partial
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """The result of one check. `fix` says what to do about a warning or a failure."""

    check: str
    message: str
    fix: str = ""
    level: Literal["ok", "warn", "fail"] = "ok"


ok = Finding
warn = partial(Finding, level="warn")
fail = partial(Finding, level="fail")
