"""Prometheus metrics. They are read from the database, so every host reports the whole installation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from sqlalchemy import func, select, text

from notifier.core.states import FINISHED, DeliveryState, Feedback, ProblemKind
from notifier.newsletter.status import status
from notifier.store.models import Bounce, Delivery, Reopening
from notifier.store.transaction import Tx


@dataclass
class _Collected:
    metrics: list[Metric]

    def collect(self) -> list[Metric]:
        return self.metrics


def render(tx: Tx) -> bytes:
    """Returns the metrics in Prometheus's text format."""
    return generate_latest(_Collected(list(_metrics(tx))))


def _metrics(tx: Tx) -> Iterator[Metric]:
    found = status(tx)
    if found.last_scan:
        yield _gauge(
            "scan_age_seconds",
            "Time since the last scan that worked.",
            (tx.now - found.last_scan).total_seconds(),
        )
    yield _gauge("draft_items", "Items in the draft.", found.draft_items)
    yield _gauge("outbox_depth", "Mails that are not yet sent.", found.outbox.waiting)
    waiting_since = found.oldest_waiting or tx.now
    longest_wait = (tx.now - waiting_since).total_seconds()
    yield _gauge("outbox_age_seconds", "How long the oldest of them has waited.", longest_wait)

    results = CounterMetricFamily("notifier_results", "Times that a delivery has finished.", labels=["class"])
    # A counter must never fall, so deliveries that were reopened still count as having finished.
    reopenings = select(Reopening.state, func.sum(Reopening.mails)).group_by(Reopening.state)
    reopened = dict(tx.execute(reopenings).all())
    for state in FINISHED:
        results.add_metric([state], getattr(found.outbox, state) + reopened.get(state, 0))
    yield results
    yield _labelled("retrying", "Mails that wait for another try.", label="class", values=_retrying(tx))
    yield _labelled("reports", "Bounces and complaints on record.", label="class", values=_reports(tx))
    yield _labelled("subscribers", "Subscribers by status.", label="status", values=found.subscribers)

    roles_up = {role: state == "ok" for role, state in found.roles.items()}
    yield _labelled("role_up", "1 if the role has run lately.", label="role", values=roles_up)
    causes = [problem.cause for problem in found.problems]
    problems: dict[str, int] = {
        kind: causes.count(kind) for kind in ProblemKind if kind is not ProblemKind.DRAFT
    }
    yield _labelled("problems", "Standing problems.", label="cause", values=problems)


def _retrying(tx: Tx) -> dict[str, int]:
    retrying = select(Delivery.uncertain > 0, func.count()).where(
        Delivery.state == DeliveryState.WAITING, Delivery.attempts > 0
    )
    by_uncertainty = dict(tx.execute(retrying.group_by(text("1"))).all())
    return {"temporary": by_uncertainty.get(False, 0), "uncertain": by_uncertainty.get(True, 0)}


def _reports(tx: Tx) -> dict[str, int]:
    by_kind = dict(tx.execute(select(Bounce.kind, func.count()).group_by(Bounce.kind)).all())
    return {kind: by_kind.get(kind, 0) for kind in (Feedback.DEAD, Feedback.SOFT, Feedback.COMPLAINT)}


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"notifier_{name}", meaning, value)


def _labelled(name: str, meaning: str, *, label: str, values: Mapping[str, int]) -> Metric:
    family = GaugeMetricFamily(f"notifier_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
