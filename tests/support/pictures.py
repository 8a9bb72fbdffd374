"""Image files, as cameras and programs save them."""

import io
import random

from PIL import Image


def picture(kind="PNG", size=(40, 20), colour="teal", mode="RGB", **options):
    return saved(Image.new(mode, size, colour), kind, **options)


def noise(size):
    """A PNG that does not compress."""
    return saved(Image.frombytes("RGB", size, random.Random(1).randbytes(3 * size[0] * size[1])), "PNG")


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def opened(data):
    return Image.open(io.BytesIO(data))
