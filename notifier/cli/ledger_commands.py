"""`notifier ledger`."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from notifier.cli import inspect_commands, shared_options
from notifier.cli.mapping_options import (
    Exclude,
    Fields,
    IdFrom,
    Include,
    Records,
    Renames,
    Repeats,
    as_settings,
    parse_renames,
)
from notifier.cli.shared_options import (
    AsJson,
    DateOrder,
    DryRun,
    Encoding,
    group,
    opened,
)
from notifier.cli.terminal import print_json, progress, warn
from notifier.core.errors import ConfigError
from notifier.core.text import count, listing

if TYPE_CHECKING:
    from notifier.cards.builtin.card_import import Imported

app = group("Look at a ledger, or fill the built-in one.")


@app.command("import")
def import_(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Files or folders; or the URL of a file or a repository."),
    ],
    include: Include = None,
    exclude: Exclude = None,
    records: Records = None,
    repeats: Repeats = None,
    fields: Fields = None,
    id_from: IdFrom = "id",
    renames: Renames = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    prune: Annotated[bool, typer.Option("--prune", help="Remove the cards that these files lack.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Import as the baseline: tell nobody.")] = False,
    announce: Annotated[bool, typer.Option("--announce", help="Treat even a first import as news.")] = False,
    accept: Annotated[
        bool, typer.Option("--accept", help="Go on though a key that hid cards is gone.")
    ] = False,
    to: Annotated[
        str, typer.Option(metavar="URL", help="Through the API of the newsletter at this base URL.")
    ] = "",
    token: Annotated[str, typer.Option(envvar="NOTIFIER_TOKEN", help="For --to. Else $NOTIFIER_TOKEN.")] = "",
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Put cards into the built-in ledger, all of them or none.

    The mapping under [ledger] in the configuration applies, unless an option says otherwise.
    """
    from notifier.cards.builtin import card_import
    from notifier.config import config_loading

    if quiet and announce:
        raise ConfigError("--quiet and --announce contradict each other.", "Give one.")
    given = as_settings(
        fields,
        include=include,
        exclude=exclude,
        records=records,
        repeats=repeats,
        encoding=encoding,
        date_order=date_order,
    )
    configured = config_loading.load_ledger(shared_options.options.config, warn)
    ledger = config_loading.with_options(configured, given)
    with progress() as advance:
        batch = card_import.read_cards(
            paths,
            ledger,
            id_from=id_from,
            renames=parse_renames(renames),
            warn=warn,
            progress=lambda done, total: advance("Reading files", done, total),
        )
        cards = list(batch.cards.values())
        advance("Storing cards", len(cards))
        options = {"prune": prune, "quiet": quiet, "announce": announce, "dry_run": dry_run, "accept": accept}
        if to:
            from notifier.ops import api_client

            done = api_client.put_cards(to, token, cards, options)
        else:
            with opened() as news:
                done = news.cards.put_all(cards, **options)
    if as_json:
        print_json(vars(done) | vars(batch.census))
        return
    _print_changes(done)
    for line in batch.census.lines():
        print(line)
    if done.baseline:
        for line in batch.census.baseline_lines():
            print(line)
    if dry_run:
        print("Dry run: nothing was stored.")
    elif done.baseline:
        print("Imported as the baseline: nobody will be told.")


def _print_changes(done: "Imported") -> None:
    ids_by_label = {
        "Added": done.added_ids,
        "Changed": done.changed_ids,
        "Removed": done.removed_ids,
        "Moved": [f"{old} → {new}" for old, new in done.moved.items()],
        "Listed without mail": done.listed_ids,
    }
    for label, ids in ids_by_label.items():
        if ids:
            print(f"{label}: {listing(ids, 10)}")
    print(
        f"{done.added:,} added, {done.changed:,} changed, {done.unchanged:,} unchanged, "
        f"{done.removed:,} removed."
    )


@app.command()
def export(
    form: Annotated[Literal["json", "jsonl", "yaml", "csv"], typer.Option("--format")] = "json",
) -> None:
    """Write the built-in ledger to standard output."""
    from notifier.cards.builtin import card_export

    with opened() as news:
        sys.stdout.write(card_export.export(news.cards.export(), form))


app.command()(inspect_commands.inspect)
app.command()(inspect_commands.check)


@app.command()
def rename(old: str, new: str) -> None:
    """Keep a card's history and followers when its id changes."""
    with opened() as news:
        followers = news.cards.rename(old, new)
    print(f'"{old}" is now "{new}", with its history and {count(followers, "follower")}.')


@app.command("undo-move")
def undo_move(card_id: Annotated[str, typer.Argument(metavar="NEW_ID")]) -> None:
    """Part a card from the one that a scan took it for."""
    with opened() as news:
        old = news.cards.undo_move(card_id)
    print(f'"{old}" has its history and followers back, and counts as deleted. "{card_id}" is a new card.')


@app.command()
def hide(card_id: str) -> None:
    """Keep a card from readers, whatever the ledger says."""
    with opened() as news:
        title = news.cards.hide(card_id).title
    print(f'"{title}" is on no page and in no mail until you unhide it.')


@app.command()
def unhide(card_id: str) -> None:
    """Leave it to the ledger again whether a card is public."""
    with opened() as news:
        card = news.cards.unhide(card_id)
    if not card.public:
        print(f'"{card.title}" stays hidden, since the ledger does not show it.')
    elif card.listed:
        print(f'"{card.title}" is on our pages again.')
    else:
        print(f'"{card.title}" is public, and comes onto our pages once it is released or listed.')
