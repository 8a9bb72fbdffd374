"""Commands for whoever runs the installation."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notifier.cli.shared_options import AsJson, Yes, actor, group, opened, settings
from notifier.cli.terminal import confirm, print_json, progress

if TYPE_CHECKING:
    from notifier.ops.backups.restoring import Restored

app = group()
database = group("Our own database.")


@app.command()
def status(as_json: AsJson = False) -> None:
    """Show what is waiting, and what needs attention."""
    from notifier.cli.status_printing import print_status
    from notifier.core.times import utc_now

    with opened() as news:
        found = news.status()
    if as_json:
        print_json(found)
    else:
        print_status(found, utc_now())


@app.command()
def backup(file: Path) -> None:
    """Write a backup, also while the service runs."""
    from notifier.ops.backups import backup

    with opened() as news, progress() as advance:
        backup.backup(news.site, file, advance)
    print(f"Wrote {file}. It holds every address, and the secret behind all links, so keep it safe.")


@app.command()
def restore(file: Path, yes: Yes = False) -> None:
    """Replace the database with a backup. Stop the service first. Sending is held afterwards."""
    from notifier.newsletter import Newsletter
    from notifier.newsletter.status import AFTER_RESTORE
    from notifier.ops.backups import restoring, row_copying
    from notifier.site import Site

    # Not `opened`: the database that is replaced may be missing, damaged or out of date.
    site = Site(settings())
    with Newsletter(site) as news:
        if row_copying.holds_anything(site):
            confirm(f"Replace everything in {site.engine.url}?", yes)
        with progress() as advance:
            restored = restoring.restore(site, file, actor(), advance)
        has_admin = news.editors.has_admin()
    _report(file, restored)
    if not has_admin:
        print("There is no admin. Once the hold is lifted, run `notifier editors invite EMAIL --admin`.")
    print(f"\n{AFTER_RESTORE}")


@app.command("lift-hold")
def lift_hold(
    relay: Annotated[
        bool, typer.Option("--relay", help="Take the relay's refusals to be the addresses' own.")
    ] = False,
) -> None:
    """Let releases and sending go on after a restore or a move, or overrule a hold for the relay."""
    with opened() as news:
        if relay:
            news.delivery.overrule_hold()
            print(
                "The hold is lifted. Where the relay calls one of those addresses dead or full, "
                "that now counts."
            )
        else:
            news.delivery.lift_hold()
            print("The hold is lifted.")


@database.command()
def copy(
    url: Annotated[str, typer.Argument(help="An empty database, such as postgresql://user@host/name.")],
) -> None:
    """Copy the installation to another database. Stop the service first."""
    from notifier.ops.backups import backup

    with opened() as news, progress() as advance:
        backup.copy_to(news.site, url, advance)
    print(
        "Copied; links in sent mail will keep working. Set database.url to the new database, "
        "then start the service."
    )
    print("The old one holds its sending, since both would send the same mail.")


@database.command()
def downgrade(
    file: Annotated[Path, typer.Argument(help="The copy that `init` kept, or a backup from before that.")],
    yes: Yes = False,
) -> None:
    """Restore a backup for the previous release, to go back after an upgrade. Stop the service first."""
    from notifier.newsletter.status import AFTER_RESTORE
    from notifier.ops.backups import restoring

    with opened() as news:
        confirm(f"Replace everything in {news.site.engine.url}?", yes)
        with progress() as advance:
            restored = restoring.downgrade(news.site, file, actor(), advance)
    _report(file, restored)
    print(f"\nNow install the previous release, and go on with that.\n\n{AFTER_RESTORE}")


def _report(file: Path, restored: "Restored") -> None:
    print(f"Restored {file}.")
    if restored.kept:
        print(f"What the database held is kept in {restored.kept}.")
    if not restored.carried_over:
        print(
            "We could not read what has happened since the backup. Those who have left are subscribed again, "
            "and what was hidden or withdrawn is public again."
        )
    print("Queued mail is cancelled. Releases and sending are held.")
