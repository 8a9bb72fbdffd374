"""Marks what has changed in the draft behind an editor's back, until they approve or acknowledge it."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import delete, select, update

from notifier.cards import card_lookup
from notifier.core.editor_texts import TextKey
from notifier.core.states import DigestState
from notifier.digests.drafts.draft import Draft, DraftItem
from notifier.store.models import Digest, DraftView, Editor
from notifier.store.transaction import Tx


class DifferenceKind(StrEnum):
    """The ways in which a draft can change. The values are stored."""

    ADDED = "added"
    CHANGED = "changed"
    REWORDED = "reworded"
    GONE = "gone"
    SUBJECT = "subject"
    INTRO = "intro"
    ORDER = "order"


# An item shows the first of these that applies.
_ITEM_LABELS = {
    DifferenceKind.ADDED: "Added",
    DifferenceKind.CHANGED: "Changed again",
    DifferenceKind.REWORDED: "Reworded",
}


class Difference(NamedTuple):
    kind: DifferenceKind
    card_id: str = ""

    @classmethod
    def of_text(cls, key: TextKey) -> "Difference":
        """Returns the difference that a new version of this text makes."""
        if key.card_id:
            return cls(DifferenceKind.REWORDED, key.card_id)
        return cls(DifferenceKind(key.part))


class ShownItem(NamedTuple):
    mark: str
    values_mark: str

    @classmethod
    def of(cls, item: DraftItem) -> "ShownItem":
        return cls(item.mark, item.values_mark)


@dataclass(frozen=True)
class ShownDraft:
    """The draft as a page showed it, in hashes, small enough for its form to carry back."""

    id: int
    subject: str
    intro: str
    # By card id, in the draft's order.
    items: dict[str, ShownItem]

    @classmethod
    def of(cls, draft: Draft) -> "ShownDraft":
        items = {item.news.card_id: ShownItem.of(item) for item in draft.items}
        return cls(id=draft.id, subject=_hash(draft.own_subject), intro=_hash(draft.intro), items=items)

    def dump(self) -> str:
        rows = [f"{item.mark} {item.values_mark} {card_id}" for card_id, item in self.items.items()]
        return "\t".join([f"{self.subject} {self.intro} {self.id}", *rows])

    @classmethod
    def load(cls, text: str) -> "ShownDraft":
        """Reads what `dump` gave. Anything else gives the page of no draft."""
        try:
            head, *rows = (row.split(" ", 2) for row in text.split("\t"))
            subject, intro, draft_id = head
            items = {card_id: ShownItem(mark, values_mark) for mark, values_mark, card_id in rows}
            return cls(id=int(draft_id), subject=subject, intro=intro, items=items)
        except ValueError:
            return cls(id=0, subject="", intro="", items={})

    def values_mark(self, card_id: str) -> str:
        """Returns the mark of the values that the page showed for a card, or "" if it had no such item."""
        item = self.items.get(card_id)
        return item.values_mark if item else ""

    def differences(self, later: "ShownDraft") -> set[Difference]:
        """Returns the ways in which `later` differs."""
        found = {
            Difference(DifferenceKind.GONE, card_id) for card_id in self.items.keys() - later.items.keys()
        }
        for card_id, item in later.items.items():
            if card_id not in self.items:
                found.add(Difference(DifferenceKind.ADDED, card_id))
            elif item.values_mark != self.items[card_id].values_mark:
                found.add(Difference(DifferenceKind.CHANGED, card_id))
            elif item.mark != self.items[card_id].mark:
                found.add(Difference(DifferenceKind.REWORDED, card_id))
        if later.subject != self.subject:
            found.add(Difference(DifferenceKind.SUBJECT))
        if later.intro != self.intro:
            found.add(Difference(DifferenceKind.INTRO))
        if self._order_among(later) != later._order_among(self):
            found.add(Difference(DifferenceKind.ORDER))
        return found

    def _order_among(self, other: "ShownDraft") -> list[str]:
        return [card_id for card_id in self.items if card_id in other.items]


@dataclass(frozen=True)
class Marks:
    """What the draft's page points out to one editor."""

    sentences: list[str]
    # The label beside each marked item, by card id.
    labels: dict[str, str]


def catch_up(tx: Tx, editor_id: int, *, page: ShownDraft, now: ShownDraft, acknowledge: bool) -> None:
    """Marks all that has changed since the page on which an editor pressed a button.

    With `acknowledge`, the marks which that page showed are dropped.
    """
    view = _claim_view(tx, editor_id, now)
    differences = _unacknowledged(view, now)
    if _is_or_became(tx, page, now):
        if acknowledge:
            differences.clear()
        differences |= page.differences(now)
    _store(view, now, differences)


