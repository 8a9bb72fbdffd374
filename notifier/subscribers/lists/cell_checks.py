"""The ways in which a cell can keep its row out.

Each check returns the status that the cell gives its row, or None if it has nothing against the row.
"""

from collections.abc import Callable

from notifier.core.states import Status
from notifier.subscribers.lists import place_names
from notifier.subscribers.lists.known_exports import WHOLE_FILE
from notifier.subscribers.lists.list_survey import Column
from notifier.subscribers.lists.vocabulary import (
    CROSS,
    LEFT,
    NO,
    NOTHING,
    STATUSES,
    UNKNOWN,
    YES,
    core,
    is_date,
    normalise,
    speaks_of_leaving,
    words_beside_a_date,
)

Check = Callable[[Column, str], str | None]

# Only under these does a "no" say that someone left. Elsewhere it may mean that they were never asked.
_NO_MEANS_LEFT = ("subscribed", "subscribed_to_emails")
# What a cell can say under a heading such as "Unsubscribed?".
_STAYED = {*NO, *NOTHING, "subscribed"}
_WENT = {*YES, *LEFT, CROSS}


def remark(_column: Column, cell: str) -> str | None:
    """Keeps out a row whose cell speaks of leaving, such as "asked to unsubscribe"."""
    if normalise(cell) in LEFT or speaks_of_leaving(cell):
        return UNKNOWN
    return None


def status(column: Column, cell: str) -> str | None:
    """Lets in only a status that we know to be a reader's."""
    value = normalise(cell)
    found = column.table.layout.statuses.get(value) or STATUSES.get(value, UNKNOWN)
    if found == Status.ACTIVE:
        return None
    return found


def status_under_any_heading(column: Column, cell: str) -> str | None:
    """Reads a status from only the plainest words.

    A blank keeps its row out if other rows say that they are in.
    """
    value = normalise(cell)
    if value in LEFT:
        return LEFT[value]
    if STATUSES.get(value) == Status.ACTIVE:
        return None
    names_readers = any(STATUSES[word] == Status.ACTIVE for word in column.profile.words)
    if value in NOTHING and not names_readers:
        return None
    return UNKNOWN


def status_on_some_list(_column: Column, cell: str) -> str | None:
    """Keeps a row out without suppressing it, since the list that they left may be another."""
    if normalise(cell) in LEFT:
        return UNKNOWN
    return None


def leaving(column: Column, cell: str) -> str | None:
    """Reads a column such as "Unsubscribed?", in which a yes or a date says that someone left."""
    value = normalise(cell)
    if value in _STAYED:
        return None
    if value in _WENT or is_date(cell):
        return LEFT.get(column.core, Status.UNSUBSCRIBED)
    return UNKNOWN


def leaving_once(column: Column, cell: str) -> str | None:
    """Keeps a row out without suppressing it, since the person may have come back."""
    if leaving(column, cell):
        return UNKNOWN
    return None


def consent(column: Column, cell: str) -> str | None:
    """Reads a column such as "Opted in", in which only a yes or a date lets a row in."""
    value = normalise(cell)
    if value in YES or STATUSES.get(value) == Status.ACTIVE:
        return None
    if value not in NOTHING and _is_a_dated_yes(cell):
        return None
    if value in NO and column.name in _NO_MEANS_LEFT:
        return Status.UNSUBSCRIBED
    return LEFT.get(value, UNKNOWN)


def _is_a_dated_yes(cell: str) -> bool:
    """Returns whether the cell is a date with at most a yes beside it. "Withdrawn 2024-03-01" is not."""
    if not is_date(cell):
        return False
    return all(normalise(word) in YES for word in words_beside_a_date(cell))


def no_in_place_of_a_time(_column: Column, cell: str) -> str | None:
    """Keeps out a row that has a "no" where the time of consent should be."""
    if not cell.startswith(("19", "20")) and normalise(cell) in NO:
        return UNKNOWN
    return None


def whole_file(column: Column, _cell: str) -> str | None:
    """Gives every row the status of a file that lists only people who are out."""
    return WHOLE_FILE[column.name]


def name(column: Column, _cell: str) -> str | None:
    """Gives every row the status that its file or sheet is named after, as in "unsubscribed.csv"."""
    return place_names.status_by_name(column)


def name_against_a_status(_column: Column, _cell: str) -> str | None:
    """Keeps every row out without suppressing it, since a status column may contradict the name."""
    return UNKNOWN


def title(_column: Column, cell: str) -> str | None:
    """Keeps out a row that stands under a title such as "Unsubscribed"."""
    if core(normalise(cell)) in LEFT:
        return UNKNOWN
    return None


def hidden(_column: Column, cell: str) -> str | None:
    """Keeps out a row that is hidden in its spreadsheet."""
    if cell == "yes":
        return UNKNOWN
    return None
