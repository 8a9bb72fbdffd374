"""The words by which we recognise a heading, a value or a file's name.

They only save a question, or propose its answer. A column that uses none of them is asked about.
"""

import re
import unicodedata
from functools import lru_cache

from notifier.core import text
from notifier.core.states import Status
from notifier.subscribers.directory import PENDING

_CAMEL_CASE = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")
_ACCENTS = re.compile("[\u0300-\u036f\u200b-\u200d\ufe0f\ufeff]")
_WORD = re.compile(r"[^\W_]+")
_SQL_NULL = "\\n"


@lru_cache(maxsize=4096)
def normalise(phrase: str) -> str:
    """Returns lower-case words without accents or punctuation: "doNotEmail?" gives "do not email"."""
    plain = _simplified(phrase).strip()
    words = _WORD.findall(plain)
    if not words or plain == _SQL_NULL:
        return plain
    return " ".join(words)


def _simplified(phrase: str) -> str:
    spaced = _CAMEL_CASE.sub(" ", unicodedata.normalize("NFKD", phrase))
    return _ACCENTS.sub("", spaced).casefold()


def _phrases(listed: str) -> set[str]:
    return {normalise(phrase) for phrase in listed.split(", ")}


def _meaning(status: str, listed: str) -> dict[str, str]:
    return dict.fromkeys(_phrases(listed), status)


# Not to be mailed, and not to be suppressed either, since the file does not say that they left.
UNKNOWN = "unknown"

YES = text.YES | {"ja", "wahr", "oui", "vrai", "si", "sim", "verdadero", "checked", "✓", "✔", "☑", "✅"}
NO = text.NO | {"nein", "falsch", "non", "faux", "nee", "nao", "falso", "unchecked", "☐"}
# A tick to some and a cross to others.
CROSS = "x"
_FLAGS = {*YES, *NO, CROSS}
NOTHING = {
    "", "null", "none", "n a", "na", "nan", "nat", "never", "-", "–", "—", "[]", _SQL_NULL,
    "0000 00 00", "0000 00 00 00 00 00", "1970 01 01 00 00 00",
}  # fmt: skip

# These mean the same wherever they stand.
LEFT = {
    **_meaning(
        Status.UNSUBSCRIBED,
        "unsubscribed, unsubscribe, unsubscribes, unsubscription, unsub, unsubs, unsubbed, opt out, "
        "opt outs, optout, optouts, opted out, do not email, do not e mail, do not mail, do not contact, "
        "do not send, blocklist, blocklisted, blacklist, blacklisted, suppressed, suppression, "
        "suppressions, abgemeldet, desabonne, desinscrit, afgemeld, uitgeschreven",
    ),
    **_meaning(Status.BOUNCED, "bounced, hard bounce, hard bounced, undeliverable"),
    **_meaning(Status.COMPLAINED, "complained, spam complaint"),
}
# These speak of the newsletter only in a column that does.
STATUSES = {
    **LEFT,
    **_meaning(
        Status.ACTIVE,
        "active, subscribed, confirmed, enabled, opted in, opt in, regular, premium, gifted, trialed, "
        "angemeldet",
    ),
    **_meaning(PENDING, "pending, unactivated, unconfirmed"),
    **_meaning(UNKNOWN, "not subscribed, never subscribed, nonsubscribed, non subscribed, transactional"),
    **_meaning(Status.BOUNCED, "cleaned"),
    **_meaning(Status.UNSUBSCRIBED, "cancelled, canceled, inactive, blocked, removed, deleted"),
}

# Whole headings.
STATUS_HEADINGS = _phrases("status, subscriber type, subscription status, email status, subscriber status")
LEAVING_HEADINGS = _phrases("email disabled, deleted at, left at, no email, no newsletter")
HARMLESS_HEADINGS = _phrases(
    "name, names, first name, firstname, first, fname, given name, forename, middle name, last name, "
    "lastname, last, lname, surname, family name, full name, fullname, display name, nickname, username, "
    "contact name, customer name, member name, subscriber name, salutation, "
    "vorname, nachname, anrede, nom, prénom, nom de famille, nombre, apellido, apellidos, nome, cognome, "
    "sobrenome, naam, voornaam, achternaam, imię, nazwisko, imię i nazwisko, 名前, お名前, 氏名, 姓, 名, "
    "town, city, country, street, street address, address, postcode, postal code, post code, zip, zip code, "
    "ort, stadt, wohnort, plz, straße, land, ville, pays, code postal, adresse, ciudad, país, città, cidade, "
    "woonplaats, plaats, miasto, 住所, company, organisation, organization, firma, phone, phone number, "
    "telephone, telefon, téléphone, teléfono, mobile, id, uuid, user id, customer id, member id, contact id, "
    "subscriber id, unsubscribe link, unsubscribe url, unsubscribe token"
)
SIGNUP_TIME_HEADINGS = _phrases(
    "created, creation, joined, join, added, signed up, sign up, signup, registered, registration, "
    "member since, subscriber since, "
    "anmeldedatum, angemeldet am, date d'inscription, fecha de alta, data di iscrizione, aanmelddatum, 登録日"
)
# The `core` of a heading.
CONSENT_HEADINGS = _phrases(
    "subscribed, subscribe, consent, consented, opt in, optin, opted in, double opt in, confirmed, active, "
    "accepts, permission, mailable"
)

