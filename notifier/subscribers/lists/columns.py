"""Decides what one column means, from its heading and its values."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import partial

from notifier.domain.states import Status
from notifier.files.tables import column_name
from notifier.subscribers.lists import vocabulary as words
from notifier.subscribers.lists.layouts import OURS, WHOLE_FILE, Layout
from notifier.subscribers.lists.survey import Profile
from notifier.subscribers.lists.vocabulary import LEFT, NO, NOTHING, STATUSES, UNKNOWN, YES, normalise

# Given a cell: the status that keeps its row out, or None if it has nothing against the row.
Rule = Callable[[str], str | None]


class Role(StrEnum):
    """What a column is taken for. Reports give these values."""

    ADDRESS = "address"
    STATUS = "status"
    LEAVING = "leaving"
    CONSENT = "consent"
    CONSENT_TIME = "consent-time"
    LEAVING_TIME = "leaving-time"
    KEPT = "kept"
    # It seems to be about consent or leaving, but not in which direction. Nobody is imported.
    UNCLEAR = "unclear"
    # It sorts rows into a few groups, and we cannot tell by what.
    DOUBTFUL = "doubtful"
    IGNORED = "ignored"


@dataclass(frozen=True)
class Meaning:
    role: Role
    rule: Rule | None = None
    # Some of its values were not understood, and let their rows in.
    doubtful: bool = False
    # Its values speak of leaving, but its heading does not say leaving what.
    by_values: bool = False


PROOF_TIMES = ("consented_at", "confirm_time", "confirmed_at")
CONSENT_TIMES = (*PROOF_TIMES, "optin_time", "subscription_date")
_KEPT = ("topics", "cards", "cadence")
_KEPT_FROM_OURS = ("consent_source", "consent_wording", "paused_until")
_STATUS_NAMES = ("status", "subscriber_type", "subscription_status", "email_status", "subscriber_status")
_STATUS = re.compile(r"(?:subscription |consent )?(?:status|state)")
_PERSONAL = {"name", "firstname", "lastname", "surname", "id", "uuid", "phone", "company", "vorname", "nom"}


def judge(heading: str, profile: Profile, layout: Layout, names: Collection[str]) -> Meaning:
    """The meaning of any column but the address. `names` are all the columns of its table."""
    name, phrase = column_name(heading), normalise(heading)
    if known := _by_name(name, layout, names):
        return known
    if not words.OTHER_CHANNELS.isdisjoint(phrase.split()) and words.ABOUT_MAIL.isdisjoint(
        set(phrase.split()) - {"marketing"}
    ):
        return Meaning(
            Role.DOUBTFUL if profile.sorts_rows and not _is_personal(phrase, profile) else Role.IGNORED
        )
    return (
        _as_status(name, phrase, profile, layout)
        or _as_leaving(name, phrase, profile)
        or _as_consent(name, phrase, profile)
        or _by_values(phrase, profile)
        or _unknown(phrase, profile)
    )


def mentions_leaving(cell: str) -> str | None:
    """The rule for notes and tags, such as "asked to be unsubscribed in May"."""
    return UNKNOWN if words.SAYS_LEFT.search(normalise(cell)) and "://" not in cell else None


def _no_for_a_time(cell: str) -> str | None:
    return UNKNOWN if cell[:2] not in ("19", "20") and normalise(cell) in NO else None


def _by_name(name: str, layout: Layout, names: Collection[str]) -> Meaning | None:
    if name in WHOLE_FILE:
        return Meaning(Role.LEAVING, lambda _: WHOLE_FILE[name])
    if name in CONSENT_TIMES:
        return Meaning(Role.CONSENT_TIME, _no_for_a_time)
    if name in _KEPT or (layout is OURS and name in _KEPT_FROM_OURS):
        return Meaning(Role.KEPT)
    # Beside a status, these keep their date when someone has come back.
    if name in ("left_at", "unsubscription_date") and any(other in _STATUS_NAMES for other in names):
        return Meaning(Role.LEAVING_TIME)
    return Meaning(Role.IGNORED) if name in layout.harmless.split() else None


def _as_status(name: str, phrase: str, profile: Profile, layout: Layout) -> Meaning | None:
    statuses = {**STATUSES, **layout.statuses}
    understood = profile.words & statuses.keys()
    # "State" may be part of a postal address.
    if name == "state" or (layout.custom_status and name in _STATUS_NAMES and name != "subscriber_type"):
        if not understood:
            return None
        return Meaning(Role.STATUS, partial(_status, statuses, None), doubtful=understood != profile.words)
    of_mail = not words.ABOUT_MAIL.isdisjoint(phrase.split()) and _STATUS.fullmatch(words.core(phrase))
    if name in _STATUS_NAMES or (of_mail and profile.filled):
        rule = partial(_status, statuses, UNKNOWN)
        return Meaning(Role.STATUS, rule) if understood or not profile.rows else Meaning(Role.UNCLEAR)
    return None


def _status(statuses: Mapping[str, str], otherwise: str | None, cell: str) -> str | None:
    status = statuses.get(normalise(cell), otherwise)
    return None if status == Status.ACTIVE else status


def _as_leaving(name: str, phrase: str, profile: Profile) -> Meaning | None:
    by_name = name in ("email_disabled", "deleted_at", "left_at") or phrase in ("no email", "no newsletter")
    status = Status.UNSUBSCRIBED if by_name else LEFT.get(words.core(phrase))
    if status is None:
        return None

    def rule(cell: str) -> str | None:
        value = normalise(cell)
        if value in NO or value in NOTHING or value == "subscribed":
            return None
        said = value in YES or value in LEFT or value == words.CROSS or words.is_date(cell)
        return status if said or (name.endswith("_at") and any(map(str.isdigit, cell))) else UNKNOWN

    understood = not profile.filled or any(rule(cell) != UNKNOWN for cell in profile.filled)
    return Meaning(Role.LEAVING, rule) if understood else Meaning(Role.UNCLEAR)


def _as_consent(name: str, phrase: str, profile: Profile) -> Meaning | None:
    if words.core(phrase) not in words.CONSENTED:
        return None
    timed = not words.ABOUT_TIME.isdisjoint(phrase.split())
    if timed and words.core(phrase) == "active":  # the latest activity
        return None
    if timed and not profile.holds_flags:
        return (
            Meaning(Role.CONSENT_TIME, _no_for_a_time, doubtful=0 < profile.blanks < profile.rows)
            if profile.holds_dates
            else None
        )
    # Only these two say that someone left. Another "no" may mean that they were never asked.
    refusal = Status.UNSUBSCRIBED if name in ("subscribed", "subscribed_to_emails") else UNKNOWN

    def rule(cell: str) -> str | None:
        value = normalise(cell)
        if (
            value in YES
            or STATUSES.get(value) == Status.ACTIVE
            or (value not in NOTHING and words.is_date(cell))
        ):
            return None
        return refusal if value in NO else LEFT.get(value, UNKNOWN)

    if profile.filled and not profile.words & NO and all(rule(cell) == UNKNOWN for cell in profile.filled):
        return Meaning(Role.UNCLEAR)
    return Meaning(Role.CONSENT_TIME if profile.holds_dates and name != "active" else Role.CONSENT, rule)


def _by_values(phrase: str, profile: Profile) -> Meaning | None:
    if profile.words.isdisjoint(LEFT) or not profile.complete:
        return None
    states_consent = any(value in YES or STATUSES.get(value) == Status.ACTIVE for value in profile.words)

    def rule(cell: str) -> str | None:
        value = normalise(cell)
        if value in LEFT:
            return LEFT[value]
        out = value in NO or STATUSES.get(value, Status.ACTIVE) != Status.ACTIVE
        return UNKNOWN if out or (states_consent and value in NOTHING) else mentions_leaving(cell)

    # Beside "unsubscribed", a "no" under "Left us" could mean either.
    if profile.words & (YES | NO) and words.MAY_MEAN_LEFT.search(phrase):
        return Meaning(Role.UNCLEAR)
    doubtful = any(value not in STATUSES and not words.is_flag(value) for value in profile.words)
    return Meaning(Role.STATUS, rule, doubtful=doubtful, by_values=True)


def _unknown(phrase: str, profile: Profile) -> Meaning:
    parts = set(phrase.split())
    detail = not words.DETAILS.isdisjoint(parts) and not profile.holds_flags
    rule = (
        mentions_leaving
        if profile.mentions_leaving and not parts & {"consent", "text", "wording", "url", "link"}
        else None
    )
    leaving, consent = words.MAY_MEAN_LEFT.search(phrase), words.MAY_MEAN_CONSENT.search(phrase)
    if not profile.sorts_rows and not (leaving and profile.filled and not detail):
        return Meaning(Role.IGNORED, rule)
    if _is_personal(phrase, profile):
        return Meaning(Role.IGNORED, rule)
    # Such a yes or no under "Email", or under no heading at all, can hardly be about anything else.
    bare = profile.holds_flags and (words.core(phrase) in ("", "ok") or phrase.startswith("column "))
    standing = words.core(phrase) in ("status", "state") and any(
        STATUSES.get(value, Status.ACTIVE) != Status.ACTIVE for value in profile.words
    )
    all_in = words.NEGATIONS.isdisjoint(parts) and (
        profile.words <= NO if leaving else profile.words <= YES and not profile.blanks
    )
    unclear = (leaving or consent or bare or standing) and not (detail or all_in)
    return Meaning(Role.UNCLEAR if unclear else Role.DOUBTFUL, rule)


def _is_personal(phrase: str, profile: Profile) -> bool:
    """In a short file even names have few values."""
    all_differ = len(profile.filled) == profile.rows - profile.blanks > profile.blanks
    numbered = phrase.endswith("id") and not profile.blanks and not profile.words & NO
    telling = any(words.is_flag(value) or value in STATUSES for value in profile.words) or profile.holds_dates
    return not _PERSONAL.isdisjoint(phrase.split()[-1:]) and all_differ and (numbered or not telling)
