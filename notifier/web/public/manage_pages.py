"""The manage page behind the footer link, and asking for that link."""

from collections.abc import Sequence
from dataclasses import dataclass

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
from notifier.store.models import Card, Subscriber
from notifier.store.transaction import Tx
from notifier.subscribers import directory, floods, follow_edits, reader_choices
from notifier.subscribers.follow_edits import FollowsEdit, Ticks
from notifier.web.error_pages import by_field_for_readers, status_of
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
    return _page(site, pages, key, form=Form([("q", q)]), done=done)


@router.post("/manage/{token:path}")
def manage(token: str, news: TheNewsletter, pages: ThePages, form: Posted, client: Client) -> Response:
    site = news.site
    key = _key(site, token)
    if key is None:
        return bad_link(pages, token)
    action = form["action"] or "save"
    if _is_only_a_search(action, form):
        return _page(site, pages, key, form=form)
    if action == "erase":
        return _erase(news, pages, key, token=token, is_sure=bool(form["sure"]))
    if action == "leave":
        news.visitors.leave(key)
        return pages.go(f"/unsubscribe/{site.keys.reader_token('unsubscribe', key)}")
    try:
        done = _act(news, key, action, form=form, client=client)
    except (InvalidInput, Conflict) as error:
        return _page(site, pages, key, form=form, error=error)
    if action == "enter":
        # Enter may have been pressed in the search box, so the search follows the saving.
        return pages.go(f"/manage/{token}", done=done, q=form["q"].strip())
    return pages.go(f"/manage/{token}", done=done)


def _is_only_a_search(action: str, form: Form) -> bool:
    """Returns whether there is nothing to save. Enter saves, unless it has words to find and no new tick."""
    if action == "enter" and form["q"].strip():
        return not _changed(form)
    return action == "search"


def _erase(news: Newsletter, pages: Pages, key: str, *, token: str, is_sure: bool) -> Response:
    loses_copy = _copy_is_waiting(news.site, key)
    if not is_sure:
        return pages.show("erase", token=token, loses_copy=loses_copy)
    news.visitors.erase(key)
    return pages.show("erased", loses_copy=loses_copy)


def _key(site: Site, token: str) -> str | None:
    """Returns the address key in a manage token, or None if the token is not ours or no longer valid."""
    salt = None
    if token.isascii():
        with site.read() as tx:
            subscriber = directory.find(tx, token[:KEY_LENGTH])
        if subscriber is not None:
            salt = subscriber.link_salt
    return site.keys.reader_key("manage", token, salt)


def _act(news: Newsletter, key: str, action: str, *, form: Form, client: str) -> str:
    """Does the action, and returns the key of its message in _DONE.

    Pausing and resuming also save what was changed, since their buttons are in the same form.
    """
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
    if _ticks(form, "cadence").added:
        return form["cadence"]
    return ""


def _notice(site: Site, subscriber: Subscriber, done: str) -> str:
    """Returns what to say of the last action, unless that is no longer true, as after the Back button."""
    untrue = "resume" if subscriber.paused_until else "pause"
    if done not in _DONE or done == untrue:
        return ""
    return site.words.gettext(_DONE[done])


def _copy_is_waiting(site: Site, key: str) -> bool:
    with site.read() as tx:
        return reader_choices.is_owed_a_copy(tx, key)


def _starting_point(tx: Tx, subscriber: Subscriber, form: Form) -> Form:
    """Returns the page's "was:" fields: those that were posted, or for a fresh page what is stored."""
    if "was:scope" in form:
        return form
    follows = subscriber.follows
    topics = card_lookup.topics(tx)
    scope = "everything" if follows.everything else "some"
    fields = [("was:scope", scope), ("was:cadence", subscriber.cadence)]
    fields += [("was:topic", topics[key]) for key in sorted(follows.topics & topics.keys())]
    fields += [("was:card", card_id) for card_id in card_lookup.listed_titles(tx, follows.cards)]
    unlisted = follow_edits.unlisted(tx, follows)
    if unlisted.topics or unlisted.cards:
        fields.append(("was:unlisted", "keep"))
    return Form(fields)


@dataclass(frozen=True)
class _ShownChoices:
    """How the page's boxes are ticked."""

    follows: Follows
    only_some: bool
    keep_unlisted: bool


def _shown_choices(stored: Follows, form: Form) -> _ShownChoices:
    """Returns the posted ticks, so that they survive a search or a refusal, or else the stored ones."""
    if "scope" not in form:
        return _ShownChoices(follows=stored, only_some=not stored.everything, keep_unlisted=True)
    topics = frozenset(fold(topic) for topic in form.all("topic"))
    return _ShownChoices(
        follows=Follows(topics, frozenset(form.all("card"))),
        only_some=form["scope"] == "some",
        keep_unlisted=bool(form["unlisted"]),
    )


def _search(tx: Tx, words: str) -> Sequence[Card]:
    """Returns the listed cards that match, and one more than a page shows if there are more."""
    if not words:
        return []
    matching = card_lookup.matching(words, tx.settings.ledger, listed_only=True)
    return tx.scalars(matching.limit(_RESULTS + 1)).all()


def _page(
    site: Site,
    pages: Pages,
    key: str,
    *,
    form: Form,
    done: str = "",
    error: InvalidInput | Conflict | None = None,
) -> Response:
    with site.read() as tx:
        subscriber = directory.find(tx, key)
        if subscriber is None:
            return pages.show("erased", loses_copy=False)
        shown = _shown_choices(subscriber.follows, form)
        words = form["q"].strip()
        found = _search(tx, words)
        unlisted = follow_edits.unlisted(tx, subscriber.follows)
        return pages.show(
            "manage",
            status_of(error),
            token=site.keys.reader_token("manage", key, subscriber.link_salt),
            leave_token=site.keys.reader_token("unsubscribe", key),
            address=addresses.mask(subscriber.email),
            subscriber=subscriber,
            subscribed=subscriber.status in SUBSCRIBED,
            may_copy=subscriber.status in DataMail.recipients,
            some=bool(words) or shown.only_some,
            cadence=form["cadence"] or subscriber.cadence,
            topics=card_lookup.topics(tx),
            ticked=shown.follows,
            was=_starting_point(tx, subscriber, form),
            followed=card_lookup.listed_titles(tx, shown.follows.cards),
            words=words,
            found=found[:_RESULTS],
            more_found=len(found) > _RESULTS,
            unlisted=len(unlisted.topics) + len(unlisted.cards),
            keep_unlisted=shown.keep_unlisted,
            notice=_notice(site, subscriber, done),
            errors=by_field_for_readers(error, site.words),
        )