# Single words.
ABOUT_MAIL = _phrases("e, email, emails, mail, mailing, mailings, marketing, newsletter, newsletters")
ABOUT_TIME = _phrases("date, time, timestamp, at, on, since, utc")
ABOUT_NOTES = _phrases("note, notes, comment, comments, remark, remarks, reason, status, tags, labels")
OTHER_CHANNELS = _phrases("sms, text, phone, call, calls, mobile, whatsapp, push, post, postal, fax")
# These leave the meaning of a heading or a name as it is.
_FILLER = ABOUT_MAIL | ABOUT_TIME | _phrases(
    "is, has, the, to, of, from, for, all, flag, list, export, address, addresses, member, members, "
    "subscriber, subscribers, contact, contacts, user, users, customer"
)  # fmt: skip

_SAYS_LEFT = re.compile(
    r"\b(?:unsub(?!stant|mit|sid)|opt(?:ed)? ?outs?\b"
    r"|(?:do ?not|don ?t|no more) ?(?:e ?mail|mail|contact|send)"
    r"|bl[ao]ck ?list|suppress|bounce[ds]|complain(?:ed|t)|abgemeld|abmeld|desabonn|desinscri|afgemeld"
    r"|remove (?:me|him|her|them|from)\b|stop (?:e ?mail|mail|send))"
)
_HINTS_AT_LEAVING = re.compile(
    r"unsub|\b(?:bounce|blocked|spam|cleaned|exclu[ds]|remove|delete|cancel|inactive|invalid|disable|left\b"
    r"|leaver|dn[cem]\b|sperr|widerruf|bajas?\b|disiscri|descadastr|uitgeschr)"
)
_PUNCTUATION = re.compile(r"[\W_]+")
_LINK = re.compile(r"\w+://\S+")
_DO_NOT_MAIL = re.compile(r"\bdo not (?:e ?mail|mail|contact)\b")
_ANSWER_FORMAT = re.compile(r" (?:y n|yes no|true false)$")
_ENDS_A_PERIOD = re.compile(r"(?<!mail)(?<!send) to(?: date)?$")
_TOO_LONG_FOR_A_DATE = 70
_DATE = re.compile(
    r"\d{1,4}[-/.年] ?\d\d?[-/.月] ?\d|\d\.?[ -][^\W\d]{3,12}\.?,?[ -]\d\d"
    r"|[A-Za-z]{3,9}\.? \d\d?\w*,? \d{4}|^\d{10}(?:\d{3})?$|^[34]\d{4}\b"
)
_TIMESTAMP = re.compile(r"[-+0-9:./ TZ]*(?:UTC)?")
# Letters other than those of a weekday, a time of day or a zone.
_WORD_BESIDE_A_DATE = re.compile(
    r"(?<![^\W\d_])"
    r"(?!(?:[tzh日時分秒]|[ap]\.?m|m|utc|gmt|bst|ces?t|a?[ecmp][sd]t|at|um|uhr"
    r"|(?:mon|tue|wed|thu|fri|sat|sun)(?:[a-z]*day)?)(?![^\W\d_]))"
    r"[^\W\d_]+",
    re.IGNORECASE,
)
ADDRESS = re.compile(r"[^@\s/]@[^@\s]+\.\w")


def speaks_of_leaving(remark: str) -> bool:
    """Returns whether text says something like "asked to be unsubscribed in May". Links do not count."""
    if "://" in remark:
        remark = _LINK.sub("", remark)
    return bool(_SAYS_LEFT.search(_PUNCTUATION.sub(" ", _simplified(remark))))


def hints_at_leaving(name: str) -> bool:
    """Returns whether a name or heading has a word such as "removed", which is reason enough to ask."""
    return speaks_of_leaving(name) or bool(_HINTS_AT_LEAVING.search(normalise(name)))


def core(phrase: str) -> str:
    """Returns a normalised heading or name without its filler: "unsubscribed on" gives "unsubscribed".

    A last "to" is no filler, since the dates under "subscribed to" are ends and not beginnings.
    """
    rest = _ANSWER_FORMAT.sub("", phrase)
    kept_whole = _DO_NOT_MAIL.findall(rest)
    words = [word for word in _DO_NOT_MAIL.sub("", rest).split() if word not in _FILLER]
    if _ENDS_A_PERIOD.search(rest):
        words.append("to")
    return " ".join([*kept_whole, *words])


def is_date(cell: str) -> bool:
    """Returns whether the cell has the shape of a date, in whichever order."""
    if len(cell) >= _TOO_LONG_FOR_A_DATE:
        return False
    return bool(_DATE.search(cell))


def words_beside_a_date(cell: str) -> list[str]:
    """Returns the words that are no part of a date or a time: "2020-01-31 (left)" gives "left"."""
    if _TIMESTAMP.fullmatch(cell):  # the usual case, which is quick to see
        return []
    return _WORD_BESIDE_A_DATE.findall(_DATE.sub(" ", cell, count=1))


def is_only_a_date(cell: str) -> bool:
    """Returns whether the cell is a date with no remark, which could change what the date means."""
    return is_date(cell) and not words_beside_a_date(cell)


def is_flag(value: str) -> bool:
    """Returns whether a normalised value is a yes or a no."""
    return value in _FLAGS
