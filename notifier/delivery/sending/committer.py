"""The third step of sending: one commit records the workers' results, and checks consent for what is next.

So no connection sends a body before its last result is safe, and a crash repeats at most one mail for each.
"""

import asyncio
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from notifier.core.relay.smtp_replies import Verdict
from notifier.core.states import DeliveryState
from notifier.delivery.sending.attempts import Attempt, Recorded, Recorder
from notifier.delivery.sending.eligibility import Cleared, Eligibility
from notifier.delivery.sending.ready_mail import Job
from notifier.delivery.sending.sender_writes import Writer
from notifier.store.outbox import leases
from notifier.store.outbox.leases import Result
from notifier.store.state_keys import CONTENT_VERSION
from notifier.store.transaction import Tx
from notifier.subscribers import spool_folder


class _Waiting(NamedTuple):
    job: Job
    may_go: asyncio.Future[bool]


class Committer:
    """Collects what the workers have to say, and calls `wake` when there is something to commit."""

    def __init__(
        self,
        writer: Writer,
        owner: str,
        *,
        recorder: Recorder,
        eligibility: Eligibility,
        wake: Callable[[], None],
    ) -> None:
        self._writer = writer
        self._site = writer.site
        self._owner = owner
        self._recorder = recorder
        self._eligibility = eligibility
        self._wake = wake
        self._attempts: list[Attempt] = []
        self._untried: list[Result] = []
        self._waiting: list[_Waiting] = []
        # Deliveries by the state that this sender left them in.
        self.tally: Counter[DeliveryState] = Counter()

    @property
    def has_work(self) -> bool:
        return bool(self._attempts or self._untried or self._waiting)

    @property
    def waiting(self) -> int:
        """How many workers wait with a body."""
        return len(self._waiting)

    def finish(self, attempt: Attempt) -> None:
        """Takes the result of an attempt, to be recorded."""
        self._attempts.append(attempt)
        # A success can wait for the commit that its connection's next body needs, or for the next look.
        if attempt.outcome.verdict is not Verdict.SENT:
            self._wake()

    def stop(self, results: Iterable[Result]) -> None:
        """Takes the results of mail that the relay never saw, to be recorded."""
        for result in results:
            self._untried.append(result)
            self._wake()

    def give_back(self, jobs: Iterable[Job]) -> None:
        """Takes untried mail, which the next commit puts back at its place in the queue."""
        self.stop(Result.untried(job.due, DeliveryState.WAITING, job.due.due_at) for job in jobs)

    def clear(self, job: Job) -> asyncio.Future[bool]:
        """Returns a future that says whether the body may go, once all results up to now are committed."""
        may_go: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(job, may_go))
        self._wake()
        return may_go

    def commit(self) -> Recorded:
        """Records all results, and lets the bodies go whose reader and content version have not changed.

        If it raises, the results are kept for the next try.
        """
        with self._writer.write() as tx:
            recorded = self._recorder.record(tx, self._attempts, self._untried)
            unchanged = self._unchanged(tx)
        self._attempts, self._untried = [], []
        self.tally.update(result.state for result in recorded.results)
        self._answer([one for one in self._waiting if one.job.due.id in unchanged], cleared=unchanged)
        return recorded

    def check_the_rest(self) -> None:
        """Decides anew on the mails that `commit` left waiting. Call it once the others' bodies have left."""
        if not self._waiting or self._attempts:
            return
        # Without the write lock, since a large digest takes time to load.
        with self._site.read() as tx:
            self._eligibility.refresh(tx)
            same = [one.job for one in self._waiting if self._says_the_same(tx, one.job)]
        with self._writer.write() as tx:
            cleared = self._with_consent(tx, same)
        self._answer(self._waiting, cleared=cleared)

    def refuse_all(self) -> None:
        """Tells every waiting worker not to send its body."""
        self._answer(self._waiting, cleared=())

    def forget_results(self) -> None:
        """Gives up on recording. Those mails are freed when their leases end."""
        self._attempts, self._untried = [], []

    def _unchanged(self, tx: Tx) -> set[int]:
        """Returns the ids of the waiting mails that may go without a new decision."""
        if not self._waiting:
            return set()
        version = tx.state(CONTENT_VERSION)
        # Mail to anyone but a subscriber rests on a signup or an account, which only a new decision sees.
        jobs = [job for job, _ in self._waiting if job.version == version and job.due.subscriber_key]
        return self._with_consent(tx, jobs)

    def _with_consent(self, tx: Tx, jobs: Sequence[Job]) -> set[int]:
        """Returns the ids of the mails that are still ours, and whose readers have changed nothing."""
        unchanged = leases.unchanged(tx, self._owner, [job.due for job in jobs])
        # Under the write lock, whoever has left is in the tables or in the spool.
        left = spool_folder.keys(self._site)
        return unchanged.difference(job.due.id for job in jobs if job.due.address_key in left)

    def _says_the_same(self, tx: Tx, job: Job) -> bool:
        decision = self._eligibility.decide(tx, job.due)
        return isinstance(decision, Cleared) and decision.content.key == job.cleared.content.key

    def _answer(self, which: Sequence[_Waiting], cleared: Collection[int]) -> None:
        """Tells each of these workers whether its mail is among the `cleared`."""
        for job, may_go in which:
            if not may_go.done():  # else its worker was cancelled
                may_go.set_result(job.due.id in cleared)
        self._waiting = [one for one in self._waiting if not one.may_go.done()]
