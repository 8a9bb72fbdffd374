"""Makes a restored installation fit the previous release, which knows one draft and no writers."""

from sqlalchemy import delete

from notifier.core.states import DigestState
from notifier.digests.drafts import draft as drafts
from notifier.store.models import Editor
from notifier.store.transaction import Tx


def fit(tx: Tx) -> None:
    """Joins the texts of all drafts in the collecting one. Removes the writers, who could approve there."""
    collecting, *others = tx.scalars(drafts.open_drafts()).all()
    for other in others:
        texts = [collecting.intro, other.subject, other.intro]
        collecting.intro = "\n\n".join(filter(None, texts))
        other.state = DigestState.RETURNED
    tx.affected(delete(Editor).where(Editor.writer))
