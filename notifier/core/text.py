"""Making untrusted text safe to show, and a few turns of English."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from unicodedata import category, normalize
from urllib.parse import quote, unquote, urlsplit

YES = {"true", "1", "t", "yes", "y", "on"}
NO = {"false", "0", "f", "no", "n", "off"}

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
    """Returns the text on one line, with runs of space made one and control characters removed."""
    line = " ".join(text.split())
    if line.isprintable():
        return line
    return " ".join(_UNPRINTABLE.sub("", line).split())


def many_lines(text: str) -> str:
    """Returns the text with plain newlines, and without control characters or space at its ends."""
    return _UNPRINTABLE.sub("", "\n".join(text.splitlines())).strip()


def fold(value: str) -> str:
    """Returns the form in which values are compared: without case, and without space at the ends."""
    return value.strip().casefold()


def comparable(value: str) -> str:
    """Returns the folded value without what differs unseen: invisible characters and composed letters."""
    if value.isascii():
        return fold(value)
    seen = (char for char in value if category(char) != "Cf" and not "\ufe00" <= char <= "\ufe0f")
    return " ".join(normalize("NFKC", "".join(seen)).casefold().split())


def shorten(text: str, limit: int) -> str:
    """Returns at most `limit` characters. Longer text is cut, at a word if possible, and ends in "…"."""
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
    """Returns whether a match of _SENTENCE_END surely ends a sentence."""
    following = match.string[match.end() :].lstrip()[:1]
    if following.islower() or following.isdigit():
        return False
    if match["mark"] != ".":
        return True
    word = match["word"]
    if not word:
        return False
    if word[-1] in ")%”»":
        return True
    # A full stop after a short word may mark an abbreviation, and after a short number an ordinal.
    if len(word) == 4:
        return not word.istitle()
    return len(word) > 4


def natural_key(text: str) -> str:
    """Returns a text that sorts as people would sort the given one, with "PEP 2" before "PEP 10"."""
    return _NUMBER.sub(lambda number: number[0].zfill(12), fold(text))


def capitalised(text: str) -> str:
    """Returns the text with a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def translatable(message: str) -> str:
    """Marks English that readers may get to see, for the translations. It is translated only when shown.

    An error's text that lacks this mark is left out or put in general words for readers of other languages.
    """
    return message


def count(number: int, noun: str, plural: str = "") -> str:
    """Returns a number with its noun, such as "1 card" or "1,200 cards"."""
    if number == 1:
        return f"{number:,} {noun}"
    plural = plural or f"{noun}s"
    return f"{number:,} {plural}"


def listing(parts: Sequence[str], limit: int = 5) -> str:
    """Returns the parts as "a, b and c". Those after the first `limit` are only counted."""
    if len(parts) > limit:
        parts = [*parts[:limit], f"{len(parts) - limit:,} more"]
    if not parts:
        return ""
    all_but_last = ", ".join(parts[:-1])
    return " and ".join(filter(None, [all_but_last, parts[-1]]))


def slug(title: str) -> str:
    """Returns a title as an id: "BIG bench" gives "big-bench"."""
    return re.sub(r"[\W_]+", "-", title.casefold()).strip("-")[:100]


def suggestion(word: str, known: Sequence[str]) -> str:
    """Returns a sentence that names the nearest known word, after a space, or "" if none is near."""
    nearest = get_close_matches(word, known, n=1)
    if not nearest:
        return ""
    return f' Did you mean "{nearest[0]}"?'


def web_url(url: str) -> str:
    """Returns the URL without campaign parameters, or "" unless it is a usable http(s) address."""
    url = url.strip()
    if len(url) > 2000 or not url.isprintable():
        return ""
    if _PLAIN_URL.fullmatch(url):
        return url
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https"):
        return ""
    if not parts.hostname or " " in parts.netloc:
        return ""
    quoted = re.sub(r"""[ <>"`\\]""", lambda match: quote(match[0]), parts.geturl())
    return without_campaigns(quoted)


def without_campaigns(text: str) -> str:
    """Returns the text with campaign parameters taken out of every URL in it."""
    if "=" not in text:
        return text
    return _URL.sub(_clean_url, text)


def _clean_url(match: re.Match[str]) -> str:
    # Pairs are kept byte for byte: decoding and encoding again could change what the site receives.
    url = match[0].rstrip(".,;:!)]")
    punctuation = match[0][len(url) :]
    start, *pieces = re.split(r"(?=[?&#])", url)
    kept = [start]
    # The "?" or "#" of a pair that was dropped, which the next pair takes in place of its "&".
    spare_opener = ""
    for piece in pieces:
        separator, pair = piece[0], piece[1:]
        if _is_a_campaign_parameter(pair):
            if separator != "&":
                spare_opener = separator
            continue
        if spare_opener and separator == "&":
            separator = spare_opener
        kept.append(separator + pair)
        spare_opener = ""
    return "".join(kept) + punctuation


def _is_a_campaign_parameter(pair: str) -> bool:
    name, equals, _ = pair.partition("=")
    if not equals:
        return False
    return _CAMPAIGN_PARAMETER.fullmatch(unquote(name)) is not None
