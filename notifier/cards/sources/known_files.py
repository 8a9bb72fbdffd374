"""What the last scan learned of each file and feed entry, and what follows if a file breaks."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import delete, insert, select

from notifier.cards.mapping.file_contents import FileContents
from notifier.cards.sources.feed_order import ComparedEntry
from notifier.core.batches import batches
from notifier.store.models import FeedEntry, LedgerFile
from notifier.store.transaction import Tx


class KnownFile(NamedTuple):
    """A row of `ledger_files`, whose model says what each field means."""

    path: str
    version: str
    contents: str
    card_ids: list[str]
    deciding: list[str] | None
    unbaselined: bool


@dataclass(frozen=True)
class Memory:
    """All that a ledger in files leaves for its next reading."""

    files: Mapping[str, KnownFile] = field(default_factory=dict)
    entries: Sequence[ComparedEntry] = ()


def load(tx: Tx) -> Memory:
    """Returns what the last scan stored."""
    columns = [LedgerFile.__table__.c[name] for name in KnownFile._fields]
    files = tx.connection().execute(select(*columns))
    entries = select(FeedEntry.keys, FeedEntry.pinned, FeedEntry.scrolled_off).order_by(FeedEntry.position)
    return Memory(
        files={row.path: KnownFile(*row) for row in files},
        entries=[ComparedEntry(*row) for row in tx.connection().execute(entries)],
    )


def store(tx: Tx, memory: Memory, *, instead_of: Memory) -> None:
    """Writes only what differs from `instead_of`, which is what the tables hold.

    If that is empty, the tables may still hold another ledger's files or entries, so they are cleared.
    """
    changed = [one for path, one in memory.files.items() if instead_of.files.get(path) != one]
    outdated = [path for path, one in instead_of.files.items() if memory.files.get(path) != one]
    if not instead_of.files:
        tx.affected(delete(LedgerFile))
    for paths in batches(outdated):
        tx.affected(delete(LedgerFile).where(LedgerFile.path.in_(paths)))
    for some in batches(changed):
        tx.insert_many(LedgerFile, KnownFile._fields, some)
    if memory.entries != instead_of.entries or not instead_of.entries:
        tx.affected(delete(FeedEntry))
        rows = [{"position": at, **vars(entry)} for at, entry in enumerate(memory.entries)]
        if rows:
            tx.connection().execute(insert(FeedEntry), rows)


def cards_behind_flaws(
    contents: FileContents, known: KnownFile | None, present: Collection[str]
) -> list[str]:
    """Returns the ids of the cards that a file held, and that may be missing only because of its flaws."""
    flaws = list(contents.flaws)
    # A file that has stopped looking like cards may have been cut, or be half edited.
    if contents.stray:
        flaws.append(contents.stray)
    if known is None or not flaws:
        return []
    missing = [card_id for card_id in known.card_ids if card_id not in present]
    if any(flaw.ids is None for flaw in flaws):
        return missing
    flawed = {card_id for flaw in flaws for card_id in flaw.ids or ()}
    return [card_id for card_id in missing if card_id in flawed]
