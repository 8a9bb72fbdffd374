"""What an editor should know before approving."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from notifier.cards import card_lookup
from notifier.cards.scan import doubts
from notifier.core.card_facts import CONTEXT
from notifier.core.follows import Cadence
from notifier.core.links import SAMPLE_TOKENS
from notifier.core.states import ProblemKind
from notifier.core.text import count, fold, listing
from notifier.digests.content import compose, editions
from notifier.digests.drafts.draft import Draft, DraftItem
from notifier.digests.fanout import Audience
from notifier.mail import markdown
from notifier.mail.mime import Message
from notifier.mail.render import TemplateError
from notifier.store import problems
from notifier.store.transaction import Tx
from notifier.subscribers import directory

# Gmail clips HTML near 102 KB, which hides the footer and its unsubscribe link.
CLIPPING_WARNING = 90_000


@dataclass(frozen=True)
class Check:
    """One line beside the approve button. A "stop" is something that approval would refuse."""

    level: Literal["good", "warn", "stop"]
    text: str


def run(tx: Tx, draft: Draft) -> list[Check]:
    """Checks who would get the draft, whether its mail can be made, and what its items lack."""
    return [
        _audience(tx, draft),
        *_mail(tx, draft),
        *_text(draft),
        *_items(tx, draft.items),
        *_surroundings(tx, draft),
    ]


def _audience(tx: Tx, draft: Draft) -> Check:
    news = [item.news for item in draft.items]
    audience = Audience(
        draft.id,
        {item.card_id for item in news},
        {fold(topic) for item in news for topic in item.topics},
        not news,
    )
    reached = [
        (cadence, number, follows.gets_letters)
        for follows, cadence, number in directory.audiences(tx)
        if audience.includes(follows)
    ]
    total = sum(number for _, number, _ in reached)
    later = sum(number for cadence, number, _ in reached if cadence != Cadence.EACH)
    if not total:
        return Check("warn", "Nobody will get it: no active subscriber follows any of this.")
    when = f": {total - later:,} at release and {later:,} at their daily or weekly time" if later else ""
    without = sum(number for _, number, gets_letters in reached if not gets_letters)
    intro = (
        f" The intro goes to {total - without:,} of them: not to those who follow only cards."
        if draft.intro and without
        else ""
    )
    roundups = " A roundup has only its latest digest's intro." * bool(draft.intro and later and draft.items)
    return Check("good", f"{count(total, 'person', 'people')} will get it{when}.{intro}{roundups}")


def _mail(tx: Tx, draft: Draft) -> Iterator[Check]:
    if not draft.subject:
        yield Check("stop", "A letter without items needs a subject.")
    try:
        rendered = compose.preview(tx, editions.of_draft(tx, draft))
    except TemplateError as error:
        yield Check("stop", error.message)
        return
    if rendered:
        size = len(
            Message(replace(rendered, logo=None), tx.settings, tx.site.links)
            .body(SAMPLE_TOKENS)
            .partition(b"text/html")[2]
        )
        if size > CLIPPING_WARNING:
            yield Check("warn", f"At {size // 1000} KB, Gmail may clip it and hide the footer. Shorten it.")
        else:
            yield Check("good", f"{size // 1000} KB, under Gmail's clipping, and free of tracking.")


def _text(draft: Draft) -> Iterator[Check]:
    notes = ((f"The note on {one.news.title}", one.news.note) for one in draft.items if one.own_note)
    for what, text in (("The intro", draft.intro), *notes):
        if found := markdown.not_shown(text):
            yield Check(
                "warn",
                f"{what} has {listing(found)}, which mail shows as the marks that you typed. "
                "Link to it instead.",
            )


def _items(tx: Tx, items: Sequence[DraftItem]) -> Iterator[Check]:
    columns = card_lookup.evidence_columns(tx)
    gaps = {
        item.news.card_id: {gap for row in item.detail.evidence for gap in row.gaps(columns)}
        for item in items
    }
    lacking = " or ".join(name for name in CONTEXT if any(name in its for its in gaps.values()))
    flaws = {
        "No link of its own, so it leads to our card page": [item for item in items if not item.news.url],
        "A note for earlier values is not sent until you confirm it": [
            item for item in items if item.unconfirmed_note
        ],
        "No summary": [item for item in items if not item.news.summary],
        "Unchecked evidence": [
            item for item in items if not all(row.checked for row in item.detail.evidence)
        ],
        f"Scores that lack a {lacking}": [item for item in items if gaps[item.news.card_id]],
    }
    for flaw, flawed in flaws.items():
        if flawed:
            yield Check("warn", f"{flaw}: {listing([item.news.title for item in flawed], 3)}.")


def _surroundings(tx: Tx, draft: Draft) -> Iterator[Check]:
    if len(draft.items) > (most := tx.settings.digest.max_items):
        yield Check(
            "warn",
            f"The mail shows {most} of the {len(draft.items):,} items in full, and the rest in brief "
            f"or by a link.",
        )
    if draft.unconfirmed_text:
        yield Check("stop", str(draft.unconfirmed_text))
    if doubts.absent_cards(tx):
        yield Check("warn", "Many cards are absent from the ledger. Release will wait until that is settled.")
    if problems.find(tx, ProblemKind.LEDGER):
        yield Check("warn", "The ledger cannot be read just now. Release will wait until it can.")
    if not tx.settings.newsletter.postal_address:
        yield Check("warn", "The footer has no postal address. Set newsletter.postal_address.")
