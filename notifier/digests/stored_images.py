"""Editors' images in the database: adding one, checking a text's, and deleting those that no text shows."""

import hashlib
from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import delete, exists, select

from notifier.core.editor_texts import TextKey
from notifier.core.errors import InvalidInput
from notifier.core.text import one_line, shorten
from notifier.mail import images, markdown
from notifier.mail.images import Image, Prepared
from notifier.store import audit
from notifier.store.models import EditorText, StoredImage
from notifier.store.transaction import Tx

_LONGEST_ALT = 300
# Someone may be writing the text that will show it.
_KEPT_UNUSED = timedelta(days=30)
_HOW_TO_ADD = "Save the image as a file, and upload it with Add an image."
_BY_COMMAND = "`notifier digest image FILE --alt TEXT` does that too."


def add(tx: Tx, image: Prepared, alt: str) -> str:
    """Stores an image, and returns the Markdown that shows it. Raises InvalidInput for a bad `alt`."""
    alt = one_line(alt)
    if not 0 < len(alt) <= _LONGEST_ALT:
        raise InvalidInput(
            "An image needs a description, for those who cannot see it.",
            f"Say what it shows, in up to {_LONGEST_ALT} characters.",
            "alt",
        )
    mark = tx.site.keys.mac("image", hashlib.sha256(image.data).hexdigest()).hex()[:16]
    name = f"{mark}-{image.width}x{image.height}.{image.suffix}"
    row = tx.upsert(StoredImage).values(name=name, data=image.data, uploaded_at=tx.now)
    tx.execute(row.on_conflict_do_update(index_elements=["name"], set_={"uploaded_at": tx.now}))
    audit.record(tx, "image added", detail=shorten(alt, 80))
    return f"![{markdown.escape(alt)}]({images.SCHEME}{name})"


def find(tx: Tx, name: str) -> Image | None:
    """Returns the image with this name, whether or not readers may see it, or None if there is none."""
    data = tx.scalar(select(StoredImage.data).where(StoredImage.name == name))
    if data is None:
        return None
    return Image.stored_as(name, data)


def check_text(tx: Tx, key: TextKey, text: str, *, field: str = "") -> None:
    """Raises InvalidInput, for its own field or this one, if the text is too long or has an unfit image."""
    field = field or key.field
    key.check_length(text)
    if not key.is_markdown:
        return
    for use in markdown.images_in(text):
        address = shorten(use.address, 60)
        if use.name is None:
            cause = (
                f"The image at {address} is not stored here, and a mail that loads one can track its reader."
            )
            raise InvalidInput(cause, _HOW_TO_ADD, field, hint=_BY_COMMAND)
        if not use.alt:
            cause = f"The image {address} has no description, for those who cannot see it."
            raise InvalidInput(cause, "Say what it shows, between the square brackets.", field)
        if not tx.scalar(select(exists().where(StoredImage.name == use.name))):
            raise InvalidInput(f"There is no stored image {address}.", _HOW_TO_ADD, field, hint=_BY_COMMAND)
    if too_many := excess([text], field):
        raise too_many


def excess(texts: Iterable[str], field: str = "") -> InvalidInput | None:
    """Returns the refusal for texts that have more images together than a mail may hold, or else None."""
    names = {use.name for text in texts for use in markdown.images_in(text)}
    if len(names) <= images.MOST_IN_A_MAIL:
        return None
    cause = f"That makes {len(names)} images in one mail, and every reader downloads them all."
    return InvalidInput(cause, f"Keep it to {images.MOST_IN_A_MAIL}.", field)


def forget_unused(tx: Tx) -> None:
    """Deletes the images that were uploaded long ago, and are in no text."""
    tx.lock_editorial()
    with_images = select(EditorText.body).where(EditorText.body.contains(images.SCHEME))
    used = {found[0] for body in tx.scalars(with_images) for found in images.NAME.finditer(body)}
    old = set(tx.scalars(select(StoredImage.name).where(StoredImage.uploaded_at < tx.now - _KEPT_UNUSED)))
    for name in old - used:
        tx.affected(delete(StoredImage).where(StoredImage.name == name))
