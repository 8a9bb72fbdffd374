"""Reads the files of a static site as a scan does, without a database."""

from datetime import UTC, datetime

from notifier.cards.formats.format_types import File
from notifier.cards.mapping import folder_rules
from notifier.cards.mapping.file_contents import FileContents
from notifier.cards.mapping.file_records import Mapping
from notifier.cards.records import hiding_rules
from notifier.cards.records.publish_dates import Calendar
from notifier.cards.records.seen_cards import finish
from notifier.config.settings import Ledger

TODAY = Calendar(datetime(2026, 6, 1, tzinfo=UTC), UTC, None)


def page(keys="", body="Text."):
    return f"---\ntitle: A page\n{keys}\n---\n{body}\n"


def each_alone(files, **settings):
    """Returns what each file gives, after the way through storage that a scan takes."""
    mapping = Mapping(Ledger(**settings), TODAY)
    read = {path: mapping.read(File(path, path, text.encode())) for path, text in files.items()}
    return {path: FileContents.load(contents.dump()) for path, contents in read.items()}


def records(files, **settings):
    settled = folder_rules.together(each_alone(files, **settings))
    return {record["id"]: record for contents in settled.values() for record in contents.records}


def cards(files, on=TODAY, **settings):
    ledger = Ledger(**settings)
    return {name: finish(name, record, ledger, on) for name, record in records(files, **settings).items()}


def public(files, on=TODAY, **settings):
    return {
        name for name, card in cards(files, on, **settings).items() if not hiding_rules.hides(card.hiding)
    }
