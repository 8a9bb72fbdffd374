"""Turns one file into records under our own keys, for imports and watched sources alike. Pure."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from notifier.cards import formats
from notifier.cards.formats import (
    front_matter,
    header_lines,
    nested_records,
    page_records,
    prose,
    table_records,
)
from notifier.cards.formats.format_types import NAMING, File, FormatOptions, Found, NoCards
from notifier.cards.mapping import field_templates, site_generators
from notifier.cards.mapping.file_contents import FileContents, Flaw, Inherited
from notifier.cards.mapping.file_selection import FileSelection
from notifier.cards.mapping.site_generators import Governs
from notifier.cards.records import card_keys, hiding_rules, publish_dates
from notifier.cards.records.card_parts import Record, as_text
from notifier.cards.records.publish_dates import Calendar
from notifier.cards.records.unknown_values import is_unknown
from notifier.config.settings import DEFAULT_HIDDEN, Ledger
from notifier.core.card_facts import NoId, check_id
from notifier.core.errors import FileError, InvalidInput
from notifier.core.files.decoding import decode
from notifier.core.files.table_files import column_name
from notifier.core.files.written_dates import AmbiguousDate, DateOrder, as_written, evident_order
from notifier.core.text import NO, fold, slug

_DAY_AND_MONTH = re.compile(r"\b\d\d?[/-]\d\d?[/-]\d{2,4}\b")


class Mapping:
    """Reads files by the settings in `ledger`. What a file gives depends on no other file."""

    def __init__(self, ledger: Ledger, calendar: Calendar, *, may_be_cut: bool = False) -> None:
        self._ledger, self._calendar = ledger, calendar
        self._selection = FileSelection(ledger.include, ledger.exclude)
        self._unless_excluded = FileSelection(exclude=ledger.exclude)
        self._fields = field_templates.Fields(ledger.fields)
        # Field -> the variables that its template uses.
        self.variables = uses = self._fields.variables
        deciding = {ledger.watch[0], *ledger.hidden, "published", *publish_dates.KEYS}
        # The keys on which it depends whether a card is public.
        self.deciding_keys = deciding.union(*(uses.get(key, ()) for key in deciding))
        self._options = FormatOptions(
            records=ledger.records,
            encoding=ledger.encoding,
            naming={*NAMING, *uses.get("id", ()), *uses.get("title", ())} - field_templates.BUILT_IN,
            used={*FormatOptions.used, *ledger.watch, *ledger.hidden, "cards"}.union(*uses.values()),
            may_be_cut=may_be_cut,
        )

    def read(self, file: File) -> FileContents:
        """Returns the file's records, and its flaws. It raises nothing for a file that is broken."""
        kind = site_generators.governs(file.path)
        if kind is None:
            return self._cards_in(file)
        contents = FileContents()
        if self._is_taken(file.path, kind):
            contents = self._cards_in(file)
        return replace(contents, handed_down=self._handed_down(file, kind))

    def _is_taken(self, path: str, kind: Governs) -> bool:
        """Returns whether a governing file is also read for cards, and not only for what it hands down."""
        if kind is Governs.JEKYLL_SITE:  # its `title` is the site's
            return False
        # Whoever excludes _index.md does not want its translations either.
        if kind is Governs.SECTION and not self._unless_excluded.takes(page_records.original_of(path)):
            return False
        return self._selection.takes(path)

    def _handed_down(self, file: File, kind: Governs) -> list[Inherited]:
        """Returns what a governing file says of the pages below it. A broken one puts them in doubt."""
        try:
            said = site_generators.handed_down(self._governing_keys(file), kind)
        except FileError as error:
            return [Inherited(doubt=error.cause)]
        if publish_dates.PUBLISH_DATE in self._ledger.fields:
            said = [one._replace(starts=()) for one in said]
        if publish_dates.EXPIRY in self._ledger.fields:
            said = [one._replace(ends=()) for one in said]
        return [one._replace(starts=self._still_to_come(one.starts)) for one in said]

    def _still_to_come(self, dates: Sequence[str]) -> list[str]:
        return [text for text in dates if publish_dates.last_to_come([text], self._calendar)]

    def _governing_keys(self, file: File) -> Record:
        """Returns a page's front matter, or the keys of a data file. Raises FileError."""
        if file.flaw:
            raise file.flaw
        text = decode(file.data, file.name, self._ledger.encoding, self._options.warn)
        if not text.strip():
            return {}
        if not page_records.is_markdown(file.path):
            return self._data_keys(text, file)
        front, body = front_matter.split(text, file.name, self._options)
        if front is None:
            _, rest = header_lines.split(body)
            header_lines.refuse_unread(rest, file.name)
            return {}
        return front

    def _data_keys(self, text: str, file: File) -> Record:
        """Returns the keys of a data file that is one table. Any other has none."""
        documents = nested_records.whole(nested_records.parse(text, file, self._options))
        match documents:
            case [(_, dict() as keys)]:
                return keys
        return {}

    def _cards_in(self, file: File) -> FileContents:
        """Returns the file's records. If it cannot be read, the contents say why, and nothing is raised."""
        warnings: list[str] = []
        try:
            found = formats.read(file, replace(self._options, warn=warnings.append))
        except NoCards as error:
            return FileContents(stray=Flaw.of(error), warnings=warnings)
        except FileError as error:
            return FileContents(flaws=[Flaw.of(error)], warnings=warnings)
        contents = self.map(file, found)
        contents.warnings = warnings
        if self._ledger.repeats:
            contents.untitled = _is_untitled(found, file.path)
        contents.private_names = site_generators.private_names(file.path, self._ledger.include)
        return contents

    def map(self, file: File, found: Sequence[Found]) -> FileContents:
        """Returns what these records of one file give."""
        order = self._ledger.date_order or _order_in(found)
        contents = FileContents(keys=_keys_of(found))
        if _is_a_table_with_rows(file, found):
            contents.deciding = sorted(self.deciding_keys.intersection(contents.keys))
        alone = len(found) == 1
        are_named = [self._add(contents, one, file.path, order=order, alone=alone) for one in found]
        if found and not any(are_named):
            return FileContents(keys=contents.keys, stray=_nothing_named(file))
        return contents

    def _add(
        self, contents: FileContents, found: Found, path: str, *, order: DateOrder | None, alone: bool
    ) -> bool:
        """Adds one record to `contents`, or else its flaw.

        Returns False if it has no key for an id and no title. A file of only such records holds no cards.
        """
        record: Record = {}
        try:
            if found.flaw:
                raise found.flaw
            record = self._record(found, path, order, alone=alone)
            self._add_record(contents, record, path, where=found.where)
        except NoId as error:
            contents.flaws.append(Flaw.of(error, where=found.where, ids=[]))
            return self._has_an_id_column(record)
        except InvalidInput as error:
            ids = self._likely_ids(found, path, alone=alone)
            contents.flaws.append(Flaw.of(error, where=found.where, ids=ids))
        except FileError as error:
            contents.flaws.append(Flaw.of(error, ids=self._likely_ids(found, path, alone=False)))
        return True

    def _has_an_id_column(self, record: Record) -> bool:
        return "id" in record and "id" not in self._ledger.fields

    def _add_record(self, contents: FileContents, record: Record, path: str, *, where: str) -> None:
        """Adds a record under its id, and notes a page that hides itself. Raises NoId or InvalidInput."""
        card_keys.check_watchable(record, self._ledger.watch)
        card_id = _id_of(record)
        contents.add({**record, "id": card_id}, where=where)
        if not page_records.is_markdown(path):
            return
        if hiding_rules.is_hidden(record, self._ledger.hidden, self._ledger.watch):
            contents.hidden_ids.append(card_id)

    def _likely_ids(self, found: Found, path: str, *, alone: bool) -> list[str] | None:
        """Returns the ids that a flawed record may have been meant to have, or None if we cannot tell."""
        ids = set()
        for guess in found.guesses or [found.raw]:
            plain = {column_name(key): value for key, value in guess.items() if isinstance(value, str)}
            with suppress(InvalidInput):
                templated = self._fields.values(found, plain, path, alone=alone)
                names = {key: one for key, one in (plain | templated).items() if key in NAMING}
                ids.add(_id_of({**found.fallback, **card_keys.normalise(names)}))
        return sorted(ids) or None

    def _record(self, found: Found, path: str, order: DateOrder | None, *, alone: bool) -> dict[str, Any]:
        """Returns one record under our own keys. Raises InvalidInput."""
        keyed = card_keys.keyed(found.raw)
        templated = self._fields.values(found, keyed, path, alone=alone)
        parents = list(_parents(found))
        front = _front_matter(found, keyed, path)
        # The page's own `draft` stays as it is written, for `ledger.hidden` to judge.
        said = site_generators.verdict({key: value for key, value in front.items() if key != "draft"})
        if said.hides or self._loses_a_draft_status(found, keyed):
            keyed["draft"] = "true"
        card = card_keys.normalise(
            keyed, templated, lambda text: _date(text, order), self._ledger.topic_separator
        )
        self._reduce_markup(card, found)
        _fill_from_fallback(card, found, templated)
        for parent in parents:  # what is inside a hidden record is hidden with it
            card |= self._values_that_hide(parent)
        if said.ends and publish_dates.EXPIRY not in templated:
            card[publish_dates.EXPIRY] = said.ends[0]
        if publish_dates.PUBLISH_DATE in templated:
            return _without_other_publish_dates(card)
        dates = [publish_dates.publish_date(parent) for parent in parents]
        if front:
            page = card if found.is_front_matter else front
            dates += site_generators.waits_for(page, path)
        return card | self._held_until(card, dates)

    def _reduce_markup(self, card: dict[str, Any], found: Found) -> None:
        """Reduces the card's texts to their words. One that came from the fallback is plain already."""
        for key in {"title", "summary", "status", *self._ledger.watch}:
            value = card.get(key)
            if isinstance(value, str) and value != found.fallback.get(key):
                card[key] = found.plain(value)

    def _values_that_hide(self, record: Record) -> dict[str, Any]:
        """Returns those of a record's keys that hide it, with their values."""
        said = hiding_rules.read(record, self._ledger.hidden, self._ledger.watch)
        return {key: record[key] for key in hiding_rules.columns_that_hide(said)}

    def _loses_a_draft_status(self, found: Found, keyed: Record) -> bool:
        """Returns whether the record's own status says draft, while a template takes another key for it."""
        if "status" in self.variables.get("status", ["status"]):
            return False
        status = found.plain(as_text(keyed.get("status") or found.fallback.get("status")))
        return hiding_rules.is_hidden({"status": status}, DEFAULT_HIDDEN, ["status"])

    def _held_until(self, card: Record, dates: Sequence[str]) -> dict[str, str]:
        """Returns the date that holds the card back for longer than its own publish date, if one does."""
        own = publish_dates.publish_date(card)
        last = publish_dates.last_to_come([own, *dates], self._calendar)
        if last in ("", own):
            return {}
        return {publish_dates.PUBLISH_DATE: last}


