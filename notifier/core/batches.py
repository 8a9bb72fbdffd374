"""Working through many values a slice at a time."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


def batches(values: Sequence[T], size: int = 500) -> Iterator[Sequence[T]]:
    """Yields slices of `values`. The default size suits an IN clause."""
    return (values[start : start + size] for start in range(0, len(values), size))
