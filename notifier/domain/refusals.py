"""Decides whose fault a refusal is by what happens to other mail. Wording never convicts alone. Pure.

A refusal stays *open*, and its mail waits, until mail that started after it has gone or none is left to try.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from notifier.domain.replies import Stage, Verdict

# So many readers who meet the same refusal with no success between them are a run, and no coincidence.
RUN = 3
_MIXED_RUN = 6
# A digest of which some mail went needs a longer run before it is to blame.
LONG_RUN = 10
_MOST_OPEN = 300
_MOST_DOMAINS = 100
# What was judged longer ago is not taken back.
_MEMORY = timedelta(days=15)


@dataclass
class Refusal:
    delivery: int
    # The keyed hash of its address.
    reader: str
    domain: str
    # What its mail is: "digest 4", "roundup …", or else its kind.
    group: str
    bulk: bool
    stage: Stage
    verdict: Verdict
    reason: str
    signature: str
    at: datetime
    # Refusals are numbered as they are stored, so that a success can tell which came before it began.
    number: int = 0
    in_run: bool = False
    tries: int = 1
    # The relay has taken a body since, though of a mail that began earlier.
    overtaken: bool = False
    # If this was its second try: the group of the mail whose success earned it that.
    vouched_by: str | None = None
    # Names the bounce that was counted for it, if any.
    event: str = ""


class Success(NamedTuple):
    """The relay took a mail, or with a blank `group` only its recipient."""

    delivery: int | None
    domain: str
    group: str
    # The number of the latest refusal when it began.
    began_after: int


@dataclass
class SecondTry:
    """What a mail that was refused in a run met, and the group of the mail that went afterwards."""

    signature: str
    vouched_by: str


@dataclass
class DomainTrouble:
    """The same refusal for one domain, with no success there since, while other domains went."""

    signature: str
    at: datetime
    # Those that were judged as their address's before the run showed.
    judged: list[Refusal] = field(default_factory=list)
    # Once it has shown: its words, until when its bulk mail is not tried, and the deliveries that met it.
    reason: str = ""
    waits_until: datetime | None = None
    met: list[int] = field(default_factory=list)


@dataclass
class Ruling:
    """What is to be done with refusals that are no longer open."""

    # Their verdict holds, and counts against the address if it says so.
    upheld: list[Refusal] = field(default_factory=list)
    # It holds for the mail, but there was too little other mail to blame the address.
    unproven: list[Refusal] = field(default_factory=list)
    try_again: list[Refusal] = field(default_factory=list)
    # Temporary, whatever they say, since they are their domain's.
    deferred: list[Refusal] = field(default_factory=list)
    # They were upheld or unproven earlier, and wrongly so.
    undone: list[Refusal] = field(default_factory=list)


@dataclass
class Evidence:
    """What all senders know of the relay's recent refusals."""

    latest: int = 0
    open: list[Refusal] = field(default_factory=list)
    # Judged for lack of other mail, with no success since. They may yet prove to be the start of a run.
    unvouched: list[Refusal] = field(default_factory=list)
    second_tries: dict[int, SecondTry] = field(default_factory=dict)
    # The signatures of the last run, whose stragglers may still be on their way.
    last_run: list[str] = field(default_factory=list)
    last_run_ended: int = 0
    domains: dict[str, DomainTrouble] = field(default_factory=dict)
    # The refusal for which the queue is held, how often it has been tried since, and when that is next due.
    held_for: str = ""
    rounds: int = 0
    next_round: datetime | None = None
    # Signatures that an operator has declared to be the addresses' own.
    overruled: list[str] = field(default_factory=list)
    # Since when mail has been put off and none has gone, and with which words.
    deferred_since: datetime | None = None
    deferred_for: str = ""

    @property
    def is_run(self) -> bool:
        return any(one.in_run for one in self.open)

    def concerns(self, success: Success) -> bool:
        """Whether a success would change anything."""
        return bool(
            self.open or self.unvouched or self.held_for or self.deferred_since
            or success.delivery in self.second_tries or success.domain in self.domains
        )  # fmt: skip

    def add(self, refusal: Refusal, began_after: int) -> list[Refusal]:
        """Opens a refusal. Returns those that it displaces, whose mail simply waits again."""
        self.latest = refusal.number = self.latest + 1
        earlier = next((one for one in self.open if one.delivery == refusal.delivery), None)
        second = self.second_tries.pop(refusal.delivery, None) or earlier
        refusal.vouched_by = second.vouched_by if second and second.signature == refusal.signature else None
        refusal.tries += earlier.tries if earlier else 0
        refusal.in_run = began_after < self.last_run_ended and refusal.signature in self.last_run
        self.open = [*(one for one in self.open if one is not earlier), refusal]
        self.unvouched = [one for one in self.unvouched if refusal.at - one.at < _MEMORY]
        # Strangers choose where confirmations go, so those show no run.
        readers = {(one.signature, one.reader) for one in (*self.unvouched, *self.open) if one.bulk}
        counts = Counter(signature for signature, _ in readers)
        mixed = len({reader for _, reader in readers}) >= _MIXED_RUN
        for one in self.open:
            one.in_run |= mixed or counts[one.signature] >= RUN
        displaced, self.open = self.open[:-_MOST_OPEN], self.open[-_MOST_OPEN:]
        return displaced

    def vouch(self, success: Success, ruling: Ruling, inherited: int = 0) -> list[Refusal]:
        """Closes the refusals that came before a success. Returns those that are not the relay's.

        A run may have been an outage that has just ended, so each of its mails first gets a second try.
        So does each refusal up to the number `inherited`: the sender that left it may have stopped in a run.
        """

        def precedes(one: Refusal) -> bool:
            return one.number <= success.began_after and (bool(success.group) or one.stage is Stage.RCPT)

        outage = self._ended_with(success)
        closed, self.open = (
            [one for one in self.open if precedes(one)],
            [one for one in self.open if not precedes(one)],
        )
        self.unvouched = [one for one in self.unvouched if not precedes(one)]
        for one in self.open:
            one.overtaken |= bool(success.group) and one.stage is Stage.BODY
        standing = []
        for one in closed:
            doubtful = (
                self.held_for
                or one.verdict is Verdict.FAULT
                or ((one.in_run or one.number <= inherited) and one.verdict is not Verdict.RETRY)
            )
            if doubtful and one.vouched_by is None:
                if one.signature != outage:
                    self.second_tries[one.delivery] = SecondTry(one.signature, success.group)
                ruling.try_again.append(one)
            else:
                standing.append(one)
        self.second_tries = dict(list(self.second_tries.items())[-2 * _MOST_OPEN :])
        if run := sorted({one.signature for one in closed if one.in_run}):
            self.last_run, self.last_run_ended = run, self.latest + 1
            self.latest += 1
        if closed or not self.open:
            self.release()
        if success.group or closed:
            self.deferred_since = None
        return standing

    def _ended_with(self, success: Success) -> str | None:
        """The signature that this mail met before it went, which was therefore not its address's.

        It may come back, as a quota does, so meeting it twice proves nothing against other mail either.
        """
        own = [one for one in self.open if one.delivery == success.delivery]
        met = self.second_tries.pop(success.delivery or 0, None) or next(iter(self.close(own)), None)
        if met is None:
            return None
        self.second_tries = {
            id_: one for id_, one in self.second_tries.items() if one.signature != met.signature
        }
        for one in self.open:
            if one.signature == met.signature:
                one.vouched_by = None
        return met.signature

    def blame(self, refusals: Sequence[Refusal], going: Collection[str], ruling: Ruling) -> None:
        """Rules each refusal to be its address's or its domain's. `going` are domains that take mail now."""
        for one in refusals:
            if one.verdict is Verdict.DEAD or not one.bulk or not going or one.domain in going:
                ruling.upheld.append(one)
                continue
            trouble = self.domains.pop(one.domain, None)
            if trouble is None or trouble.signature != one.signature or one.at - trouble.at > _MEMORY:
                trouble = DomainTrouble(one.signature, one.at)
            self.domains[one.domain], trouble.at = trouble, one.at
            if not trouble.reason and len({one.reader, *(other.reader for other in trouble.judged)}) < RUN:
                trouble.judged = [*(other for other in trouble.judged if other.reader != one.reader), one]
                ruling.upheld.append(one)
                continue
            for other in trouble.judged:
                just_now = other in ruling.upheld
                (ruling.deferred if just_now else ruling.undone).append(other)
                ruling.upheld = [kept for kept in ruling.upheld if kept != other]
                trouble.met.append(other.delivery)
            trouble.judged, trouble.reason = [], one.reason
            ruling.deferred.append(one)
        self.domains = dict(list(self.domains.items())[-_MOST_DOMAINS:])

    def is_domains(self, refusal: Refusal) -> bool:
        """Whether its domain is known to answer so."""
        trouble = self.domains.get(refusal.domain)
        return bool(
            trouble
            and trouble.reason
            and trouble.signature == refusal.signature
            and refusal.verdict is not Verdict.DEAD
        )

    def note_deferred(self, refusal: Refusal, until: datetime) -> None:
        """Makes a domain wait after each run of mails that had not met its refusal before.

        So a few full mailboxes that are tried again and again cannot keep the rest of their domain waiting.
        """
        trouble = self.domains.get(refusal.domain)
        if trouble and refusal.delivery not in trouble.met:
            trouble.at = refusal.at
            trouble.met = [*trouble.met[RUN * (len(trouble.met) > _MOST_OPEN) :], refusal.delivery]
            if len(trouble.met) % RUN == 0:
                trouble.waits_until = until

    def weigh_short_run(self, witnesses_refused: int, *, others_went: bool) -> None:
        """At the end of the queue no later mail can vouch for a run, so lesser evidence must do."""
        if witnesses_refused:
            alike = [one for one in self.open if one.bulk and one.stage is Stage.RCPT]
            for one in alike:
                one.in_run |= len(alike) + witnesses_refused >= RUN
            return
        few_trail = sum(not one.overtaken for one in self.open) < RUN and any(
            one.overtaken for one in self.open
        )
        # Taking these at their word costs one try, and blames nobody.
        harmless = others_went and all(one.verdict is Verdict.RETRY for one in self.open)
        if (few_trail or harmless) and len(self.open) < LONG_RUN and not self.held_for:
            for one in self.open:
                one.in_run = False

    def reasons_to_hold(self, *, others_went: bool) -> list[Refusal]:
        """The open refusals that look like the relay's, once no other mail has gone."""
        # A relay that has just taken other mail may object to one body as if the fault were its own.
        stray = others_went and len(self.open) < RUN
        found = [
            one
            for one in self.open
            if one.in_run or (one.verdict is Verdict.FAULT and not (stray and one.stage is Stage.BODY))
        ]
        return found or (self.open if self.held_for else [])

    def hold(self, reason: str, next_round: datetime, ruling: Ruling) -> None:
        """Takes the open refusals, and those just before them, to be the relay's."""
        ruling.undone += self.unvouched
        self.unvouched, self.held_for, self.rounds, self.next_round = [], reason, self.rounds + 1, next_round
        self.second_tries = {}
        for one in self.open:
            one.vouched_by = None

    def release(self) -> None:
        self.held_for, self.rounds, self.next_round = "", 0, None

    def close(self, refusals: Collection[Refusal]) -> list[Refusal]:
        """Takes these out of the open ones, and returns them."""
        closed = list(refusals)
        self.open = [one for one in self.open if one not in closed]
        return closed

    def close_unproven(self, ruling: Ruling, *, others_went: bool) -> None:
        """Rules on the few refusals that are left when there is no more mail to try."""
        for one in self.close(self.open):
            counts = one.verdict is Verdict.DEAD or (others_went and one.bulk)
            (ruling.upheld if counts else ruling.unproven).append(one)
            self.unvouched = [*self.unvouched[-_MIXED_RUN * 3 :], one]
            if one.verdict in (Verdict.RETRY, Verdict.FAULT):
                self.deferred_since, self.deferred_for = self.deferred_since or one.at, one.reason.rstrip(".")
