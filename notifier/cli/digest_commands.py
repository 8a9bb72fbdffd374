"""`notifier digest`: reviewing and approving the draft, and steering a digest after that."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notifier.cli.shared_options import AsJson, Yes, group, opened
from notifier.cli.terminal import confirm, print_json, print_json_with, print_table
from notifier.core.errors import ConfigError
from notifier.core.text import count, shorten

if TYPE_CHECKING:
    from notifier.digests.digest_summaries import DigestSummary, ItemSummary
    from notifier.newsletter import Newsletter

_MOST_PRINTED = 1000

app = group("Review, approve and steer digests.")

IdOrDraft = Annotated[int | None, typer.Argument(metavar="[ID]", help="The draft by default.")]
IdOrOnly = Annotated[int | None, typer.Argument(metavar="[ID]", help="May be left out if only one fits.")]
Cards = Annotated[list[str], typer.Argument(metavar="CARD_ID...")]
Notes = Annotated[list[str] | None, typer.Option(metavar="CARD_ID=TEXT", help="An item's note.")]
Undo = Annotated[bool, typer.Option("--undo", help="Put them back into the draft.")]
Sample = Annotated[bool, typer.Option("--sample", help="If the draft is empty, show real cards instead.")]
Topics = Annotated[list[str] | None, typer.Option("--topic", help="As a reader who follows this topic.")]
Followed = Annotated[list[str] | None, typer.Option("--card", help="As a reader who follows this card.")]


@app.command()
def show(digest_id: IdOrDraft = None, as_json: AsJson = False) -> None:
    """Show the draft, or another digest."""
    with opened() as news:
        _show(news, digest_id, as_json=as_json)


@app.command("list")
def list_(as_json: AsJson = False, limit: Annotated[int, typer.Option(min=1, max=10_000)] = 50) -> None:
    """List digests, newest first."""
    with opened() as news:
        found = news.digests.page(limit=limit, most_items=None if as_json else 0)
    if as_json:
        print_json(found)
    elif found:
        rows = [(one.id, one.state, one.item_count, _mails(one), shorten(one.subject, 60)) for one in found]
        print_table(("ID", "State", "Items", "Mails", "Subject"), rows)
    else:
        print("There are no digests yet.")


@app.command()
def preview(
    digest_id: IdOrDraft = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the HTML part here.")] = None,
    eml: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the whole mail here.")] = None,
    sample: Sample = False,
    topic: Topics = None,
    card: Followed = None,
) -> None:
    """Print the text part, or write the HTML or the whole mail."""
    with opened() as news:
        mail = news.digests.preview(digest_id, topics=topic or (), cards=card or (), sample=sample)
    if html:
        html.write_bytes(mail.html.encode())
        print(f"Wrote {html}.")
    if eml:
        eml.write_bytes(mail.eml)
        print(f"Wrote {eml}.")
    if not (html or eml):
        print(f"Subject: {mail.subject}\n\n{mail.text}", end="")


@app.command("test")
def send_test(
    address: Annotated[str | None, typer.Argument(metavar="[EMAIL]", help="The editor to mail.")] = None,
    to: Annotated[str | None, typer.Option(metavar="EMAIL", help="The same, as an option.")] = None,
    digest_id: Annotated[int | None, typer.Option("--id", help="The draft by default.")] = None,
    sample: Sample = False,
    topic: Topics = None,
    card: Followed = None,
) -> None:
    """Mail a digest to an editor now, marked as a test."""
    with opened() as news:
        mail = news.digests.send_test(
            address or to, digest_id, topics=topic or (), cards=card or (), sample=sample
        )
    if mail.sent:
        print(f"Sent a test to {mail.recipient}.")
    else:
        print(f"The service is sending the test to {mail.recipient}.")


@app.command()
def edit(
    subject: Annotated[
        str | None, typer.Option(help='"" returns to the subject made from the items.')
    ] = None,
    intro: Annotated[
        str | None, typer.Option(help="Markdown. With no items, the digest is a letter.")
    ] = None,
    note: Notes = None,
    first: Annotated[
        list[str] | None, typer.Option(metavar="CARD_ID", help="Move an item to the top.")
    ] = None,
) -> None:
    """Edit the draft's subject, intro, notes or order."""
    if subject is None and intro is None and not (note or first):
        raise ConfigError("There is nothing to change.", "Give --subject, --intro, --note or --first.")
    notes = _notes(note)
    with opened() as news:
        news.drafts.edit(subject=subject, intro=intro, notes=notes, first=first or ())
        _show(news, None, as_json=False)


