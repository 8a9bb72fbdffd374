"""What commands share for talking to a person: questions, tables, JSON and progress."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import typer

from notifier.core.errors import ConfigError


def has_a_person() -> bool:
    """Returns whether someone is there to see a question and answer it."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirm(question: str, yes: bool) -> None:
    """Asks a yes-or-no question unless `yes` is set, and exits with 1 on any answer but yes.

    Raises ConfigError if the input ends without an answer.
    """
    if yes:
        return
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    try:
        answer = input()
    except EOFError:
        raise ConfigError(
            "\nThere was no answer, so nothing was done.", "Add --yes to skip the question."
        ) from None
    _exit_unless_yes(answer.strip())


def ask(question: str) -> str:
    """Returns the line that is typed in answer, and exits with 1 if the input ends first."""
    print(f"{question} ", end="", file=sys.stderr, flush=True)
    try:
        return input().strip()
    except EOFError:
        print("\nThere was no answer, so nothing was done.", file=sys.stderr)
        raise typer.Exit(1) from None


def require_yes(question: str) -> None:
    """Asks a yes-or-no question that --yes cannot answer, and exits with 1 on any answer but yes."""
    _exit_unless_yes(ask(f"{question} [y/N]"))


def _exit_unless_yes(answer: str) -> None:
    if answer.lower() not in ("y", "yes"):
        print("Nothing was done.", file=sys.stderr)
        raise typer.Exit(1)


def to_json(value: Any) -> str:
    from pydantic_core import to_jsonable_python

    return json.dumps(to_jsonable_python(value), indent=2, ensure_ascii=False)


def print_json(value: Any) -> None:
    print(to_json(value))


def print_json_with(value: Any, key: str, rows: Iterable[Any]) -> None:
    """Prints `value` with `rows` in place of the empty list under `key`. Rows are printed as they come."""
    before, _, after = to_json(value).partition(f'\n  "{key}": []')
    print(f'{before}\n  "{key}": [', end="")
    separator = ""
    for row in rows:
        indented = to_json(row).replace("\n", "\n    ")
        print(f"{separator}\n    {indented}", end="")
        separator = ","
    print(f"\n  ]{after}")


def print_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Prints columns that line up, also with wide characters."""
    from rich.cells import cell_len, set_cell_size

    lines = [list(headings)]
    for row in rows:
        lines.append([str(cell) for cell in row])
    widths = [max(cell_len(line[column]) for line in lines) for column in range(len(headings))]
    for line in lines:
        print("  ".join(map(set_cell_size, line, widths)).rstrip())


def yes_or_no(value: bool) -> str:
    return "yes" if value else "no"


def warn(message: str) -> None:
    """Prints to standard error, which keeps the message out of piped output."""
    print(message, file=sys.stderr)


@contextmanager
def progress() -> Iterator[Callable[..., None]]:
    """Yields `advance(step, amount, total=None)`, which shows counts and a rate on a terminal."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from notifier.cli.progress_bars import ProgressBars

    with ProgressBars() as bars:
        yield bars.advance
