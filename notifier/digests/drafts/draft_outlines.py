"""The open drafts at a glance, without building their items."""

from dataclasses import dataclass

from notifier.core.reviews import Review
from notifier.digests.drafts import draft as drafts
from notifier.store.models import Digest
from notifier.store.transaction import Tx


@dataclass(frozen=True)
class DraftOutline:
    """A draft in a list. `news` counts its items without the featured ones."""

    id: int
    collects: bool
    # The editor's own, which may be blank.
    subject: str
    topics: list[str]
    news: int
    has_own_text: bool
    review: Review | None

    @property
    def name(self) -> str:
        if self.collects:
            return "The collecting draft"
        return self.subject or f"Draft {self.id}"


def of_all(tx: Tx) -> list[DraftOutline]:
    """Returns the collecting draft, and then the others."""
    return [_outline(tx, digest) for digest in tx.scalars(drafts.open_drafts()).all()]


def _outline(tx: Tx, digest: Digest) -> DraftOutline:
    return DraftOutline(
        id=digest.id,
        collects=digest.collects,
        subject=digest.subject,
        topics=digest.topics,
        news=drafts.size_and_age(tx, digest)[0],
        has_own_text=drafts.has_own_text(tx, digest),
        review=digest.review,
    )
