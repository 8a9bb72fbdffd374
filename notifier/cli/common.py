"""What commands share: opening the installation, and presenting results."""

import getpass
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from notifier.common.errors import ConfigError

if TYPE_CHECKING:
    from notifier.config import Settings
    from notifier.site import Site, Tx

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Report what would happen, and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]


@dataclass
class Options:
    config: Path | None = None


options = Options()


def group(summary: str = "") -> typer.Typer:
    return typer.Typer(
        help=summary or None,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )


def actor() -> str:
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):
        return "command line"


def settings() -> "Settings":
    import logging

    from notifier import config

    # A command says what matters itself. `serve` sets up real logging.
    if not logging.root.handlers:
        logging.root.addHandler(logging.NullHandler())
    return config.load(options.config)


@contextmanager
def opened() -> Iterator["Site"]:
    from notifier.site import Site

    with closing(Site.open(settings())) as site:
        yield site


@contextmanager
def reading() -> Iterator["Tx"]:
    with opened() as site, site.read() as tx:
        yield tx


@contextmanager
def writing() -> Iterator["Tx"]:
    with opened() as site, site.write(actor()) as tx:
        yield tx


@contextmanager
def input_file(path: Path) -> Iterator[IO[bytes]]:
    """A seekable stream. "-" is standard input."""
    import shutil
    import tempfile

    if str(path) != "-" and (not path.exists() or path.is_dir()):
        raise ConfigError(f"There is no file {path}.", "Check the path.")
    with open(sys.stdin.fileno(), "rb", closefd=False) if str(path) == "-" else path.open("rb") as stream:
        if stream.seekable():
            yield stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
            yield copy


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    try:
        answer = input(f"{question} [y/N] ")
    except EOFError:
        raise ConfigError(
            "\nThere was no answer, so nothing was done.", "Add --yes to skip the question."
        ) from None
    if answer.strip().lower() not in ("y", "yes"):
        print("Nothing was done.", file=sys.stderr)
        raise typer.Exit(1)


def print_json(value: Any) -> None:
    from pydantic_core import to_jsonable_python

    print(json.dumps(to_jsonable_python(value), indent=2, ensure_ascii=False))


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from rich.cells import cell_len, set_cell_size

    lines = [list(headings), *([str(cell) for cell in row] for row in rows)]
    widths = [max(cell_len(line[at]) for line in lines) for at in range(len(headings))]
    for line in lines:
        print("  ".join(map(set_cell_size, line, widths)).rstrip())


def warn(message: str) -> None:
    print(message, file=sys.stderr)


@contextmanager
def progress() -> Iterator[Callable[..., None]]:
    """Yields `advance(step, amount, total=None)`, which shows counts and a rate on a terminal."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from notifier.cli.progress import ProgressBars

    with ProgressBars() as bars:
        yield bars.advance