@app.command()
def hold(card_ids: Cards, undo: Undo = False) -> None:
    """Keep items out of the draft until after the next release."""
    with opened() as news:
        if undo:
            news.drafts.unhold(card_ids)
            done = "Put back"
        else:
            news.drafts.hold(card_ids)
            done = "Held"
    print(f"{done} {count(len(card_ids), 'item')}.")


@app.command()
def dismiss(
    card_ids: Cards,
    listed: Annotated[bool, typer.Option("--list", help="Put new cards on our pages all the same.")] = False,
    undo: Undo = False,
) -> None:
    """Settle items without telling anyone. A new card stays off our pages until its next change."""
    with opened() as news:
        if undo:
            news.drafts.undo_dismissal(card_ids)
            done = "Put back"
        elif listed:
            news.cards.list_without_mail(card_ids)
            done = "Listed without mail:"
        else:
            news.drafts.dismiss(card_ids)
            done = "Dismissed"
    print(f"{done} {count(len(card_ids), 'item')}.")


@app.command()
def approve(
    fingerprint: Annotated[
        str | None, typer.Option(help="Approve only the draft that `show` gave this.")
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help='"2027-01-15 09:00", in the newsletter\'s zone.')
    ] = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Approve the draft. `serve` or the next `send` releases it."""
    from notifier.core.language.words import ENGLISH
    from notifier.core.times import parse_moment

    with opened() as news:
        zone = news.settings.newsletter.timezone
        due = None if at is None else parse_moment(at, zone)
        if fingerprint is None:
            seen = news.digests.draft(most_items=_MOST_PRINTED)
            fingerprint = seen.fingerprint
            if not (seen.empty or (yes and as_json)):
                _print_digest(seen)
                confirm("\nApprove it? A sent mail cannot be taken back.", yes)
        digest_id = news.digests.approve(fingerprint, at=due)
        if as_json:
            _show(news, digest_id, as_json=True)
            return
    when = f"at {ENGLISH.moment(due, zone)}" if due else "now"
    print(f"Approved digest {digest_id}. It is due {when}; `serve` or `notifier send` releases it.")


@app.command("send-now")
def send_now(digest_id: IdOrOnly = None) -> None:
    """Make an approved digest due at once."""
    digest = _act("send-now", digest_id)
    state = (
        "was released already" if digest.released_at else "is due now; `serve` or `notifier send` releases it"
    )
    print(f"Digest {digest.id} {state}.")


@app.command("take-back")
def take_back(digest_id: IdOrOnly = None) -> None:
    """Take an approval back. Unlike cancel, it never touches a digest that was released meanwhile."""
    digest = _act("take-back", digest_id)
    print(f"Digest {digest.id} is back in the draft. {digest.reason}")


@app.command()
def pause(digest_id: IdOrOnly = None) -> None:
    """Pause a digest's unsent mail, roundups included."""
    print(f"Paused digest {_act('pause', digest_id).id}.")


@app.command()
def resume(digest_id: IdOrOnly = None) -> None:
    """Let a paused digest go on."""
    print(f"Resumed digest {_act('resume', digest_id).id}.")


@app.command()
def cancel(digest_id: IdOrOnly = None) -> None:
    """Take an approval back, or stop what is unsent of a released digest."""
    digest = _act("cancel", digest_id)
    print(
        f"Cancelled digest {digest.id}.",
        "No more of it will go." if digest.released_at else f"It is back in the draft. {digest.reason}",
    )


