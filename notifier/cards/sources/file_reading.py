"""Makes one reading of the files that were fetched, and parses only those that have changed. Pure."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from notifier.cards.formats import feed_entries, feeds
from notifier.cards.formats.format_types import File
from notifier.cards.mapping import field_templates, folder_rules, repeated_ids
from notifier.cards.mapping.file_contents import FileContents, Flaw
from notifier.cards.mapping.file_records import Mapping
from notifier.cards.records.publish_dates import Calendar
from notifier.cards.sources import feed_order, neighbours
from notifier.cards.sources.fetched_files import Fetched
from notifier.cards.sources.known_files import KnownFile, Memory, cards_behind_flaws
from notifier.cards.sources.ledger_reading import (
    ACCEPT_IF_MEANT,
    HOW_TO_ACCEPT,
    LedgerError,
    NeedsAcceptance,
    Reading,
    Row,
)
from notifier.config.settings import Ledger
from notifier.core.errors import FileError
from notifier.core.text import listing
from notifier.store.state_keys import Origin

# The version of a neighbour that needs no more looks: the first scan met it, or the editors were told of it.
_SETTLED = "settled"


class FileReading:
    """The records in the fetched files. `memory` and `last` are what the previous reading left, if any.

    `rules` stands for all settings that shape a record. Raises a NotifierError if the files give no card.
    """

    def __init__(
        self,
        fetched: Fetched,
        ledger: Ledger,
        calendar: Calendar,
        *,
        memory: Memory | None = None,
        last: Origin | None = None,
        rules: str = "",
    ) -> None:
        self._fetched = fetched
        self._ledger = ledger
        self._calendar = calendar
        self._rules = rules
        self._earlier = memory or Memory()
        self._is_first = last is None
        self._mapping = Mapping(ledger, calendar, may_be_cut=True)
        self._entries: list[feed_order.ComparedEntry] = []
        self._old: list[str] = []
        # Path -> a file's version, and what it gives by itself in the form in which that is stored.
        self._parsed: dict[str, tuple[str, str]] = {}
        files = fetched.files or []
        self._may_be_a_feed = len(files) == 1
        self._files = folder_rules.together({file.path: self._read(file) for file in files})
        self._warnings = field_templates.check_templates(
            ledger, self._mapping.variables, self._files.values()
        )
        self._records = [record for contents in self._files.values() for record in contents.records]
        self._require_cards()
        present = {record["id"] for record in self._records}
        # Path -> the ids of the cards that may be missing only because of that file's flaws.
        self._kept = {path: self._cards_behind_flaws(path, present) for path in self._files}
        self._outside = self._new_cards_outside()
        # Every key that a card has ever had. One that the last card drops is still a column, and blank.
        columns = {"status", "draft"}.union(*self._records)
        if last:
            columns.update(last.columns)
        self.columns = sorted(columns)

    def reading(self) -> Reading:
        """Returns the rows, with their flaws. Raises ConfigError if the settings name a key that none has."""
        strays = [contents.stray.cause for contents in self._files.values() if contents.stray]
        file_warnings = [warning for contents in self._files.values() for warning in contents.warnings]
        reading = Reading(
            ledger=self._ledger,
            calendar=self._calendar,
            rows=self._rows(),
            skipped=[flaw.clause for flaw in self._flaws()],
            unreadable=[*self._likely_ids(), *self._kept_ids()],
            baseline=[card_id for path in self._unbaselined() for card_id in self._files[path].ids],
            old=self._old,
            outside=self._outside,
            skipped_files=[*self._fetched.passed_over, *strays],
            warnings=[*file_warnings, *self._warnings],
        )
        reading.check_columns(self.columns, "Change the setting, or give it a template in [ledger.fields].")
        return reading

    def memory(self) -> Memory:
        """Returns what the next reading must know."""
        known = [*map(self._known_file, self._files), *map(self._known_neighbour, self._fetched.neighbours)]
        return Memory({one.path: one for one in known}, self._entries)

    def require_the_same_shape(self, *, one_reply: bool) -> None:
        """Raises NeedsAcceptance if a table has lost a deciding column, or a reply has none of its cards."""
        for path in self._files:
            if gone := self._lost_columns(path):
                raise _reshaped(
                    f'{path} no longer has the column "{min(gone)}", which decides what is public.'
                )
        is_a_feed = bool(self._entries)
        if one_reply and not is_a_feed and self._has_lost_every_card():
            raise _reshaped("The reply has none of the cards that it had, and may be an error message.")

    def _lost_columns(self, path: str) -> Collection[str]:
        """Returns the columns that decide what is public, and that this table had but no longer has."""
        known = self._earlier.files.get(path)
        if known is None or not known.deciding:
            return ()
        present = self._files[path].deciding
        if present is None:
            return ()
        return self._mapping.deciding_keys.intersection(known.deciding).difference(present)

    def _has_lost_every_card(self) -> bool:
        had = {card_id for known in self._earlier.files.values() for card_id in known.card_ids}
        if not had:
            return False
        return had.isdisjoint(record["id"] for record in self._records)

    def _kept_ids(self) -> list[str]:
        return [card_id for ids in self._kept.values() for card_id in ids]

    def _rows(self) -> list[Row]:
        if not self._ledger.repeats:
            return [(record["id"], record) for record in self._records]
        # Without one of its editions a card would go back to an earlier one, or lose what hides it.
        incomplete = set(self._kept_ids())
        cards = repeated_ids.merged(self._files.items())
        return [(card_id, record) for card_id, record in cards.items() if card_id not in incomplete]

    def _cards_behind_flaws(self, path: str, present: Collection[str]) -> list[str]:
        contents = self._files[path]
        if self._ledger.repeats:  # another file's record of a card does not stand in for this one's
            present = set(contents.ids)
        return cards_behind_flaws(contents, self._earlier.files.get(path), present)

    def _new_cards_outside(self) -> list[str]:
        """Returns the paths of the neighbours that have come to look like the cards since the last scan."""
        changed = [file for file in self._fetched.neighbours if self._needs_a_look(file)]
        if not changed:
            return []
        usual = neighbours.usual_keys(self._records)
        watched = self._ledger.watch[0]
        outside = []
        for file in changed:
            records = self._mapping.read(file).records
            if any(neighbours.looks_like_a_card(record, usual, watched=watched) for record in records):
                outside.append(file.path)
        return outside

    def _needs_a_look(self, neighbour: File) -> bool:
        if self._is_settled(neighbour.path):
            return False
        known = self._earlier.files.get(neighbour.path)
        return known is None or known.version != neighbour.version

    def _is_settled(self, path: str) -> bool:
        """Returns whether the editors need never hear of this neighbour."""
        if self._is_first:
            return True
        known = self._earlier.files.get(path)
        if known is None:
            return False
        was_taken_before = known.contents != ""
        return was_taken_before or known.version == _SETTLED

    def _known_neighbour(self, file: File) -> KnownFile:
        is_settled = self._is_settled(file.path) or file.path in self._outside
        version = _SETTLED if is_settled else file.version
        return KnownFile(
            path=file.path, version=version, contents="", card_ids=[], deciding=None, unbaselined=False
        )

    def _read(self, file: File) -> FileContents:
        """Returns what one file gives, from memory if neither it nor the rules have changed."""
        if self._may_be_a_feed and feeds.is_feed(file):
            self._parsed[file.path] = "", ""
            return self._read_feed(file)
        version = f"{self._rules} {file.version}"
        known = self._earlier.files.get(file.path)
        if known and known.version == version:
            self._parsed[file.path] = version, known.contents
            return FileContents.load(known.contents)
        contents = self._mapping.read(file)
        self._parsed[file.path] = version, contents.dump()
        return contents

    def _read_feed(self, file: File) -> FileContents:
        """Returns the feed's entries, with those that have scrolled off.

        Those are mapped anew too, so that a changed setting applies to them.
        """
        stored = self._earlier.entries
        known = feed_entries.told_apart([entry.keys for entry in stored])
        earlier = [replace(entry, keys=keys) for entry, keys in zip(stored, known, strict=True)]
        self._entries, old = feed_order.advance(earlier, feeds.entries(file, known), self._calendar.now)
        # We have seen these before, though they could not be cards without an id.
        old |= {entry.id for entry in earlier} - {entry.id for entry in stored}
        old_entries = [entry.keys for entry in self._entries if entry.id in old]
        self._old = self._mapping.map(file, feeds.as_records(old_entries, file.name)).ids
        return self._mapping.map(file, feeds.as_records([entry.keys for entry in self._entries], file.name))

    def _require_cards(self) -> None:
        """Raises a NotifierError if there are no records, or the status's template gives nothing for any."""
        if not self._records:
            raise self._why_no_cards()
        first = self._ledger.watch[0]
        if first in self._ledger.fields and not any(record.get(first) for record in self._records):
            raise LedgerError(f"The template for {first} gives nothing for any record.", "Correct it.")

    def _why_no_cards(self) -> FileError | LedgerError:
        flaws = [flaw for contents in self._files.values() for flaw in contents.flaws]
        flaws += [contents.stray for contents in self._files.values() if contents.stray]
        if flaws:
            return FileError(f"No card could be read, so nothing was changed. {flaws[0].cause}", flaws[0].fix)
        cause = "There are no cards"
        if self._ledger.include and not self._files:
            cause = f"No file matches {listing(self._ledger.include)}"
        said = [f"{cause}, so nothing was changed.", *self._fetched.passed_over[:1]]
        return LedgerError(" ".join(said), "Check ledger.files, include and exclude.")

    def _flaws(self) -> Iterator[Flaw]:
        for path, contents in self._files.items():
            yield from contents.flaws
            if contents.stray and self._kept[path]:
                yield contents.stray

    def _likely_ids(self) -> list[str]:
        """Returns the ids of the first reading's flawed records, which are no news once they are mended."""
        if not self._is_first:
            return []
        likely = {card_id for flaw in self._flaws() for card_id in flaw.ids or ()}
        return sorted(likely.difference(record["id"] for record in self._records))

    def _unbaselined(self) -> list[str]:
        """Returns the files that were broken from the start, and have never given a card."""
        return [
            path for path, known in self._earlier.files.items() if known.unbaselined and path in self._files
        ]

    def _known_file(self, path: str) -> KnownFile:
        """Returns what the next reading must remember of this file."""
        contents = self._files[path]
        known = self._earlier.files.get(path)
        version, dumped = self._parsed[path]
        deciding = contents.deciding
        if known is None:
            broken_from_the_start = self._is_first and bool(contents.flaws)
        else:
            broken_from_the_start = known.unbaselined
            if deciding is None:
                deciding = known.deciding
        return KnownFile(
            path=path,
            version=version,
            contents=dumped,
            card_ids=[*contents.ids, *self._kept[path]],
            deciding=deciding,
            unbaselined=broken_from_the_start and not contents.records,
        )


def _reshaped(cause: str) -> NeedsAcceptance:
    return NeedsAcceptance(f"{cause} Nothing was changed.", ACCEPT_IF_MEANT, hint=HOW_TO_ACCEPT)
