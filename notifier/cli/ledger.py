"""`notifier ledger`."""

import json
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated, Literal

import typer

from notifier.cli.common import (
    AsJson,
    DateOrder,
    DryRun,
    Encoding,
    actor,
    group,
    opened,
    reading,
    settings,
    writing,
)
from notifier.cli.terminal import print_json, print_table, progress, warn
from notifier.common.errors import ConfigError, NotFound
from notifier.common.text import count, listing, shorten

app = group("Look at a ledger, or fill the built-in one.")

IdFrom = Annotated[
    str, typer.Option(metavar="path|KEY", help="Take ids from file paths, or from another key.")
]
Renames = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="OURS=THEIRS", help="Such as status=confidence. May be repeated."),
]


def parse_renames(pairs: list[str] | None) -> dict[str, str]:
    """Turns the values of --map into {our key: their key}."""
    renames = dict(pair.partition("=")[::2] for pair in pairs or ())
    if not all((*renames, *renames.values())):
        raise ConfigError("--map needs two names.", "Write OURS=THEIRS, such as status=confidence.")
    return renames


@app.command("import")
def import_(
    paths: Annotated[
        list[Path], typer.Argument(metavar="PATH...", help="Markdown, CSV, JSON or YAML; or folders.")
    ],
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
    """Put cards into the built-in ledger, all of them or none."""
    from notifier.ledger import editing, importing
    from notifier.ops import api_client

    if quiet and announce:
        raise ConfigError("--quiet and --announce contradict each other.", "Give one.")
    with progress() as advance:
        cards = importing.read_cards(
            paths,
            id_from=id_from,
            renames=parse_renames(renames),
            date_order=date_order,
            encoding=encoding,
            warn=warn,
            progress=lambda done, total: advance("Reading files", done, total),
        )
        advance("Storing cards", len(cards))
        options = editing.ImportOptions(
            prune=prune, quiet=quiet, announce=announce, dry_run=dry_run, accept=accept
        )
        if to:
            done = api_client.sync_cards(to, token, cards, options)
        else:
            with opened() as site:
                done = editing.import_cards(site, actor(), cards, options)
    if as_json:
        print_json(done)
        return
    for label, ids in (
        ("Added", done.added_ids),
        ("Changed", done.changed_ids),
        ("Removed", done.removed_ids),
    ):
        if ids:
            print(f"{label}: {listing(ids, 10)}")
    print(
        f"{done.added:,} added, {done.changed:,} changed, {done.unchanged:,} unchanged, "
        f"{done.removed:,} removed."
    )
    if dry_run or done.baseline:
        print("Dry run: nothing was stored." if dry_run else "Imported as the baseline: nobody will be told.")


@app.command()
def export(
    form: Annotated[Literal["json", "jsonl", "yaml", "csv"], typer.Option("--format")] = "json",
) -> None:
    """Write the built-in ledger to standard output."""
    from notifier.ledger import editing, exporting
    from notifier.ledger.sources import builtin

    with reading() as tx:
        editing.require_editable(tx)
        sys.stdout.write(exporting.export(list(builtin.records(tx).values()), form))


@app.command()
def inspect(
    url: Annotated[str, typer.Argument(help="A database URL, or a SQLite file.")], as_json: AsJson = False
) -> None:
    """List the tables that may hold cards, and propose a query. Needs no configuration."""
    from sqlalchemy import make_url

    from notifier.ledger import inspection

    url = url if "://" in url else f"sqlite:///{Path(url).absolute()}"
    found = inspection.likely_tables(url, Path.cwd())
    if as_json:
        print_json(found)
        return
    if not found:
        raise NotFound(
            "No table has something like an id and a title.",
            "Write ledger.query by hand, with `as` for both.",
        )
    print_table(
        ("Table", "Columns"), [(one.table, shorten(", ".join(one.columns), 90)) for one in found[:10]]
    )
    print(
        f'\nThe likeliest is "{found[0].table}". Put this into your configuration, '
        "then run `notifier ledger check`:\n"
    )
    print(f"[ledger]\nurl = {json.dumps(str(make_url(url)))}\nquery = {json.dumps(found[0].query)}")
    if len(found[0].hidden) > 1:
        pairs = (f"{name} = {json.dumps(values)}" for name, values in found[0].hidden.items())
        print("hidden = {", ", ".join(pairs), "}")
    if make_url(url).password:
        warn("\nPut the password in place of ***, or the whole URL into NOTIFIER_LEDGER__URL.")
    if not found[0].has_status:
        warn("\nNo column looks like a status, so with this query only new cards are news.")


@app.command()
def check(
    as_json: AsJson = False, limit: Annotated[int, typer.Option(min=0, help="Cards to list.")] = 10
) -> None:
    """Show what a scan would see, and store nothing."""
    from notifier.ledger import inspection
    from notifier.site import Site

    # Not `opened`: an outside ledger can be checked before our own database exists.
    with closing(Site(settings())) as site:
        found = inspection.inspect_ledger(site, limit)
    if as_json:
        print_json(found)
        return
    rows = [
        (
            shorten(card.id, 30),
            shorten(card.title, 40),
            *(value or "" for value in card.values.values()),
            "yes" if card.public else "no",
        )
        for card in found.cards
    ]
    print_table(("Id", "Title", *site.settings.ledger.watch, "Public"), rows)
    print(
        f"\n{count(found.rows, 'row')}: {found.public:,} public, "
        f"{found.hidden:,} hidden or without a first watched value."
    )
    for name, values in found.values.items():
        print(f"{name}: {', '.join(f'{value} ({number:,})' for value, number in values.items())}")
    print(f"{found.without_link:,} without a link and {found.without_summary:,} without a summary.")
    if found.without_link:
        print("Those without a link lead to our card page. Select a `url`, or set ledger.url_pattern.")
    for row in found.skipped:
        print(f"Skipped: {row}.")


@app.command()
def rename(old: str, new: str) -> None:
    """Keep a card's history and followers when its id changes."""
    from notifier.digests import renaming

    with writing() as tx:
        followers = renaming.rename(tx, old, new)
    print(f'"{old}" is now "{new}", with its history and {count(followers, "follower")}.')
