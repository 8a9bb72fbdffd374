"""What the name of a file, a folder or a sheet says about the rows in it."""

import re
from pathlib import PurePosixPath

from notifier.subscribers.lists.list_survey import Column
from notifier.subscribers.lists.list_tables import FILE, SHEET
from notifier.subscribers.lists.vocabulary import LEFT, UNKNOWN, core, hints_at_leaving, normalise

# A word, less any number after it. What this leaves out are dates, and ids such as "a1f3".
_WORD = re.compile(r"\b([^\W\d]+\b|[^\W\d]{3,}(?=\d+\b))")
_NEVER_READERS = re.compile(r"\b(?:no[nt]|never) ?subscribed|transactional|unconfirmed|\bpending")
_RECORDS = re.compile(r"\b(?:activity|opens|clicks|delivers|logs?|events|orders|campaigns|notes|posts)\b")


def status_by_name(column: Column) -> str | None:
    """Returns the status that a name such as "unsubscribed.csv" plainly gives its rows, if it does."""
    for name in reversed(_names(column)):
        if core(name) in LEFT:
            return LEFT[core(name)]
        if _NEVER_READERS.search(name):
            return UNKNOWN
    return None


def name_hints_at_leaving(column: Column) -> bool:
    """Returns whether a name such as "list cleaned.csv" could mean either the readers or the leavers."""
    return any(map(hints_at_leaving, _names(column)))


def is_name_of_records(column: Column) -> bool:
    """Returns whether the name is that of records which an export keeps beside its list."""
    if name_hints_at_leaving(column):
        return False
    return any(_RECORDS.search(normalise(name)) for name in column.profile.values)


def _names(column: Column) -> list[str]:
    """Returns the words of each name in this place, from the outermost inward."""
    file = column.table.file
    if column.heading == SHEET:
        names = [file.sheet]
    elif column.heading == FILE:
        path = file.name.removesuffix(f"/{file.sheet}")
        names = [PurePosixPath(part).stem for part in path.split("/")]
    else:
        names = []
    return [" ".join(_WORD.findall(normalise(name))) for name in names]
