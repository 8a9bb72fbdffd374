"""Finds the folders that ship with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def folder(name: str) -> Path:
    """Returns a shipped folder, which a wheel holds under `_data` and a checkout beside the package."""
    packed = _PACKAGE / "_data" / name
    if packed.is_dir():
        return packed
    return _PACKAGE.parent / name
