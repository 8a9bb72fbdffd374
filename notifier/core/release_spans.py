"""Sets of release numbers, such as those that fell into a reader's pauses."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Spans:
    """Pairs of a first and a last number, both included."""

    pairs: tuple[tuple[int, int], ...] = ()

    def __contains__(self, number: int) -> bool:
        return any(first <= number <= last for first, last in self.pairs)

    def dump(self) -> str:
        """Returns text such as "3-5,8-8"."""
        return ",".join(f"{first}-{last}" for first, last in self.pairs)

    @staticmethod
    def load(text: str) -> "Spans":
        """Returns the spans that `dump` wrote."""
        ends = (pair.partition("-") for pair in text.split(",") if pair)
        return Spans(tuple((int(first), int(last)) for first, _, last in ends))
