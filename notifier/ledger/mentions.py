"""Which cards an editor's text speaks of, and what it means for a digest when the ledger moves under it."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import JSON, ColumnElement, Text, cast, func, select, type_coerce

from notifier.common.batches import batches
from notifier.common.text import comparable, listing
from notifier.config.settings import Ledger
from notifier.domain.cards import RESULTS, moved_fields, results_were_altered
from notifier.domain.states import DigestState, Doubt, ProblemKind
from notifier.mail import markdown
from notifier.site import Tx
from notifier.store import problems
from notifier.store.models import Card, CardReview, Digest, Item

# The keys of `Digest.mentions`, besides "note:" and a card's id for the cards that its note names.
TEXT = "text"  # named by the subject or intro
DRAFT = "draft"  # in the draft when those were written
SEEN_HIDDEN = "seen hidden"  # named, hidden after release, and an editor was asked about it

_MOST_OBJECTIONS = 200
# Scripts from here on put no spaces between words.
_UNSPACED = "\u2e80"


def named_in(tx: Tx, texts: Mapping[str, str], among: Collection[str] | None = None) -> dict[str, list[str]]:
    """For each text, the public cards whose title, id or link it holds as whole words."""
    plain = {
        key: comparable(" ".join(f"{text} {markdown.to_text(text)}".split()))
        for key, text in texts.items()
        if text
    }
    found: dict[str, list[str]] = {key: [] for key in plain}
    everything = " ".join(plain.values())
    public = select(Card.id, Card.title, Card.url).where(Card.public)
    queries = [public] if among is None else [public.where(Card.id.in_(ids)) for ids in batches(list(among))]
    for card in (card for query in queries if plain for card in tx.connection().execute(query)):
        if names := [name for name in map(comparable, card) if name and name in everything]:
            for key, text in plain.items():
                found[key] += [card.id] * any(_holds(text, name) for name in names)
    return {key: sorted(ids) for key, ids in found.items() if ids}


def note_key(card_id: str) -> str:
    return f"note:{card_id}"


def text_of(digest: Digest) -> str:
    """The editor's subject and intro as one text, which the key TEXT stands for."""
    return f"{digest.subject}\n\n{digest.intro}".strip()


def merged(first: Mapping[str, list[str]], second: Mapping[str, list[str]]) -> dict[str, list[str]]:
    return {key: sorted({*first.get(key, ()), *second.get(key, ())}) for key in {*first, *second}}


def follow(tx: Tx, changed: Collection[str]) -> None:
    """Notes which of these cards unreleased text names now, as they may be new or have new titles."""
    notes = dict(tx.execute(select(CardReview.card_id, CardReview.note).where(CardReview.note != "")).all())
    for digest in tx.scalars(
        select(Digest).where(Digest.state.in_([DigestState.DRAFT, DigestState.APPROVED]))
    ).all():
        its_own = select(Item.card_id).where(
            Item.digest_id == digest.id, Item.card_id.in_(list(notes)[:10_000])
        )
        noted = notes if digest.state is DigestState.DRAFT else tx.scalars(its_own).all()
        texts = {note_key(one): notes[one] or "" for one in noted} | {TEXT: text_of(digest)}
        if found := named_in(tx, texts, changed):
            digest.mentions = merged(digest.mentions, found)


def named(digest: Digest) -> set[str]:
    """The cards that its subject, intro or notes name."""
    return {one for key, ids in digest.mentions.items() if key not in (DRAFT, SEEN_HIDDEN) for one in ids}


def hidden_among(tx: Tx, ids: Collection[str]) -> list[Card]:
    """Those of these cards that are not public now."""
    hidden = select(Card).where(~Card.public).execution_options(populate_existing=True).order_by(Card.id)
    return [card for batch in batches(sorted(ids)) for card in tx.scalars(hidden.where(Card.id.in_(batch)))]


def titles(cards: Sequence[Card]) -> str:
    return listing([f'"{card.title}"' for card in cards])


def objections(tx: Tx, digest: Digest) -> list[str]:
    """Why an approved digest no longer tells the truth: the first few reasons.

    Cards absent in doubt do not count.
    """
    news = type_coerce(Item.news, JSON)
    # Most items of a large digest are plainly as they were, which the database sees quickly.
    may_differ = (
        ~Card.public
        | ~same_values()
        | (news["title"].as_string() != Card.title)
        | (func.coalesce(news["url"].as_string(), "") != Card.url)
    )
    found = (
        select(Item, Card).join(Card, Card.id == Item.card_id).where(Item.digest_id == digest.id, may_differ)
    )
    options: dict[str, Any] = {"populate_existing": True, "yield_per": 200}
    with tx.execute(found.order_by(Item.position).execution_options(**options)) as pairs:
        each = (
            _objection(item, card, tx.settings.ledger)
            for item, card in pairs
            if card.doubt is not Doubt.ABSENT
        )
        said = list(islice(filter(None, each), _MOST_OBJECTIONS + 1))
    if len(said) > _MOST_OBJECTIONS:
        return [*said[:4], "many more have changed"]
    others = hidden_among(tx, named(digest))
    its_own = among_its_items(tx, digest, [card.id for card in others])
    return [
        *said,
        *(
            f'its text names "{card.title}", which is hidden now'
            for card in others
            if not (card.doubt or card.id in its_own)
        ),
    ]


def same_values() -> ColumnElement[bool]:
    """Whether an item was frozen with the very values that its card has now."""
    return cast(Item.values, Text) == cast(Card.values, Text)


def among_its_items(tx: Tx, digest: Digest, ids: Collection[str]) -> set[str]:
    """Those of these cards that the digest has an item for."""
    # With + 0, the database goes by the cards and not through the whole digest.
    own = select(Item.card_id).where(Item.digest_id + 0 == digest.id)
    return {one for batch in batches(list(ids)) for one in tx.scalars(own.where(Item.card_id.in_(batch)))}


def warn(tx: Tx) -> None:
    """Tells the editors of each approved digest that will be sent back, or whose text may be outdated."""
    for digest in tx.scalars(select(Digest).where(Digest.state == DigestState.APPROVED)).all():
        message = None
        if found := objections(tx, digest):
            advice = "Undo its approval to mend it now."
            message = f"Digest {digest.id} will be sent back, because {listing(found)}. {advice}"
        elif hidden := [card for card in hidden_among(tx, digest.mentions.get(DRAFT, ())) if not card.doubt]:
            message = (
                f"Digest {digest.id} will go as approved. Its text was written while the draft held "
                f"{titles(hidden)}, hidden since. If it speaks of that in other words, undo its approval."
            )
        problems.set_to(tx, ProblemKind.AT_RISK, message, digest.id)


def _objection(item: Item, card: Card, ledger: Ledger) -> str | None:
    title = f'"{item.news.title}"'
    if not card.public:
        return f"{title} is no longer public"
    moved = moved_fields(item.values, card.values)
    if moved[:1] == [RESULTS] or (item.news.results and results_were_altered(item.values, card.values)):
        return f"the results of {title} changed"
    if moved:
        value = ledger.value_label(moved[0], card.values[moved[0]] or "")
        return f"the {ledger.label(moved[0])} of {title} is now {value}"
    if (card.title, card.url) != (item.news.title, item.news.url):
        return f"the title or link of {title} changed"
    return None


def _holds(text: str, name: str) -> bool:
    letter = f"[^\\W_{_UNSPACED}-\U0010ffff]"
    before, after = (bool(re.match(letter, char)) for char in (name[0], name[-1]))
    return bool(re.search(f"(?<!{letter})" * before + re.escape(name) + f"(?!{letter})" * after, text))
