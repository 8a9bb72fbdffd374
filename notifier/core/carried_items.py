"""The record of what one mail held, by which a correction finds those who got an item."""

from dataclasses import dataclass
from functools import lru_cache


@dataclass(frozen=True)
class Carried:
    """The ids of a mail's items, and of the corrections that stood beside them."""

    items: tuple[int, ...]
    corrections: tuple[int, ...]

    @lru_cache(maxsize=4096)  # noqa: B019 (they are small, and a digest's mails share a few)
    def dump(self) -> str:
        """As ",i12,c3,". Every sent mail stores this, so it is kept shorter than JSON."""
        return "".join(
            [",", *(f"i{item}," for item in self.items), *(f"c{one}," for one in self.corrections)]
        )

    @staticmethod
    @lru_cache(maxsize=4096)
    def load(text: str) -> "Carried":
        marks = text.strip(",").split(",")
        return Carried(*(tuple(int(mark[1:]) for mark in marks if mark[0] == letter) for letter in "ic"))
