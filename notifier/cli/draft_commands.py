"""The commands of `notifier digest` that compose and approve a draft."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notifier.cli import digest_printing
from notifier.cli.shared_options import AsJson, Notes, Yes, group, input_file, opened, pairs, require_a_change
from notifier.cli.terminal import confirm, warn
from notifier.core.errors import ConfigError
from notifier.core.text import count

if TYPE_CHECKING:
    from notifier.digests.digest_summaries import DigestSummary
    from notifier.newsletter import Newsletter

app = group()

Cards = Annotated[list[str], typer.Argument(metavar="CARD_ID...")]
Draft = Annotated[int | None, typer.Option("--draft", metavar="ID", help="The collecting draft by default.")]
Undo = Annotated[bool, typer.Option("--undo", help="Put them back into the draft.")]
Topics = Annotated[
    list[str] | None, typer.Option("--topic", help="Make it a letter to this topic's readers.")
]


@app.command()
def new(topic: Topics = None, as_json: AsJson = False) -> None:
    """Start another draft, for a letter or a later digest. News goes on landing in the collecting one."""
    with opened() as news:
        draft_id = news.drafts.new(topics=topic or ())
        digest_printing.show(news, draft_id, as_json=as_json)
    if not as_json:
        print(f"\nWrite it with `notifier digest edit --draft {draft_id}`.")


@app.command()
def edit(
    subject: Annotated[
        str | None, typer.Option(help='"" returns to the subject made from the items.')
    ] = None,
    intro: Annotated[str | None, typer.Option(help="Markdown. With no news, the digest is a letter.")] = None,
    closing: Annotated[str | None, typer.Option(help='In place of the standing one. "" gives none.')] = None,
    standing_closing: Annotated[
        bool, typer.Option("--standing-closing", help="Use the standing one again.")
    ] = False,
    note: Notes = None,
    section: Annotated[
        list[str] | None,
        typer.Option(
            metavar="HEADING=CARD_ID,…", help="Put items into a section, or with no heading into none."
        ),
    ] = None,
    section_text: Annotated[
        list[str] | None, typer.Option(metavar="HEADING=TEXT", help="A section's text.")
    ] = None,
    remove_section: Annotated[
        list[str] | None, typer.Option(metavar="HEADING", help="Its items stay.")
    ] = None,
    first: Annotated[
        list[str] | None, typer.Option(metavar="CARD_ID", help="Move an item to the top.")
    ] = None,
    topic: Topics = None,
    everyone: Annotated[bool, typer.Option("--everyone", help="Address a letter to all again.")] = False,
    draft: Draft = None,
) -> None:
    """Edit a draft's texts, sections or order."""
    require_a_change(
        subject,
        intro,
        closing,
        standing_closing,
        note,
        section,
        section_text,
        remove_section,
        first,
        topic,
        everyone,
    )
    # None leaves the topics as they are, and an empty list addresses everyone.
    topics = topic or None
    if everyone:
        topics = []
    with opened() as news:
        news.drafts.edit(
            subject=subject,
            intro=intro,
            closing=closing,
            standing_closing=standing_closing,
            notes=pairs(note, '--note "CARD_ID=the text"'),
            sections=_sections(section or []),
            section_texts=pairs(section_text, '--section-text "HEADING=the text"'),
            remove_sections=remove_section or (),
            first=first or (),
            topics=topics,
            draft=draft,
        )
        digest_printing.show(news, draft, as_json=False)


@app.command()
def hold(card_ids: Cards, undo: Undo = False, draft: Draft = None) -> None:
    """Keep items out of a draft until it is released or discarded."""
    with opened() as news:
        if undo:
            news.drafts.unhold(card_ids, draft=draft)
            _print_done("Put back", card_ids)
        else:
            news.drafts.hold(card_ids, draft=draft)
            _print_done("Held", card_ids)


@app.command()
def dismiss(
    card_ids: Cards,
    listed: Annotated[bool, typer.Option("--list", help="Put new cards on our pages all the same.")] = False,
    undo: Undo = False,
    draft: Draft = None,
) -> None:
    """Settle items without telling anyone. A new card stays off our pages until its next change."""
    with opened() as news:
        if undo:
            news.drafts.undo_dismissal(card_ids, draft=draft)
            _print_done("Undid the dismissal of", card_ids)
        elif listed:
            news.cards.list_without_mail(card_ids)
            _print_done("Listed without mail:", card_ids)
        else:
            news.drafts.dismiss(card_ids, draft=draft)
            _print_done("Dismissed", card_ids)


@app.command()
def feature(
    card_ids: Cards,
    undo: Annotated[bool, typer.Option("--undo", help="Take them out again, with their notes.")] = False,
    draft: Draft = None,
) -> None:
    """Show listed cards that have no news."""
    with opened() as news:
        if undo:
            news.drafts.unfeature(card_ids, draft=draft)
            _print_done("No longer featured:", card_ids, noun="card")
        else:
            news.drafts.feature(card_ids, draft=draft)
            _print_done("Featured", card_ids, noun="card")


