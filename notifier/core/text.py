"""Making untrusted text safe to show, and a few turns of English."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from unicodedata import category, normalize
from urllib.parse import quote, unquote, urlsplit

YES, NO = {"true", "1", "t", "yes", "y", "on"}, {"false", "0", "f", "no", "n", "off"}

# Terminal colours, controls, lone surrogates, and the overrides that reverse the text around them.
_UNPRINTABLE = re.compile(
    r"\x1b\[[\d;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\ufeff\ufffe\uffff]"
)
# Most links have nothing to check or clean, and taking each apart slows a large scan.
_PLAIN_URL = re.compile(r"https?://[\w.-]+(?:/[\w./~%-]*)?", re.ASCII)
_NUMBER = re.compile("[0-9]+")
_COLONS = (":", "\uff1a")
# Scripts without spaces have marks of their own, which need none after them.
_SENTENCE_END = re.compile(
    r"(?<![\w%)”»])(?P<word>[\w%)”»]*)(?P<mark>[.!?](?=[”»\"]?(?:\s|…?$))|[。\uff01\uff1f])[”»\"」]?"
)
_URL = re.compile(r"(?:https?://|www\.)[^\s<>\"]+", re.IGNORECASE)
_CAMPAIGN_PARAMETER = re.compile(
    r"(?:utm|pk|mtm|hsa|oly|vero|piwik|matomo)_\w*|mc_[ce]id|_hs(?:enc|mi)|__hs(?:tc|sc|fp)|_g(?:a|l)|_ke|__s"
    r"|(?:fb|g|d|ms|tw|tt|y)clid|[gw]braid|gclsrc|gad_source|igshid|mkt_tok|li_fat_id|ck_subscriber_id"
    r"|ml_subscriber(?:_hash)?|hsctatracking|_openstat|srsltid",
    re.IGNORECASE,
)


def one_line(text: str) -> str:
    """The text on one line, with runs of space made one and control characters removed."""
    line = " ".join(text.split())
    return line if line.isprintable() else " ".join(_UNPRINTABLE.sub("", line).split())


def many_lines(text: str) -> str:
    """The text with plain newlines, and without control characters or space at its ends."""
    return _UNPRINTABLE.sub("", "\n".join(text.splitlines())).strip()


def fold(value: str) -> str:
    """The form in which values are compared."""
    return value.strip().casefold()


def comparable(value: str) -> str:
    """`fold`, also without what differs unseen: invisible characters, and how letters are composed."""
    if value.isascii():
        return fold(value)
    seen = (char for char in value if category(char) != "Cf" and not "\ufe00" <= char <= "\ufe0f")
    return " ".join(normalize("NFKC", "".join(seen)).casefold().split())


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters. Longer text is cut at a word where possible, and ends in an ellipsis."""
    if len(text) <= limit:
        return text
    cut = text[: limit - 1]
    if " " in cut[limit // 2 :]:
        cut = cut.rpartition(" ")[0]
    return cut.rstrip(" .,;:…") + "…"


def whole_sentences(text: str, limit: int) -> str:
    """Returns the text up to the last sure end of a sentence within `limit`, or else cut at a word.

    One that fits stays whole, unless it breaks off: in an ellipsis, or with a colon before a list that is
    gone.
    """
    if len(text) <= limit and not text.endswith(("…", *_COLONS)):
        return text
    ends = [
        match.end() for match in _SENTENCE_END.finditer(text) if match.end() <= limit and _is_an_end(match)
    ]
    if ends:
        return text[: ends[-1]]
    if len(text) > limit:
        return shorten(text, limit)
    if text.endswith(_COLONS):
        return text[:-1].rstrip() + "."
    return text.rstrip(".…") + "…"


def _is_an_end(match: re.Match[str]) -> bool:
    """A full stop after a short word may mark an abbreviation, and after a short number an ordinal."""
    word, following = match["word"], match.string[match.end() :].lstrip()[:1]
    if following.islower() or following.isdigit():
        return False
    if match["mark"] != ".":
        return True
    if not word or word[-1] in ")%”»":
        return bool(word)
    return len(word) > 4 or (len(word) == 4 and not word.istitle())


def natural_key(text: str) -> str:
    """Returns a text that sorts as people would sort the given one, with "PEP 2" before "PEP 10"."""
    return _NUMBER.sub(lambda number: number[0].zfill(12), fold(text))


def capitalised(text: str) -> str:
    """With a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def translatable(message: str) -> str:
    """Marks English that readers may get to see, for the translations. It is translated only when shown."""
    return message


def count(number: int, noun: str, plural: str = "") -> str:
    """Such as "1 card" or "1,200 cards"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(parts: Sequence[str], limit: int = 5) -> str:
    """'a, b and c', cut short after `limit` parts."""
    if len(parts) > limit:
        parts = [*parts[:limit], f"{len(parts) - limit:,} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def slug(title: str) -> str:
    """A title as an id: "BIG bench" gives "big-bench"."""
    return re.sub(r"[\W_]+", "-", title.casefold()).strip("-")[:100]


def suggestion(word: str, known: Sequence[str]) -> str:
    """A sentence that names the nearest known word, with a space before it, or "" if none is near."""
    nearest = get_close_matches(word, known, n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""


def web_url(url: str) -> str:
    """The URL without campaign parameters, or "" unless it is http(s)."""
    url = url.strip()
    if len(url) > 2000 or not url.isprintable():
        return ""
    if _PLAIN_URL.fullmatch(url):
        return url
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and " " not in parts.netloc
    except ValueError:
        return ""
    if not usable:
        return ""
    return without_campaigns(re.sub(r"""[ <>"`\\]""", lambda match: quote(match[0]), parts.geturl()))


def without_campaigns(text: str) -> str:
    """The text, with campaign parameters taken out of any URL in it."""
    return _URL.sub(_clean_url, text) if "=" in text else text


def _clean_url(match: re.Match[str]) -> str:
    # Pairs are kept byte for byte: decoding and encoding again could change what the site receives.
    url = match[0].rstrip(".,;:!)]")
    start, *rest = re.split(r"(?=[?&#])", url)
    kept, opener = [start], ""
    for pair in rest:
        name, equals, _ = pair[1:].partition("=")
        if equals and _CAMPAIGN_PARAMETER.fullmatch(unquote(name)):
            opener = opener if pair[0] == "&" else pair[0]
        else:
            kept.append(opener + pair[1:] if opener and pair[0] == "&" else pair)
            opener = ""
    return "".join(kept) + match[0][len(url) :]
