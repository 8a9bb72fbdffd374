"""Every key of the `state` table, which holds the installation's single values, with the type of each."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar, get_args

from pydantic import TypeAdapter

from notifier.core.states import DeliveryState

T = TypeVar("T")


@dataclass
class StateKey(Generic[T]):
    """Names one value. Read it with `tx.state(key)`, and write it with `tx.set_state(key, value)`."""

    name: str
    default: T

    @cached_property
    def adapter(self) -> TypeAdapter[T]:
        """Converts between JSON and the type in the key's brackets."""
        return TypeAdapter(get_args(vars(self)["__orig_class__"])[0])


@dataclass(frozen=True)
class Origin:
    """The state of a ledger in files at its latest scan, by which an unchanged one needs no work."""

    # Hashes of where it is, and of all settings that shape its cards.
    place: str
    rules: str
    # A commit, or a hash of the files.
    version: str
    validators: dict[str, str] = field(default_factory=dict)
    # Every key that a card has ever had.
    columns: list[str] = field(default_factory=list)
    # When its files were last got in full, and not merely said to be unchanged.
    fetched_at: datetime | None = None


@dataclass(frozen=True)
class Wait:
    """The ledger's server has asked us not to come back before `until`."""

    # As in `Origin`.
    place: str
    until: datetime


@dataclass(frozen=True)
class LastScan:
    """What the latest scan left for the next one."""

    # Counts scans, so that one which was overtaken can tell.
    generation: int = 0
    rows: int = 0
    checksum: str = ""
    # When a publish date or an expiry next comes.
    until: datetime | None = None
    watch: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    # Ids that were repeated or flawed at the first scan. Their baseline is the first time they can be read.
    unbaselined: list[str] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    # `ledger.hidden` as it was, and those of its columns that the ledger had.
    hidden: dict[str, list[str]] | None = None
    hiding_columns: list[str] = field(default_factory=list)
    at: datetime | None = None
    baseline_at: datetime | None = None
    changed_at: datetime | None = None
    origin: Origin | None = None
    # The settings that say which results there are, and which are checked. What only they bring is no news.
    evidence_rules: list[str] = field(default_factory=list)

    def holds(self, now: datetime) -> bool:
        """Returns whether the same rows would still give the same cards."""
        if not self.checksum:
            return False
        return self.until is None or now < self.until


@dataclass(frozen=True)
class Reconfirming:
    """The requests of `subscribers import --reconfirm`, for as long as any is unsent."""

    first_delivery: int
    paused: bool = False
    # The automatic pause judges only what follows an admin's decision to go on.
    results_at_resume: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Rhythm:
    """How far the scheduler has followed `digest.schedule`."""

    # The schedule with its zone. Another one starts afresh, from its next slot.
    schedule: str
    # The last slot that is over and done with, and the last one of which editors were reminded.
    done: datetime
    reminded: datetime


class MailboxPosition(NamedTuple):
    """How far the bounce mailbox has been read. `folder` is its host, user, name and UIDVALIDITY."""

    folder: tuple[str, str, str, int]
    uid: int


# Every link that was ever mailed is signed with it.
SECRET = StateKey[str]("secret", "")
# Changes whenever mail that a sender has rendered may no longer be right.
CONTENT_VERSION = StateKey[str]("content", "")
# Since when a restore has stopped releases and sending.
RESTORE_HOLD = StateKey[datetime | None]("restore_hold", None)
# The hold is not for a restore: this database was copied to another, which sends in its place.
COPIED_AWAY = StateKey[bool]("copied_away", False)
# After a restore the draft may hold what was announced already, so auto mode waits for an editor.
NEEDS_AN_EDITOR = StateKey[bool]("needs_an_editor", False)
RHYTHM = StateKey[Rhythm | None]("rhythm", None)
LAST_SCAN = StateKey[LastScan]("scan", LastScan())
LEDGER_WAIT = StateKey[Wait | None]("ledger_wait", None)
EVIDENCE_COLUMNS = StateKey[list[str]]("evidence_columns", [])
TOPICS = StateKey[list[str]]("topics", [])
# Every key that a built-in card has ever had. One that the last card drops is still a column, and blank.
BUILTIN_COLUMNS = StateKey[list[str]]("builtin_columns", [])
# Counts the deliveries that retention has removed.
TALLY = StateKey[dict[DeliveryState, int]]("tally", {})
RECONFIRMING = StateKey[Reconfirming | None]("reconfirming", None)
# The two times of a `refusals.RelayHistory`.
LAST_ACCEPTED = StateKey[datetime | None]("last_accepted", None)
MISLED_AT = StateKey[datetime | None]("misled_at", None)
MAILBOX_POSITION = StateKey[MailboxPosition | None]("mailbox_position", None)
# The newest mail still to be read of those that the mailbox held at our first poll. A uid of 0 is none.
MAILBOX_BACKLOG = StateKey[MailboxPosition | None]("mailbox_backlog", None)
# An SNS topic -> the link by which an admin confirms our subscription to it.
SES_CONFIRMATIONS = StateKey[dict[str, str]]("ses_confirmations", {})

# The processes that are running -> when each last said so.
RUNNING = StateKey[dict[str, datetime]]("running", {})

# When each of these last ran.
SCHEDULER_RAN = StateKey[datetime | None]("scheduler_alive", None)
SENDER_RAN = StateKey[datetime | None]("sender_alive", None)
HOUSEKEEPING_RAN = StateKey[datetime | None]("housekeeping", None)
MAILBOX_POLLED = StateKey[datetime | None]("mailbox_polled", None)