@app.command()
def retry(
    digest_id: Annotated[int | None, typer.Argument(metavar="[ID]", help="Else all other mail.")] = None,
) -> None:
    """Queue mails again that failed, or were cancelled because all their cards were hidden."""
    with opened() as news:
        queued = news.delivery.retry(digest_id)
    print(f"Queued {count(queued, 'failed mail')} again.")


@app.command()
def correct(
    digest_id: Annotated[int, typer.Argument(metavar="ID", help="As `digest list` shows it.")],
    card_id: str,
    note: Annotated[str, typer.Option(help="What was wrong, in Markdown. Readers see it with today's date.")],
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Withdraw the item altogether.")] = False,
    mail: Annotated[
        bool, typer.Option("--mail", help="Also mail the note to those who got the item.")
    ] = False,
) -> None:
    """Correct or withdraw a released item."""
    with opened() as news:
        news.digests.correct(digest_id, card_id, note, withdraw=withdraw, mail=mail)
    print(f"{'Withdrew' if withdraw else 'Corrected'} the item." + " Those who got it will be mailed." * mail)


@app.command("edit-page")
def edit_page(
    digest_id: Annotated[int, typer.Argument(metavar="ID", help="As `digest list` shows it.")],
    subject: Annotated[str | None, typer.Option(help='"" gives the subject made from the items.')] = None,
    intro: Annotated[str | None, typer.Option(help="Markdown.")] = None,
    note: Notes = None,
) -> None:
    """Edit a released digest's text on the web. Its mail stays as it was approved."""
    if subject is None and intro is None and not note:
        raise ConfigError("There is nothing to change.", "Give --subject, --intro or --note.")
    notes = _notes(note)
    with opened() as news:
        news.digests.edit_page(digest_id, subject=subject, intro=intro, notes=notes)
    print(f"The pages of digest {digest_id} now have this text. Its mail stays as it was approved.")


def _notes(pairs: list[str] | None) -> dict[str, str]:
    notes = {}
    for pair in pairs or ():
        card_id, equals, note = pair.partition("=")
        if not equals:
            raise ConfigError("That note names no card.", 'Write it as --note "CARD_ID=the text".')
        notes[card_id] = note
    return notes


def _act(action: str, digest_id: int | None) -> "DigestSummary":
    with opened() as news:
        return news.digests.get(news.digests.act(action, digest_id), most_items=0)


def _show(news: "Newsletter", digest_id: int | None, *, as_json: bool) -> None:
    digest, items = news.digests.stream(digest_id)
    if not as_json:
        _print_digest(digest.model_copy(update={"items": list(islice(items, _MOST_PRINTED))}))
    elif digest.empty:
        print_json(None)
    else:
        print_json_with(digest, "items", items)


def _mails(digest: "DigestSummary") -> str:
    states = vars(digest.deliveries).items() if digest.deliveries else ()
    return ", ".join(f"{number:,} {state}" for state, number in states if number)


def _print_digest(digest: "DigestSummary") -> None:
    if digest.empty:
        print("The draft is empty.")
    else:
        print(f"Digest {digest.id} ({digest.state}): {digest.subject}\nFingerprint: {digest.fingerprint}")
    possible = f"You can: {', '.join(digest.actions)}" if digest.actions else ""
    for line in filter(None, (digest.reason, _mails(digest), possible, digest.intro and f"\n{digest.intro}")):
        print(line)
    for item in digest.items:
        _print_item(item, item.kind)
    if others := digest.item_count - len(digest.items):
        print(f"\n…and {count(others, 'more item')}, which --json lists.")
    for item in digest.held:
        _print_item(item, "held")


def _print_item(item: "ItemSummary", state: str) -> None:
    moves = (
        f"{change.field}: {f'{change.old} → ' if change.old else ''}{change.to}" for change in item.changes
    )
    print(f"\n{item.title} [{item.card_id}, {state}]")
    for line in filter(
        None, (*moves, *item.results, item.summary, item.url, item.note and f"Note: {item.note}")
    ):
        print(f"  {line}")
    if item.unconfirmed_note:
        print(f"  For other values, and not sent until you give it with --note: {item.unconfirmed_note}")
