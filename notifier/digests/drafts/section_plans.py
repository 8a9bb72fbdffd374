"""Sets a draft's sections by their headings, as commands and programs name them."""

from collections.abc import Mapping, Sequence

from notifier.core.editor_texts import TextKey
from notifier.core.errors import InvalidInput, NotFound
from notifier.core.sections import NO_SECTION
from notifier.core.text import comparable, one_line
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts import draft_order, draft_texts
from notifier.store.transaction import Tx


def apply(
    tx: Tx,
    draft_id: int,
    *,
    cards: Mapping[str, Sequence[str]],
    texts: Mapping[str, str],
    removed: Sequence[str],
) -> None:
    """Changes the sections with these headings. One that does not exist yet is added after the others.

    `cards` gives the ids of cards to put at a section's end, where the heading "" means in no section.
    """
    for heading in removed:
        draft_order.remove_section(tx, _require(tx, draft_id, heading), draft_id)
    section_ids = {}
    for heading in dict.fromkeys([*cards, *texts]):
        if heading:
            section_ids[heading] = _find_or_add(tx, draft_id, heading)
    for heading, card_ids in cards.items():
        if card_ids:
            section_id = section_ids.get(heading, NO_SECTION)
            draft_order.place(tx, card_ids, section_id=section_id, draft_id=draft_id)
    if "" in texts:
        raise _no_heading()
    written = {TextKey.of_heading(section_id): heading for heading, section_id in section_ids.items()}
    written |= {TextKey.of_section(section_ids[heading]): text for heading, text in texts.items()}
    # The headings are saved again, which confirms those that were there before.
    draft_texts.write(tx, written, draft_id)


def _find(tx: Tx, draft_id: int, heading: str) -> int | None:
    for section in drafts.sections_of(tx, drafts.row(tx, draft_id)):
        if comparable(section.heading) == comparable(one_line(heading)):
            return section.id
    return None


def _require(tx: Tx, draft_id: int, heading: str) -> int:
    section_id = _find(tx, draft_id, heading)
    if section_id is None:
        raise NotFound(f'The draft has no section "{heading}", so nothing was changed.', "Check the heading.")
    return section_id


def _find_or_add(tx: Tx, draft_id: int, heading: str) -> int:
    if not one_line(heading):
        raise _no_heading()
    return _find(tx, draft_id, heading) or draft_order.add_section(tx, draft_id)


def _no_heading() -> InvalidInput:
    return InvalidInput("That section has no heading.", "Give it one.", "sections")
