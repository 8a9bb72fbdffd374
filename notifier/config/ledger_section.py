"""Changes the [ledger] section of a configuration file, and keeps its comments and all else."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from notifier.config.config_loading import ledger_from_mapping, load_ledger
from notifier.core.files.decoding import decode

# These say where the cards are and how to read them, so none can stay from another ledger.
_OF_THE_SOURCE = (
    "url",
    "query",
    "evidence_query",
    "git",
    "branch",
    "files",
    "include",
    "exclude",
    "records",
    "repeats",
    "next_page",
    "encoding",
    "date_order",
    "fields",
)


def as_toml(section: Mapping[str, Any]) -> str:
    """Returns the text of a [ledger] section with these keys."""
    return _with_ledger("", section).strip()


def set_ledger(path: Path, section: Mapping[str, Any]) -> None:
    """Points the file at another ledger. Raises ConfigError, and writes nothing, if it would be invalid."""
    load_ledger(path)  # raises if the file is missing or broken already
    text = _with_ledger(decode(path.read_bytes(), str(path)), section)
    written = tomlkit.parse(text).unwrap()["ledger"]
    ledger_from_mapping(written, path.parent, "Nothing was written")
    path = path.resolve()  # a symbolic link stays one
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, delete=False) as file:
        file.write(text)
    shutil.copymode(path, file.name)
    Path(file.name).replace(path)


def _with_ledger(text: str, section: Mapping[str, Any]) -> str:
    """Returns the TOML with these keys in its [ledger], and without the keys of the earlier source."""
    document = tomlkit.parse(text)
    ledger: Any = document.setdefault("ledger", tomlkit.table())
    for key in {*_OF_THE_SOURCE, *section} & set(ledger):
        del ledger[key]
    for key, value in section.items():
        if isinstance(value, dict) and key != "fields":
            ledger[key] = tomlkit.inline_table()
            ledger[key].update(value)
        else:
            ledger[key] = value
    return tomlkit.dumps(document)
