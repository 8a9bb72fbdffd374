"""Cards: search, history, and for the built-in ledger a form."""

import re
from contextlib import suppress

from starlette.responses import Response

from notifier.common.errors import Conflict, InvalidInput, NotFound, NotifierError
from notifier.common.text import one_line, slug, web_url
from notifier.digests import published
from notifier.domain.cards import Detail
from notifier.domain.follows import MAX_NAME, is_card_id
from notifier.domain.links import card_route
from notifier.ledger import catalogue, editing, scan
from notifier.ledger.rows import as_text
from notifier.ledger.sources import builtin
from notifier.site import Tx
from notifier.store import audit
from notifier.store.models import Card
from notifier.web.desk.access import Desk, DeskForm, TheDesk, desk_router, page_of
from notifier.web.requests import Form

router = desk_router()

_TEXTS = ("title", "summary", "url", "topics")


@router.get("/cards")
def all_cards(desk: TheDesk, q: str = "", page: str = "") -> Response:
    with desk.site.read() as tx:
        return desk.show("cards", words=q, page=page_of(tx, catalogue.matching(q, public_only=False), page))


@router.post("/scan")
def scan_now(desk: TheDesk) -> Response:
    # A failed scan is recorded as a problem, which the next page shows.
    with suppress(NotifierError):
        scan.scan_on_request(desk.site, desk.editor.email)
    return desk.go("/")


@router.get("/new-card")
def new_card_page(desk: TheDesk) -> Response:
    with desk.site.read() as tx:
        builtin.require(tx)
    return desk.show("new_card", form=Form(), stored={})


@router.post("/new-card")
def add_card(desk: TheDesk, form: DeskForm) -> Response:
    card_id = one_line(form["id"]) or slug(form["title"])
    try:
        with desk.write() as tx:
            tx.lock_editorial()
            record = _edited(tx, {"id": card_id}, form)
            if not is_card_id(card_id):
                raise InvalidInput("The id is too long.", f"Keep it to {MAX_NAME} characters.", "id")
            if builtin.get(tx, card_id):
                raise InvalidInput(
                    f'There is a card with the id "{card_id}" already.', "Choose another.", "id"
                )
            editing.put_card(tx, card_id, record)
    except NotifierError as error:
        return desk.show("new_card", error, form=form, stored={})
    return _after_saving(desk, card_id)


@router.get("/cards/{card_id:path}")
def one_card(card_id: str, desk: TheDesk, done: str = "") -> Response:
    return _page(desk, card_id, Form(), notice="Saved. That adds no news to the draft." if done else "")


@router.post("/cards/{card_id:path}")
def edit_card(card_id: str, desk: TheDesk, form: DeskForm) -> Response:
    try:
        with desk.write() as tx:
            tx.lock_editorial()
            stored = builtin.get(tx, card_id)
            if stored is None:
                raise NotFound("The built-in ledger has no such card.", "Check its id.")
            editing.put_card(tx, card_id, _edited(tx, stored, form))
    except NotifierError as error:
        return _page(desk, card_id, form, error)
    return _after_saving(desk, card_id)


def _edited(tx: Tx, stored: dict[str, object], form: Form) -> dict[str, object]:
    """Only the fields that the editor changed are written, and not over someone else's change."""
    watch, record = tx.settings.ledger.watch, dict(stored)
    for name in (*_TEXTS, *watch):
        typed, was, now = one_line(form[name]), one_line(form[f"was:{name}"]), as_text(stored.get(name))
        if name not in form or typed in (was, now):
            continue
        if was != now:
            raise Conflict(f'Someone changed the {name} to "{now}" meanwhile.', "Save again to replace that.")
        record[name] = (
            [topic for topic in re.split(r"\s*,\s*", typed) if topic] if name == "topics" else typed
        )
    for name in ("title", watch[0]):
        if not record.get(name):
            raise InvalidInput(f"A card needs a {tx.settings.ledger.label(name)}.", "Fill it in.", name)
    if record.get("url") and record["url"] != stored.get("url") and not web_url(str(record["url"])):
        raise InvalidInput("That is not a link.", "Write all of it, starting with https://.", "url")
    # A reason belongs to one change, so the next does not inherit it.
    if form["reason"].strip() or any(record.get(name) != stored.get(name) for name in watch):
        record["reason"] = one_line(form["reason"])
    return dict.fromkeys(watch, "") | record


def _after_saving(desk: Desk, card_id: str) -> Response:
    with desk.site.read() as tx:
        in_draft = tx.get_one(Card, card_id).news_since is not None
    return desk.go("/draft", done="card") if in_draft else desk.go(card_route(card_id), done="save")


def _page(
    desk: Desk, card_id: str, form: Form, error: NotifierError | None = None, notice: str = ""
) -> Response:
    with desk.site.read() as tx:
        card = tx.get(Card, card_id)
        if card is None:
            raise NotFound("No scan has seen such a card.", "Check its id.")
        stored = builtin.get(tx, card_id) if tx.settings.ledger.builtin else None
        return desk.show(
            "card",
            error,
            notice=notice,
            card=card,
            detail=Detail.load(card.detail),
            stored=stored and {name: as_text(value) for name, value in stored.items()},
            form=form,
            events=audit.history(tx, f"card {card_id}"),
            digests=published.digests_about(tx, card_id),
        )
