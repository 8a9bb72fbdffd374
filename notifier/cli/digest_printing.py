"""Prints a draft or a digest, for people or as JSON."""

from itertools import islice
from typing import TYPE_CHECKING

from notifier.cli.terminal import print_json, print_json_with
from notifier.core.text import count, listing

if TYPE_CHECKING:
    from notifier.digests.digest_summaries import DigestSummary, ItemSummary
    from notifier.newsletter import Newsletter

MOST_PRINTED = 1000


def show(news: "Newsletter", digest_id: int | None, *, as_json: bool) -> None:
    """Prints a digest, or without an id the collecting draft. As JSON, that is null while it is empty."""
    digest, items = news.digests.stream(digest_id)
    if not as_json:
        first_items = list(islice(items, MOST_PRINTED))
        print_digest(digest.model_copy(update={"items": first_items}))
    elif digest.idle and digest_id is None:
        print_json(None)
    else:
        print_json_with(digest, "items", items)


def mails_in_words(digest: "DigestSummary") -> str:
    """Returns words such as "12 sent, 1 failed", or "" before the release."""
    if digest.deliveries is None:
        return ""
    by_state = vars(digest.deliveries)
    return ", ".join(f"{number:,} {state}" for state, number in by_state.items() if number)


def print_digest(digest: "DigestSummary") -> None:
    """Prints a digest in the order of its mail, and then its held items.

    Items that the summary counts but does not list are given as a number.
    """
    _print_head(digest)
    if digest.intro:
        print(f"\n{digest.intro}")
    for section in digest.sections:
        print(f"\n== {section.heading} ==\n{section.text}".rstrip())
        _print_items(digest, section.id)
    has_loose_items = any(item.section_id is None for item in digest.items)
    if digest.sections and has_loose_items:
        print("\n== More news ==")
    _print_items(digest, None)
    others = digest.item_count - len(digest.items)
    if others:
        print(f"\n…and {count(others, 'more item')}, which --json lists.")
    if digest.closing and not digest.empty:
        print(f"\n{digest.closing}")
    for item in digest.held:
        _print_item(item, "held")


def _print_head(digest: "DigestSummary") -> None:
    if digest.idle:  # the collecting draft, while it has nothing to send
        print("The draft is empty.")
    else:
        print(f"Digest {digest.id} ({digest.state}): {digest.subject}".rstrip(": "))
        print(f"Fingerprint: {digest.fingerprint}")
    if digest.topics:
        print(f"For the readers of {listing(digest.topics, 20)}, and those who follow everything.")
    if review := digest.review:
        step = "asks for a review" if review.state == "requested" else "has sent it back"
        print(f"{review.by} {step}. {review.message}".rstrip())
    for line in filter(None, [digest.reason, *digest.warnings, mails_in_words(digest)]):
        print(line)
    if digest.actions:
        print(f"You can: {', '.join(digest.actions)}")


def _print_items(digest: "DigestSummary", section_id: int | None) -> None:
    for item in digest.items:
        if item.section_id == section_id:
            _print_item(item, item.kind)


def _print_item(item: "ItemSummary", state: str) -> None:
    print(f"\n{item.title} [{item.card_id}, {state}]")
    for change in item.changes:
        values = [value for value in (change.old, change.to) if value]
        print(f"  {change.field}: {' → '.join(values)}")
    for line in filter(None, [*item.results, item.summary, item.url]):
        print(f"  {line}")
    if item.note:
        print(f"  Note: {item.note}")
    if item.unconfirmed_note:
        print(f"  For other values, and not sent until you give it with --note: {item.unconfirmed_note}")
