"""`repeats = "last"`: records with one id are the editions of one card. Pure."""

from collections.abc import Iterable
from typing import Any

from notifier.cards.mapping.file_contents import FileContents
from notifier.core.text import natural_key


def merged(files: Iterable[tuple[str, FileContents]]) -> dict[str, dict[str, Any]]:
    """Returns one record for each id, given each file's path and contents.

    Later paths override earlier ones key by key, and so do later records of one file. A blank overrides
    nothing.
    """
    cards: dict[str, dict[str, Any]] = {}
    for _, contents in sorted(files, key=lambda pair: natural_key(pair[0])):
        for record in contents.records:
            earlier = cards.get(record["id"], {})
            given = {key: value for key, value in record.items() if value or key not in earlier}
            if contents.untitled and "title" in earlier:
                given.pop("title", None)
            cards[record["id"]] = earlier | given
    return cards
