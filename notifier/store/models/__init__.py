"""The tables, in one file for each subject. Import them from here. A change needs a new migration."""

from notifier.store.models.base import Base
from notifier.store.models.cards import (
    BuiltinCard,
    Card,
    CardMove,
    FamiliarStatus,
    FeedEntry,
    FormerName,
    LedgerFile,
)
from notifier.store.models.digests import (
    CardReview,
    Correction,
    Digest,
    DigestSection,
    DraftView,
    Feature,
    Item,
    Placement,
)
from notifier.store.models.editors import Credential, Editor
from notifier.store.models.installation import Counter, Event, Problem, State
from notifier.store.models.outbox import (
    REFUSED_AND_WAITING,
    Delivery,
    Reopening,
    Roundup,
    RoundupPart,
    StoredPace,
)
from notifier.store.models.subscribers import Bounce, Erased, Headcount, Signup, Subscriber
from notifier.store.models.texts import EditorText, Mention, StoredImage

__all__ = [
    "REFUSED_AND_WAITING",
    "Base",
    "Bounce",
    "BuiltinCard",
    "Card",
    "CardMove",
    "CardReview",
    "Correction",
    "Counter",
    "Credential",
    "Delivery",
    "Digest",
    "DigestSection",
    "DraftView",
    "Editor",
    "EditorText",
    "Erased",
    "Event",
    "FamiliarStatus",
    "Feature",
    "FeedEntry",
    "FormerName",
    "Headcount",
    "Item",
    "LedgerFile",
    "Mention",
    "Placement",
    "Problem",
    "Reopening",
    "Roundup",
    "RoundupPart",
    "Signup",
    "State",
    "StoredImage",
    "StoredPace",
    "Subscriber",
]
