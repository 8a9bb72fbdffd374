"""`make soak`: kill -9 at random moments, through a relay that misbehaves. Is any mail lost or repeated?

The seed fixes the kills' delays and the relay's odds. Where a kill lands still depends on the machine.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from quopri import decodestring

from benchmarks.relay import Relay, address_in
from benchmarks.throttled import Bucket
from notifier.core.follows import Cadence
from notifier.digests import fanout
from tests.support.installation import Installation, address
from tests.support.servers import PostgreSQL

CONNECTIONS = 8
TOPICS = 5
CARDS = 2000
OUTAGE_EVERY = 650
OUTAGES = [
    ("RCPT", "550 5.1.1 No such user"),
    ("RCPT", "550 Zonk"),
    ("DATA", "554 On probation"),
    ("body", "554 5.2.2 Mailbox full"),
    ("body", "451 4.3.0 Later"),
]
# Every so often it has a limit for a few seconds, and refuses what is over it as it would in an outage.
THROTTLE_EVERY, THROTTLE_SECONDS, THROTTLE_RATES = 1500, (2, 5), (14, 50, 200)
# Says when Python has loaded, so that kills fall into the work and not into the start.
WORKER = (
    "import sys, notifier.cli, notifier.newsletter.scheduler.jobs, notifier.delivery.sending.sender; "
    "print(flush=True); notifier.cli.main(sys.argv[3:])"
)


class BadRelay(Relay):
    def __init__(self, seed):
        super().__init__()
        self.random, self.faults, self.mails = random.Random(seed), Counter(), defaultdict(list)
        self.outage, self.outage_ends, self.taken = None, 0, 0
        self.throttle, self.throttle_ends, self.unthrottled = None, 0, 0
        # For each outage, the recipients who met it.
        self.met = defaultdict(list)

    def refuses_all(self, stage, recipient):
        """Every so many mails, it refuses all of them for a while, at one stage and in words of its own."""
        if time.monotonic() >= self.outage_ends and self.taken >= OUTAGE_EVERY:
            self.outage, self.taken = self.random.choice(OUTAGES), 0
            self.outage_ends = time.monotonic() + self.random.uniform(0.3, 2)
            self.faults["outage"] += 1
        if time.monotonic() >= self.outage_ends or self.outage[0] != stage:
            return None
        self.met[self.faults["outage"], *self.outage].append(recipient)
        return self.outage[1]

    def over_the_limit(self, stage):
        if time.monotonic() >= self.throttle_ends and self.unthrottled >= THROTTLE_EVERY:
            self.throttle = (*self.random.choice(OUTAGES), Bucket(self.random.choice(THROTTLE_RATES)))
            self.throttle_ends = time.monotonic() + self.random.uniform(*THROTTLE_SECONDS)
            self.unthrottled = 0
            self.faults["throttle"] += 1
        if time.monotonic() >= self.throttle_ends:
            return None
        at_stage, reply, bucket = self.throttle
        if stage != at_stage or bucket.take():
            return None
        self.faults["over the limit"] += 1
        return reply

    def refusal(self, stage, recipient):
        return self.refuses_all(stage, recipient) or self.over_the_limit(stage)

    def outages_of(self, recipient):
        return [
            f'"{reply}" to {stage}, in outage {number}, which {len(met)} mails met'
            for (number, stage, reply), met in self.met.items()
            if recipient in met
        ]

    def fault(self, **odds):
        roll = self.random.random()
        for name, chance in odds.items():
            if (roll := roll - chance) < 0:
                self.faults[name] += 1
                return name
        return None

    def command(self, session, line):
        recipient = address_in(line) if line[:4] == "RCPT" else session.recipient
        if reply := self.refusal(line[:4], recipient):
            session.say(reply)
            return
        match line[:4] in ("MAIL", "RCPT", "DATA") and self.fault(
            drop=0.001, stall=0.0002, closing=0.0005, later=0.004
        ):
            case "drop":
                session.drop()
            case "stall":
                session.stalled = True
            case "closing":
                session.say("421 4.3.2 Closing")
            case "later":
                session.say("451 4.3.0 Later")
            case _:
                super().command(session, line)

    def body(self, session, raw):
        if reply := self.refusal("body", session.recipient):
            session.say(reply)
            return
        self.taken += 1
        self.unthrottled += 1
        fault = self.fault(drop=0.002, later=0.004, lost_250=0.002)
        if fault in (None, "lost_250"):
            # An empty or torn mail counts as one that was not owed.
            news, id_ = re.search(rb"Round (\d+)", decodestring(raw)), re.search(rb"Message-ID: (\S+)", raw)
            self.mails[session.recipient, news and int(news[1])].append(id_ and id_[1])
        if fault in ("drop", "lost_250"):
            session.drop()
        else:
            session.say("451 4.3.0 Later" if fault else "250 ok")


@dataclass
class Findings:
    owed: int
    lost: int
    unexpected: int
    repeated: int
    allowed: int
    changed_ids: int
    # No address is at fault, so any bounce that counts is wrong.
    blamed: int
    kills: Counter
    faults: Counter
    # For each reader who lost mail, the outages that they met.
    losers: dict

    @property
    def passed(self):
        return (
            not (self.lost or self.unexpected or self.changed_ids or self.blamed)
            and self.repeated <= self.allowed
        )


class Soak:
    def __init__(self, installation, senders, seed):
        self.installation, self.senders = installation, senders
        self.random, self.kills = random.Random(seed), Counter()

    def start(self, *arguments):
        command = [sys.executable, "-c", WORKER, *self.installation.command(*arguments)[1:]]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)

    def kill(self, process, within):
        """Returns whether it was still at work."""
        with process:
            process.stdout.readline()
            time.sleep(self.random.uniform(0, within))
            process.kill()
        return process.returncode < 0

    def interrupt(self, times, within, *arguments):
        """Each kill is counted by what was under way. One that came too late is made again, sooner."""
        for _ in range(times):
            span = within
            while not self.kill(self.start(*arguments), span):
                span /= 2
            self.kills[
                self.phase() if arguments[0] == "send" else {"digest": "approval"}.get(arguments[0], "scan")
            ] += 1

    def phase(self):
        with self.installation.opened() as site, site.read() as tx:
            unqueued = Cadence.EACH in fanout.lowest_cursors(tx)
        return "release" if unqueued else "send"

    def play(self, number, kills, pace):
        self.round, installation = number, self.installation
        installation.sql(f"update cards set summary = 'Edit {number}.'")
        installation.sql(f"update cards set status = 'Round {number}' where id = {number}")
        self.interrupt(kills[0], 0.4, "scan")
        installation.cli("scan")
        self.interrupt(kills[1], 0.25, "digest", "approve", "--yes")
        if installation.cli("digest", "show", "--json").json():
            installation.cli("digest", "approve", "--yes")
        self.interrupt(kills[2], 0.2 + 0.3 * pace, "send")
        others = [self.start("send") for _ in range(self.senders - 1)]
        self.interrupt(kills[3], 0.5 + 1.5 * pace, "send")
        self.drain(others)

    def drain(self, senders):
        for _ in range(60):
            senders += [self.start("send") for _ in range(self.senders - len(senders))]
            while senders:
                senders.pop().communicate(timeout=1800)
            status = self.installation.cli("status", "--json").json()
            if not (status["outbox"]["waiting"] or status["under_way"]):
                return
        raise RuntimeError("The outbox did not drain.")


def run(database, readers, kills, senders, seed):
    def topic_of(reader):
        return "" if reader % 10 == 0 else f"t{reader // 10 % TOPICS}"

    rounds = max(2, kills // 10)
    # A round's kills go to the scan, the approval, the release and the sending.
    plan = Counter(
        (kill % rounds, (0, 1, 2, 3, 3, 2, 3, 0, 1, 3)[kill // rounds % 10]) for kill in range(kills)
    )
    with tempfile.TemporaryDirectory() as folder, BadRelay(seed) as relay:
        smtp = {"connections": CONNECTIONS, "lease": "3s", "retry": ["0.2s"], "timeout": "1s"}
        installation = Installation.initialised(Path(folder), relay.port, database, smtp=smtp)
        cards = [(card, f"Card {card}", f"t{card % TOPICS}") for card in range(CARDS)]
        installation.sql("insert into cards (id, title, status, topic) values (?, ?, 'Start', ?)", rows=cards)
        installation.cli("scan")
        everyone = installation.write_list(readers, lambda reader: (topic_of(reader), ""))
        installation.cli("subscribers", "import", everyone, "--consented")
        soak = Soak(installation, senders, seed)
        for number in range(rounds):
            soak.play(number, [plan[number, phase] for phase in range(4)], pace=min(1, readers / 20_000))
        blamed = sum(group["bounces"] for group in installation.cli("bounces", "list", "--json").json())
    owed = {
        (address(reader), number)
        for reader in range(readers)
        for number in range(rounds)
        if topic_of(reader) in ("", f"t{number % TOPICS}")
    }
    return Findings(
        owed=len(owed),
        lost=len(owed - relay.mails.keys()),
        unexpected=len(relay.mails.keys() - owed),
        repeated=sum(len(ids) - 1 for ids in relay.mails.values()),
        # One for each connection that a killed sender had open, and one for each 250 that never came.
        allowed=(soak.kills["send"] + soak.kills["release"]) * CONNECTIONS + relay.faults["lost_250"],
        changed_ids=sum(len(set(ids)) > 1 for ids in relay.mails.values()),
        blamed=blamed,
        kills=soak.kills,
        faults=relay.faults,
        losers={reader: relay.outages_of(reader) for reader, _ in owed - relay.mails.keys()},
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--readers", type=int, default=20_000)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options, passed = parser.parse_args(), True
    with PostgreSQL(durable=True) as server:
        for name, url, senders in (
            ("SQLite", "sqlite:///notifier.db", 1),
            ("PostgreSQL", server.new_database(), 4),
        ):
            found = run(url, options.readers, options.kills, senders, options.seed)
            print(f"{name}, {senders} sending: kills {dict(found.kills)}, relay faults {dict(found.faults)}")
            print(
                f"  owed {found.owed:,}, lost {found.lost}, "
                f"repeated {found.repeated} (allowed {found.allowed}),"
            )
            print(
                f"  not owed {found.unexpected}, repeats under a new Message-ID {found.changed_ids}, "
                f"blamed {found.blamed}",
                flush=True,
            )
            for reader, outages in found.losers.items():
                print(f"  {reader} met: {'; '.join(outages) or 'no outage'}", flush=True)
            passed &= found.passed
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