def _is_a_table_with_rows(file: File, found: Sequence[Found]) -> bool:
    return file.suffix in table_records.SUFFIXES and any(one.raw for one in found)


def _fill_from_fallback(card: dict[str, Any], found: Found, templated: Record) -> None:
    """Fills the card's blanks from its prose or its place. A template's blank stays blank."""
    for key, value in found.fallback.items():
        if key in templated or card.get(key):
            continue
        if value:
            card[key] = value


def _without_other_publish_dates(card: dict[str, Any]) -> dict[str, Any]:
    """Returns the card without other names for `publish_date`, so that its template alone counts."""
    others = set(publish_dates.KEYS) - {publish_dates.PUBLISH_DATE}
    return {key: value for key, value in card.items() if key not in others}


def _front_matter(found: Found, keyed: Record, path: str) -> Record:
    """Returns the front matter of the page that this record is, or stands in. Other records have none."""
    if found.is_front_matter:
        return keyed
    if not page_records.is_markdown(path):
        return {}
    outermost, parent = {}, found.context.get("parent")
    while parent and isinstance(parent, dict):
        outermost, parent = parent, parent.get("parent")
    return {column_name(key): value for key, value in outermost.items()}


def _id_of(record: Record) -> str:
    """Returns the record's id or, if it has no such key, one made of its title.

    Raises NoId if that is blank, since a gap in an id column is a mistake, and InvalidInput if it is unfit.
    """
    if "id" in record:
        return check_id(_known_name(record["id"]), "it")
    return check_id(slug(_known_name(record.get("title"))), "it")


