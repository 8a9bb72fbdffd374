"""The options that say how files become cards, which several commands share."""

from typing import Annotated, Any

import typer

from notifier.core.errors import ConfigError

IdFrom = Annotated[
    str, typer.Option(metavar="path|KEY", help="Take ids from file paths, or from another key.")
]
Renames = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="OURS=THEIRS", help="Such as status=confidence. May be repeated."),
]
Include = Annotated[
    list[str] | None,
    typer.Option(metavar="PATTERN", help="Only these files, as in .gitignore. May be repeated."),
]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="PATTERN", help="Not these files. May be repeated.")
]
Records = Annotated[
    str | None,
    typer.Option(
        metavar="KEYS", help='What leads to the records in a file, as in a.b; or "table" or "list".'
    ),
]
Repeats = Annotated[
    str | None,
    typer.Option(metavar="last", help="Records with one id are one card, and later ones override."),
]
Fields = Annotated[
    list[str] | None,
    typer.Option("--field", metavar="NAME=TEMPLATE", help='Such as "id={{ pep }}". May be repeated.'),
]
AllPublic = Annotated[bool, typer.Option("--all-public", help="Hide no card, not even a draft.")]


def parse_renames(pairs: list[str] | None) -> dict[str, str]:
    """Returns the values of --map as {our key: their key}. Raises ConfigError if a name is missing."""
    renames = _by_name(pairs or [])
    if "" in renames or "" in renames.values():
        raise ConfigError("--map needs two names.", "Write OURS=THEIRS, such as status=confidence.")
    return renames


def as_settings(fields: list[str] | None, **options: Any) -> dict[str, Any]:
    """Returns the options that were given, as keys of [ledger]. Raises ConfigError for a wrong --field."""
    settings = {key: value for key, value in options.items() if value is not None}
    if not fields:
        return settings
    for pair in fields:
        if "=" not in pair.lstrip("="):
            raise ConfigError("--field needs a name and a template.", 'Write it like --field "id={{ pep }}".')
    settings["fields"] = _by_name(fields)
    return settings


def _by_name(pairs: list[str]) -> dict[str, str]:
    values = {}
    for pair in pairs:
        name, _, value = pair.partition("=")
        values[name] = value
    return values
