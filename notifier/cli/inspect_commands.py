"""`notifier ledger inspect` and `notifier ledger check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from notifier.cli import ledger_reports, shared_options
from notifier.cli.mapping_options import AllPublic, Exclude, Fields, Include, Records, Repeats, as_settings
from notifier.cli.shared_options import AsJson, DateOrder, Encoding
from notifier.cli.terminal import ask, has_a_person, print_json, print_table, warn, yes_or_no
from notifier.core.errors import NotFound
from notifier.core.text import count, shorten

if TYPE_CHECKING:
    from notifier.cards.proposal.query_proposal import Candidate
    from notifier.cards.proposal.questions import Question
    from notifier.cards.scan.ledger_inspection import InspectedCard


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
    cache = None
    if write:
        cache = first_setup.cache_for(path)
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
    if all_public:
        given["hidden"] = {}
    section = show_proposal(url, given, cache, as_json=as_json)
    if write:
        outcome = first_setup.point_at_ledger(path, section)
        if as_json:
            warn(f"\n{outcome}")
        else:
            print(f"\n{outcome}")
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
    answer = _ask if can_ask else questions.refuse
    try:
        proposal = catalogue_proposal.propose(source, given, cache, ask=answer)
    except questions.Unanswered as error:
        if as_json:
            print_json({"question": error.question})
        raise
    shown = dict(proposal.ledger)
    for key in ("git", "files"):
        if key in shown:
            shown[key] = locations.shown(shown[key])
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
    rows = [_as_row(card) for card in found.cards]
    print_table(("Id", "Title", *news.settings.ledger.watch, "Public"), rows)
    print(
        f"\n{count(found.rows, 'row')}: {found.public:,} public, {found.hidden:,} hidden or without a "
        f"first watched value."
    )
    for name, values in found.values.items():
        counted = [f"{value} ({number:,})" for value, number in values.items()]
        print(f"{name}: {', '.join(counted)}")
    ledger_reports.show_gaps(found)


def _as_row(card: "InspectedCard") -> list[str]:
    values = [value or "" for value in card.values.values()]
    return [shorten(card.id, 30), shorten(card.title, 40), *values, yes_or_no(card.public)]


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
    """Prints the tables of a database that look like cards, and returns the section for the likeliest."""
    from notifier.cards.proposal import query_proposal
    from notifier.cards.sources import locations
    from notifier.store.engine import parse_url

    # A relative path starts at the current folder, wherever the configuration is.
    url = parse_url(locations.database_url(source), Path.cwd(), "The source")
    tables = query_proposal.likely_tables(url.render_as_string(hide_password=False), Path.cwd())
    if as_json:
        print_json(tables)
    if not tables:
        if as_json:
            raise typer.Exit
        raise NotFound(
            "No table has something like an id and a title.",
            "Write ledger.query by hand, with `as` for both.",
        )
    likeliest = tables[0]
    is_on_a_server = "://" in source and not url.drivername.startswith("sqlite")
    address = source if is_on_a_server else f"sqlite:///{url.database}"
    section: dict[str, Any] = {"url": address, "query": likeliest.query}
    if "hidden" in given:
        section["hidden"] = given["hidden"]
    elif len(likeliest.hidden) > 1:
        section["hidden"] = likeliest.hidden
    if "date_order" in given:
        section["date_order"] = given["date_order"]
    if not as_json:
        _print_tables(tables, section, has_password=bool(url.password))
    return section


def _print_tables(tables: "list[Candidate]", section: dict[str, Any], *, has_password: bool) -> None:
    """Prints the likeliest tables, and the section for the first of them with its password masked."""
    from sqlalchemy import make_url

    from notifier.config import ledger_section

    likeliest = tables[0]
    rows = [(one.table, shorten(", ".join(one.columns), 90)) for one in tables[:10]]
    print_table(("Table", "Columns"), rows)
    print(
        f'\nThe likeliest is "{likeliest.table}". With this section, `notifier ledger check` shows '
        f"its cards:\n"
    )
    shown = dict(section)
    if has_password:
        shown["url"] = make_url(section["url"]).render_as_string(hide_password=True)
    print(ledger_section.as_toml(shown))
    if has_password:
        warn("\nPut the password in place of ***, or the whole URL into NOTIFIER_LEDGER__URL.")
    if not likeliest.has_status:
        warn("\nNo column looks like a status, so with this query only new cards are news.")