def take_in(tx: Tx, editor_id: int, *, own: Collection[Difference], now: ShownDraft) -> None:
    """Call it after an editor's own action, with the differences that this made. They are not marked.

    An item that they put back is marked all the same if it has changed since they held or dismissed it.
    """
    view = _claim_view(tx, editor_id, now)
    before = ShownDraft.load(view.shown)
    new = before.differences(now)
    put_aside = dict(view.put_aside)
    for difference in new.intersection(own):
        card_id = difference.card_id
        if difference.kind is DifferenceKind.GONE:
            put_aside[card_id] = before.items[card_id].mark
        if (
            difference.kind is not DifferenceKind.ADDED
            or put_aside.pop(card_id, "") == now.items[card_id].mark
        ):
            new.remove(difference)
    view.put_aside = put_aside
    _store(view, now, _stored_marks(view) | new)


def marks_for(tx: Tx, editor_id: int, draft: Draft) -> Marks:
    """Returns the changes to the draft that this editor has neither made nor acknowledged."""
    view = tx.get(DraftView, (editor_id, draft.id))
    differences = _unacknowledged(view, ShownDraft.of(draft)) if view else set()
    labels, sentences = {}, []
    if Difference(DifferenceKind.SUBJECT) in differences:
        sentences.append(f"The subject is now: {draft.subject}")
    if Difference(DifferenceKind.INTRO) in differences:
        sentences.append("The intro was edited.")
    for item in draft.items:
        card_id = item.news.card_id
        kinds = [kind for kind in _ITEM_LABELS if Difference(kind, card_id) in differences]
        if kinds:
            labels[card_id] = _ITEM_LABELS[kinds[0]]
            sentences.append(_describe(item, kinds[0]))
    gone = {one.card_id for one in differences if one.kind is DifferenceKind.GONE}
    gone -= {item.news.card_id for item in draft.items}
    sentences += sorted(f"Gone: {card.title}." for card in card_lookup.by_id(tx, gone).values())
    if Difference(DifferenceKind.ORDER) in differences:
        sentences.append("The items are in another order.")
    return Marks(sentences=sentences, labels=labels)


def forget(tx: Tx, digest: Digest, *, only_of: str | None = None) -> None:
    """Drops the marks on an approved digest: every editor's, or `only_of` the one with this address."""
    views = delete(DraftView).where(DraftView.digest_id == digest.id)
    if only_of:
        views = views.where(DraftView.editor_id.in_(select(Editor.id).where(Editor.email == only_of)))
    tx.affected(views)


def hand_back(tx: Tx, returned: Digest, draft: Digest) -> None:
    """Moves the marks on a digest to the draft that it has rejoined.

    An editor who has acted on that draft already needs none, since all that returns is marked as added.
    """
    on_the_draft = select(DraftView.editor_id).where(DraftView.digest_id == draft.id)
    others = update(DraftView).where(
        DraftView.digest_id == returned.id, DraftView.editor_id.not_in(on_the_draft)
    )
    tx.affected(others.values(digest_id=draft.id))
    forget(tx, returned)


def _is_or_became(tx: Tx, page: ShownDraft, now: ShownDraft) -> bool:
    """Whether the page showed this draft, or a digest that has come back into it."""
    shown = tx.get(Digest, page.id) if 0 < page.id <= now.id else None
    return shown is not None and shown.state in (DigestState.DRAFT, DigestState.RETURNED)


def _claim_view(tx: Tx, editor_id: int, now: ShownDraft) -> DraftView:
    tx.lock_editorial()
    view = tx.get(DraftView, (editor_id, now.id))
    if view is None:
        view = DraftView(editor_id=editor_id, digest_id=now.id, shown=now.dump(), marks={}, put_aside={})
        tx.add(view)
    return view


def _stored_marks(view: DraftView) -> set[Difference]:
    return {Difference(DifferenceKind(kind), card_id) for kind, ids in view.marks.items() for card_id in ids}


def _unacknowledged(view: DraftView, now: ShownDraft) -> set[Difference]:
    return _stored_marks(view) | ShownDraft.load(view.shown).differences(now)


def _store(view: DraftView, now: ShownDraft, differences: set[Difference]) -> None:
    marks: dict[str, list[str]] = {}
    for kind, card_id in sorted(differences):
        marks.setdefault(kind, []).append(card_id)
    view.marks = marks
    view.shown = now.dump()


def _describe(item: DraftItem, kind: DifferenceKind) -> str:
    news = item.news
    if kind is DifferenceKind.REWORDED:
        return f"Reworded: the text or note of {news.title}."
    moves = [f"{change.label} {' → '.join(change.path)}" for change in news.changes]
    if news.results:
        moves.append("results")
    return f"{_ITEM_LABELS[kind]}: {news.title} ({', '.join(moves)})."


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
