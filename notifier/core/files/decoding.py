"""Turns a file's bytes into text. Unicode and Windows-1252 are recognised; any other encoding is named."""

import io
import re
from collections.abc import Callable
from typing import IO, NamedTuple

from charset_normalizer import from_bytes

from notifier.core.errors import FileError, InvalidInput
from notifier.core.text import one_line, shorten

FENCE = re.compile(r"```\w*")
# Stands for a byte that the encoding does not have.
UNREADABLE = "\ufffd"
_SAMPLE = 1 << 16

Warn = Callable[[str], None]


class Opened(NamedTuple):
    text: io.TextIOWrapper
    # It is not Unicode and no encoding was named, so letters beyond ASCII may be the wrong ones.
    guessed: bool


def open_text(stream: IO[bytes], name: str, encoding: str | None = None) -> Opened:
    """Wraps a seekable stream. `encoding` applies unless the file is Unicode. Every line ends in a newline.

    Bytes that cannot be read become UNREADABLE, since the caller may have no use for them.
    """
    sample = _sample(stream)
    unicode = _kind_of_unicode(sample, name)
    try:
        text = io.TextIOWrapper(stream, unicode or encoding or "cp1252", "replace")
    except LookupError:
        raise InvalidInput(
            f'"{encoding}" is not an encoding.', "Name one such as cp1250 or shift_jis.", "encoding"
        ) from None
    return Opened(text, guessed=bool(sample) and not (unicode or encoding))


def decode(data: bytes, name: str, encoding: str | None = None, warn: Warn = lambda _: None) -> str:
    """A whole file as text. Raises FileError, and warns if the encoding was guessed."""
    opened = open_text(io.BytesIO(data), name, encoding)
    text = opened.text.read()
    if text.count(UNREADABLE) > data.count(UNREADABLE.encode()) and b"\0" not in data:
        raise unreadable(text, name)
    if opened.guessed:
        warn(guess_warning(text, name))
    # Copied from a manual or a chat, a file often keeps its code fence.
    lines = text.strip().split("\n")
    if FENCE.fullmatch(lines[0]) and lines[-1] == "```" and text.count("```") == 2:
        return "\n".join(["", *lines[1:-1], ""])
    return text


def guess_warning(text: str, name: str) -> str:
    """Says that a file is not Unicode, and shows a word of `text` by which to judge how it was read."""
    word = next((word for word in text.split() if not word.isascii()), "")
    return (
        f'{name} is not Unicode, and was read as Windows-1252: "{shorten(one_line(word), 60)}". '
        "Is that wrong? Save it as UTF-8, or name its encoding, as in --encoding cp1250."
    )


def unreadable(text: str, name: str) -> FileError:
    """The error for text that holds UNREADABLE."""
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
    is_wide = b"\0" in sample
    # With a free choice, or judging by how tidy the text looks, the library misreads short files.
    among = ["utf_32", "utf_16", "utf_16_le", "utf_16_be"] if is_wide else ["utf_8"]
    found = from_bytes(sample, cp_isolation=among, threshold=10, preemptive_behaviour=False).best()
    if not is_wide:
        return "utf_8_sig" if found else None
    # In UTF-16 and UTF-32 each line ends in a NUL. Any other text with one is damaged.
    ends_its_lines = sample.count(b"\0") >= sample.count(b"\n")
    if found is None or "\0" in str(found) or not (found.bom or ends_its_lines):
        raise FileError(f"{name} is not text.", "Save it as UTF-8.")
    return found.encoding


def _sample(stream: IO[bytes]) -> bytes:
    """The first part that is more than ASCII, or nothing. It leaves the stream at its start."""
    while (part := stream.read(_SAMPLE)) and part.isascii() and b"\0" not in part:
        pass
    # The part must not end within a character: in UTF-16 that is a surrogate pair, or else a run of bytes.
    while re.search(b"[\xd8-\xdb].?$" if b"\0" in part else b"[\x80-\xff]$", part[-2:], re.DOTALL) and (
        more := stream.read(2)
    ):
        part += more
    stream.seek(0)
    return part
