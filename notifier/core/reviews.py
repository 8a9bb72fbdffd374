"""Where a draft stands with the colleague who was asked to review it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True)
class Review:
    """The latest step of a draft's review: who took it, when, and what they wrote."""

    state: Literal["requested", "sent-back"]
    by: str
    at: datetime
    message: str
