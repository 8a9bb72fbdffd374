"""The manage page behind the footer link, and asking for that link."""

from fastapi import APIRouter
from starlette.responses import Response

from notifier.cards import card_lookup
from notifier.core import addresses
from notifier.core.errors import Conflict, InvalidInput
from notifier.core.follows import EVERYTHING, Cadence, Follows
from notifier.core.links import KEY_LENGTH
from notifier.core.states import SUBSCRIBED
from notifier.core.text import fold, translatable
from notifier.mail.mail_kinds import DataMail
from notifier.site import Site
from notifier.store.audit import READER
from notifier.store.models import Subscriber
from notifier.store.transaction import Tx
from notifier.store.write_access import writing
from notifier.subscribers import directory, floods, leaving, reader_choices, spool
from notifier.web.error_pages import status_of
from notifier.web.pages import Pages, ThePages
from notifier.web.public import second_step
from notifier.web.public.signup_pages import HONEYPOT, MOST_TOPICS
from notifier.web.public.unsubscribe_pages import bad_link
from notifier.web.request_parts import Client, Form, Posted, TheSite
from notifier.web.shared_forms import ticks

router = APIRouter()

_RESULTS = 20
_DONE = {
    "save": translatable("Your choices are saved."),
    "pause": translatable("Your mail is paused."),
    "resume": translatable("Your mail is back on."),
    "copy": translatable("A copy of your data is on its way."),
    "copy-later": translatable(
        "Your copy has to wait its turn: we mail one every 15 minutes, and three a day."
    ),
}


@router.get("/manage")
def ask_page(pages: ThePages) -> Response:
    return pages.show("ask_link", form=Form(), asked=False)


@router.post("/manage")
def ask(site: TheSite, pages: ThePages, form: Posted, client: Client) -> Response:
    """Mails the manage link. The answer is the same whether or not the address is subscribed."""
    try:
        key = site.keys.address_key(addresses.parse(form["email"]))
    except InvalidInput as error:
        return pages.show("ask_link", 422, form=form, asked=False, errors={"email": site.words.error(error)})
    try:
        if not form[HONEYPOT]:
            with floods.request(site, READER) as tx:
                reader_choices.request_link(tx, key, second_step.asker(site, form, client))
    except floods.SecondStepNeeded:
        return second_step.page(site, pages, "/manage", form)
    return pages.show("ask_link", form=Form(), asked=True)


@router.get("/manage/{token:path}")
def manage_page(token: str, site: TheSite, pages: ThePages, done: str = "", q: str = "") -> Response:
    key = _key(site, token)
    if key is None:
        return bad_link(pages, token)
    return _page(
        site, pages, key, Form([("q", q)]), notice=site.words.gettext(_DONE[done]) if done in _DONE else ""
    )


@router.post("/manage/{token:path}")
def manage(token: str, site: TheSite, pages: ThePages, form: Posted, client: Client) -> Response:
    key = _key(site, token)
    if key is None:
        return bad_link(pages, token)
    action = form["action"] or "save"
    if action == "search" or (action == "enter" and form["q"].strip() and not _changed(form)):
        return _page(site, pages, key, form)
    if action == "erase" and not form["sure"]:
        return pages.show("erase", token=token)
    if action == "leave":
        spool.unsubscribe(site, key)
        return pages.go(f"/unsubscribe/{site.keys.reader_token('unsubscribe', key)}")
    try:
        with writing(site, READER) as tx:
            done = _act(tx, key, action, form, client)
    except (InvalidInput, Conflict) as error:
        return _page(site, pages, key, form, error=error)
    if action == "erase":
        return pages.show("erased")
    return pages.go(f"/manage/{token}", done=done, q=form["q"].strip() * (action == "enter"))


def _key(site: Site, token: str) -> str | None:
    with site.read() as tx:
        subscriber = directory.find(tx, token[:KEY_LENGTH]) if token.isascii() else None
    return site.keys.reader_key("manage", token, subscriber.link_salt if subscriber else None)


def _act(tx: Tx, key: str, action: str, form: Form, client: str) -> str:
    """Returns a key of _DONE. Whichever button of the settings is pressed, what was changed is saved."""
    match action:
        case "save" | "enter":
            _save(tx, key, form)
            return "save"
        case "pause":
            _save(tx, key, form)
            reader_choices.pause(tx, key, form.number("days"))
        case "resume":
            _save(tx, key, form)
            reader_choices.resume(tx, key)
        case "erase":
            leaving.erase(tx, key)
        case "copy":
            due_at = reader_choices.request_copy(tx, key, client)
            if due_at is None:
                raise Conflict(
                    translatable("We do not mail this address any more."),
                    translatable("Write to us for a copy."),
                )
            return "copy-later" if due_at > tx.now else "copy"
        case _:
            raise InvalidInput("That is not something this page can do.", "Use one of its buttons.")
    return action


