"""What commands share: their common options, and opening the installation."""

import getpass
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Literal

import typer

from notifier.cli.terminal import warn
from notifier.core.errors import ConfigError

if TYPE_CHECKING:
    from notifier.config import Settings
    from notifier.newsletter import Newsletter

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Report what would happen, and change nothing.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of files that are not Unicode, such as cp1250.")
]
DateOrder = Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="How to read 03/04/2026.")]
Notes = Annotated[list[str] | None, typer.Option(metavar="CARD_ID=TEXT", help="An item's note.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


@dataclass
class Options:
    """The options that stand before the command."""

    config: Path | None = None


options = Options()


def group(summary: str = "") -> typer.Typer:
    """Returns a group of commands with plain help and no tracebacks."""
    return typer.Typer(
        help=summary or None,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def pairs(options: list[str] | None, example: str) -> dict[str, str]:
    """Returns repeated options of the form NAME=TEXT by their names.

    Raises ConfigError, which shows the `example`, for an option without an equals sign.
    """
    texts = {}
    for option in options or ():
        name, equals, text = option.partition("=")
        if not equals:
            raise ConfigError("That does not say what the text is for.", f"Write it as {example}.")
        texts[name] = text
    return texts


def require_a_change(*options: object) -> None:
    """Raises ConfigError if none of these options was given. An empty text counts, since it clears one."""
    for option in options:
        if isinstance(option, str) or option:
            return
    raise ConfigError("There is nothing to change.", "Give --subject, --intro, --note or another option.")


def actor() -> str:
    """Returns the name that the audit trail gives for what a command does."""
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):
        return "command line"


def settings() -> "Settings":
    """Loads the configuration that --config, the environment or the current folder gives."""
    import logging

    from notifier import config

    # A command says what matters itself. `serve` sets up real logging.
    if not logging.root.handlers:
        logging.root.addHandler(logging.NullHandler())
    return config.load(options.config, warn)


def opened() -> "Newsletter":
    """Opens the newsletter in this user's name. Raises ConfigError unless its database is up to date."""
    from notifier.newsletter import Newsletter

    return Newsletter.open(settings(), actor=actor())


@contextmanager
def input_file(path: Path) -> Iterator[IO[bytes]]:
    """Yields a file as a seekable stream. "-" is standard input. Raises ConfigError if there is no file."""
    import shutil
    import tempfile

    with _open_input(path) as stream:
        if stream.seekable():
            yield stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            yield copy


def _open_input(path: Path) -> IO[bytes]:
    if str(path) == "-":
        return open(sys.stdin.fileno(), "rb", closefd=False)
    if not path.exists() or path.is_dir():
        raise ConfigError(f"There is no file {path}.", "Check the path.")
    return path.open("rb")
