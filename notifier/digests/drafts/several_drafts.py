"""Starting a draft beside the collecting one, addressing a letter, and discarding a draft."""

from collections.abc import Iterable

from sqlalchemy import exists, select, update

from notifier.cards import card_lookup, mentions, news_places
from notifier.core.errors import Conflict, InvalidInput
from notifier.core.states import ProblemKind
from notifier.core.text import fold, listing, one_line, suggestion
from notifier.digests import lifecycle
from notifier.digests.drafts import changes_since, review_requests
from notifier.digests.drafts import draft as drafts
from notifier.digests.lifecycle import Action
from notifier.store import audit, problems
from notifier.store.models import Card, CardReview, Digest
from notifier.store.transaction import Tx


def start(tx: Tx, topics: Iterable[str] = ()) -> Digest:
    """Adds an empty draft in which no news lands. With topics it is a letter to their readers."""
    tx.lock_editorial()
    digest = Digest(collects=False, topics=_known_topics(tx, topics), edited_at=tx.now)
    tx.add(digest)
    tx.flush()
    audit.record(tx, "draft started", digest, listing(digest.topics))
    return digest


def address(tx: Tx, topics: Iterable[str], draft_id: int | None) -> None:
    """Has a letter go to the readers of these topics, or with none to all.

    Raises Conflict if topics are given for a draft that collects or has news.
    """
    tx.lock_editorial()
    digest = drafts.row(tx, draft_id)
    known = _known_topics(tx, topics, also=digest.topics)
    if known == digest.topics:
        return
    if known:
        _require_a_letter(tx, digest)
        # News that has gone for now would otherwise come back to it.
        _free_news(tx, digest)
    digest.topics = known
    digest.edited_at = tx.now
    audit.record(tx, "draft addressed", digest, listing(known) or "everyone")


def discard(tx: Tx, digest_id: int) -> list[str]:
    """Puts a draft away with its text, and gives its news to the collecting one. Returns those cards' ids."""
    digest = lifecycle.claim(tx, digest_id, Action.DISCARD)
    returned = list(tx.scalars(select(Card.id).where(news_places.in_draft(digest))))
    lifecycle.move(digest, Action.DISCARD)
    if digest.collects:
        digest.collects = False
        start_collecting(tx)
    _free_news(tx, digest)
    changes_since.forget(tx, digest)
    review_requests.close(tx, digest)
    problems.clear(tx, ProblemKind.SENT_BACK, digest.id)
    audit.record(tx, "draft discarded", digest)
    return returned


def restore(tx: Tx, digest_id: int) -> None:
    """Makes a discarded draft a draft again, with its text but without its news."""
    digest = lifecycle.claim(tx, digest_id, Action.RESTORE)
    lifecycle.move(digest, Action.RESTORE)
    audit.record(tx, "draft restored", digest)


def start_collecting(tx: Tx) -> Digest:
    """Adds the next collecting draft, once the last has stopped being one."""
    tx.flush()
    digest = Digest(collects=True)
    tx.add(digest)
    tx.flush()
    return digest


def _require_a_letter(tx: Tx, digest: Digest) -> None:
    has_news = select(exists().where(news_places.in_draft(digest)))
    if digest.collects or tx.scalar(has_news):
        raise Conflict(
            "Only a letter can go to some topics, since news must reach all who follow its card.",
            "Start another draft for the letter, or move the news out of this one.",
        )


def _free_news(tx: Tx, digest: Digest) -> None:
    """Gives a draft's news, held or not, to the collecting draft, with its notes."""
    its = update(CardReview).where(CardReview.draft_id == digest.id)
    tx.affected(its.values(draft_id=None, held=False, position=None, section_id=None))
    mentions.move_notes_with_their_news(tx, also_from=digest)


def _known_topics(tx: Tx, topics: Iterable[str], also: Iterable[str] = ()) -> list[str]:
    """Returns the topics as cards write them. Raises InvalidInput for one that no listed card has."""
    known = {fold(topic): topic for topic in also} | card_lookup.topics(tx)
    wanted = {fold(one_line(topic)): topic for topic in topics}
    for name, typed in wanted.items():
        if name not in known:
            fix = "Check its spelling." + suggestion(typed, list(known.values()))
            raise InvalidInput(f'No card on the pages has the topic "{typed}".', fix, "topics")
    return [known[name] for name in sorted(wanted)]
