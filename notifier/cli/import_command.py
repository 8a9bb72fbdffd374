"""`notifier subscribers import`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from notifier.cli.shared_options import AsJson, DateOrder, DryRun, Encoding, Yes, input_file, opened
from notifier.cli.terminal import has_a_person, progress, to_json, warn
from notifier.core.errors import ConfigError

if TYPE_CHECKING:
    from notifier.subscribers.lists.import_report import ImportReport, TableReport
    from notifier.subscribers.lists.list_options import ListOptions, Mode
    from notifier.subscribers.lists.open_questions import Question

# The report's fields that go into the JSON as they are.
_PLAIN_KEYS = (
    "dry_run", "rows", "layouts", "added", "asked", "unchanged", "suppressed", "unsubscribed", "left_out",
    "without_proof", "warnings",
)  # fmt: skip


def command(
    file: Annotated[Path, typer.Argument(help="CSV, TSV, .xlsx or a ZIP of those; - is standard input.")],
    consented: Annotated[
        bool, typer.Option("--consented", help="Attest that these people opted in.")
    ] = False,
    reconfirm: Annotated[bool, typer.Option("--reconfirm", help="Mail each one request to confirm.")] = False,
    email_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Where the addresses are.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Take only such rows. May be repeated.")
    ] = None,
    excepted: Annotated[
        list[str] | None,
        typer.Option("--except", metavar="COLUMN=VALUE", help="Leave out such rows. May be repeated."),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="This says nothing about consent. May be repeated."),
    ] = None,
    filtered: Annotated[
        bool,
        typer.Option("--filtered", help="Attest that an export which cannot show who left was filtered."),
    ] = False,
    encoding: Encoding = None,
    date_order: DateOrder = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Import a list. Nobody who left is brought back.

    Nobody is imported until each column is understood or answered for. A terminal asks, unless --yes is
    given. A script exits with 1, and is shown the options that answer.

    A COLUMN is a heading, or one of @file, @sheet, @title and @hidden.
    As a VALUE, * is any value and nothing is a blank.
    """
    from notifier.subscribers.lists.list_options import ListOptions, parse_matches

    mode = _mode(consented=consented, reconfirm=reconfirm)
    options = ListOptions(
        email_column=email_column,
        only=parse_matches(only or (), "--only"),
        excepted=parse_matches(excepted or (), "--except"),
        ignored=ignore or (),
        filtered=filtered,
        encoding=encoding,
        date_order=date_order,
    )
    with opened() as news, input_file(file) as stream:

        def try_with(answers: ListOptions) -> "ImportReport":
            with progress() as advance:
                return news.subscribers.import_stream(
                    stream, file.name, mode, answers, dry_run=dry_run, progress=advance
                )

        report = _until_settled(try_with, options, can_ask=has_a_person() and not yes, as_json=as_json)
    if as_json:
        _print_json(report)
    else:
        _print_words(report)
    # Last, so that a long report does not push them off the screen.
    for warning in report.warnings:
        warn(warning)


def _mode(*, consented: bool, reconfirm: bool) -> "Mode":
    """Returns how the list's people come to be subscribed. Raises ConfigError unless one flag says so."""
    if consented == reconfirm:
        raise ConfigError(
            "Nobody was imported, since we mail only people who agreed to it.",
            "Give either --consented, to attest that they opted in, or --reconfirm, to send each one "
            "request to confirm.",
        )
    return "consented" if consented else "reconfirm"


def _until_settled(
    try_with: Callable[["ListOptions"], "ImportReport"],
    options: "ListOptions",
    *,
    can_ask: bool,
    as_json: bool,
) -> "ImportReport":
    """Returns the report of the first try that leaves no question. Exits with 1 if nobody can be asked.

    Each try reads the file from its start with the answers so far, since an answer may raise new questions.
    """
    from notifier.cli import list_questions
    from notifier.subscribers.lists.import_report import Unsettled

    while True:
        try:
            return try_with(options)
        except Unsettled as refusal:
            if not can_ask:
                _refuse(refusal.report, as_json=as_json)
            options = list_questions.interview(refusal.report.unsettled, options)


def _refuse(report: "ImportReport", *, as_json: bool) -> NoReturn:
    """Shows the open questions with the options that answer them, and exits with 1."""
    from notifier.cli import list_questions

    if as_json:
        _print_json(report)
    else:
        _print_tables(report)
    warn(f"\n{list_questions.in_words(report.unsettled)}\n\nNobody was imported.")
    raise typer.Exit(1)


def _print_words(report: "ImportReport") -> None:
    for row in report.skipped:
        print(f"{row.file}, line {row.line} ({row.held}): {row.reason}.")
    _print_tables(report)
    if report.dry_run:
        print("Dry run: nothing was changed.")
    print("\n".join(report.in_words()), flush=True)


def _print_tables(report: "ImportReport") -> None:
    for table in report.tables:
        print("\n".join(table.in_words()), flush=True)


def _print_json(report: "ImportReport") -> None:
    summary = {
        **{name: getattr(report, name) for name in _PLAIN_KEYS},
        "tables": [_table_as_json(table) for table in report.tables],
        "unsettled": [_question_as_json(question) for question in report.unsettled],
        # Whatever is in doubt is unsettled. The key stays, as every released key does.
        "doubts": [],
    }
    # The skipped rows may be millions, so they are written one at a time.
    print(to_json(summary).removesuffix("\n}") + ',\n  "skipped": [', end="")
    separator = ""
    for row in report.skipped:
        print(f"{separator}\n    {json.dumps(row._asdict(), ensure_ascii=False)}", end="")
        separator = ","
    print("\n  ]\n}")


def _table_as_json(table: "TableReport") -> dict[str, Any]:
    columns = [
        {"heading": one.heading, "role": one.role, "meaning": one.meaning, "values": one.values}
        for one in table.columns
    ]
    return {"name": table.name, "rows": table.rows, "taken_for": table.taken_for, "columns": columns}


def _question_as_json(question: "Question") -> dict[str, Any]:
    from notifier.cli import list_questions

    return {
        "about": question.about,
        "cause": question.cause,
        "fix": list_questions.fix_for(question),
        "column": question.column,
        "values": {value.option: value.rows for value in question.values.listed},
    }
