"""Sends ready mail over the pool's connections. A *lane* is one connection's run of mails."""

import asyncio
import logging
import time
from collections.abc import Collection

from notifier.common.tls import certificate_fix
from notifier.delivery import retries
from notifier.delivery.blame import Blame
from notifier.delivery.dispatch import Finished, Job
from notifier.delivery.lookahead import Lookahead, Ready
from notifier.delivery.pool import Pool
from notifier.delivery.relay_health import RelayHealth
from notifier.delivery.smtp import Connection, Outcome
from notifier.domain.replies import Verdict, clean_reason
from notifier.domain.states import DeliveryState, ProblemKind
from notifier.providers import PROVIDERS
from notifier.site import Site

log = logging.getLogger(__name__)

# A lane waits this long for the others, so that one commit serves them all.
_GATHER_FOR = 0.003
# With a slower relay there is time for more commits, and connections that move in step only queue up.
_QUICK = 0.01
_HELD = "The relay failed, {}. {} Nothing is lost: sending resumes by itself."


class Lanes:
    """Never touches the database. It sets `wake` when it needs a turn, and a body waits for `let_go`."""

    def __init__(self, site: Site, health: RelayHealth, blame: Blame) -> None:
        self._site, self._health, self._blame = site, health, blame
        self._provider = PROVIDERS[site.settings.smtp.provider]
        self.pool, self.ahead, self.wake = Pool(site.settings), Lookahead(), asyncio.Event()
        self.tasks: set[asyncio.Task[None]] = set()
        # Results that are not recorded yet, and the mails whose body waits for that.
        self.finished: list[Finished] = []
        self.waiting: list[tuple[Job, asyncio.Future[bool]]] = []
        # Whether a busy connection wants its next mail before it has sent the present one.
        self.pipelined = False
        self._under_way: set[int] = set()
        # The connections that have a result in `finished`, and whether one of them has a body waiting.
        self._unrecorded: set[Connection] = set()
        self._must_record = False
        self._gathering: asyncio.TimerHandle | None = None
        self._relay_is_quick = False

    @property
    def leased(self) -> list[int]:
        """The ids of all deliveries that are in our hands."""
        return [
            *self._under_way,
            *(one.job.due.id for one in self.ahead),
            *(one.due.id for one in self.finished),
        ]

    def to_record(self) -> list[Finished]:
        """The results for the next turn. Successes are put off while they hold up no body that waits.

        Without pipelining a result comes three round trips before its connection's next body. So one commit
        can serve many connections although they do not move in step.
        """
        plain = all(done.verdict is Verdict.SENT for done in self.finished)
        return [] if self.waiting and plain and not self._must_record else self.finished

    def note_recorded(self) -> None:
        """Forgets `finished`, which a turn has taken."""
        self.finished, self._unrecorded, self._must_record = [], set(), False

    def start(self) -> None:
        """Gives each free connection a mail."""
        while self.pool.free() and (ready := self._take()):
            self.watch(asyncio.create_task(self._run(self.pool.take(), ready)))

    def watch(self, task: asyncio.Task[None]) -> None:
        self.tasks.add(task)
        task.add_done_callback(self._ended)

    def let_go(self, cleared: Collection[int]) -> None:
        """Answers all that wait: those in `cleared` send their body, and the others are taken back."""
        waiting, self.waiting = self.waiting, []
        for job, answer in waiting:
            if not answer.done():
                answer.set_result(job.due.id in cleared)
        # This runs just after the bodies are written, in the time that the relay takes to answer.
        asyncio.get_running_loop().call_soon(self.ahead.prepare, 2 * self._site.settings.smtp.connections)
        if self._gathering:
            self._gathering.cancel()
            self._gathering = None

    def give_up(self, jobs: Collection[Job]) -> None:
        """Returns untried mail to its place in the queue."""
        for due in (job.due for job in jobs):
            self.finished.append(Finished(due, retries.untried(due, DeliveryState.WAITING, due.due_at)))

    def judge_relay(self, outcome: Outcome) -> None:
        """Call it before the connection is given back."""
        if outcome.verdict is Verdict.UNAVAILABLE:
            self.pool.note_fault()
            if self.pool.held:
                fix = certificate_fix(outcome.reason) or "Check it and the [smtp] settings."
                self._health.note(ProblemKind.RELAY, _HELD.format(clean_reason(outcome.reason), fix))
            return
        self.pool.note_success()
        self._health.note(ProblemKind.RELAY, None)

    async def _run(self, connection: Connection, ready: Ready) -> None:
        """Ends at the first mail that does not go, so that a turn sees its result before more is tried."""
        began_after = offered_after = self._blame.evidence.latest
        following: Ready | None = None
        outcome: Outcome | None = None
        try:
            while True:
                began = time.monotonic()
                outcome = await connection.offer(ready.envelope.addresses)
                if outcome is None:
                    self.pool.note_progress()
                    self.pipelined, data = connection.pipelines, await ready.envelope.data()
                    if not await self._turn_of(connection, ready.job):
                        break
                    began, following = time.monotonic(), self._take() if connection.pipelines else None
                    offered_after = self._blame.evidence.latest
                    outcome = await connection.send_body(data, following and following.envelope.addresses)
                self._relay_is_quick = time.monotonic() - began < _QUICK
                # Nothing but a drop takes back an offer that went with the body, so that mail goes on.
                goes_on = connection.is_open and (following or outcome.verdict is Verdict.SENT)
                if not (goes_on and (after := following or self._take())):
                    break
                self._finish(connection, ready.job, outcome, began_after)
                began_after = offered_after if following else self._blame.evidence.latest
                ready, following, outcome = after, None, None
                if self._relay_is_quick:  # else the sender's next look is soon enough
                    self._gather()
        except asyncio.CancelledError:
            outcome = connection.failure(InterruptedError("the sender was stopped"))
        except Exception as error:  # a bug, which one mail must not turn into the end of the service
            log.exception("A delivery failed unexpectedly")
            connection.abort()
            outcome = Outcome(Verdict.RETRY, f"Unexpected {error!r}")
        if outcome is None or following:
            connection.abort()
        if following:
            self._under_way.discard(following.job.due.id)
            self.ahead.put_back(following)
        self._finish(connection, ready.job, outcome, began_after)
        self.pool.give_back(connection)

    def _take(self) -> Ready | None:
        if ready := self.ahead.take():
            self._under_way.add(ready.job.due.id)
        return ready

    def _turn_of(self, connection: Connection, job: Job) -> asyncio.Future[bool]:
        answer: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self.waiting.append((job, answer))
        self._must_record |= connection in self._unrecorded
        self._ask_for_a_turn()
        return answer

    def _finish(self, connection: Connection, job: Job, outcome: Outcome | None, began_after: int) -> None:
        self._under_way.discard(job.due.id)
        self.ahead.note(sent=outcome is not None and outcome.verdict is Verdict.SENT)
        if outcome is None:
            self.give_up([job])
            return
        result = retries.result(
            job.due, outcome, job.cleared.content.carried, self._site.settings.smtp.retry, self._site.clock()
        )
        if outcome.verdict is Verdict.SENT and (own := self._provider.own_message_id(outcome.reason)):
            result = result._replace(relay_id=own)
        self.judge_relay(outcome)
        self._unrecorded.add(connection)
        self.finished.append(Finished(job.due, result, outcome, connection.stage, began_after))

    def _ended(self, task: asyncio.Task[None]) -> None:
        self.tasks.discard(task)
        self._ask_for_a_turn()

    def _ask_for_a_turn(self) -> None:
        if len(self.waiting) >= len(self.tasks) or not self._relay_is_quick:
            self.wake.set()
        else:
            self._gather()

    def _gather(self) -> None:
        """Has a turn follow soon, so that a result is not left unrecorded while the next offer stalls."""
        if self._gathering is None:
            self._gathering = asyncio.get_running_loop().call_later(_GATHER_FOR, self.wake.set)
