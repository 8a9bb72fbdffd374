"""Subscribers. Addresses travel in bodies and never in URLs, which proxies log."""

from datetime import datetime
from typing import Annotated

from fastapi import Depends
from pydantic import BaseModel, Field

from notifier.core.errors import NotFound
from notifier.core.follows import Cadence, Follows
from notifier.store import audit
from notifier.store.models import Subscriber
from notifier.store.write_access import writing
from notifier.subscribers import consent, directory, floods, leaving
from notifier.web.api.token_access import After, Body, Id, Page, PageSize, api_router, needs, paged
from notifier.web.request_parts import TheSite

router = api_router("subscribers")
Actor = Annotated[str, Depends(needs("subscribers"))]
Requester = Annotated[str, Depends(needs("signup"))]


class Address(Body):
    email: str = Field(examples=["reader@example.org"])


class SignupRequest(Address):
    cadence: Cadence = Cadence.EACH
    topics: list[str] = Field([], description="With no topic and no card, they follow everything.")
    cards: list[str] = Field([])


class Record(BaseModel):
    id: int | None = Field(description="Null for an address that is only pending.")
    email: str
    status: str
    cadence: str
    topics: list[str]
    cards: list[str]
    paused_until: datetime | None
    consented_at: datetime | None
    consent_source: str
    consent_wording: str
    left_at: datetime | None


@router.post("/subscribers", status_code=202)
def request_signup(given: SignupRequest, site: TheSite, actor: Requester) -> dict[str, str]:
    """Mails a request to confirm. The answer is the same for every valid address."""
    with floods.request(site, actor) as tx:
        consent.request_signup(
            tx, given.email, Follows.of(given.topics, given.cards), given.cadence, "api", floods.Asker(None)
        )
        audit.record(tx, "signup requested")
    return {"status": "check your inbox"}


@router.get("/subscribers")
def list_subscribers(site: TheSite, _: Actor, after: After = None, limit: PageSize = 100) -> Page[Record]:
    with site.read() as tx:
        later = directory.matching(tx).where(Subscriber.id > (after or 0)).order_by(Subscriber.id)
        return paged(
            [_record(one) for one in tx.scalars(later.limit(limit + 1))], limit, lambda one: one.id or 0
        )


@router.post("/subscribers/lookup")
def look_up(given: Address, site: TheSite, _: Actor) -> Record:
    """Find a subscriber by address, or someone who has signed up and not yet confirmed."""
    with site.read() as tx:
        key = directory.key_of(tx, given.email)
        if subscriber := directory.find(tx, key):
            return _record(subscriber)
        for signup in consent.open_signups(tx, key):
            asked = {"email": signup.email, "follows": signup.follows, "cadence": signup.cadence}
            return _record(
                Subscriber(status=directory.PENDING, consent_source="", consent_wording="", **asked)
            )
    raise NotFound("That address is not a subscriber.", "Check its spelling.")


@router.post("/subscribers/erase", status_code=204)
def erase_address(given: Address, site: TheSite, actor: Actor) -> None:
    """Erase by address, also someone who is only pending."""
    with writing(site, actor) as tx:
        leaving.erase(tx, directory.key_of(tx, given.email))


@router.get("/subscribers/{subscriber_id}")
def get_subscriber(subscriber_id: Id, site: TheSite, _: Actor) -> Record:
    with site.read() as tx:
        return _record(directory.require(tx, subscriber_id))


@router.post("/subscribers/{subscriber_id}/unsubscribe")
def unsubscribe(subscriber_id: Id, site: TheSite, actor: Actor) -> Record:
    """Unsubscribe someone who asked you to. Only a new signup brings them back."""
    with writing(site, actor) as tx:
        subscriber = directory.require(tx, subscriber_id)
        leaving.unsubscribe(tx, subscriber.key, by_reader=False)
        return _record(subscriber)


@router.delete("/subscribers/{subscriber_id}", status_code=204)
def erase(subscriber_id: Id, site: TheSite, actor: Actor) -> None:
    """Leaves only a keyed hash of the address."""
    with writing(site, actor) as tx:
        leaving.erase(tx, directory.require(tx, subscriber_id).key)


def _record(subscriber: Subscriber) -> Record:
    follows = {"topics": sorted(subscriber.follows.topics), "cards": sorted(subscriber.follows.cards)}
    stored = {name: getattr(subscriber, name) for name in Record.model_fields.keys() - follows.keys()}
    return Record(**{**stored, **follows, "status": directory.public_status(subscriber)})
