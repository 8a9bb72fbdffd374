"""Opens text files however they were saved."""

import codecs
import io
import re
from typing import IO, TextIO

from notifier.common.errors import FileError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CHUNK = 1 << 16
FENCE = re.compile(r"```\w*")


def open_text(stream: IO[bytes], name: str) -> TextIO:
    """Wrap a seekable stream, reading every kind of line ending as a newline."""
    encoding = _encoding(stream, name)
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding=encoding)


def decode(data: bytes, name: str) -> str:
    text = open_text(io.BytesIO(data), name).read()
    # Copied from a manual or a chat, a file often keeps its code fence.
    lines = text.strip().split("\n")
    if FENCE.fullmatch(lines[0]) and lines[-1] == "```" and text.count("```") == 2:
        return "\n".join(["", *lines[1:-1], ""])
    return text


def _encoding(stream: IO[bytes], name: str) -> str:
    head = stream.read(_CHUNK)
    declared = next((encoding for mark, encoding in _MARKS if head.startswith(mark)), None)
    if declared:
        candidates = [declared]
    elif b"\0" in head:
        candidates = ["utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"]
        if max(head[1::2].count(0), head[::2].count(0)) * 8 < len(head):
            candidates = []
    else:
        candidates = ["utf-8", "cp1252"]
    for encoding in candidates:
        if _decodes(stream, encoding):
            return encoding
    raise FileError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252.", "Save it as UTF-8.")


def _decodes(stream: IO[bytes], encoding: str) -> bool:
    stream.seek(0)
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        while chunk := stream.read(_CHUNK):
            if "\0" in decoder.decode(chunk):
                return False
        decoder.decode(b"", final=True)
    except UnicodeError:
        return False
    return True
