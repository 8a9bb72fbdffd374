"""Cards: search, history, and for the built-in ledger a form."""

from sqlalchemy import select
from starlette.responses import Response

from notifier.cards import card_lookup, news_places
from notifier.cards.records.card_parts import as_text
from notifier.cards.scan import card_moves
from notifier.core.errors import DatabaseFailed, NotFound, NotifierError
from notifier.core.links import card_route
from notifier.core.text_edits import Edit
from notifier.digests.content import published
from notifier.store import audit
from notifier.store.models import Card
from notifier.web.desk.desk_access import Desk, DeskForm, TheDesk, desk_router, page_of
from notifier.web.request_parts import Form
from notifier.web.shared_forms import Unsaved, changed_texts, edit_in

router = desk_router()

_TEXTS = ("title", "summary", "url", "topics")
_MOST_MOVES = 20
_DONE = {
    "save": "Saved. That adds no news to the draft.",
    "hide": "It is hidden.",
    "unhide": "The ledger decides again whether it is public.",
    "list": "It is on the pages, and nobody is mailed.",
    "remove": "It is deleted from the ledger. Nobody is told.",
    "undo-move": "They are two cards again.",
}


@router.get("/cards")
def all_cards(desk: TheDesk, q: str = "", page: str = "") -> Response:
    with desk.site.read() as tx:
        found = page_of(tx, card_lookup.matching(q, tx.settings.ledger, listed_only=False), page)
        if q or page:
            return desk.show("cards", words=q, page=found, moves=[])
        moved = tx.scalars(card_moves.undoable().limit(_MOST_MOVES)).all()
        return desk.show("cards", words=q, page=found, moves=moved)


@router.post("/scan")
def scan_now(desk: TheDesk, form: DeskForm) -> Response:
    try:
        desk.news.scan(accept=bool(form["accept"]), audited=True)
    except DatabaseFailed:
        raise
    except NotifierError:
        pass  # the scan has recorded it as a problem, which the next page shows
    return desk.go("/")


@router.get("/new-card")
def new_card_page(desk: TheDesk) -> Response:
    desk.news.cards.require_editable()
    return desk.show("new_card", form=Form(), stored={})


@router.post("/new-card")
def add_card(desk: TheDesk, form: DeskForm) -> Response:
    edits = _edits(desk, form)
    try:
        card_id = desk.news.cards.add_typed(form["id"], edits, form["reason"])
    except NotifierError as error:
        unsaved = Unsaved({**edits, "reason": Edit(form["reason"], "")})
        return desk.show("new_card", error, form=form, stored={}, unsaved=unsaved)
    return _after_saving(desk, card_id)


@router.post("/card-actions")
def act_on_card(desk: TheDesk, form: DeskForm) -> Response:
    card_id, action = form["card"], form["action"]
    try:
        match action:
            case "hide":
                card_id = desk.news.cards.hide(card_id).id
            case "unhide":
                card_id = desk.news.cards.unhide(card_id).id
            case "list":
                desk.news.cards.list_dismissed(card_id)
            case "undo-move":
                desk.news.cards.undo_move(card_id)
            case "remove":
                desk.news.cards.remove(card_id)
    except NotifierError as error:
        return _page(desk, card_id, Form(), error=error)
    return desk.go(card_route(card_id), done=action)


@router.get("/cards/{card_id:path}")
def one_card(card_id: str, desk: TheDesk, done: str = "") -> Response:
    return _page(desk, card_id, Form(), notice=_DONE.get(done, ""))


@router.post("/cards/{card_id:path}")
def edit_card(card_id: str, desk: TheDesk, form: DeskForm) -> Response:
    try:
        desk.news.cards.edit_typed(card_id, _edits(desk, form), form["reason"])
    except NotifierError as error:
        return _page(desk, card_id, form, error=error)
    return _after_saving(desk, card_id)


def _edits(desk: Desk, form: Form) -> dict[str, Edit]:
    names = (*_TEXTS, *desk.site.settings.ledger.watch)
    return {name: edit_in(form, name) for name in names if name in form}


def _after_saving(desk: Desk, card_id: str) -> Response:
    """Redirects to the draft that has the card's news, or to the card's page if it has none."""
    with desk.site.read() as tx:
        has_news = select(news_places.draft_of(Card.id)).where(
            Card.id == card_id, Card.news_since.is_not(None)
        )
        draft_id = tx.scalar(has_news.select_from(Card))
    if draft_id is None:
        return desk.go(card_route(card_id), done="save")
    return desk.go(f"/drafts/{draft_id}", done="card", near=card_id)


def _page(
    desk: Desk, card_id: str, form: Form, *, error: NotifierError | None = None, notice: str = ""
) -> Response:
    with desk.site.read() as tx:
        card_id = card_lookup.current_id(tx, card_id)
        card = tx.get(Card, card_id)
        if card is None:
            raise NotFound("No scan has seen such a card.", "Check its id.")
        stored = desk.news.cards.editable(card_id)
        if stored is not None:
            stored = {name: as_text(value) for name, value in stored.items()}
        columns = card_lookup.evidence_columns(tx)
        flawed = []
        for row in card.detail.evidence:
            if gaps := row.gaps(columns):
                flawed.append((row, gaps))
        return desk.show(
            "card",
            error,
            notice=notice,
            card=card,
            move=card_moves.last_undoable(tx, card_id),
            detail=card.detail,
            flawed=flawed,
            stored=stored,
            form=form,
            unsaved=Unsaved(changed_texts(form), error),
            events=audit.history(tx, card_id),
            digests=published.digests_about(tx, card_id),
        )
