"""Words by which a heading, a value or a file's name speaks of consent or leaving.

They only speed a decision up: a column that uses none of them is still judged by its values.
"""

import re
import unicodedata
from functools import lru_cache

from notifier.common import text
from notifier.domain.states import Status
from notifier.subscribers.directory import PENDING

# Not to be mailed, and not to be suppressed either, since the file does not say that they left.
UNKNOWN = "unknown"

YES = text.YES | {"ja", "wahr", "oui", "vrai", "si", "sim", "verdadero", "checked", "✓", "✔", "☑", "✅"}
NO = text.NO | {"nein", "falsch", "non", "faux", "nee", "nao", "falso", "unchecked", "☐"}
# A tick to some and a cross to others.
CROSS = "x"
NOTHING = {
    "", "null", "none", "n a", "na", "nan", "nat", "never", "-", "–", "—", "[]", "\\n",
    "0000 00 00", "0000 00 00 00 00 00", "1970 01 01 00 00 00",
}  # fmt: skip


def _table(phrases: dict[str, str]) -> dict[str, str]:
    return {phrase: status for status, listed in phrases.items() for phrase in listed.split(", ")}


# These mean the same wherever they stand.
LEFT = _table(
    {
        Status.UNSUBSCRIBED: "unsubscribed, unsubscribe, unsubscribes, unsubscription, unsub, unsubs, "
        "unsubbed, opt out, opt outs, optout, optouts, opted out, do not email, do not e mail, do not mail, "
        "do not contact, do not send, blocklist, blocklisted, blacklist, blacklisted, suppressed, "
        "suppression, suppressions, abgemeldet, desabonne, desinscrit, afgemeld, uitgeschreven",
        Status.BOUNCED: "bounced, hard bounce, hard bounced, undeliverable",
        Status.COMPLAINED: "complained, spam complaint",
    }
)
# These speak of the newsletter only in a column that does.
STATUSES = LEFT | _table(
    {
        Status.ACTIVE: "active, subscribed, confirmed, enabled, opted in, opt in, regular, premium, gifted, "
        "trialed, angemeldet",
        PENDING: "pending, unactivated, unconfirmed",
        UNKNOWN: "not subscribed, never subscribed, nonsubscribed, non subscribed, transactional",
        Status.BOUNCED: "cleaned",
        Status.UNSUBSCRIBED: "cancelled, canceled, inactive, blocked, removed, deleted",
    }
)
CONSENTED = {
    "subscribed", "subscribe", "consent", "consented", "opt in", "optin", "opted in", "double opt in",
    "confirmed", "active", "accepts", "permission", "mailable",
}  # fmt: skip

# Words that leave the meaning of a heading or a name as it is.
ABOUT_MAIL = {"e", "email", "emails", "mail", "mailing", "mailings", "marketing", "newsletter", "newsletters"}
ABOUT_TIME = {"date", "time", "timestamp", "at", "on", "since", "utc"}
FILLER = ABOUT_MAIL | ABOUT_TIME | {
    "is", "has", "the", "to", "of", "from", "for", "all", "flag", "list", "export", "address", "addresses",
    "member", "members", "subscriber", "subscribers", "contact", "contacts", "user", "users", "customer",
}  # fmt: skip
OTHER_CHANNELS = {
    "sms", "text", "phone", "call", "calls", "mobile", "whatsapp", "push", "post", "postal", "fax",
}  # fmt: skip
# Such a column says how or where something happened, and not whether.
DETAILS = {
    "ip", "url", "link", "token", "id", "source", "method", "wording", "campaign", "plan", "tier", "level",
}  # fmt: skip
NEGATIONS = {
    "no", "not", "non", "never", "without", "minus", "excl", "excluding", "except", "removed", "ohne",
}  # fmt: skip

# These three are searched for in normalised text.
SAYS_LEFT = re.compile(
    r"unsub(?!stant|mit|sid)|\bopt(?:ed)? ?outs?\b"
    r"|\b(?:do ?not|don ?t|no more) ?(?:e ?mail|mail|contact|send)"
    r"|\b(?:bl[ao]ck ?list|suppress|bounce[ds]|complain(?:ed|t)|abgemeld|abmeld"
    r"|desabonn|desinscri|afgemeld|remove (?:me|him|her|them|from)\b|stop (?:e ?mail|mail|send))"
)
MAY_MEAN_LEFT = re.compile(
    SAYS_LEFT.pattern + r"|\b(?:bounce|block|spam|cleaned|exclu[ds]|remove|delete|cancel|inactive|invalid"
    r"|disable|left\b|leaver|dn[cem]\b|sperr|widerruf|bajas?\b|disiscri|descadastr|uitgeschr)"
)
MAY_MEAN_CONSENT = re.compile(
    r"subscri(?!ber)|consent|\bopt(?:ed)? ?in\b|permi[st]|\b(?:gdpr|dsgvo|rgpd|agree|accept|allow|confirm"
    r"|e?mailable|newsletter|marketing|abonn|angemeld|einwillig|zustimm|werbung|suscri|iscri|toestemming)"
)
_DATE = re.compile(
    r"\d{1,4}[-/.] ?\d\d?[-/.] ?\d|\d[ -][A-Za-z]{3,9}\.?,?[ -]\d\d"
    r"|[A-Za-z]{3}\.? \d\d?\w*,? \d{4}|^\d{10}$|^[34]\d{4}\b"
)
ADDRESS = re.compile(r"[^@\s/]@[^@\s]+\.\w")


@lru_cache(maxsize=4096)
def normalise(phrase: str) -> str:
    """Lower-case words without accents or punctuation: "doNotEmail?" gives "do not email"."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", unicodedata.normalize("NFKD", phrase))
    plain = re.sub("[\u0300-\u036f\u200b-\u200d\ufe0f\ufeff]", "", spaced).casefold()
    return plain.strip() if plain == "\\n" else " ".join(re.findall(r"[^\W_]+", plain)) or plain.strip()


def core(phrase: str) -> str:
    """A normalised heading or name without its filler. A phrase that we know is kept whole."""
    words = re.sub(r" (?:y n|yes no|true false)$", "", phrase).split()
    if found := re.search(r"\bdo not (?:e ?mail|mail|contact)\b", phrase):
        return " ".join(
            [found[0], *(word for word in phrase.replace(found[0], "").split() if word not in FILLER)]
        )
    return " ".join(word for word in words if word not in FILLER)


def is_date(cell: str) -> bool:
    """Whether it has the shape of a date, in whichever order."""
    return len(cell) < 70 and bool(_DATE.search(cell))


def is_flag(value: str) -> bool:
    """Whether a normalised value is a yes or a no."""
    return value in YES or value in NO or value == CROSS
