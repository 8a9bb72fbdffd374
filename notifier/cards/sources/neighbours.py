"""Files that lie just outside `include`, and that may be cards all the same. Pure."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from posixpath import dirname

from notifier.cards.mapping.file_selection import FileSelection
from notifier.cards.records.card_parts import Record

# Each scan of a folder reads them, so only this many of the nearest are looked at, and only small ones.
_MOST = 1000
MOST_BYTES = 1024**2
# A key is usual if this share of the cards has it, and a record is like them with this share of those keys.
_USUAL = 0.8


def among(paths: Iterable[str], taken: Collection[str], selection: FileSelection) -> set[str]:
    """Returns the paths that only `include` keeps out, in a folder of cards or one next to it."""
    if not selection.by_pattern:
        return set()
    left_out = [path for path in paths if path not in taken and selection.would_take_if_included(path)]
    if not left_out:
        return set()
    folders = set(map(dirname, taken))
    around = folders | set(map(dirname, folders))
    beside, next_door = [], []
    for path in left_out:
        folder = dirname(path)
        if folder in folders:
            beside.append(path)
        elif dirname(folder) in around:
            next_door.append(path)
    return set([*beside, *next_door][:_MOST])


def usual_keys(cards: Sequence[Record]) -> set[str]:
    """Returns the keys for which most of these records have a value."""
    filled = Counter(key for card in cards for key, value in card.items() if value)
    return {key for key, times in filled.items() if times >= _USUAL * len(cards)}


def looks_like_a_card(record: Record, usual: Collection[str], *, watched: str) -> bool:
    """Returns whether a record has most of the cards' usual keys, and the watched one if they have it."""
    if watched in usual and not record.get(watched):
        return False
    filled = [key for key in usual if record.get(key)]
    return len(filled) >= _USUAL * len(usual)
