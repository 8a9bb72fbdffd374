"""Makes an uploaded image fit for mail: upright, scaled down, and without metadata."""

import io
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from PIL import Image, ImageCms, ImageOps

from notifier.core.errors import InvalidInput
from notifier.mail.images import COLUMN_WIDTH, MOST_BYTES, Prepared

MOST_UPLOAD_BYTES = 20 * 1024 * 1024
_MOST_PIXELS = 64_000_000
# Twice the column stays sharp on a dense screen.
_LARGEST = (2 * COLUMN_WIDTH, 4 * COLUMN_WIDTH)
_PHOTOS = ("JPEG", "MPO")
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_UNREADABLE = (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError)


def prepare(upload: bytes) -> Prepared:
    """Returns the image as a PNG or JPEG of at most `MOST_BYTES`. Of an animation it takes the first frame.

    Raises InvalidInput for the field "image" if the file is too large, or is no image that we can read.
    """
    if len(upload) > MOST_UPLOAD_BYTES:
        raise InvalidInput(
            f"That file is over {MOST_UPLOAD_BYTES // 2**20} MB.", "Export it smaller.", "image"
        )
    try:
        with Image.open(io.BytesIO(upload), formats=_FORMATS) as original:
            is_photo = original.format in _PHOTOS
            pixels = _bare_pixels(original)
    except _UNREADABLE:
        raise InvalidInput(
            "That is no whole PNG, JPEG, GIF or WebP image.", "Export it as PNG or JPEG.", "image"
        ) from None
    return next(one for one in _ever_smaller(pixels, is_photo=is_photo) if len(one.data) <= MOST_BYTES)


def _bare_pixels(original: Image.Image) -> Image.Image:
    """Returns the picture upright, scaled, in sRGB and on white, so that dark mode cannot swallow it."""
    if original.width * original.height > _MOST_PIXELS:
        cause = f"That image has over {_MOST_PIXELS // 10**6} million pixels."
        raise InvalidInput(cause, "Export it smaller.", "image")
    picture = _in_srgb(ImageOps.exif_transpose(original)).convert("RGBA")
    picture.thumbnail(_LARGEST, Image.Resampling.LANCZOS)
    bare = Image.new("RGB", picture.size, "white")
    bare.paste(picture, mask=picture)
    return bare


def _in_srgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # 16 bits of grey, which converting would clip
        return picture.point(lambda grey: grey / 256).convert("L")
    profile = picture.info.get("icc_profile")
    if not profile:
        return picture
    mode = "RGBA" if picture.mode == "RGBA" else "RGB"
    with suppress(ImageCms.PyCMSError):
        srgb = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, outputMode=mode) or picture
    return picture


def _ever_smaller(pixels: Image.Image, *, is_photo: bool) -> Iterator[Prepared]:
    """Yields encodings without end, the best first. PNG keeps the lines of a chart sharp."""
    if not is_photo:
        yield _encoded(pixels, "png", format="PNG")
    while True:
        for quality in (85, 70):
            yield _encoded(pixels, "jpg", format="JPEG", quality=quality, optimize=True)
        pixels = pixels.resize((max(1, pixels.width * 4 // 5), max(1, pixels.height * 4 // 5)))


def _encoded(pixels: Image.Image, suffix: str, **options: Any) -> Prepared:
    output = io.BytesIO()
    pixels.save(output, **options)
    return Prepared(data=output.getvalue(), width=pixels.width, height=pixels.height, suffix=suffix)
