"""Cards and scans."""

from typing import Annotated, Any, Literal

from fastapi import Depends
from pydantic import Field

from notifier.cards.builtin.card_import import Imported
from notifier.cards.scan.scan_results import Scan
from notifier.newsletter import Newsletter
from notifier.newsletter.groups.card_group import ScannedCard
from notifier.web.api.token_access import Body, Page, PageSize, api_router, needs, paged

router = api_router("cards")
Permitted = Annotated[Newsletter, Depends(needs("cards"))]
Approver = Annotated[Newsletter, Depends(needs("approve"))]

_EXAMPLE = {"id": "helm-safety", "title": "HELM Safety", "status": "Solid", "topics": ["Safety"]}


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
def list_cards(news: Permitted, after: str = "", limit: PageSize = 100) -> Page[ScannedCard]:
    """Lists cards as the latest scan saw them, hidden ones included."""
    return paged(news.cards.page(after=after, limit=limit + 1), limit, lambda card: card.id)


@router.post("/cards")
def import_cards(sync: Sync, news: Permitted) -> Imported:
    """Puts many cards into the built-in ledger, all or none, as `ledger import` does."""
    return news.cards.put_all(sync.cards, **sync.model_dump(exclude={"cards"}))


@router.get("/cards/{card_id:path}")
def get_card(card_id: str, news: Permitted) -> ScannedCard:
    """Returns one card as the latest scan saw it."""
    return news.cards.get(card_id)


@router.put("/cards/{card_id:path}")
def put_card(card_id: str, card: dict[str, Any], news: Permitted) -> ScannedCard:
    """Adds or replaces one card of the built-in ledger."""
    return news.cards.put(card_id, card)


@router.delete("/cards/{card_id:path}", status_code=204)
def remove_card(card_id: str, news: Permitted) -> None:
    """Removes one card from the built-in ledger. Nobody is told."""
    news.cards.remove(card_id)


@router.post("/card-actions")
def act_on_card(given: CardAction, news: Approver) -> ScannedCard:
    """Hides or unhides a card of any ledger, lists a new one without mail, or undoes a move a scan found."""
    match given.action:
        case "hide":
            return news.cards.hide(given.id)
        case "unhide":
            return news.cards.unhide(given.id)
        case "list":
            return news.cards.list_without_mail([given.id])[0]
        case "undo-move":
            news.cards.undo_move(given.id)
            return news.cards.get(given.id)


@router.post("/scan")
def trigger_scan(news: Permitted, accept: bool = False) -> Scan:
    """Scans the ledger now. With `accept`, whatever is in doubt is taken as meant."""
    return news.scan(accept=accept, audited=True)
