"""Commands that run the newsletter: demo, serve, scan, baseline, send."""

import signal
import threading
from typing import Annotated

import typer

from notifier.cli.mapping_options import AllPublic, IdFrom, Renames, parse_renames
from notifier.cli.problem_hints import with_hint
from notifier.cli.shared_options import AsJson, group, opened
from notifier.cli.terminal import print_json, progress, warn
from notifier.core.errors import ConfigError, NotifierError
from notifier.core.states import DigestState, ProblemKind
from notifier.core.text import count, listing, suggestion

app = group()


def stop_on_signal(stop: threading.Event) -> None:
    """Makes SIGTERM and Ctrl-C set `stop`."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())


@app.command()
def demo(
    once: Annotated[
        bool, typer.Option("--once", help="Walk from signup to unsubscribe, print it, and exit.")
    ] = False,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="On loopback. If taken, another is used.")
    ] = 8000,
    ledger: Annotated[
        str,
        typer.Option(metavar="PATH|URL", help="Your own cards: a repository, a folder, a URL or a database."),
    ] = "",
    since: Annotated[
        str, typer.Option(metavar="SPAN", help="With a repository: show its real news of, say, 30d.")
    ] = "",
    all_public: AllPublic = False,
    query: Annotated[str, typer.Option(help="With a database. Without it, one is proposed.")] = "",
    watch: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help="Instead of status. May be repeated.")
    ] = None,
    id_from: IdFrom = "id",
    renames: Renames = None,
) -> None:
    """Try the whole product with a local inbox. No mail leaves this machine."""
    from notifier.ops.demo import tour
    from notifier.ops.demo.demo_environment import Environment
    from notifier.ops.demo.own_cards import OwnCards

    if since and not ledger:
        raise ConfigError("--since needs a repository.", "Name one with --ledger.")
    cards = None
    if ledger:
        cards = OwnCards(
            source=ledger,
            query=query,
            watch=watch or [],
            id_from=id_from,
            renames=parse_renames(renames),
            since=since,
            all_public=all_public,
        )
    if once:
        port = 0  # any free one
    with Environment(port, cards) as environment:
        if cards:
            for note in cards.notes:
                print(note)
        if once:
            tour.walk(environment)
        else:
            stop_on_signal(environment.service.stop)
            print(environment.welcome())
            environment.service.stop.wait()


@app.command()
def serve(
    roles: Annotated[str, typer.Option(help="Which parts this process runs.")] = "web,scheduler,sender",
) -> None:
    """Run the service: pages, scans and sending."""
    import logging

    from notifier.ops import logs
    from notifier.ops.service import ROLES, Service

    chosen = [role.strip().lower() for role in roles.split(",")]
    for role in chosen:
        if role not in ROLES:
            raise ConfigError(
                f'"{role}" is not a role.{suggestion(role, ROLES)}', f"The roles are {listing(ROLES)}."
            )
    log = logging.getLogger("notifier")
    with opened() as news:
        logs.configure(news.settings.log)
        running = ", ".join(chosen)
        if "web" in chosen:
            running += f" on {news.settings.web.host}:{news.settings.web.port}"
        service = Service(news.site, chosen)
        stop_on_signal(service.stop)
        with service:
            log.info("Running %s", running)
            service.stop.wait()
        log.info("Stopped")
    raise typer.Exit(int(service.failed))


@app.command()
def scan(
    accept: Annotated[
        bool, typer.Option("--accept", help="Take what is in doubt as meant. News stays news.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Read the ledger once and compare it with what we saw last."""
    with opened() as news:
        found = news.scan(accept=accept)
        status = news.status()
    waiting = status.draft_items
    for problem in status.problems:
        if problem.cause in (ProblemKind.DOUBT, ProblemKind.AT_RISK):
            warn(with_hint(problem))
    for row in found.skipped:
        warn(f"Skipped: {row}.")
    for note in found.notes:
        warn(note)
    if as_json:
        print_json({**vars(found), "draft_items": waiting})
    elif found.baseline:
        print(
            f"First scan: {count(found.cards, 'card')} taken as the baseline. Changes from now on are news."
        )
    else:
        moves = f"{found.created:,} created, {found.changed:,} changed, {found.hidden:,} hidden"
        print(f"Scanned {count(found.cards, 'card')}. Since the last scan or import: {moves}.")
        print(f"With earlier news, the draft has {count(waiting, 'item')}.")


@app.command()
def baseline(as_json: AsJson = False) -> None:
    """Accept the ledger as it is, and tell nobody."""
    with opened() as news:
        settled = news.baseline()
        if DigestState.APPROVED in news.status().under_way.values():
            warn("An approved digest is still due, and will go out. `notifier digest cancel` takes it back.")
    if as_json:
        print_json({"settled": settled.items, "listed": settled.listed})
        return
    print(f"The ledger is the baseline now. {count(settled.items, 'item')} settled.")
    if settled.listed:
        print(f"Listed on our pages without mail: {listing(settled.listed, 10)}.")


@app.command()
def send(as_json: AsJson = False) -> None:
    """Do all due work but scanning, send what is due, and exit."""
    stop = threading.Event()
    with opened() as news, progress() as advance:
        stop_on_signal(stop)
        done = news.send(stop=stop, progress=advance)
    mails = {state: getattr(done.mails, state) for state in ("sent", "failed", "cancelled", "waiting")}
    if as_json:
        print_json({**vars(done.releases), **mails})
    else:
        for digest_id in done.releases.released:
            print(f"Released digest {digest_id}.")
        for digest_id, reason in done.releases.sent_back.items():
            print(f"Digest {digest_id}: {reason}")
        counted = ", ".join(f"{number:,} {state}" for state, number in mails.items())
        print(f"{counted}.")
    if done.kept_back:
        warn(f"The draft needs an editor. {done.kept_back}")
    if done.errors:
        raise NotifierError("\n".join(done.errors), "`notifier status` shows what needs attention.")
