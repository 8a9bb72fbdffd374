"""`notifier digest`: reviewing and approving the draft, and steering a digest after that."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notifier.cli.shared_options import AsJson, Yes, actor, group, opened, reading, writing
from notifier.cli.terminal import confirm, print_json, print_json_with, print_table
from notifier.core.editor_texts import TextKey, keyed
from notifier.core.errors import ConfigError
from notifier.core.follows import Follows
from notifier.core.text import count, shorten
from notifier.core.text_edits import Edit

if TYPE_CHECKING:
    from notifier.digests.digest_summaries import DigestSummary, ItemSummary
    from notifier.store.models import Digest
    from notifier.store.transaction import Tx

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
    from notifier.digests import lifecycle
    from notifier.digests.drafts import draft

    with reading() as tx:
        _show(tx, draft.row(tx) if digest_id is None else lifecycle.require(tx, digest_id), as_json=as_json)


@app.command("list")
def list_(as_json: AsJson = False, limit: Annotated[int, typer.Option(min=1, max=10_000)] = 50) -> None:
    """List digests, newest first."""
    from notifier.digests import digest_summaries

    with reading() as tx:
        found = digest_summaries.recent(tx, limit, most=None if as_json else 0)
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
    from notifier.delivery.sending.message_builder import preview_bytes
    from notifier.digests.review import test_sends

    with reading() as tx:
        mail = test_sends.render(
            tx, test_sends.choose(tx, digest_id, sample=sample), Follows.of(topic or (), card or ())
        )
        files = {html: mail.for_nobody().html.encode(), eml: preview_bytes(tx.site, mail)}
    for path, content in files.items():
        if path:
            path.write_bytes(content)
            print(f"Wrote {path}.")
    if not (html or eml):
        print(f"Subject: {mail.subject}\n\n{mail.for_nobody().text}", end="")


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
    from notifier.newsletter.scheduler import send_once

    with opened() as site:
        follows = Follows.of(topic or (), card or ())
        mail = send_once.send_test(site, actor(), address or to, digest_id, follows, sample=sample)
    print(
        "Sent a test" if mail.state == "sent" else "The service is sending the test", f"to {mail.recipient}."
    )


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
    from notifier.digests.drafts import draft, draft_items
    from notifier.digests.drafts.draft_texts import write

    texts = _texts(subject, intro, note)
    if not (texts or first):
        raise ConfigError("There is nothing to change.", "Give --subject, --intro, --note or --first.")
    with writing() as tx:
        write(tx, texts)
        for card_id in reversed(first or ()):
            draft_items.move(tx, [card_id], "top")
    with reading() as tx:
        _show(tx, draft.row(tx))


@app.command()
def hold(card_ids: Cards, undo: Undo = False) -> None:
    """Keep items out of the draft until after the next release."""
    from notifier.digests.drafts import draft_items

    with writing() as tx:
        draft_items.hold(tx, card_ids, held=not undo)
    print(f"{'Put back' if undo else 'Held'} {count(len(card_ids), 'item')}.")


@app.command()
def dismiss(
    card_ids: Cards,
    listed: Annotated[bool, typer.Option("--list", help="Put new cards on our pages all the same.")] = False,
    undo: Undo = False,
) -> None:
    """Settle items without telling anyone. A new card stays off our pages until its next change."""
    from notifier.digests.drafts import draft_items

    with writing() as tx:
        if undo:
            draft_items.undo_dismissal(tx, card_ids)
            done = "Put back"
        elif listed:
            draft_items.list_without_mail(tx, card_ids)
            done = "Listed without mail:"
        else:
            draft_items.dismiss(tx, dict.fromkeys(card_ids))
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
    from notifier.digests import digest_summaries
    from notifier.digests.drafts import draft
    from notifier.digests.review import approval

    with opened() as site:
        zone = site.settings.newsletter.timezone
        due = None if at is None else parse_moment(at, zone)
        if fingerprint is None:
            with site.read() as tx:
                seen = digest_summaries.of_draft(draft.load(tx), _MOST_PRINTED)
            fingerprint = seen.fingerprint
            if not (seen.empty or (yes and as_json)):
                _print_digest(seen)
                confirm("\nApprove it? A sent mail cannot be taken back.", yes)
        from notifier.store import write_access

        with write_access.writing(site, actor()) as tx:
            approved = approval.approve(tx, fingerprint, due)
        if as_json:
            with site.read() as tx:
                _show(tx, approved, as_json=True)
    if not as_json:
        when = f"at {ENGLISH.moment(due, zone)}" if due else "now"
        print(f"Approved digest {approved.id}. It is due {when}; `serve` or `notifier send` releases it.")


@app.command("send-now")
def send_now(digest_id: IdOrOnly = None) -> None:
    """Make an approved digest due at once."""
    digest = _act("send-now", digest_id)
    state = "was released already" if digest.release else "is due now; `serve` or `notifier send` releases it"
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
        "No more of it will go." if digest.release else f"It is back in the draft. {digest.reason}",
    )


@app.command()
def retry(
    digest_id: Annotated[int | None, typer.Argument(metavar="[ID]", help="Else all other mail.")] = None,
) -> None:
    """Queue mails again that failed, or were cancelled because all their cards were hidden."""
    from notifier.digests.releases import digest_actions

    with writing() as tx:
        queued = digest_actions.retry_failures(tx, digest_id)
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
    from notifier.digests.releases import corrections

    with writing() as tx:
        corrections.correct(tx, digest_id, card_id, note, withdraw=withdraw, mail=mail)
    print(f"{'Withdrew' if withdraw else 'Corrected'} the item." + " Those who got it will be mailed." * mail)


@app.command("edit-page")
def edit_page(
    digest_id: Annotated[int, typer.Argument(metavar="ID", help="As `digest list` shows it.")],
    subject: Annotated[str | None, typer.Option(help='"" gives the subject made from the items.')] = None,
    intro: Annotated[str | None, typer.Option(help="Markdown.")] = None,
    note: Notes = None,
) -> None:
    """Edit a released digest's text on the web. Its mail stays as it was approved."""
    from notifier.digests.content.approved_texts import edit_on_the_web

    edits = {key.field: Edit(text) for key, text in _texts(subject, intro, note).items()}
    if not edits:
        raise ConfigError("There is nothing to change.", "Give --subject, --intro or --note.")
    with writing() as tx:
        edit_on_the_web(tx, digest_id, edits)
    print(f"The pages of digest {digest_id} now have this text. Its mail stays as it was approved.")


def _texts(subject: str | None, intro: str | None, pairs: list[str] | None) -> dict[TextKey, str]:
    notes = {}
    for pair in pairs or ():
        card_id, equals, note = pair.partition("=")
        if not equals:
            raise ConfigError("That note names no card.", 'Write it as --note "CARD_ID=the text".')
        notes[card_id] = note
    return keyed(subject, intro, notes)


def _act(action: str, digest_id: int | None) -> "Digest":
    from notifier.digests.releases import digest_actions

    with writing() as tx:
        return digest_actions.perform(tx, action, digest_id)


def _show(tx: "Tx", digest: "Digest", *, as_json: bool = False) -> None:
    from notifier.digests import digest_summaries

    found = digest_summaries.of_digest(tx, digest, 0 if as_json else _MOST_PRINTED)
    if not as_json:
        _print_digest(found)
    elif found.empty:
        print_json(None)
    else:
        print_json_with(found, "items", digest_summaries.each_item(tx, digest))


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
