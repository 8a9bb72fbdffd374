"""Cards and scans."""

from typing import Annotated, Any, Literal

from fastapi import Depends
from pydantic import AfterValidator, BaseModel, Field
from sqlalchemy import select

from notifier.cards import card_lookup, card_renaming, visibility
from notifier.cards.builtin import card_editing
from notifier.cards.records import card_keys
from notifier.cards.scan import scanning
from notifier.core.card_facts import fields_only
from notifier.core.errors import NotFound
from notifier.digests.drafts.draft_items import list_without_mail
from notifier.store.models import Card
from notifier.store.write_access import writing
from notifier.web.api.token_access import Body, Page, PageSize, api_router, needs, paged
from notifier.web.request_parts import TheSite

router = api_router("cards")
Actor = Annotated[str, Depends(needs("cards"))]
Approver = Annotated[str, Depends(needs("approve"))]

_EXAMPLE = {"id": "helm-safety", "title": "HELM Safety", "status": "Solid", "topics": ["Safety"]}


class ScannedCard(BaseModel, from_attributes=True):
    id: str
    title: str
    summary: str
    url: str
    topics: list[str]
    values: Annotated[dict[str, str | None], AfterValidator(fields_only)]
    public: bool
    listed: bool
    hidden_by_editor: bool


class CardAction(Body):
    id: str
    action: Literal["hide", "unhide", "list", "undo-move"]


class Sync(Body):
    cards: list[dict[str, Any]] = Field(min_length=1, examples=[[_EXAMPLE]])
    prune: bool = False
    quiet: bool = False
    announce: bool = False
    dry_run: bool = False
    accept: bool = False
    no_default_status: bool = False


@router.get("/cards")
def list_cards(site: TheSite, _: Actor, after: str = "", limit: PageSize = 100) -> Page[ScannedCard]:
    """Cards as the latest scan saw them, hidden ones included."""
    with site.read() as tx:
        found = tx.scalars(select(Card).where(Card.id > after).order_by(Card.id).limit(limit + 1))
        return paged([ScannedCard.model_validate(card) for card in found], limit, lambda card: card.id)


@router.post("/cards")
def import_cards(sync: Sync, site: TheSite, actor: Actor) -> card_editing.Imported:
    """Put many cards into the built-in ledger, all or none, as `ledger import` does."""
    options = card_editing.ImportOptions(**sync.model_dump(exclude={"cards"}))
    return card_editing.import_records(site, actor, sync.cards, options)


@router.get("/cards/{card_id:path}")
def get_card(card_id: str, site: TheSite, _: Actor) -> ScannedCard:
    """One card as the latest scan saw it."""
    with site.read() as tx:
        card = tx.get(Card, card_id)
    if card is None:
        raise NotFound("No scan has seen such a card.", "Check its id.")
    return ScannedCard.model_validate(card)


@router.put("/cards/{card_id:path}")
def put_card(card_id: str, card: dict[str, Any], site: TheSite, actor: Actor) -> ScannedCard:
    """Add or replace one card of the built-in ledger."""
    record = card_keys.from_json({**card, "id": card_id}, "The card")
    with writing(site, actor) as tx:
        card_editing.put_card(tx, record["id"], record)
        return ScannedCard.model_validate(tx.get_one(Card, record["id"]))


@router.delete("/cards/{card_id:path}", status_code=204)
def remove_card(card_id: str, site: TheSite, actor: Actor) -> None:
    """Remove one card from the built-in ledger. Nobody is told."""
    with writing(site, actor) as tx:
        card_editing.remove_card(tx, card_id)


@router.post("/card-actions")
def act_on_card(given: CardAction, site: TheSite, actor: Approver) -> ScannedCard:
    """Hide or unhide a card of any ledger, list a new one without mail, or undo a move that a scan found."""
    with writing(site, actor) as tx:
        card_id = card_lookup.current_id(tx, given.id)
        if given.action == "list":
            list_without_mail(tx, [card_id])
        elif given.action == "undo-move":
            card_renaming.undo_move(tx, card_id)
        else:
            visibility.set_hidden(tx, card_id, hidden=given.action == "hide")
        tx.flush()
        return ScannedCard.model_validate(tx.get_one(Card, card_id, populate_existing=True))


@router.post("/scan")
def trigger_scan(site: TheSite, actor: Actor, accept: bool = False) -> scanning.Scan:
    """Scan the ledger now. With `accept`, whatever is in doubt is taken as meant."""
    return scanning.scan_on_request(site, actor, accept=accept)
