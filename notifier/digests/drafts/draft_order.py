"""The order of a draft: its sections, which items stand in each, and in what sequence."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from notifier.cards import mentions
from notifier.core.errors import InvalidInput, NotFound
from notifier.core.sections import NO_SECTION
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts import draft_items
from notifier.digests.drafts.draft import Draft
from notifier.store import audit
from notifier.store.models import Digest, DigestSection
from notifier.store.transaction import Tx

Direction = Literal["top", "up", "down", "bottom"]
# Each section's id with the ids of its cards, in the order of the mail. NO_SECTION is the last.
Layout = dict[int, list[str]]

MOST_SECTIONS = 30


def layout_of(draft: Draft) -> Layout:
    """Returns where each of the draft's items stands."""
    layout: Layout = {section.id: [] for section in draft.sections} | {NO_SECTION: []}
    for item in draft.items:
        layout[item.news.section_id].append(item.card_id)
    return layout


def shifted(order: Sequence[str], chosen: Collection[str], direction: Direction) -> list[str]:
    """Returns the order with the chosen ids moved. They keep their order among themselves."""
    if direction == "down":
        return shifted(order[::-1], chosen, "up")[::-1]
    if direction == "bottom":
        return sorted(order, key=lambda one: one in chosen)
    if direction == "top":
        return sorted(order, key=lambda one: one not in chosen)
    result = list(order)
    for at in range(1, len(result)):
        if result[at] in chosen and result[at - 1] not in chosen:
            result[at - 1], result[at] = result[at], result[at - 1]
    return result


def shift(tx: Tx, card_ids: Collection[str], direction: Direction, draft_id: int | None = None) -> None:
    """Moves items within their sections. A single one that steps over the edge enters the next section."""
    draft = drafts.open_for_editing(tx, draft_id)
    items = draft_items.items_for(tx, draft.items, card_ids)
    before = layout_of(draft)
    chosen = set(card_ids)
    after = {section_id: shifted(order, chosen, direction) for section_id, order in before.items()}
    is_one_step = len(items) == 1 and direction in ("up", "down")
    if is_one_step and after == before:
        _step_over(draft, after, items[0].card_id, start=items[0].news.section_id, direction=direction)
    _store(tx, draft, after, card_ids)


def place(
    tx: Tx, card_ids: Sequence[str], *, section_id: int, before: str = "", draft_id: int | None = None
) -> None:
    """Puts items into a section in this order: `before` the item of that card, or else at its end."""
    draft = drafts.open_for_editing(tx, draft_id)
    chosen = [item.card_id for item in draft_items.items_for(tx, draft.items, card_ids)]
    leaving = set(chosen)
    layout = layout_of(draft)
    for cards in layout.values():
        cards[:] = [card_id for card_id in cards if card_id not in leaving]
    if section_id not in layout:
        raise _no_such_section()
    order = layout[section_id]
    at = order.index(before) if before in order else len(order)
    order[at:at] = chosen
    _store(tx, draft, layout, chosen)


def add_section(tx: Tx, draft_id: int | None = None) -> int:
    """Adds a blank section after the others, and returns its id."""
    tx.lock_editorial()
    digest = drafts.row(tx, draft_id)
    others = drafts.section_rows(tx, digest)
    if len(others) >= MOST_SECTIONS:
        raise InvalidInput(f"A digest may have {MOST_SECTIONS} sections.", "Remove one first.")
    last_position = max((one.position for one in others), default=-1)
    section = DigestSection(digest_id=digest.id, position=last_position + 1)
    tx.add(section)
    tx.flush()
    _record(tx, digest, "added one")
    return section.id


def remove_section(tx: Tx, section_id: int, draft_id: int | None = None) -> None:
    """Deletes a section with its text. Its items stay in the draft."""
    digest, section = _claim(tx, section_id, draft_id)
    mentions.forget(tx, digest, section.section.texts)
    tx.delete(section)
    _record(tx, digest, f'removed "{section.heading}"')


def shift_section(tx: Tx, section_id: int, direction: Direction, draft_id: int | None = None) -> None:
    """Moves a section, with its items, among the others."""
    digest, section = _claim(tx, section_id, draft_id)
    rows = {str(one.id): one for one in drafts.section_rows(tx, digest)}
    for position, key in enumerate(shifted(list(rows), [str(section.id)], direction)):
        rows[key].position = position
    _record(tx, digest, f'moved "{section.heading}"')


def make_text_alone(tx: Tx, section_id: int, draft_id: int | None = None) -> None:
    """Has a section that has lost its items go wherever the intro goes."""
    digest, section = _claim(tx, section_id, draft_id)
    if not layout_of(drafts.load(tx, digest.id))[section.id]:
        section.for_items = False
        _record(tx, digest, f'made "{section.heading}" text alone')


def _claim(tx: Tx, section_id: int, draft_id: int | None) -> tuple[Digest, DigestSection]:
    tx.lock_editorial()
    digest = drafts.row(tx, draft_id)
    for section in drafts.section_rows(tx, digest):
        if section.id == section_id:
            return digest, section
    raise _no_such_section()


def _no_such_section() -> NotFound:
    return NotFound("The draft has no such section, so nothing was changed.", "Look at it again.")


def _step_over(draft: Draft, layout: Layout, card_id: str, *, start: int, direction: Direction) -> None:
    """Moves a card from the section `start` to the near edge of the next one, if there is one.

    It passes by sections of text alone, since an item would tie their text to itself.
    """
    text_alone = {section.id for section in draft.sections if section.is_text_alone}
    stops = [section_id for section_id in layout if section_id not in text_alone]
    at = stops.index(start)
    if direction == "up" and at > 0:
        layout[start].remove(card_id)
        layout[stops[at - 1]].append(card_id)
    elif direction == "down" and at + 1 < len(stops):
        layout[start].remove(card_id)
        layout[stops[at + 1]].insert(0, card_id)


def _store(tx: Tx, draft: Draft, layout: Mapping[int, Sequence[str]], moved: Collection[str]) -> None:
    """Fixes the order only of the sections with a `moved` card, so that the others stay sorted by kind."""
    moved = set(moved)
    touched = {section_id: order for section_id, order in layout.items() if not moved.isdisjoint(order)}
    by_id = {item.card_id: item for item in draft.items}
    for section_id, order in touched.items():
        placements = draft_items.placements_of(tx, draft, [by_id[card_id] for card_id in order])
        for position, card_id in enumerate(order):
            placements[card_id].position = position
            placements[card_id].section_id = section_id
        if section_id != NO_SECTION:
            tx.get_one(DigestSection, section_id).for_items = True
    draft_items.record(tx, draft.id, "items reordered", moved)


def _record(tx: Tx, digest: Digest, detail: str) -> None:
    digest.edited_at = tx.now
    audit.record(tx, "sections changed", digest, detail)
