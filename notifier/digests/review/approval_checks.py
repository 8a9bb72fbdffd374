"""What an editor should know before approving."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from notifier.cards import card_lookup, mentions
from notifier.cards.scan import doubts
from notifier.core.card_facts import CONTEXT
from notifier.core.follows import Cadence, Follows
from notifier.core.links import SAMPLE_TOKENS
from notifier.core.states import ProblemKind
from notifier.core.text import count, fold, listing, without_campaigns
from notifier.digests.content import compose, editions
from notifier.digests.content.editions import Edition
from notifier.digests.drafts.draft import Draft
from notifier.digests.drafts.item_making import DraftItem
from notifier.digests.fanout import Audience
from notifier.digests.review import approval
from notifier.mail import digest_layout, markdown
from notifier.mail.mime import Message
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
    edition = editions.of_draft(tx, draft)
    return [
        *_audience(tx, draft),
        *_mail(tx, draft, edition),
        *_sections(draft),
        *_texts(tx, draft),
        *_length(tx, edition),
        *_items(tx, draft.items),
        *_surroundings(tx),
    ]


class _Readers(NamedTuple):
    """So many active subscribers have these choices."""

    follows: Follows
    cadence: str
    number: int


def _audience(tx: Tx, draft: Draft) -> Iterator[Check]:
    reached = _reached(tx, draft)
    total = sum(readers.number for readers in reached)
    if not total:
        yield Check("warn", "Nobody will get it: no active subscriber follows any of this.")
        return
    sentence = f"{count(total, 'person', 'people')} will get it"
    later = sum(readers.number for readers in reached if readers.cadence != Cadence.EACH)
    if later:
        sentence += f": {total - later:,} at release and {later:,} at their daily or weekly time"
    yield Check("good", f"{sentence}.")
    with_intro = sum(readers.number for readers in reached if readers.follows.gets_letters)
    if draft.intro and with_intro < total:
        yield Check("good", f"The intro goes to {with_intro:,} of them: not to those who follow only cards.")
    if not draft.own_subject or draft.letter:
        return
    partly = sum(readers.number for readers in reached if not _gets_every_item(readers.follows, draft))
    if partly:
        yield Check(
            "warn",
            f"Another subject, made from their items, goes to the {partly:,} who follow only some of them.",
        )


def _reached(tx: Tx, draft: Draft) -> list[_Readers]:
    """Returns the groups of active subscribers who would get the draft."""
    if draft.letter:
        topics = set(draft.topics)
    else:
        topics = {fold(topic) for item in draft.items for topic in item.news.topics}
    audience = Audience(
        digest_id=draft.id,
        cards={item.card_id for item in draft.items},
        topics=topics,
        letter=draft.letter,
    )
    everyone = (_Readers(*row) for row in directory.audiences(tx))
    return [readers for readers in everyone if audience.includes(readers.follows)]


def _gets_every_item(follows: Follows, draft: Draft) -> bool:
    if follows.everything:
        return True
    return all(follows.matches(item.card_id, item.news.topics) for item in draft.items)


def _mail(tx: Tx, draft: Draft, edition: Edition) -> Iterator[Check]:
    if error := approval.obstacle(tx, draft):
        yield Check("stop", error.message)
        return
    rendered = compose.preview(tx, edition)
    if rendered is None:
        return
    without_images = Message(replace(rendered, images=()), tx.settings, tx.site.links).body(SAMPLE_TOKENS)
    _, _, html_part = without_images.partition(b"text/html")
    size = len(html_part)
    if size > CLIPPING_WARNING:
        yield Check("warn", f"At {size // 1000} KB, Gmail may clip it and hide the footer. Shorten it.")
    else:
        yield Check("good", f"{size // 1000} KB, under Gmail's clipping, and free of tracking.")
    if attached := sum(len(image.encoded) for image in rendered.images):
        yield Check("good", f"Images add {attached // 1000 + 1:,} KB to each mail.")


def _sections(draft: Draft) -> Iterator[Check]:
    for warning in draft.sections_for_nobody:
        yield Check("warn", warning)


def _texts(tx: Tx, draft: Draft) -> Iterator[Check]:
    with_html = [key for key, text in draft.texts.items() if key.is_markdown and markdown.has_html(text)]
    if with_html:
        where = mentions.texts_in_words(tx, with_html)
        yield Check("warn", f"There is HTML in {where}, which mail shows as the marks that you typed.")
    with_campaigns = [key for key, text in draft.texts.items() if without_campaigns(text) != text]
    if with_campaigns:
        where = mentions.texts_in_words(tx, with_campaigns)
        yield Check("warn", f"Campaign parameters such as utm_source are taken out of the links in {where}.")


def _length(tx: Tx, edition: Edition) -> Iterator[Check]:
    most = tx.settings.digest.max_items
    told = [one for one in edition.briefs if not one.only_results]
    _, rest = digest_layout.split(told, most)
    if rest:
        sentence = (
            f"The mail shows {most} of the {len(told):,} items in full, and the rest in brief or by a link."
        )
        yield Check("warn", sentence)
    if lose_notes := sum(one.has_words for one in rest):
        yield Check("warn", f"The notes on {count(lose_notes, 'item')} are only on the digest's page.")


def _items(tx: Tx, items: Sequence[DraftItem]) -> Iterator[Check]:
    columns = card_lookup.evidence_columns(tx)
    all_gaps: set[str] = set()
    with_gaps = []
    for item in items:
        gaps = {gap for row in item.detail.evidence for gap in row.gaps(columns)}
        if gaps:
            all_gaps |= gaps
            with_gaps.append(item)
    lacking = " or ".join(name for name in CONTEXT if name in all_gaps)
    without_a_link = [item for item in items if not item.news.url]
    with_an_old_note = [item for item in items if item.unconfirmed_note]
    without_a_summary = [item for item in items if not item.news.summary]
    unchecked = [item for item in items if _has_unchecked_evidence(item)]
    flaws = {
        "No link of its own, so it leads to our card page": without_a_link,
        "A note for earlier values is not sent until you confirm it": with_an_old_note,
        "No summary": without_a_summary,
        "Unchecked evidence": unchecked,
        f"Scores that lack a {lacking}": with_gaps,
    }
    for flaw, flawed in flaws.items():
        if flawed:
            yield Check("warn", f"{flaw}: {listing([item.news.title for item in flawed], 3)}.")


def _has_unchecked_evidence(item: DraftItem) -> bool:
    return not all(row.checked for row in item.detail.evidence)


def _surroundings(tx: Tx) -> Iterator[Check]:
    if doubts.absent_cards(tx):
        yield Check("warn", "Many cards are absent from the ledger. Release will wait until that is settled.")
    if problems.find(tx, ProblemKind.LEDGER):
        yield Check("warn", "The ledger cannot be read just now. Release will wait until it can.")
    if not tx.settings.newsletter.postal_address:
        yield Check("warn", "The footer has no postal address. Set newsletter.postal_address.")
