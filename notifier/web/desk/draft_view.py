"""Gathers all that a draft's page shows."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import Select, func, select
from starlette.responses import Response

from notifier.cards import card_lookup
from notifier.core.editor_texts import TextKey
from notifier.core.errors import NotifierError
from notifier.core.text_edits import Edit
from notifier.digests import rhythm
from notifier.digests.content import editions
from notifier.digests.drafts import changes_since, draft_items, draft_outlines
from notifier.digests.drafts import draft as drafts
from notifier.digests.drafts.draft import Draft
from notifier.digests.drafts.item_making import DraftItem
from notifier.digests.drafts.shown_draft import ShownDraft
from notifier.digests.review import approval_checks
from notifier.newsletter.groups.desk_draft import DeskDraft
from notifier.newsletter.status import problem_summaries
from notifier.store.models import Card, CardReview, DraftView
from notifier.store.transaction import Tx
from notifier.web.desk import draft_messages, previews
from notifier.web.desk.desk_access import PER_PAGE, Desk
from notifier.web.request_parts import Form
from notifier.web.shared_forms import Unsaved

T = TypeVar("T")

# The fields that say how the page is viewed. They travel in its address, so that every button keeps them.
KEPT = ("page", "as", "at", "find")
_MOST_FOUND = 8


@dataclass(frozen=True)
class ListPage(Generic[T]):
    """One page of a list that has `total` rows in all."""

    rows: Sequence[T]
    number: int
    total: int

    @property
    def last(self) -> int:
        return _last_page(self.total)


def route_of(draft_id: int | None) -> str:
    """Returns the route of a draft's page on the desk. None is the collecting draft."""
    if draft_id is None:
        return "/draft"
    return f"/drafts/{draft_id}"


def item_anchor(card_id: str) -> str:
    """Returns the HTML id of a card's row on the page."""
    return f"item-{card_id.encode().hex()}"


def ids_in(field: str) -> list[str]:
    """Returns the card ids in a hidden field, which are parted by tabs."""
    return list(filter(None, field.split("\t")))


def chosen_in(form: Form) -> list[str]:
    """Returns the ids of the cards that are ticked, on the posted page and on the others."""
    return [*form.all("item"), *ids_in(form["chosen-elsewhere"])]


def page(
    desk: Desk,
    draft_id: int | None,
    form: Form,
    *,
    error: NotifierError | None = None,
    unsaved: Mapping[str, Edit] | None = None,
) -> Response:
    """Renders a draft's page. `form` is the query of its address, or else what was posted and refused."""
    with desk.site.read() as tx:
        draft = drafts.load(tx, draft_id)
        view = tx.get(DraftView, (desk.editor.id, draft.id)) or DraftView(chosen=[], last_touched=[])
        items = _page_of(draft.items, _page_number(draft, form))
        ticked = chosen_in(form) if error else view.chosen
        chosen = set(ticked).intersection(item.card_id for item in draft.items)
        chosen_elsewhere = chosen.difference(item.card_id for item in items.rows)
        return desk.show(
            "draft",
            error,
            **_about_the_mail(tx, desk, draft, form),
            route=route_of(None if draft.collects else draft.id),
            drafts=draft_outlines.of_all(tx),
            items=items,
            first_on_the_next_page=_first_after_page(draft, items.number),
            held=_page_of(draft.held, form.number("held-page")),
            dismissed=_dismissed(tx, form.number("dismissed-page")),
            chosen=chosen,
            chosen_elsewhere="\t".join(sorted(chosen_elsewhere)),
            found=_found(tx, form["find"]),
            topics=_topics(tx, draft),
            message=draft_messages.after(tx, draft, form["done"], view.last_touched),
            anchor=item_anchor,
            seen=ShownDraft.of(draft).dump(),
            slot=rhythm.next_free_slot(tx),
            unsaved=Unsaved(unsaved, error),
            homeless=_without_a_field(unsaved, draft, items.rows),
            problems=problem_summaries(tx),
        )


