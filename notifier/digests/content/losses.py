"""Tells the editors when a released digest loses an item or a text, and finds mail that must pause."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import aliased

from notifier.cards import mentions
from notifier.cards.mentions import Concern
from notifier.core.editor_texts import Part
from notifier.core.states import ProblemKind
from notifier.core.text import listing
from notifier.digests import lifecycle
from notifier.digests.content import approved_texts
from notifier.store import problems
from notifier.store.models import Card, Digest, EditorText, Mention
from notifier.store.transaction import Tx

# The digest's page on the desk goes on saying it, so no reminder is needed.
_TOLD_FOR = timedelta(days=2)
_MOST_EXPLAINED = 5
_MOST_WATCHED = 100

_OWN_CARD, _WITHDRAWAL = aliased(Card), aliased(EditorText)
_ON_A_HIDDEN_CARD = exists().where(_OWN_CARD.id == EditorText.card_id, ~_OWN_CARD.public)
_ON_A_WITHDRAWN_ITEM = exists().where(
    _WITHDRAWAL.digest_id == EditorText.digest_id,
    _WITHDRAWAL.card_id == EditorText.card_id,
    _WITHDRAWAL.part == Part.WITHDRAWAL,
    EditorText.part != Part.WITHDRAWAL,
)
# What stands on an item that is gone itself has left with it, and is no further loss.
_IS_UNTOLD = ~Mention.told & ~_ON_A_HIDDEN_CARD & ~_ON_A_WITHDRAWN_ITEM


def must_pause(tx: Tx, digest: Digest) -> bool:
    """Returns whether the digest's unsent mail has lost a text, and no editor has heard of that yet."""
    return _would_change_mail(digest, _untold(tx, EditorText.digest_id == digest.id))


def take_notice(tx: Tx) -> dict[int, str]:
    """Reports the new losses as one problem, and returns why digests must pause instead, by their ids."""
    released = select(Digest.id).where(Digest.release.is_not(None))
    by_digest = defaultdict(list)
    for concern in _untold(tx, EditorText.digest_id.in_(released)):
        by_digest[concern.digest_id].append(concern)
    to_pause = {}
    to_tell = []
    for digest_id, its in by_digest.items():
        digest = lifecycle.require(tx, digest_id)
        mentions.mark_told(tx, its)
        if _would_change_mail(digest, its):
            in_mail = [one for one in its if not one.on_the_web]
            to_pause[digest_id] = " ".join(approved_texts.explain(tx, in_mail))
        else:
            to_tell.append(digest)
    _tell(tx, to_tell)
    _end_old_problems(tx)
    return to_pause


def _untold(tx: Tx, which: ColumnElement[bool]) -> list[Concern]:
    """Returns the concerns that no editor has heard of, but none about a card that is only in doubt."""
    found = mentions.concerns(tx, which & _IS_UNTOLD)
    return [one for one in found if not one.in_doubt]


def _would_change_mail(digest: Digest, concerns: Sequence[Concern]) -> bool:
    """Returns whether the digest can still be paused, and a text in its mail names a card that is gone."""
    if digest.state not in lifecycle.TRANSITIONS[lifecycle.Action.PAUSE]:
        return False
    return any(one.named and not one.on_the_web for one in concerns)


def _tell(tx: Tx, digests: Sequence[Digest]) -> None:
    """Reports one problem, whose `about` lists the ids of these digests."""
    explained = {
        one.id: approved_texts.explain(tx, approved_texts.concerns_on_the_web(tx, one)) for one in digests
    }
    ids = [digest_id for digest_id in sorted(explained, reverse=True) if explained[digest_id]]
    if not ids:
        return
    lines = [f"Digest {digest_id}: {' '.join(explained[digest_id])}" for digest_id in ids[:_MOST_EXPLAINED]]
    if others := [str(digest_id) for digest_id in ids[_MOST_EXPLAINED:]]:
        lines.append(f"Look at these digests too: {listing(others, 30)}.")
    lines.append("You can edit a digest's text for the web, on its page of the desk.")
    about = " ".join(map(str, ids[:_MOST_WATCHED]))
    # Anew, so that a further loss of the same digests is mailed too.
    problems.clear(tx, ProblemKind.TEXT, about)
    problems.report(tx, ProblemKind.TEXT, " ".join(lines), about)


def _end_old_problems(tx: Tx) -> None:
    """Clears each report of losses once they are all mended, or it has stood long enough."""
    for problem in problems.standing(tx):
        if problem.kind is not ProblemKind.TEXT:
            continue
        digests = (lifecycle.require(tx, int(digest_id)) for digest_id in problem.about.split())
        stands = any(approved_texts.concerns_on_the_web(tx, digest) for digest in digests)
        if not stands or tx.now - problem.since > _TOLD_FOR:
            problems.clear(tx, problem.kind, problem.about)
