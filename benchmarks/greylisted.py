"""Sending to some readers while most of the list still waits for an earlier mail that was put off."""

import shutil
from datetime import timedelta

from sqlalchemy import update

from benchmarks import postfix
from benchmarks.measuring import seconds_for
from benchmarks.sending import with_draft
from notifier.delivery.sending.sender import Sender
from notifier.newsletter.scheduler.jobs import Jobs
from notifier.store.models import Delivery
from notifier.store.write_access import writing
from tests.support.installation import Installation

FREE, GREYLISTED = 4000, 16_000


def measure(figures, folder, options):
    with postfix.sink() as port:
        for _ in range(options.rounds):
            for name, waiting in (("alone", 0), ("behind greylisted readers", GREYLISTED)):
                (folder / "site").mkdir()
                figures.add(f"4,000 mails, {name}, s", seconds_to_send(folder / "site", port, waiting))
                shutil.rmtree(folder / "site")


def seconds_to_send(folder, port, waiting):
    installation = with_draft(Installation.initialised(folder, port))
    installation.cli("subscribers", "import", installation.write_list(waiting + FREE), "--consented")
    installation.cli("digest", "approve", "--yes")
    with installation.opened() as site:
        Jobs(site).run_due()
        # The first digest, as a relay leaves it that has put off the head of the list.
        with writing(site) as tx:
            later = {"attempts": 1, "refusal": "450 Greylisted", "due_at": tx.now + timedelta(hours=1)}
            tx.affected(update(Delivery).where(Delivery.id <= waiting).values(later))
            tx.affected(update(Delivery).where(Delivery.id > waiting).values(state="sent"))
        installation.sql("update cards set status = 'Retired'")
        installation.cli("scan")
        installation.cli("digest", "approve", "--yes")
        Jobs(site).run_due()
        sender = Sender(site)
        seconds = seconds_for(lambda: sender.run(until_idle=True))
    assert sender.finished == FREE
    return seconds


def judge(figures):
    ratio = figures["4,000 mails, behind greylisted readers, s"] / figures["4,000 mails, alone, s"]
    figures.target("4,000 mails behind 16,000 greylisted / alone", ratio, most=1.5)
