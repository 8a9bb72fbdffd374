"""The file of a list import, which rides in the form from one step to the next."""

import hashlib
import io
from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import IO

from notifier.core.errors import InvalidInput
from notifier.core.text import one_line
from notifier.web.request_parts import Form

# A larger file must be chosen again at each step.
_MOST_CARRIED = 8 * 1024 * 1024


@dataclass(frozen=True)
class Upload:
    """A list's file, with the SHA-256 of all of it."""

    name: str
    stream: IO[bytes]
    checksum: str
    # In base64, or blank if it is too large to carry.
    content: str


def upload_in(form: Form) -> Upload:
    """Returns the file that was just chosen, or else the one that the form carries. Raises InvalidInput."""
    name, stream = _name_and_stream(form)
    start = stream.read(_MOST_CARRIED + 1)
    checksum = hashlib.sha256(start)
    while chunk := stream.read(_MOST_CARRIED):
        checksum.update(chunk)
    content = ""
    if len(start) <= _MOST_CARRIED:
        content = b64encode(start).decode()
    return Upload(name=one_line(name), stream=stream, checksum=checksum.hexdigest(), content=content)


def _name_and_stream(form: Form) -> tuple[str, IO[bytes]]:
    """Returns the chosen file, or else the one that the form has carried on. Raises InvalidInput."""
    chosen = form.files.get("file")
    if chosen and chosen.filename:
        return chosen.filename, chosen.file
    missing = InvalidInput("There is no file.", "Choose one to import.", "file")
    if not form["content"]:
        raise missing
    try:
        return form["name"], io.BytesIO(b64decode(form["content"]))
    except ValueError:
        raise missing from None
