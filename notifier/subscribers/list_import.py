"""Imports a list of subscribers. It never revives or mails anyone who left."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, TypeVar

from notifier.cards import card_lookup
from notifier.core.files.spreadsheets import SheetsCopy
from notifier.core.follows import Follows
from notifier.site import Site
from notifier.store import audit
from notifier.store.outbox.mail_queue import BATCH
from notifier.store.write_access import WRITERS_GAP, writing
from notifier.subscribers.lists.column_plan import Plan, make_plans
from notifier.subscribers.lists.date_orders import evident_date_order
from notifier.subscribers.lists.import_report import ImportReport, Unsettled
from notifier.subscribers.lists.list_options import ListOptions, Mode
from notifier.subscribers.lists.list_storing import Storing
from notifier.subscribers.lists.list_survey import survey
from notifier.subscribers.lists.list_tables import ListTable, read_sources
from notifier.subscribers.lists.open_questions import questions_about
from notifier.subscribers.lists.row_reading import RowParser
from notifier.subscribers.lists.scratch_table import Scratch

T = TypeVar("T")

# Given the name of a step, and how many more rows it has done.
Progress = Callable[[str, int], None]


def import_list(
    site: Site,
    actor: str,
    stream: IO[bytes],
    name: str,
    mode: Mode,
    options: ListOptions | None = None,
    *,
    dry_run: bool = False,
    progress: Progress = lambda _step, _rows: None,
) -> ImportReport:
    """Checks a whole seekable stream, then stores its people in batches. If cut short, it can be run again.

    Raises Unsettled if the options leave a question open, and otherwise FileError or InvalidInput.
    """
    options = options or ListOptions()
    with TemporaryFile() as spare:
        read = partial(read_sources, stream, name, options, SheetsCopy(spare))
        tables = survey(read(), name, options=options, progress=partial(progress, "Reading"))
        plans = make_plans(tables, options)
        questions = questions_about(plans, options, in_ledger=partial(_in_ledger, site))
        report = ImportReport.of(plans, questions, dry_run=dry_run)
        if report.unsettled:
            report.rows = report.left_out = sum(table.rows for table in tables)
            raise Unsettled(report)
        _check_rows(site, read(), plans=plans, options=options, scratch=report.scratch, progress=progress)
    _store(site, actor, mode=mode, report=report, progress=progress)
    if not dry_run:
        with writing(site, actor) as tx:
            counts = f"{report.added} added, {report.asked} asked, {report.unsubscribed} unsubscribed"
            audit.record(tx, "subscribers imported", detail=f"{mode}: {counts}")
    return report


def _in_ledger(site: Site, follows: Follows) -> bool:
    """Returns whether the ledger has any of these topics or cards."""
    with site.read() as tx:
        if not follows.topics.isdisjoint(card_lookup.topics(tx)):
            return True
        return bool(card_lookup.by_id(tx, follows.cards))


def _check_rows(
    site: Site,
    sources: Iterable[ListTable],
    *,
    plans: Sequence[Plan],
    options: ListOptions,
    scratch: Scratch,
    progress: Progress,
) -> None:
    """Reads the file again, and puts each row into `scratch` with what its plan makes of it."""
    date_order = options.date_order or evident_date_order(plans)
    for source, plan in zip(sources, plans, strict=True):
        if plan.table.addresses:
            parser = RowParser(plan, date_order, site.settings.newsletter.timezone)
            scratch.add(plan.name, _with_progress(parser.read(source), progress), site.keys)


def _with_progress(rows: Iterator[T], progress: Progress) -> Iterator[T]:
    while batch := list(islice(rows, BATCH)):
        yield from batch
        progress("Checking", len(batch))


def _store(site: Site, actor: str, *, mode: Mode, report: ImportReport, progress: Progress) -> None:
    """Stores the people in the report's scratch table, and completes the report's counts."""
    with site.read() as tx:
        attested = site.words.gettext(
            "Imported on %(date)s, attested as opted in by %(who)s.",
            date=site.words.date(tx.now.date()),
            who=actor,
        )
        storing = Storing(report, mode=mode, topics=set(card_lookup.topics(tx)), attested=attested)
    people = report.scratch.people()
    while batch := list(islice(people, BATCH)):
        if report.dry_run:
            with site.read() as tx:
                storing.store(tx, batch)
            progress("Trying", len(batch))
        else:
            with writing(site, actor) as tx:
                storing.store(tx, batch)
            progress("Storing", len(batch))
        time.sleep(WRITERS_GAP)
    report.rows = report.scratch.rows
    report.left_out = report.scratch.count_skipped() - report.suppressed - report.unsubscribed
    report.warnings = storing.warnings()
