"""Gives each column its meaning. The first of RULES that applies decides, and what is left is asked about."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from notifier.core.files.written_dates import is_time
from notifier.subscribers.lists import cell_checks, place_names
from notifier.subscribers.lists import vocabulary as words
from notifier.subscribers.lists.known_exports import (
    CHOICES,
    CONSENT_TIMES,
    OUR_DETAILS,
    OURS,
    PLAIN,
    WHOLE_FILE,
)
from notifier.subscribers.lists.list_survey import Column
from notifier.subscribers.lists.list_tables import HIDDEN, TITLE

_STATUS_OF_MAIL = re.compile(r"(?:subscription |consent )?(?:status|state)")
_POSTAL_NAMES = ("city", "town", "zip", "zip_code", "postcode", "postal_code")


class Role(StrEnum):
    """What a column is taken for. Reports give these values."""

    ADDRESS = "address"
    STATUS = "status"
    LEAVING = "leaving"
    CONSENT = "consent"
    CONSENT_TIME = "consent-time"
    LEAVING_TIME = "leaving-time"
    KEPT = "kept"
    IGNORED = "ignored"
    # We ask about it.
    UNCLEAR = "unclear"


@dataclass(frozen=True)
class Meaning:
    """What a column is taken for, and the check that its cells must pass."""

    role: Role
    check: cell_checks.Check | None = None
    # The check holds even if an option says to ignore the column.
    always: bool = False


HARMLESS = Meaning(Role.IGNORED, cell_checks.remark, always=True)
ASKED = Meaning(Role.UNCLEAR, cell_checks.remark, always=True)


# Places


def has_a_leavers_name(column: Column) -> bool:
    return place_names.status_by_name(column) is not None


def has_a_leavers_name_and_a_status(column: Column) -> bool:
    return has_a_leavers_name(column) and _is_beside_a_status(column)


def has_telling_titles(column: Column) -> bool:
    """Returns whether titles divide the rows, or one of them may be about leaving."""
    if column.heading != TITLE:
        return False
    titles = column.profile.values
    return len(titles) > 1 or any(map(words.hints_at_leaving, titles))


def has_hidden_rows(column: Column) -> bool:
    return column.heading == HIDDEN and "yes" in column.profile.values


def is_a_place(column: Column) -> bool:
    return column.is_place


# The address, and the columns of known exports


def is_the_address(column: Column) -> bool:
    return column in column.table.addresses


def is_an_address_not_chosen(column: Column) -> bool:
    return column in column.table.evident_addresses


def marks_the_whole_file(column: Column) -> bool:
    return column.name in WHOLE_FILE


def belongs_to_our_export(column: Column) -> bool:
    if column.table.layout is not OURS:
        return False
    return column.name in (*CHOICES, *OUR_DETAILS)


def holds_a_readers_choice(column: Column) -> bool:
    return column.name in CHOICES


def is_an_exports_time_of_leaving(column: Column) -> bool:
    if column.name != column.table.layout.left_at:
        return False
    return any(map(is_the_status, column.neighbours))


def belongs_to_a_known_export(column: Column) -> bool:
    return column.name in column.table.layout.harmless.split()


# Columns that plainly say who is in or out


def is_the_status(column: Column) -> bool:
    """Returns whether it is headed as the status, and has at least one value that we know."""
    layout = column.table.layout
    if column.profile.words.isdisjoint({*words.STATUSES, *layout.statuses}):
        return False
    if column.has_word(words.ABOUT_MAIL) and _STATUS_OF_MAIL.fullmatch(column.core):
        return True
    if layout is PLAIN:
        return column.phrase in words.STATUS_HEADINGS
    return column.name == layout.status


def holds_only_statuses(column: Column) -> bool:
    """Returns whether we know every value as a status, and one of them plainly says that someone left."""
    values = column.profile.words
    return values.issubset(words.STATUSES) and not values.isdisjoint(words.LEFT)


def gives_a_status(column: Column) -> bool:
    return is_the_status(column) or holds_only_statuses(column)


def _is_beside_a_status(column: Column) -> bool:
    return any(map(gives_a_status, column.neighbours))


def says_who_left(column: Column) -> bool:
    """Returns whether it is headed like "Unsubscribed?", and is blank or has a value that we can read."""
    if column.phrase not in words.LEAVING_HEADINGS and column.core not in words.LEFT:
        return False
    filled = column.profile.filled
    if not filled:
        return True
    return any(cell_checks.leaving(column, cell) != words.UNKNOWN for cell in filled)


def says_who_left_once(column: Column) -> bool:
    """Returns whether it has dates of leaving beside a status, which may say that someone came back."""
    if column.name in ("unsubscribed_at", "deleted_at"):  # known not to outlast a return
        return False
    if not says_who_left(column):
        return False
    return column.profile.holds_dates and _is_beside_a_status(column)


def says_who_agreed(column: Column) -> bool:
    """Returns whether it is headed like "Opted in", and its values fit that."""
    if column.core not in words.CONSENT_HEADINGS:
        return False
    profile = column.profile
    if column.has_word(words.ABOUT_TIME):
        return profile.holds_flags
    if not profile.filled or not profile.words.isdisjoint(words.NO):
        return True
    return any(cell_checks.consent(column, cell) != words.UNKNOWN for cell in profile.filled)


def _is_beside_an_opt_in(column: Column) -> bool:
    return any(map(says_who_agreed, column.neighbours))


def says_when_they_agreed(column: Column) -> bool:
    if column.core == "active":  # its times are those of the latest activity
        return False
    return says_who_agreed(column) and _holds_only_times(column)


def is_the_time_of_consent(column: Column) -> bool:
    """Returns whether it holds the time of consent, and a blank in it need not keep a row out.

    A blank may mean that someone never agreed, unless another column or the export's kind says who did.
    """
    if not _is_headed_as_time_of_consent(column):
        return False
    if column.table.layout is not PLAIN or not column.profile.blanks:
        return True
    return _is_beside_a_status(column) or _is_beside_an_opt_in(column)


def _is_headed_as_time_of_consent(column: Column) -> bool:
    if column.name in CONSENT_TIMES:
        return not column.profile.holds_flags
    if column.core == "active":  # its times are those of the latest activity
        return False
    if column.core not in words.CONSENT_HEADINGS:
        return False
    return column.has_word(words.ABOUT_TIME) and _holds_only_times(column)


def _holds_only_times(column: Column) -> bool:
    return column.profile.holds_dates and all(map(is_time, column.profile.filled))


# Columns that would be plain, if they could not be about something else


def may_be_about_another_list(column: Column) -> bool:
    """Returns whether it may be the status of another list or channel. Only the owner knows which is ours."""
    if not holds_only_statuses(column) or says_who_left(column):
        return False
    return column.has_word(words.OTHER_CHANNELS) or _is_beside_a_status(column)


def may_be_about_the_post(column: Column) -> bool:
    """Returns whether it is headed "Do not mail" beside a "Do not email"."""
    if column.core != "do not mail":
        return False
    return any(other.core in ("do not email", "do not e mail") for other in column.neighbours)


def is_a_second_opt_in(column: Column) -> bool:
    """Returns whether it has only ticks and blanks beside another opt-in, where a blank may be no refusal."""
    if not column.profile.blanks:
        return False
    if not column.profile.words.issubset(words.YES):
        return False
    return says_who_agreed(column) and _is_beside_an_opt_in(column)


# Columns that sort nobody


def is_blank(column: Column) -> bool:
    return column.profile.is_blank


def has_a_harmless_heading(column: Column) -> bool:
    """Returns whether it is headed like a name or a town.

    A yes or a no is no name or number, so "Phone" over those is not harmless.
    """
    if column.profile.holds_flags and column.profile.rows > 1:
        return False
    return column.phrase in words.HARMLESS_HEADINGS


def is_a_postal_state(column: Column) -> bool:
    if column.name != "state":
        return False
    if not column.profile.words.isdisjoint(words.STATUSES):
        return False
    return any(other.name in _POSTAL_NAMES for other in column.neighbours)


def is_the_time_of_signing_up(column: Column) -> bool:
    if words.SIGNUP_TIME_HEADINGS.isdisjoint([column.phrase, column.core]):
        return False
    return all(map(words.is_only_a_date, column.profile.filled))


def is_short_text_that_differs(column: Column) -> bool:
    """Returns whether it is like a column of names or numbers, under a heading that raises no doubt."""
    if column.has_word(words.ABOUT_NOTES) or words.hints_at_leaving(column.given_heading):
        return False
    if column.profile.has_free_text or column.profile.holds_dates:
        return False
    return column.profile.differs_in_nearly_every_row


RULES: tuple[tuple[Callable[[Column], bool], Meaning], ...] = (
    (has_a_leavers_name_and_a_status, Meaning(Role.LEAVING, cell_checks.name_against_a_status)),
    (has_a_leavers_name, Meaning(Role.LEAVING, cell_checks.name)),
    (place_names.name_hints_at_leaving, Meaning(Role.UNCLEAR)),
    (has_telling_titles, Meaning(Role.UNCLEAR, cell_checks.title, always=True)),
    (has_hidden_rows, Meaning(Role.STATUS, cell_checks.hidden)),
    (is_a_place, Meaning(Role.IGNORED)),
    (is_the_address, Meaning(Role.ADDRESS)),
    (is_an_address_not_chosen, HARMLESS),
    (marks_the_whole_file, Meaning(Role.LEAVING, cell_checks.whole_file)),
    (belongs_to_our_export, Meaning(Role.KEPT)),
    (holds_a_readers_choice, Meaning(Role.KEPT, cell_checks.remark)),
    (is_an_exports_time_of_leaving, Meaning(Role.LEAVING_TIME)),
    (belongs_to_a_known_export, HARMLESS),
    (is_the_time_of_consent, Meaning(Role.CONSENT_TIME, cell_checks.no_in_place_of_a_time)),
    (is_the_status, Meaning(Role.STATUS, cell_checks.status)),
    (may_be_about_another_list, Meaning(Role.UNCLEAR, cell_checks.status_on_some_list)),
    (may_be_about_the_post, ASKED),
    (is_a_second_opt_in, ASKED),
    (says_who_left_once, Meaning(Role.LEAVING, cell_checks.leaving_once)),
    (says_who_left, Meaning(Role.LEAVING, cell_checks.leaving)),
    (says_when_they_agreed, Meaning(Role.CONSENT_TIME, cell_checks.consent)),
    (says_who_agreed, Meaning(Role.CONSENT, cell_checks.consent)),
    (holds_only_statuses, Meaning(Role.STATUS, cell_checks.status_under_any_heading)),
    (is_blank, HARMLESS),
    (has_a_harmless_heading, HARMLESS),
    (is_a_postal_state, HARMLESS),
    (is_the_time_of_signing_up, HARMLESS),
    (is_short_text_that_differs, HARMLESS),
)


def meaning_of(column: Column) -> Meaning:
    """Returns the meaning that the first rule to apply gives the column."""
    for applies, meaning in RULES:
        if applies(column):
            return meaning
    return ASKED
