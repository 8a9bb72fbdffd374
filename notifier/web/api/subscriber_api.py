"""Subscribers. Addresses travel in bodies and never in URLs, which proxies log."""

from typing import Annotated

from fastapi import Depends
from pydantic import Field

from notifier.core.follows import Cadence
from notifier.newsletter import Newsletter
from notifier.newsletter.groups.subscriber_group import SubscriberRecord
from notifier.subscribers.reader_choices import MAX_PAUSE_DAYS
from notifier.web.api.token_access import After, Body, Id, Page, PageSize, api_router, needs, paged

router = api_router("subscribers")
Permitted = Annotated[Newsletter, Depends(needs("subscribers"))]
Requester = Annotated[Newsletter, Depends(needs("signup"))]


class Address(Body):
    email: str = Field(examples=["reader@example.org"])


class SignupRequest(Address):
    cadence: Cadence | None = None
    topics: list[str] = Field([], description="With no topic and no card, they follow everything.")
    cards: list[str] = Field([])


class Choices(Body):
    """What is left out stays as it is."""

    cadence: Cadence | None = None
    topics: list[str] | None = None
    cards: list[str] | None = None
    everything: bool = Field(
        False, description="Follow everything. Empty lists alone do not bring that about."
    )


class Pause(Body):
    days: int = Field(ge=1, le=MAX_PAUSE_DAYS)


@router.get("/topics")
def list_topics(news: Permitted) -> list[str]:
    """Lists the topics that a reader can be offered. A subscriber's own are given in lower case."""
    return news.cards.topics()


@router.post("/subscribers", status_code=202)
def request_signup(given: SignupRequest, news: Requester) -> dict[str, str]:
    """Mails a request to confirm. The answer is the same for every valid address."""
    news.subscribers.request(given.email, topics=given.topics, cards=given.cards, cadence=given.cadence or "")
    return {"status": "check your inbox"}


@router.get("/subscribers")
def list_subscribers(news: Permitted, after: After = None, limit: PageSize = 100) -> Page[SubscriberRecord]:
    """Lists subscribers, a page at a time."""
    found = news.subscribers.page(after=after or 0, limit=limit + 1)
    return paged(found, limit, lambda subscriber: subscriber.id)


@router.post("/subscribers/lookup")
def look_up(given: Address, news: Permitted) -> SubscriberRecord:
    """Finds a subscriber by address, or someone who has signed up and not yet confirmed."""
    return news.subscribers.get(given.email)


@router.post("/subscribers/erase", status_code=204)
def erase_address(given: Address, news: Permitted) -> None:
    """Erases the person with this address, even if they have not yet confirmed."""
    news.subscribers.erase(given.email)


@router.get("/subscribers/{subscriber_id}")
def get_subscriber(subscriber_id: Id, news: Permitted) -> SubscriberRecord:
    """Returns one subscriber."""
    return news.subscribers.get(subscriber_id)


@router.patch("/subscribers/{subscriber_id}")
def change_choices(subscriber_id: Id, given: Choices, news: Permitted) -> SubscriberRecord:
    """Changes what a subscriber follows, or how often they get mail. Someone who has left gets 409."""
    return news.subscribers.change(
        subscriber_id,
        topics=given.topics,
        cards=given.cards,
        everything=given.everything,
        cadence=given.cadence,
    )


@router.post("/subscribers/{subscriber_id}/pause")
def pause(subscriber_id: Id, given: Pause, news: Permitted) -> SubscriberRecord:
    """Pauses a subscriber's mail. They skip what is released in the next `days`."""
    return news.subscribers.pause(subscriber_id, given.days)


@router.post("/subscribers/{subscriber_id}/resume")
def resume(subscriber_id: Id, news: Permitted) -> SubscriberRecord:
    """Ends a pause early. It brings back nobody who has left."""
    return news.subscribers.resume(subscriber_id)


@router.post("/subscribers/{subscriber_id}/unsubscribe")
def unsubscribe(subscriber_id: Id, news: Permitted) -> SubscriberRecord:
    """Unsubscribes someone who asked you to. Only a new signup brings them back."""
    news.subscribers.unsubscribe(subscriber_id)
    return news.subscribers.get(subscriber_id)


@router.delete("/subscribers/{subscriber_id}", status_code=204)
def erase(subscriber_id: Id, news: Permitted) -> None:
    """Erases a subscriber. Only a keyed hash of the address remains."""
    news.subscribers.erase(subscriber_id)
