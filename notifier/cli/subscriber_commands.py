"""`notifier subscribers`."""

import sys
from typing import Annotated, Literal

import typer

from notifier.cli import import_command
from notifier.cli.shared_options import AsJson, Yes, group, opened
from notifier.cli.terminal import confirm, print_json
from notifier.core.text import count

app = group("Import, export and look after subscribers.")
app.command("import")(import_command.command)


@app.command()
def export() -> None:
    """Write every subscriber as CSV to standard output."""
    with opened() as news:
        sys.stdout.writelines(news.subscribers.export())


@app.command()
def show(email: str, as_json: AsJson = False) -> None:
    """Show everything that is stored about an address."""
    with opened() as news:
        pairs = news.subscribers.describe(email)
    if as_json:
        print_json([{"label": label, "value": value} for label, value in pairs])
    else:
        print("\n".join(f"{label}: {value}" for label, value in pairs))


@app.command()
def unsubscribe(emails: Annotated[list[str], typer.Argument(metavar="EMAIL...")]) -> None:
    """Unsubscribe people who asked you to."""
    with opened() as news:
        known = news.subscribers.unsubscribe(*emails)
    for email, was_known in zip(emails, known, strict=True):
        if was_known:
            print(f"{email} is unsubscribed.")
        else:
            print(f"{email} was not a subscriber.")


@app.command()
def erase(email: str, yes: Yes = False) -> None:
    """Erase all that we hold about an address, but for a keyed hash."""
    confirm(f"Erase {email}? This cannot be undone.", yes)
    with opened() as news:
        news.subscribers.erase(email)
    print("Erased.")


@app.command("undo-bounce")
def undo_bounce(email: str) -> None:
    """Mail an address again that was suppressed for bouncing."""
    with opened() as news:
        news.subscribers.undo_bounce(email)
    print(f"{email} is subscribed again.")


@app.command()
def requests(
    action: Annotated[Literal["pause", "resume", "cancel"] | None, typer.Argument()] = None, yes: Yes = False
) -> None:
    """Show, pause, resume or cancel the unsent mail of `import --reconfirm`."""
    if action == "cancel":
        confirm("Cancel the requests that have not been sent?", yes)
        with opened() as news:
            print(f"Cancelled {count(news.delivery.cancel_requests(), 'request')}.")
        return
    with opened() as news:
        if action == "pause":
            news.delivery.pause_requests()
        elif action == "resume":
            news.delivery.resume_requests()
        found = news.delivery.requests()
    if found is None:
        print("No request to reconfirm is waiting.")
    else:
        unsent = "paused" if found.paused else "waiting"
        print(f"{found.sent:,} sent, {found.failed:,} failed, {found.waiting:,} {unsent}.")
