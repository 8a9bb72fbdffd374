"""Marks what has changed in a draft behind an editor's back, until they approve or acknowledge it."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import delete, select, update

from notifier.cards import card_lookup
from notifier.core.editor_texts import CLOSING, INTRO, SUBJECT
from notifier.core.states import DigestState
from notifier.core.text import listing
from notifier.digests.drafts.draft import Draft
from notifier.digests.drafts.item_making import DraftItem
from notifier.digests.drafts.shown_draft import ORDER, TOPICS, Difference, DifferenceKind, ShownDraft
from notifier.store.models import Digest, DraftView, Editor
from notifier.store.transaction import Tx

# An item shows the first of these that applies.
_ITEM_LABELS = {
    DifferenceKind.ADDED: "Added",
    DifferenceKind.CHANGED: "Changed again",
    DifferenceKind.REWORDED: "Reworded",
}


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


def take_in(
    tx: Tx, editor_id: int, *, own: Collection[Difference], brought: Collection[str] = (), now: ShownDraft
) -> None:
    """Records an editor's `own` action by the differences that it made, which are not marked.

    Nor are the cards that they `brought` from elsewhere. An item that they put back is marked all the same,
    if it has changed since they held or dismissed it.
    """
    view = _claim_view(tx, editor_id, now)
    before = ShownDraft.load(view.shown)
    new = before.differences(now) - {Difference(DifferenceKind.ADDED, card_id) for card_id in brought}
    put_aside = dict(view.put_aside)
    for difference in new.intersection(own):
        card_id = difference.about
        if difference.kind is DifferenceKind.GONE:
            put_aside[card_id] = before.items[card_id].mark
        elif difference.kind is DifferenceKind.ADDED:
            mark_when_put_aside = put_aside.pop(card_id, "")
            if mark_when_put_aside != now.items[card_id].mark:
                continue
        new.remove(difference)
    view.put_aside = put_aside
    _store(view, now, _stored_marks(view) | new)


def remember(
    tx: Tx, editor_id: int, draft_id: int, *, chosen: Collection[str], last_touched: Collection[str]
) -> None:
    """Stores an editor's ticks, and the cards that they have just acted on. Call `catch_up` first."""
    theirs = update(DraftView).where(DraftView.editor_id == editor_id, DraftView.digest_id == draft_id)
    tx.affected(theirs.values(chosen=list(chosen), last_touched=list(last_touched)))


def marks_for(tx: Tx, editor_id: int, draft: Draft) -> Marks:
    """Returns the changes to the draft that this editor has neither made nor acknowledged."""
    view = tx.get(DraftView, (editor_id, draft.id))
    if view is None:
        return Marks(sentences=[], labels={})
    differences = _unacknowledged(view, ShownDraft.of(draft))
    labels = {}
    sentences = _about_texts(draft, {one.about for one in differences if one.kind is DifferenceKind.TEXT})
    for item in draft.items:
        card_id = item.news.card_id
        kinds = [kind for kind in _ITEM_LABELS if Difference(kind, card_id) in differences]
        if kinds:
            labels[card_id] = _ITEM_LABELS[kinds[0]]
            sentences.append(_describe(item, kinds[0]))
    gone = {one.about for one in differences if one.kind is DifferenceKind.GONE}
    gone -= {item.news.card_id for item in draft.items}
    sentences += sorted(f"Gone: {card.title}." for card in card_lookup.by_id(tx, gone).values())
    if ORDER in differences:
        sentences.append("The items or sections are in another order.")
    return Marks(sentences=sentences, labels=labels)


def forget(tx: Tx, digest: Digest, *, only_of: str | None = None) -> None:
    """Drops the marks on a digest: every editor's, or `only_of` the one with this address."""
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
    """Returns whether the page showed this draft, or a digest that has come back into it."""
    if not 0 < page.id <= now.id:
        return False
    shown = tx.get(Digest, page.id)
    return shown is not None and shown.state in (DigestState.DRAFT, DigestState.RETURNED)


def _claim_view(tx: Tx, editor_id: int, now: ShownDraft) -> DraftView:
    """Takes the editorial lock, and returns an editor's view of a draft. A new one starts from `now`."""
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


def _about_texts(draft: Draft, fields: set[str]) -> list[str]:
    """Returns a sentence for each of the draft's own texts that has changed, given their fields' names."""
    sentences = {
        TOPICS: f"It now goes to the readers of {listing(draft.topics) or 'everything'}.",
        SUBJECT.field: f"The subject is now: {draft.subject}",
        INTRO.field: "The intro was edited.",
    }
    for section in draft.sections:
        for key in section.texts:
            sentences[key.field] = f'The section "{section.heading}" is new or edited.'
    sentences[CLOSING.field] = "The closing was edited."
    found = [sentence for name, sentence in sentences.items() if name in fields]
    if fields - sentences.keys():
        found.append("A section was removed.")
    return list(dict.fromkeys(found))


def _describe(item: DraftItem, kind: DifferenceKind) -> str:
    news = item.news
    if kind is DifferenceKind.REWORDED:
        return f"Reworded: the text or note of {news.title}."
    moves = [f"{change.label} {' → '.join(change.path)}" for change in news.changes]
    if news.results:
        moves.append("results")
    return f"{_ITEM_LABELS[kind]}: {news.title} ({', '.join(moves)})."
