"""Tells the editors about problems: once, then every three days while the cause stands."""

from datetime import timedelta

from notifier.core.states import ProblemKind
from notifier.editors import accounts
from notifier.mail.mail_kinds import AlertMail
from notifier.store import problems, rate_limits
from notifier.store.models import Problem
from notifier.store.outbox import mail_queue
from notifier.store.rate_limits import Limit
from notifier.store.transaction import Tx

REMIND_AFTER = timedelta(days=3)
# These come and go with a flaky server or a robot, and each return must not be another mail.
_FLAPPING = (
    ProblemKind.LEDGER,
    ProblemKind.ROWS,
    ProblemKind.DOUBT,
    ProblemKind.MAILBOX,
    ProblemKind.TEMPLATE,
    ProblemKind.FLOOD,
    ProblemKind.RELAY,
)
_QUIET_AFTER_FLAP = timedelta(hours=6)
# Their `about` is a draft's id, or blank for the collecting draft.
_ABOUT_A_DRAFT = (
    ProblemKind.DRAFT,
    ProblemKind.AUTO,
    ProblemKind.SENT_BACK,
    ProblemKind.REVIEW,
    ProblemKind.REVIEWED,
)


def queue_due(tx: Tx) -> int:
    """Mails each problem that is new or due for a reminder to all who may approve. Returns how many mails."""
    tx.lock("alerts")
    editors = [one.email for one in accounts.approvers(tx)]
    if not editors:
        return 0
    queued = 0
    for problem in problems.standing(tx):
        if _could_not_arrive(problem):
            continue
        if problem.told_at and tx.now - problem.told_at < REMIND_AFTER:
            continue
        quiet = Limit(f"alert {problem.kind}:{problem.about}", 1, _QUIET_AFTER_FLAP)
        if problem.kind in _FLAPPING and not rate_limits.take(tx, quiet):
            continue
        mail = AlertMail(
            problem=problem.kind,
            about=problem.about,
            message=problem.message,
            reminder=problem.told_at is not None,
        )
        for email in editors:
            mail_queue.add(tx, mail, email)
        problems.mark_told(tx, problem)
        queued += len(editors)
    return queued


def context(tx: Tx, mail: AlertMail) -> dict[str, object]:
    """Returns the variables of an alert's templates."""
    desk_url = tx.site.links.url(_route(mail))
    return {**mail.model_dump(), "title": problems.TITLES[mail.problem], "desk_url": desk_url}


def _route(mail: AlertMail) -> str:
    if mail.problem not in _ABOUT_A_DRAFT:
        return "/desk/"
    if mail.about:
        return f"/desk/drafts/{mail.about}"
    return "/desk/draft"


def _could_not_arrive(problem: Problem) -> bool:
    """Returns whether the relay is away, so that an alert could only come once the trouble was over."""
    # With an `about`, the relay still answers, and only refuses or holds up mail.
    return problem.kind is ProblemKind.RELAY and not problem.about
