"""The `notifier` command line. A command parses its options, calls the newsletter, and prints the result.

Commands import what they need when they run, which keeps `--help` and cron's calls quick.
"""

import atexit
import gc
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from notifier.cli import (
    bounce_commands,
    digest_commands,
    editor_commands,
    ledger_commands,
    operator_commands,
    service_commands,
    setup_commands,
    subscriber_commands,
    text_commands,
)
from notifier.cli.shared_options import group, options
from notifier.core.errors import NotifierError
from notifier.core.version import __version__

app = group("A short email when a card ships or changes status. Try `notifier demo`.")
app.add_typer(service_commands.app)
app.add_typer(setup_commands.app)
app.add_typer(operator_commands.app)
app.add_typer(digest_commands.app, name="digest")
app.add_typer(text_commands.app, name="texts")
app.add_typer(ledger_commands.app, name="ledger")
app.add_typer(subscriber_commands.app, name="subscribers")
app.add_typer(editor_commands.app, name="editors")
app.add_typer(editor_commands.tokens, name="tokens")
app.add_typer(bounce_commands.bounces, name="bounces")
app.add_typer(bounce_commands.dkim, name="dkim")
app.add_typer(operator_commands.database, name="database")


def _version(asked: bool) -> None:
    if asked:
        print(f"Pack Notifier {__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Else $NOTIFIER_CONFIG, else ./config.toml.")
    ] = None,
    _: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    options.config = config


def main(arguments: list[str] | None = None) -> None:
    """Runs the command line, and exits: with 0 on success, 1 if the work failed, 2 for a wrong call."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    # Nearly all that we make is freed at once or lives to the end, so looking for cycles is mostly wasted.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="notifier")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        known = _explained(error)
        print(known, file=sys.stderr)
        sys.exit(known.exit_code)


def _explained(error: Exception) -> NotifierError:
    """Returns the error with a cause and a fix. With NOTIFIER_TRACEBACK, it raises one that is not ours."""
    from notifier.store.engine import DATABASE_ERRORS, database_failed, is_disk_error

    if isinstance(error, NotifierError):
        return error
    if os.environ.get("NOTIFIER_TRACEBACK"):
        raise error
    if isinstance(error, DATABASE_ERRORS):
        return database_failed(error)
    if isinstance(error, MemoryError):
        return NotifierError("There was not enough memory.", "Split the file, or allow more memory.")
    if is_disk_error(error):
        return NotifierError("The disk is full.", "Make room on it, and try again.")
    if isinstance(error, OSError):
        place = error.filename or "The system"
        reason = error.strerror or error
        return NotifierError(f"{place}: {reason}.", "Check the path and its rights.")
    return NotifierError(
        f"Unexpected {error!r}.", "This is a bug: run again with NOTIFIER_TRACEBACK=1 and report it."
    )
