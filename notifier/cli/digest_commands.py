"""`notifier digest`: looking at drafts and digests, and steering a digest after its approval."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notifier.cli import digest_printing, draft_commands
from notifier.cli.shared_options import AsJson, Notes, group, opened, pairs, require_a_change
from notifier.cli.terminal import print_json, print_table
from notifier.core.errors import ConfigError
from notifier.core.text import count, shorten

if TYPE_CHECKING:
    from notifier.digests.digest_summaries import DigestSummary


app = group("Compose, approve and steer digests.")
app.add_typer(draft_commands.app)

IdOrDraft = Annotated[int | None, typer.Argument(metavar="[ID]", help="The collecting draft by default.")]
IdOrOnly = Annotated[int | None, typer.Argument(metavar="[ID]", help="May be left out if only one fits.")]
Sample = Annotated[bool, typer.Option("--sample", help="If the draft is empty, show real cards instead.")]
Topics = Annotated[list[str] | None, typer.Option("--topic", help="As a reader who follows this topic.")]
Followed = Annotated[list[str] | None, typer.Option("--card", help="As a reader who follows this card.")]


@app.command()
def show(digest_id: IdOrDraft = None, as_json: AsJson = False) -> None:
    """Show a draft or a digest."""
    with opened() as news:
        digest_printing.show(news, digest_id, as_json=as_json)


@app.command("list")
def list_(as_json: AsJson = False, limit: Annotated[int, typer.Option(min=1, max=10_000)] = 50) -> None:
    """List drafts and digests, newest first."""
    most_items = None if as_json else 0
    with opened() as news:
        found = news.digests.page(limit=limit, most_items=most_items)
        collecting = news.status().drafts[0].id  # the collecting draft comes first
    if as_json:
        print_json(found)
        return
    if found:
        print_table(("ID", "State", "Items", "Mails", "Subject"), [_as_row(digest) for digest in found])
    else:
        print("There are no digests yet.")
    print(f"\nNews lands in draft {collecting}.")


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
    digest_id: Annotated[int | None, typer.Option("--id", help="The collecting draft by default.")] = None,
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


@app.command("send-now")
def send_now(digest_id: IdOrOnly = None) -> None:
    """Make an approved digest due at once."""
    digest = _act("send-now", digest_id)
    if digest.released_at:
        print(f"Digest {digest.id} was released already.")
    else:
        print(f"Digest {digest.id} is due now; `serve` or `notifier send` releases it.")


@app.command("take-back")
def take_back(digest_id: IdOrOnly = None) -> None:
    """Take an approval back. Unlike cancel, it never touches a digest that was released meanwhile."""
    digest = _act("take-back", digest_id)
    print(_where_it_is(digest))


@app.command()
def pause(digest_id: IdOrOnly = None) -> None:
    """Pause a digest's unsent mail, roundups included."""
    digest = _act("pause", digest_id)
    print(f"Paused digest {digest.id}.")


@app.command()
def resume(digest_id: IdOrOnly = None) -> None:
    """Let a paused digest go on."""
    digest = _act("resume", digest_id)
    print(f"Resumed digest {digest.id}.")


@app.command()
def cancel(digest_id: IdOrOnly = None) -> None:
    """Take an approval back, or stop what is unsent of a released digest."""
    digest = _act("cancel", digest_id)
    if digest.released_at:
        print(f"Cancelled digest {digest.id}. No more of it will go.")
    else:
        print(f"Cancelled digest {digest.id}. {_where_it_is(digest)}")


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
    message = "Withdrew the item." if withdraw else "Corrected the item."
    if mail:
        message += " Those who got it will be mailed."
    print(message)


@app.command("edit-page")
def edit_page(
    digest_id: Annotated[int, typer.Argument(metavar="ID", help="As `digest list` shows it.")],
    subject: Annotated[str | None, typer.Option(help='"" gives the subject made from the items.')] = None,
    intro: Annotated[str | None, typer.Option(help="Markdown.")] = None,
    closing: Annotated[str | None, typer.Option(help="Markdown.")] = None,
    section_text: Annotated[
        list[str] | None, typer.Option(metavar="HEADING=TEXT", help="A section's text.")
    ] = None,
    heading: Annotated[
        list[str] | None, typer.Option(metavar="HEADING=NEW", help="A section's heading.")
    ] = None,
    note: Notes = None,
) -> None:
    """Edit a released digest's text on the web. Its mail stays as it was approved."""
    require_a_change(subject, intro, closing, section_text, heading, note)
    with opened() as news:
        digest = news.digests.get(digest_id, most_items=0)
        news.digests.edit_page(
            digest_id,
            subject=subject,
            intro=intro,
            closing=closing,
            sections=_by_section_id(digest, pairs(section_text, '--section-text "HEADING=the text"')),
            headings=_by_section_id(digest, pairs(heading, '--heading "HEADING=the new one"')),
            notes=pairs(note, '--note "CARD_ID=the text"'),
        )
    print(f"The pages of digest {digest_id} now have this text. Its mail stays as it was approved.")


def _act(action: str, digest_id: int | None) -> "DigestSummary":
    """Does the action, and returns the digest as it is afterwards."""
    with opened() as news:
        acted_on = news.digests.act(action, digest_id)
        return news.digests.get(acted_on, most_items=0)


def _as_row(digest: "DigestSummary") -> tuple[object, ...]:
    mails = digest_printing.mails_in_words(digest)
    return digest.id, digest.state, digest.item_count, mails, shorten(digest.subject, 60)


def _where_it_is(taken_back: "DigestSummary") -> str:
    if taken_back.state == "draft":
        return f"Digest {taken_back.id} is a draft again, by itself. Edit it with --draft {taken_back.id}."
    return f"Digest {taken_back.id} is back in the draft. {taken_back.reason}"


def _by_section_id(digest: "DigestSummary", texts: dict[str, str]) -> dict[int, str]:
    """Returns the texts by section id instead of by heading. Raises ConfigError for an unknown heading."""
    ids = {section.heading: section.id for section in digest.sections}
    by_id = {}
    for heading, text in texts.items():
        if heading not in ids:
            raise ConfigError(
                f'Digest {digest.id} has no section "{heading}".', "`digest show` gives its headings."
            )
        by_id[ids[heading]] = text
    return by_id
