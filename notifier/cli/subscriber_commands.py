"""`notifier subscribers`."""

import sys
from typing import Annotated, Literal

import typer

from notifier.cli import import_command
from notifier.cli.shared_options import AsJson, Yes, actor, group, opened, reading, writing
from notifier.cli.terminal import confirm, print_json
from notifier.core.text import count

app = group("Import, export and look after subscribers.")
app.command("import")(import_command.command)


@app.command()
def export() -> None:
    """Write every subscriber as CSV to standard output."""
    from notifier.subscribers import list_export

    with opened() as site:
        sys.stdout.writelines(list_export.export_now(site))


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


@app.command()
def requests(
    action: Annotated[Literal["pause", "resume", "cancel"] | None, typer.Argument()] = None, yes: Yes = False
) -> None:
    """Show, pause, resume or cancel the unsent mail of `import --reconfirm`."""
    from notifier.subscribers import reconfirmation

    if action == "cancel":
        confirm("Cancel the requests that have not been sent?", yes)
        with opened() as site:
            print(f"Cancelled {count(reconfirmation.cancel(site, actor()), 'request')}.")
        return
    with writing() as tx:
        if action:
            (reconfirmation.pause if action == "pause" else reconfirmation.resume)(tx)
        found = reconfirmation.progress(tx)
    if found is None:
        print("No request to reconfirm is waiting.")
    else:
        unsent = "paused" if found.paused else "waiting"
        print(f"{found.sent:,} sent, {found.failed:,} failed, {found.waiting:,} {unsent}.")