def _known_name(value: Any) -> str:
    """Returns an id or a title as text. Raises InvalidInput for a spreadsheet's error value."""
    name = as_text(value)
    if is_unknown(name):
        raise InvalidInput(f'it has "{name}" where its name should be.', "Mend the formula.")
    return name


def _is_untitled(found: Sequence[Found], path: str) -> bool:
    """Returns whether the file is one page whose only title is the file's name."""
    if len(found) != 1 or found[0].fallback.get("title") != prose.title_from_path(path):
        return False
    return not any(value for key, value in found[0].raw.items() if column_name(key) in ("title", "name"))


def _keys_of(found: Iterable[Found]) -> list[str]:
    """Returns every key that the records have, as a template would name it."""
    spelled = {key for one in found for key in (*one.raw, *one.fallback, *one.context)}
    return sorted(set(map(card_keys.key_name, spelled)) - {""})


def _nothing_named(file: File) -> Flaw:
    return Flaw(
        cause=f"{file.name} has nothing with an id or a title.",
        fix="Name the keys in [ledger.fields].",
        hint="As an option, that is --field.",
    )


def _parents(found: Found) -> Iterator[dict[str, Any]]:
    """Yields the plain values of each record around this one, the nearest first."""
    parent = found.context.get("parent")
    while parent and isinstance(parent, dict):
        plain = {column_name(key): value for key, value in parent.items() if isinstance(value, str)}
        if fold(plain.get("published", "")) in NO:
            plain["draft"] = "true"
        yield plain
        parent = parent.get("parent")


def _order_in(found: Iterable[Found]) -> DateOrder | None:
    """Returns the order of day and month that the records' dates show, or None if they show none or both."""
    texts = (text for one in found for text in _DAY_AND_MONTH.findall(repr(one.raw)))
    orders = set(map(evident_order, texts)) - {None}
    if len(orders) != 1:
        return None
    return orders.pop()


def _date(text: str, order: DateOrder | None) -> str:
    """Returns a date as 2026-05-28, and other text as it is. Raises InvalidInput if it could be two days."""
    try:
        return str(as_written(text, order).date())
    except AmbiguousDate:
        raise InvalidInput(
            f'the date "{text}" could be day/month or month/day.',
            "Say which with ledger.date_order.",
            hint="As an option, that is --date-order.",
        ) from None
    except ValueError:  # "2022" or "spring" is what the ledger says
        return text
