"""Turns a file's bytes into text. Unicode and Windows-1252 are recognised; any other encoding is named."""

import io
import re
from collections.abc import Callable
from typing import IO, NamedTuple

from charset_normalizer import CharsetMatch, from_bytes

from notifier.core.errors import FileError, InvalidInput
from notifier.core.text import one_line, shorten

FENCE = re.compile(r"```\w*")
# Stands for a byte that the encoding does not have.
UNREADABLE = "\ufffd"
_SAMPLE = 1 << 16
_OPEN_SURROGATE_PAIR = re.compile(b"[\xd8-\xdb].?$", re.DOTALL)
_BYTE_BEYOND_ASCII = re.compile(b"[\x80-\xff]$")

Warn = Callable[[str], None]


class Opened(NamedTuple):
    """A file that is open as text."""

    text: io.TextIOWrapper
    # It is not Unicode and no encoding was named, so letters beyond ASCII may be the wrong ones.
    guessed: bool


def open_text(stream: IO[bytes], name: str, encoding: str | None = None) -> Opened:
    """Returns a seekable stream as text, with plain newlines. `encoding` applies unless it is Unicode.

    Bytes that cannot be read become UNREADABLE, since the caller may have no use for them. Raises FileError
    if it is no text, and InvalidInput for an unknown encoding.
    """
    sample = _sample(stream)
    known = _kind_of_unicode(sample, name) or encoding
    try:
        text = io.TextIOWrapper(stream, known or "cp1252", "replace")
    except LookupError:
        raise InvalidInput(
            f'"{encoding}" is not an encoding.', "Name one such as cp1250 or shift_jis.", "encoding"
        ) from None
    return Opened(text, guessed=bool(sample) and not known)


def decode(data: bytes, name: str, encoding: str | None = None, warn: Warn = lambda _: None) -> str:
    """Returns a whole file as text. Raises FileError, and warns if the encoding was guessed."""
    opened = open_text(io.BytesIO(data), name, encoding)
    text = opened.text.read()
    if text.count(UNREADABLE) > data.count(UNREADABLE.encode()) and b"\0" not in data:
        raise unreadable(text, name)
    if opened.guessed:
        warn(guess_warning(text, name))
    return _without_fence(text)


def _without_fence(text: str) -> str:
    """Blanks the code fence that a file often keeps when it is copied from a manual or a chat."""
    lines = text.strip().split("\n")
    is_fenced = FENCE.fullmatch(lines[0]) is not None and lines[-1] == "```"
    if is_fenced and text.count("```") == 2:
        return "\n".join(["", *lines[1:-1], ""])
    return text


def guess_warning(text: str, name: str) -> str:
    """Returns a warning that a file is not Unicode, with a word by which to judge how it was read."""
    word = next((word for word in text.split() if not word.isascii()), "")
    return (
        f'{name} is not Unicode, and was read as Windows-1252: "{shorten(one_line(word), 60)}". '
        "Is that wrong? Save it as UTF-8, or name its encoding, as in --encoding cp1250."
    )


def unreadable(text: str, name: str) -> FileError:
    """Returns the error for text that holds UNREADABLE."""
    word = next(word for word in text.split() if UNREADABLE in word)
    return FileError(
        f'{name} is not text in one encoding that we know: "{shorten(one_line(word), 60)}".',
        "Save it as UTF-8, or name its encoding, such as cp1250.",
        hint="As an option, that is --encoding.",
    )


def _kind_of_unicode(sample: bytes, name: str) -> str | None:
    """Returns the sample's encoding if that is Unicode. Raises FileError if it is no text."""
    if not sample:
        return None
    if b"\0" in sample:
        return _wide_encoding(sample, name)
    if _best_match(sample, among=["utf_8"]):
        return "utf_8_sig"
    return None


def _wide_encoding(sample: bytes, name: str) -> str:
    """Returns which UTF-16 or UTF-32 a sample with NULs is in. Raises FileError if it is in neither."""
    not_text = FileError(f"{name} is not text.", "Save it as UTF-8.")
    found = _best_match(sample, among=["utf_32", "utf_16", "utf_16_le", "utf_16_be"])
    if found is None or "\0" in str(found):
        raise not_text
    # In UTF-16 and UTF-32 each line ends in a NUL. Any other text with one is damaged.
    ends_its_lines = sample.count(b"\0") >= sample.count(b"\n")
    if not found.bom and not ends_its_lines:
        raise not_text
    return found.encoding


def _best_match(sample: bytes, among: list[str]) -> CharsetMatch | None:
    # With a free choice, or judging by how tidy the text looks, the library misreads short files.
    return from_bytes(sample, cp_isolation=among, threshold=10, preemptive_behaviour=False).best()


def _sample(stream: IO[bytes]) -> bytes:
    """Returns the first part that is more than ASCII, or b"" if none is. Leaves the stream at its start."""
    part = stream.read(_SAMPLE)
    while part and _is_plain_ascii(part):
        part = stream.read(_SAMPLE)
    while _may_end_within_a_character(part):
        more = stream.read(2)
        if not more:
            break
        part += more
    stream.seek(0)
    return part


def _is_plain_ascii(part: bytes) -> bool:
    return part.isascii() and b"\0" not in part


def _may_end_within_a_character(part: bytes) -> bool:
    if b"\0" in part:
        return _OPEN_SURROGATE_PAIR.search(part[-2:]) is not None
    return _BYTE_BEYOND_ASCII.search(part[-2:]) is not None
