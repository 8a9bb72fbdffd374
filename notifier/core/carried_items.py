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
        """Returns text such as ",i12,c3,". Every sent mail stores this, so it is kept shorter than JSON."""
        items = "".join(f"i{item}," for item in self.items)
        corrections = "".join(f"c{correction}," for correction in self.corrections)
        return f",{items}{corrections}"

    @staticmethod
    @lru_cache(maxsize=4096)
    def load(text: str) -> "Carried":
        """Returns the record that `dump` wrote, which must hold at least one id."""
        marks = text.strip(",").split(",")
        items = tuple(int(mark[1:]) for mark in marks if mark[0] == "i")
        corrections = tuple(int(mark[1:]) for mark in marks if mark[0] == "c")
        return Carried(items, corrections)
