"""`notifier ledger inspect` and `notifier ledger check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from notifier.cli import ledger_reports, shared_options
from notifier.cli.mapping_options import AllPublic, Exclude, Fields, Include, Records, Repeats, as_settings
from notifier.cli.shared_options import AsJson, DateOrder, Encoding
from notifier.cli.terminal import ask, has_a_person, print_json, print_table, warn
from notifier.core.errors import NotFound
from notifier.core.text import count, shorten

if TYPE_CHECKING:
    from notifier.cards.proposal.questions import Question


def inspect(
    url: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A repository, a folder, a file, a URL, or a database.")
    ],
    write: Annotated[bool, typer.Option("--write", help="Put the proposal into the configuration.")] = False,
    all_public: AllPublic = False,
    branch: Annotated[str, typer.Option(help="Instead of the repository's own.")] = "",
    include: Include = None,
    exclude: Exclude = None,
    records: Records = None,
    repeats: Repeats = None,
    fields: Fields = None,
    encoding: Encoding = None,
    date_order: DateOrder = None,
    as_json: AsJson = False,
) -> None:
    """Find the cards in a source, and propose the [ledger] section. Only --write needs a configuration."""
    from notifier import config
    from notifier.ops import first_setup

    path = config.config_path(shared_options.options.config)
    cache = first_setup.cache_for(path) if write else None
    given = as_settings(
        fields,
        branch=branch or None,
        include=include,
        exclude=exclude,
        records=records,
        repeats=repeats,
        encoding=encoding,
        date_order=date_order,
    )
    section = show_proposal(url, given | ({"hidden": {}} if all_public else {}), cache, as_json=as_json)
    if write:
        (warn if as_json else print)(f"\n{first_setup.point_at_ledger(path, section)}")
    elif not as_json:
        warn("\nAdd --write to put it into the configuration. Then `notifier scan` takes the baseline.")


def show_proposal(
    source: str, given: dict[str, Any], cache: Path | None, *, as_json: bool = False
) -> dict[str, Any]:
    """Prints what is proposed for a source, and returns the section with any credentials in it."""
    from dataclasses import replace

    from notifier.cards.proposal import catalogue_proposal, questions
    from notifier.cards.sources import locations

    if locations.is_database(source):
        return _show_tables(source, given, as_json=as_json)
    can_ask = has_a_person() and not as_json
    try:
        proposal = catalogue_proposal.propose(source, given, cache, ask=_ask if can_ask else questions.refuse)
    except questions.Unanswered as error:
        if as_json:
            print_json({"question": error.question})
        raise
    shown = {
        key: locations.shown(value) if key in ("git", "files") else value
        for key, value in proposal.ledger.items()
    }
    if as_json:
        print_json(replace(proposal, ledger=shown))
    else:
        ledger_reports.show_catalogue(replace(proposal, ledger=shown))
    if shown != proposal.ledger:
        warn("The address is shown without its credentials and query. --write stores all of it.")
    return proposal.ledger


def check(
    as_json: AsJson = False, limit: Annotated[int, typer.Option(min=0, help="Cards to list.")] = 10
) -> None:
    """Show what a scan would see, and store nothing."""
    from notifier.newsletter import Newsletter
    from notifier.site import Site

    # Not `opened`: an outside ledger can be checked before our own database exists.
    with Newsletter(Site(shared_options.settings())) as news:
        found = news.cards.check(limit)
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
    print_table(("Id", "Title", *news.settings.ledger.watch, "Public"), rows)
    print(
        f"\n{count(found.rows, 'row')}: {found.public:,} public, {found.hidden:,} hidden or without a "
        f"first watched value."
    )
    for name, values in found.values.items():
        print(f"{name}: {', '.join(f'{value} ({number:,})' for value, number in values.items())}")
    ledger_reports.show_gaps(found)


def _ask(question: "Question") -> int:
    """Returns the position of the answer that the person chooses by its number."""
    numbers = [str(number) for number in range(1, len(question.answers) + 1)]
    warn(question.text)
    for number, answer in zip(numbers, question.answers, strict=True):
        warn(f"  {number}. {answer.description}")
    chosen = ask("Its number:")
    while chosen not in numbers:
        chosen = ask(f"Type a number from 1 to {len(numbers)}:")
    warn("")
    return numbers.index(chosen)


def _show_tables(source: str, given: dict[str, Any], *, as_json: bool) -> dict[str, Any]:
    from sqlalchemy import make_url

    from notifier.cards.proposal import query_proposal
    from notifier.cards.sources import locations
    from notifier.config import ledger_section
    from notifier.store.engine import parse_url

    # From here, wherever the configuration is.
    url = parse_url(locations.database_url(source), Path.cwd(), "The source")
    found = query_proposal.likely_tables(url.render_as_string(hide_password=False), Path.cwd())
    if as_json:
        print_json(found)
    if not found:
        if as_json:
            raise typer.Exit
        raise NotFound(
            "No table has something like an id and a title.",
            "Write ledger.query by hand, with `as` for both.",
        )
    section: dict[str, Any] = {
        "url": source
        if "://" in source and not url.drivername.startswith("sqlite")
        else f"sqlite:///{url.database}",
        "query": found[0].query,
    }
    if "hidden" in given or len(found[0].hidden) > 1:
        section["hidden"] = given.get("hidden", found[0].hidden)
    if not as_json:
        print_table(
            ("Table", "Columns"), [(one.table, shorten(", ".join(one.columns), 90)) for one in found[:10]]
        )
        print(
            f'\nThe likeliest is "{found[0].table}". With this section, `notifier ledger check` shows '
            f"its cards:\n"
        )
        print(
            ledger_section.as_toml(
                section | {"url": str(make_url(section["url"])) if url.password else section["url"]}
            )
        )
        if url.password:
            warn("\nPut the password in place of ***, or the whole URL into NOTIFIER_LEDGER__URL.")
        if not found[0].has_status:
            warn("\nNo column looks like a status, so with this query only new cards are news.")
    return section