@app.command()
def move(
    card_ids: Cards,
    to: Annotated[int, typer.Option(metavar="ID", help="As `digest list` shows it.")],
    draft: Annotated[
        int | None, typer.Option(metavar="ID", help="Where from, if several feature the card.")
    ] = None,
) -> None:
    """Move items, with their notes, to another draft."""
    with opened() as news:
        news.drafts.move(card_ids, to=to, draft=draft)
    print(f"Moved {count(len(card_ids), 'item')} to draft {to}.")


@app.command()
def discard(
    draft_id: Annotated[int, typer.Argument(metavar="ID")],
    undo: Annotated[bool, typer.Option("--undo", help="Bring the draft's text back.")] = False,
) -> None:
    """Put a draft away. Its news returns to the collecting one."""
    with opened() as news:
        if undo:
            news.digests.act("restore", draft_id)
            print(f"Draft {draft_id} is back, without the news that it had.")
        else:
            news.drafts.discard(draft_id)
            print(f"Discarded draft {draft_id}. Any news of it is in the collecting draft.")


@app.command()
def image(
    file: Path, alt: Annotated[str, typer.Option(help="What it shows, for those who cannot see it.")]
) -> None:
    """Store an image, and print the Markdown that shows it in any text."""
    with input_file(file) as stream, opened() as news:
        print(news.drafts.add_image(stream.read(), alt=alt))


@app.command("request-review")
def request_review(
    message: Annotated[str, typer.Option(help="For the editors.")] = "", draft: Draft = None
) -> None:
    """Have the editors mailed that a draft waits for them."""
    with opened() as news:
        news.drafts.request_review(message, draft=draft)
    print("The editors are asked to review it.")


@app.command("send-back")
def send_back(message: Annotated[str, typer.Option(help="What should change.")], draft: Draft = None) -> None:
    """Answer a request for review, without approving."""
    with opened() as news:
        news.drafts.send_back(message, draft=draft)
    print("It is sent back, with your message.")


@app.command()
def approve(
    fingerprint: Annotated[
        str | None, typer.Option(help="Approve only the draft that `show` gave this.")
    ] = None,
    at: Annotated[
        str | None,
        typer.Option(
            metavar="TIME", help='"2027-01-15 09:00" in the newsletter\'s zone, or "next" for the next slot.'
        ),
    ] = None,
    yes: Yes = False,
    as_json: AsJson = False,
    draft: Draft = None,
) -> None:
    """Approve a draft, for now or for a later time. `serve` or the next `send` releases it."""
    from notifier.core.language.words import ENGLISH

    with opened() as news:
        due = None
        when = "now"
        if at is not None:
            due = news.digests.moment(at)
            when = f"at {ENGLISH.moment(due, news.settings.newsletter.timezone)}"
        seen = _read(news, draft)
        is_shown = shows_before_approving(fingerprint, is_empty=seen.empty, yes=yes, as_json=as_json)
        if is_shown:
            digest_printing.print_digest(seen)
            confirm(f"\nApprove it, to go {when}? A sent mail cannot be taken back.", yes)
        if fingerprint is None:
            fingerprint = seen.fingerprint
        digest_id = news.digests.approve(fingerprint, at=due, draft=draft)
        if not is_shown:
            for warning in seen.warnings:
                warn(warning)
        if as_json:
            digest_printing.show(news, digest_id, as_json=True)
            return
    print(f"Approved digest {digest_id}. It is due {when}; `serve` or `notifier send` releases it.")


def shows_before_approving(fingerprint: str | None, *, is_empty: bool, yes: bool, as_json: bool) -> bool:
    """Returns whether `approve` prints the draft first, and asks about it unless --yes is given."""
    if fingerprint is not None:  # the caller has read the draft
        return False
    if is_empty:  # the approval will be refused
        return False
    prints_only_json = yes and as_json
    return not prints_only_json


def _print_done(done: str, card_ids: list[str], noun: str = "item") -> None:
    print(f"{done} {count(len(card_ids), noun)}.")


def _read(news: "Newsletter", draft_id: int | None) -> "DigestSummary":
    if draft_id is None:
        return news.digests.draft(most_items=digest_printing.MOST_PRINTED)
    return news.digests.get(draft_id, most_items=digest_printing.MOST_PRINTED)


def _sections(options: list[str]) -> dict[str, list[str]]:
    """Returns the card ids that --section gives each heading. Raises ConfigError."""
    sections: dict[str, list[str]] = {}
    for option in options:
        # A heading may hold an equals sign, so the last one parts it from the ids.
        heading, equals, ids = option.rpartition("=")
        if not equals:
            raise ConfigError(
                f'"{option}" has no equals sign.', 'Write it as --section "HEADING=CARD_ID,CARD_ID".'
            )
        card_ids = [card_id.strip() for card_id in ids.split(",") if card_id.strip()]
        sections.setdefault(heading.strip(), []).extend(card_ids)
    return sections
