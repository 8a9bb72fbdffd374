"""The manage page behind the footer link, and asking for that link."""

from fastapi import APIRouter
from starlette.responses import Response

from notifier.cards import card_lookup
from notifier.core import addresses
from notifier.core.errors import Conflict, InvalidInput
from notifier.core.follows import Follows
from notifier.core.links import KEY_LENGTH
from notifier.core.states import SUBSCRIBED
from notifier.core.text import fold, translatable
from notifier.mail.mail_kinds import DataMail
from notifier.newsletter import Newsletter
from notifier.site import Site
from notifier.store.models import Subscriber
from notifier.store.transaction import Tx
from notifier.subscribers import directory, floods, follow_edits, reader_choices
from notifier.subscribers.follow_edits import FollowsEdit, Ticks
from notifier.web.error_pages import status_of
from notifier.web.pages import Pages, ThePages
from notifier.web.public import second_step
from notifier.web.public.signup_pages import HONEYPOT
from notifier.web.public.unsubscribe_pages import bad_link
from notifier.web.request_parts import Client, Form, Posted, TheNewsletter, TheSite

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
def ask(news: TheNewsletter, pages: ThePages, form: Posted, client: Client) -> Response:
    """Mails the manage link. The answer is the same whether or not the address is subscribed."""
    site = news.site
    try:
        key = site.keys.address_key(addresses.parse(form["email"]))
    except InvalidInput as error:
        return pages.show("ask_link", 422, form=form, asked=False, errors={"email": site.words.error(error)})
    try:
        if not form[HONEYPOT]:
            news.visitors.request_link(key, second_step.asker(site, form, client))
    except floods.SecondStepNeeded:
        return second_step.page(site, pages, "/manage", form)
    return pages.show("ask_link", form=Form(), asked=True)


@router.get("/manage/{token:path}")
def manage_page(token: str, site: TheSite, pages: ThePages, done: str = "", q: str = "") -> Response:
    key = _key(site, token)
    if key is None:
        return bad_link(pages, token)
    return _page(site, pages, key, Form([("q", q)]), done=done)


@router.post("/manage/{token:path}")
def manage(token: str, news: TheNewsletter, pages: ThePages, form: Posted, client: Client) -> Response:
    site = news.site
    key = _key(site, token)
    if key is None:
        return bad_link(pages, token)
    action = form["action"] or "save"
    if action == "search" or (action == "enter" and form["q"].strip() and not _changed(form)):
        return _page(site, pages, key, form)
    if action == "erase":
        return _erase(news, pages, key, token, is_sure=bool(form["sure"]))
    if action == "leave":
        news.visitors.leave(key)
        return pages.go(f"/unsubscribe/{site.keys.reader_token('unsubscribe', key)}")
    try:
        done = _act(news, key, action, form, client)
    except (InvalidInput, Conflict) as error:
        return _page(site, pages, key, form, error=error)
    return pages.go(f"/manage/{token}", done=done, q=form["q"].strip() * (action == "enter"))


def _erase(news: Newsletter, pages: Pages, key: str, token: str, *, is_sure: bool) -> Response:
    loses_copy = _copy_is_waiting(news.site, key)
    if not is_sure:
        return pages.show("erase", token=token, loses_copy=loses_copy)
    news.visitors.erase(key)
    return pages.show("erased", loses_copy=loses_copy)


def _key(site: Site, token: str) -> str | None:
    with site.read() as tx:
        subscriber = directory.find(tx, token[:KEY_LENGTH]) if token.isascii() else None
    return site.keys.reader_key("manage", token, subscriber.link_salt if subscriber else None)


def _act(news: Newsletter, key: str, action: str, form: Form, client: str) -> str:
    """Returns a key of _DONE. Whichever button of the settings is pressed, what was changed is saved."""
    match action:
        case "save" | "enter":
            news.visitors.choose(key, _follows(form), _cadence(form))
            return "save"
        case "pause":
            news.visitors.choose(key, _follows(form), _cadence(form), pause_days=form.number("days"))
        case "resume":
            news.visitors.choose(key, _follows(form), _cadence(form), resume=True)
        case "copy":
            goes_at_once = news.visitors.request_copy(key, client)
            return "copy" if goes_at_once else "copy-later"
        case _:
            raise InvalidInput("That is not something this page can do.", "Use one of its buttons.")
    return action


def _ticks(form: Form, name: str) -> Ticks:
    return Ticks(now=frozenset(form.all(name)), before=frozenset(form.all(f"was:{name}")))


def _changed(form: Form) -> bool:
    return any(_ticks(form, name).changed for name in ("cadence", "topic", "card", "unlisted"))


def _follows(form: Form) -> FollowsEdit:
    return FollowsEdit(
        scope=form["scope"],
        scope_before=form["was:scope"] or None,
        topics=_ticks(form, "topic"),
        cards=_ticks(form, "card"),
        unlisted=_ticks(form, "unlisted"),
    )


def _cadence(form: Form) -> str:
    """Returns the cadence that the reader has chosen on this page, or "" if they left it alone."""
    return form["cadence"] if _ticks(form, "cadence").added else ""


def _notice(site: Site, subscriber: Subscriber, done: str) -> str:
    """Returns what to say of the last action, unless that is no longer true, as after the Back button."""
    untrue = "resume" if subscriber.paused_until else "pause"
    if done not in _DONE or done == untrue:
        return ""
    return site.words.gettext(_DONE[done])


def _copy_is_waiting(site: Site, key: str) -> bool:
    with site.read() as tx:
        return reader_choices.is_owed_a_copy(tx, key)


def _starting_point(tx: Tx, subscriber: Subscriber) -> Form:
    """The "was:" fields of a fresh page."""
    follows, topics = subscriber.follows, card_lookup.topics(tx)
    return Form(
        [
            ("was:scope", "everything" if follows.everything else "some"),
            ("was:cadence", subscriber.cadence),
            *(("was:topic", topics[name]) for name in sorted(follows.topics & topics.keys())),
            *(("was:card", card_id) for card_id in card_lookup.listed_titles(tx, follows.cards)),
            *[("was:unlisted", "keep")] * (not follow_edits.unlisted(tx, follows).everything),
        ]
    )


def _page(
    site: Site,
    pages: Pages,
    key: str,
    form: Form,
    done: str = "",
    error: InvalidInput | Conflict | None = None,
) -> Response:
    with site.read() as tx:
        subscriber = directory.find(tx, key)
        if subscriber is None:
            return pages.show("erased", loses_copy=False)
        # What was ticked but not yet saved survives a search or a refusal.
        typed, stored, words = "scope" in form, subscriber.follows, form["q"].strip()
        ticked = (
            Follows(frozenset(map(fold, form.all("topic"))), frozenset(form.all("card"))) if typed else stored
        )
        followed = card_lookup.listed_titles(tx, ticked.cards)
        found = (
            tx.scalars(
                card_lookup.matching(words, tx.settings.ledger, listed_only=True).limit(_RESULTS + 1)
            ).all()
            if words
            else []
        )
        topics = card_lookup.topics(tx)
        unlisted = follow_edits.unlisted(tx, stored)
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
            topics=topics,
            ticked=ticked,
            was=form if "was:scope" in form else _starting_point(tx, subscriber),
            followed=followed,
            words=words,
            found=found[:_RESULTS],
            more_found=len(found) > _RESULTS,
            unlisted=len(unlisted.topics) + len(unlisted.cards),
            keep_unlisted=bool(form["unlisted"]) or not typed,
            notice=_notice(site, subscriber, done),
            errors={getattr(error, "field", ""): site.words.error(error)} if error else {},
        )
