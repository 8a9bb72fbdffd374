"""`notifier subscribers`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from notifier.cli.common import AsJson, DryRun, Yes, actor, group, input_file, opened, reading, writing
from notifier.cli.terminal import confirm, print_json, progress, warn
from notifier.common.errors import ConfigError

app = group("Import, export and look after subscribers.")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="CSV, TSV, .xlsx or a ZIP of CSV files; - is standard input.")],
    consented: Annotated[
        bool, typer.Option("--consented", help="Attest that these people opted in.")
    ] = False,
    reconfirm: Annotated[bool, typer.Option("--reconfirm", help="Mail each one request to confirm.")] = False,
    date_order: Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="How to read 03/04/2026.")] = None,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Import a list. Nobody who left is brought back."""
    from notifier.subscribers.importing import import_list

    if consented == reconfirm:
        raise ConfigError(
            "Nobody was imported, since we mail only people who agreed to it.",
            "Give either --consented, to attest that they opted in, or --reconfirm, to send each one "
            "request to confirm.",
        )
    with opened() as site, input_file(file) as stream, progress() as advance:
        report = import_list(
            site,
            actor(),
            stream,
            file.name,
            "consented" if consented else "reconfirm",
            dry_run=dry_run,
            date_order=date_order,
            progress=advance,
        )
    for warning in report.warnings:
        warn(warning)
    if as_json:
        print_json({**vars(report), "skipped": [row._asdict() for row in report.skipped]})
        return
    for row in report.skipped:
        print(f"{row.file}, line {row.line}: {row.reason}.")
    print("Dry run: nothing was changed.\n" * dry_run + "\n".join(report.in_words()))


@app.command()
def export() -> None:
    """Write every subscriber as CSV to standard output."""
    from notifier.subscribers import exporting

    with reading() as tx:
        sys.stdout.writelines(exporting.export(tx))


@app.command()
def show(email: str, as_json: AsJson = False) -> None:
    """Show everything that is stored about an address."""
    from notifier.subscribers import directory, personal_data

    with reading() as tx:
        pairs = personal_data.describe(tx, directory.key_of(tx, email))
    if as_json:
        print_json([{"label": label, "value": value} for label, value in pairs])
    else:
        print("\n".join(f"{label}: {value}" for label, value in pairs))


@app.command()
def unsubscribe(emails: Annotated[list[str], typer.Argument(metavar="EMAIL...")]) -> None:
    """Unsubscribe people who asked you to."""
    from notifier.subscribers import directory, leaving

    with writing() as tx:
        known = [
            bool(leaving.unsubscribe(tx, directory.key_of(tx, email), by_reader=False)) for email in emails
        ]
    for email, was_known in zip(emails, known, strict=True):
        print(f"{email} {'is unsubscribed' if was_known else 'was not a subscriber'}.")


@app.command()
def erase(email: str, yes: Yes = False) -> None:
    """Erase all that we hold about an address, but for a keyed hash."""
    from notifier.subscribers import directory, leaving

    confirm(f"Erase {email}? This cannot be undone.", yes)
    with writing() as tx:
        leaving.erase(tx, directory.key_of(tx, email))
    print("Erased.")


@app.command("undo-bounce")
def undo_bounce(email: str) -> None:
    """Mail an address again that was suppressed for bouncing."""
    from notifier.subscribers import directory, leaving

    with writing() as tx:
        leaving.undo_bounce(tx, directory.key_of(tx, email))
    print(f"{email} is subscribed again.")