def live_parts(desk: Desk, saved: DeskDraft, keys: Collection[TextKey], form: Form) -> dict[str, Any]:
    """Returns what a page needs to be up to date, once the texts with these keys were saved from it.

    It gets the new fingerprint only if nothing else has changed, since its items stay as they were shown.
    """
    with desk.site.read() as tx:
        draft = drafts.load(tx, saved.draft_id)
        context = _about_the_mail(tx, desk, draft, form)
    now = ShownDraft.of(draft)
    seen = saved.page.with_own_edits(keys, now)
    is_up_to_date = seen.id == now.id and not seen.differences(now)
    fingerprint = form["fingerprint"]
    if is_up_to_date:
        fingerprint = draft.fingerprint
    mail = None
    if rendered := context["preview"].mail:
        mail = {"subject": rendered.subject, "html": rendered.html, "text": rendered.text}
    return {
        "seen": seen.dump(),
        "fingerprint": fingerprint,
        "parts": desk.pages.text("desk/draft_live.html", editor=desk.editor, **context),
        "mail": mail,
        "blocked": context["blocked"],
        "empty": draft.empty,
    }


def _about_the_mail(tx: Tx, desk: Desk, draft: Draft, form: Form) -> dict[str, Any]:
    """Returns the part of the page's context that a change of text can alter."""
    checks = []
    if not draft.empty:
        checks = approval_checks.run(tx, draft)
    return {
        "draft": draft,
        "form": form,
        "checks": checks,
        "blocked": draft.empty or any(check.level == "stop" for check in checks),
        "marks": changes_since.marks_for(tx, desk.editor.id, draft),
        "preview": previews.prepare(tx, editions.of_draft(tx, draft), form["as"], draft.fingerprint),
    }


def _page_number(draft: Draft, form: Form) -> int:
    """Returns the page that has the card which the address is `near`, or else the one that it names."""
    if near := form["near"]:
        for position, item in enumerate(draft.items):
            if item.card_id == near:
                return position // PER_PAGE + 1
    return form.number("page")


def _first_after_page(draft: Draft, number: int) -> str:
    """Returns the id of the card that the next page starts with, or "" if this page is the last."""
    position = number * PER_PAGE
    if position >= len(draft.items):
        return ""
    return draft.items[position].card_id


def _without_a_field(
    unsaved: Mapping[str, Edit] | None, draft: Draft, shown: Sequence[DraftItem]
) -> list[str]:
    """Returns the refused texts for which the page has no field, such as the note of an item that is gone."""
    if not unsaved:
        return []
    fields = {key.field for key in draft.texts if not key.card_id}
    fields |= {item.note_key.field for item in shown}
    return [edit.text for name, edit in unsaved.items() if name not in fields]


def _count(tx: Tx, query: Select[*tuple[Any, ...]]) -> int:
    return tx.scalar(select(func.count()).select_from(query.order_by(None).subquery())) or 0


def _last_page(total: int) -> int:
    return max(1, math.ceil(total / PER_PAGE))


def _within(total: int, number: int) -> int:
    return min(max(1, number), _last_page(total))


def _page_of(rows: Sequence[T], number: int) -> ListPage[T]:
    number = _within(len(rows), number)
    return ListPage(rows=rows[(number - 1) * PER_PAGE : number * PER_PAGE], number=number, total=len(rows))


def _dismissed(tx: Tx, number: int) -> ListPage[tuple[Card, CardReview]]:
    dismissals = draft_items.dismissals()
    total = _count(tx, dismissals)
    number = _within(total, number)
    rows = tx.execute(dismissals.offset((number - 1) * PER_PAGE).limit(PER_PAGE))
    return ListPage(rows=[(card, review) for card, review in rows], number=number, total=total)


def _found(tx: Tx, words: str) -> ListPage[Card] | None:
    """Returns the first listed cards that match, or None if nothing is searched for."""
    if not words.strip():
        return None
    matching = card_lookup.matching(words, tx.settings.ledger, listed_only=True)
    total = _count(tx, matching)
    return ListPage(rows=tx.scalars(matching.limit(_MOST_FOUND)).all(), number=1, total=total)


def _topics(tx: Tx, draft: Draft) -> list[str]:
    """Returns the topics to which the draft could be addressed, which are none if it has or collects news."""
    has_news = bool(draft.held) or not draft.letter
    if draft.collects or has_news:
        return []
    return list(dict.fromkeys([*draft.topics, *card_lookup.topics(tx).values()]))