def _changed(form: Form) -> bool:
    return any(any(ticks(form, name)) for name in ("cadence", "topic", "card", "unlisted"))


def _save(tx: Tx, key: str, form: Form) -> None:
    subscriber = reader_choices.subscribed(tx, key)
    follows = _chosen(tx, subscriber.follows, form)
    cadence = Cadence.parse(form["cadence"]) if ticks(form, "cadence")[0] - {""} else subscriber.cadence
    if (follows, cadence) != (subscriber.follows, subscriber.cadence):
        reader_choices.choose(tx, key, follows, cadence)


def _starting_point(tx: Tx, subscriber: Subscriber) -> Form:
    """The "was:" fields of a fresh page."""
    follows, topics = subscriber.follows, card_lookup.topics(tx)
    return Form(
        [
            ("was:scope", "everything" if follows.everything else "some"),
            ("was:cadence", subscriber.cadence),
            *(("was:topic", topics[name]) for name in sorted(follows.topics & topics.keys())),
            *(("was:card", card_id) for card_id in card_lookup.listed_titles(tx, follows.cards)),
            *[("was:unlisted", "keep")] * (not _unlisted(tx, follows).everything),
        ]
    )


def _unlisted(tx: Tx, follows: Follows) -> Follows:
    """The follows that are not public now. The page may not name them, so it keeps or drops them as one."""
    public = card_lookup.listed_titles(tx, follows.cards)
    return Follows(follows.topics.difference(card_lookup.topics(tx)), follows.cards.difference(public))


def _chosen(tx: Tx, stored: Follows, form: Form) -> Follows:
    """The stored follows with the user's changes. A form without "was:" fields replaces them."""
    if form["scope"] == "everything":
        return stored if form["was:scope"] == "everything" else EVERYTHING
    topics, cards = ticks(form, "topic"), ticks(form, "card")
    unlisted_dropped = bool(ticks(form, "unlisted")[1])
    if not (any(topics) or any(cards) or unlisted_dropped or form["scope"] != form["was:scope"]):
        return stored
    if "was:scope" in form and not stored.everything:
        dropped = _unlisted(tx, stored) if unlisted_dropped else EVERYTHING
        kept = Follows(
            stored.topics - set(map(fold, topics[1])) - dropped.topics,
            stored.cards - cards[1] - dropped.cards,
        )
        follows = Follows.of([*topics[0], *kept.topics], [*cards[0], *kept.cards])
    else:
        kept = _unlisted(tx, stored) if form["unlisted"] else EVERYTHING
        follows = Follows.of([*form.all("topic"), *kept.topics], [*form.all("card"), *kept.cards])
    if form["scope"] == "some" and follows.everything:
        raise InvalidInput(
            translatable("Nothing is ticked."),
            translatable("Tick what you want to follow, or choose everything."),
            "follows",
        )
    return follows


def _page(
    site: Site,
    pages: Pages,
    key: str,
    form: Form,
    notice: str = "",
    error: InvalidInput | Conflict | None = None,
) -> Response:
    with site.read() as tx:
        subscriber = directory.find(tx, key)
        if subscriber is None:
            return pages.show("erased")
        # What was ticked but not yet saved survives a search or a refusal.
        typed, stored, words = "scope" in form, subscriber.follows, form["q"].strip()
        ticked = (
            Follows(frozenset(map(fold, form.all("topic"))), frozenset(form.all("card"))) if typed else stored
        )
        followed = card_lookup.listed_titles(tx, ticked.cards)
        found = (
            tx.scalars(card_lookup.matching(words, listed_only=True).limit(_RESULTS + 1)).all()
            if words
            else []
        )
        topics = card_lookup.topics(tx)
        shown = {
            *list(topics)[:MOST_TOPICS],
            *ticked.topics,
            *(name for name in topics if words and fold(words) in name),
        }
        unlisted = _unlisted(tx, stored)
        return pages.show(
            "manage",
            status_of(error) if error else 200,
            token=site.keys.reader_token("manage", key, subscriber.link_salt),
            leave_token=site.keys.reader_token("unsubscribe", key),
            address=addresses.mask(subscriber.email),
            subscriber=subscriber,
            subscribed=subscriber.status in SUBSCRIBED,
            may_copy=subscriber.status in DataMail.recipients,
            some=bool(words) or (form["scope"] == "some" if typed else not stored.everything),
            cadence=form["cadence"] or subscriber.cadence,
            topics={name: label for name, label in topics.items() if name in shown},
            ticked=ticked,
            was=form if "was:scope" in form else _starting_point(tx, subscriber),
            followed=followed,
            words=words,
            found=found[:_RESULTS],
            more_found=len(found) > _RESULTS,
            unlisted=len(unlisted.topics) + len(unlisted.cards),
            keep_unlisted=bool(form["unlisted"]) or not typed,
            notice=notice,
            errors={getattr(error, "field", ""): site.words.error(error)} if error else {},
        )
