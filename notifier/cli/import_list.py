"""`notifier subscribers import`."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notifier.cli.common import AsJson, DateOrder, DryRun, Encoding, Yes, actor, input_file, opened
from notifier.cli.terminal import confirm, progress, to_json, warn
from notifier.common.errors import ConfigError

if TYPE_CHECKING:
    from notifier.subscribers.lists.report import ImportReport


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
    encoding: Encoding = None,
    date_order: DateOrder = None,
    yes: Yes = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Import a list. Nobody who left is brought back.

    A COLUMN is a heading, or one of @file, @sheet, @title and @hidden.
    As a VALUE, * is any value and nothing is a blank.
    """
    from notifier.subscribers.importing import import_list
    from notifier.subscribers.lists.options import ListOptions, parse_matches
    from notifier.subscribers.lists.report import Unsettled

    if consented == reconfirm:
        raise ConfigError(
            "Nobody was imported, since we mail only people who agreed to it.",
            "Give either --consented, to attest that they opted in, or --reconfirm, to send each one "
            "request to confirm.",
        )
    options = ListOptions(
        email_column=email_column,
        only=parse_matches(only or (), "--only"),
        excepted=parse_matches(excepted or (), "--except"),
        ignored=ignore or (),
        encoding=encoding,
        date_order=date_order,
    )
    attended = sys.stdin.isatty() and sys.stderr.isatty() and not yes
    with opened() as site, input_file(file) as stream, ExitStack() as bars:
        advance = bars.enter_context(progress())

        def review(trial: "ImportReport") -> None:
            nonlocal advance
            bars.close()
            warn(
                "\n".join(["A dry run gives this.", *_tables(trial), *trial.in_words(), "", *trial.warnings])
            )
            confirm("Import it like this?", yes=False)
            advance = bars.enter_context(progress())

        try:
            report = import_list(
                site,
                actor(),
                stream,
                file.name,
                "consented" if consented else "reconfirm",
                options,
                dry_run=dry_run,
                review=review if attended else None,
                progress=lambda step, rows: advance(step, rows),
            )
        except Unsettled as refusal:
            bars.close()
            _show(refusal.report, as_json=as_json)
            raise
    _show(report, as_json=as_json, warned=attended and bool(report.doubts) and not dry_run)


def _show(report: "ImportReport", *, as_json: bool, warned: bool = False) -> None:
    if as_json:
        _print_json(report)
    else:
        for row in report.skipped:
            print(f"{row.file}, line {row.line} ({row.held}): {row.reason}.")
        totals = (
            [] if report.unsettled else ["Dry run: nothing was changed."] * report.dry_run + report.in_words()
        )
        print("\n".join(_tables(report) + totals), flush=True)
    # Last, so that a long report does not push them off the screen.
    for warning in () if warned else report.warnings:
        warn(warning)


def _tables(report: "ImportReport") -> list[str]:
    return [line for table in report.tables for line in table.in_words()]


def _print_json(report: "ImportReport") -> None:
    """The skipped rows may be millions, so they are written one at a time."""
    rest = {name: value for name, value in vars(report).items() if name not in ("notes", "skipped")}
    print(to_json({**rest, "warnings": report.warnings}).removesuffix("\n}") + ',\n  "skipped": [', end="")
    for number, row in enumerate(report.skipped):
        print("," * bool(number) + "\n    " + json.dumps(row._asdict(), ensure_ascii=False), end="")
    print("\n  ]\n}")
