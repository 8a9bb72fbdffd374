import csv
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from imapclient import SEEN

from notifier.core.relay.failure_diagnosis import Report
from notifier.core.states import Feedback
from notifier.delivery.feedback import bounce_mailbox, mailed_reports
from notifier.subscribers import suppression
from tests.support.databases import done_once
from tests.support.desk import Desk
from tests.support.installation import run_cli
from tests.support.pack import ANN, BOB, CAT
from tests.support.servers import Dovecot


def dsn(
    to="pack@example.org", recipient=ANN, status="5.1.1", why="User unknown", action="failed", returned=""
):
    return f"""From: MAILER-DAEMON@mx.example.org
To: {to}
Subject: Undelivered Mail
Content-Type: multipart/report; report-type=delivery-status; boundary=b

--b

Sorry.
--b
Content-Type: message/delivery-status

Reporting-MTA: dns; mx.example.org

Final-Recipient: rfc822; {recipient}
Action: {action}
Status: {status}
Diagnostic-Code: smtp; 550 {why}

--b
Content-Type: text/rfc822-headers

{returned}
--b--
""".encode()


def arf(kind, message_id):
    return f"""From: abuse@isp.example
Content-Type: multipart/report; report-type=feedback-report; boundary=b

--b
Content-Type: message/feedback-report

Feedback-Type: {kind}

--b
Content-Type: message/rfc822

To: redacted@isp.example
Message-ID: {message_id}

--b--
""".encode()


def letter(to, subject, text):
    return f"Return-Path: <>\nFrom: {ANN}\nTo: {to}\nSubject: {subject}\n\n{text}\n".encode()


@done_once
def announce_with_a_return_path(pack):
    pack.configure(bounces={"return_path": "bounces@example.org"})
    pack.subscribe(BOB)
    pack.announce()


@pytest.fixture
def sent(pack):
    announce_with_a_return_path(pack)
    return pack.relay.to(ANN)[0]


@pytest.mark.parametrize("tie", ["return path", "RETURN PATH", "message id"])
def test_a_report_about_our_mail_suppresses_once(pack, sent, tie):
    report = {
        "return path": dsn(to=sent.sender),
        "RETURN PATH": dsn(to=sent.sender.upper()),
        "message id": dsn(returned=f"Message-ID: {sent.message['Message-ID']}"),
    }[tie]
    assert len(sent.sender.partition("@")[0]) <= 64
    assert [pack.newsletter.delivery.ingest_report(report).acted for _ in range(2)] == [True, False]
    assert pack.statuses() == {ANN: "bounced", BOB: "active"}


def by_wording(mail):
    return dsn(to=mail.sender, status="5.0.0", why="User unknown")


def test_wording_alone_suppresses_only_with_reports_on_two_mails(pack, sent):
    assert [pack.newsletter.delivery.ingest_report(by_wording(sent)).acted for _ in range(2)] == [True, False]
    assert pack.statuses()[ANN] == "active"
    assert not pack.get(suppression.suppresses, pack.key(ANN))
    pack.announce("b")
    pack.newsletter.delivery.ingest_report(by_wording(pack.relay.to(ANN)[-1]))
    assert pack.statuses() == {ANN: "bounced", BOB: "active"}
    assert pack.get(suppression.suppresses, pack.key(ANN))


def test_the_desk_says_why_an_address_that_was_called_dead_is_still_mailed(pack, sent):
    desk, route = Desk(pack), f"/subscribers/{pack.subscriber(ANN).id}"
    pack.newsletter.delivery.ingest_report(by_wording(sent))
    pack.newsletter.delivery.ingest_report(dsn(to=sent.sender, status="5.2.2", why="Mailbox full"))
    assert desk.get(route).text.count("(not certain)") == 1


def test_a_status_code_suppresses_after_mere_wording_about_the_same_mail(pack, sent):
    pack.newsletter.delivery.ingest_report(by_wording(sent))
    pack.newsletter.delivery.ingest_report(dsn(to=sent.sender))
    assert pack.statuses()[ANN] == "bounced"


def test_a_reply_of_the_relay_is_not_the_first_of_two_reports(pack, sent):
    pack.do(suppression.record, Report(Feedback.DEAD, certain=False), pack.key(ANN), None, "relay", "a reply")
    pack.newsletter.delivery.ingest_report(by_wording(sent))
    assert pack.statuses()[ANN] == "active"


@pytest.mark.parametrize("first", ["old", "undone"])
def test_a_report_that_is_old_or_undone_is_not_the_first_of_two(pack, sent, first):
    pack.newsletter.delivery.ingest_report(by_wording(sent))
    if first == "old":
        pack.clock.advance(days=91)
    else:
        pack.newsletter.delivery.ingest_report(dsn(to=sent.sender))
        pack.newsletter.subscribers.undo_bounce(ANN)
    pack.announce("b")
    assert pack.newsletter.delivery.ingest_report(by_wording(pack.relay.to(ANN)[-1])).acted
    assert pack.statuses()[ANN] == "active"


@pytest.mark.parametrize(
    ("report", "kind", "certain"),
    [
        (dsn(), "dead", True),
        (dsn(status="5.0.0", why="5.1.1 Gone"), "dead", True),
        (dsn(status="5.0.0"), "dead", False),
        (dsn(status="5.4.1", why="No such user"), "dead", False),
        (dsn(status="5.2.2", why="Mailbox full"), "soft", False),
        (arf("abuse", "<x@y>"), "complaint", True),
        (arf("auth-failure", "<x@y>"), "complaint", False),
    ],
    ids=["code", "quoted code", "wording", "other code", "full", "complaint", "dmarc"],
)
def test_explain_says_whether_a_report_alone_suppresses(tmp_path, report, kind, certain):
    (tmp_path / "report.eml").write_bytes(report)
    [found] = run_cli("bounces", "explain", tmp_path / "report.eml", "--json").json()
    assert (found["kind"], found["certain"]) == (kind, certain)
    table = run_cli("bounces", "explain", tmp_path / "report.eml").out
    assert table.split()[-1] == ("yes" if certain else "no")


def test_a_forged_report_changes_nothing(pack, sent):
    wrong_signature = sent.sender[:-24] + "0" * 12 + "@example.org"
    about_bob = dsn(recipient=BOB, returned=f"Message-ID: {sent.message['Message-ID']}")
    for forged in (dsn(), dsn(to=wrong_signature), arf("abuse", f"<{'0' * 24}@example.org>"), about_bob):
        assert not pack.newsletter.delivery.ingest_report(forged).acted
    assert set(pack.statuses().values()) == {"active"}


@pytest.mark.parametrize(
    ("kind", "status"), [("abuse", "complained"), ("not-spam", "active"), ("auth-failure", "active")]
)
def test_a_redacted_complaint_is_tied_by_its_message_id(pack, sent, kind, status):
    pack.newsletter.delivery.ingest_report(arf(kind, sent.message["Message-ID"]))
    assert pack.statuses()[ANN] == status


@pytest.mark.parametrize(
    ("fields", "after_three"),
    [
        ({"status": "5.2.2", "why": "Mailbox full"}, "bounced"),
        ({"status": "5.7.1", "why": "Blocked by policy"}, "active"),
        ({"status": "4.4.1", "why": "User unknown", "action": "delayed"}, "active"),
    ],
)
def test_only_soft_bounces_that_repeat_across_digests_suppress(pack, sent, fields, after_three):
    for card_id in "bc":
        for _ in range(3):
            pack.newsletter.delivery.ingest_report(dsn(to=pack.relay.to(ANN)[-1].sender, **fields))
        assert pack.statuses()[ANN] == "active"
        pack.announce(card_id)
    pack.newsletter.delivery.ingest_report(dsn(to=pack.relay.to(ANN)[-1].sender, **fields))
    assert pack.statuses()[ANN] == after_three


@pytest.mark.slow
def test_a_report_can_be_piped_in(pack, sent):
    with pack.spawn("bounces", "ingest", "-", stdin=subprocess.PIPE) as process:
        assert process.communicate(dsn(to=sent.sender).decode(), timeout=60)[0] == "-: dead, recorded.\n"


@pytest.mark.slow
def test_in_a_mailbox_only_the_report_acts_and_the_rest_is_left_alone(pack, sent):
    with Dovecot() as server:
        account = {"host": "127.0.0.1", "port": server.port, "username": "u", "password": "secret"}
        pack.configure(imap={**account, "ca_file": server.certificate})
        bobs = pack.relay.to(BOB)[0]
        with bounce_mailbox.connect(pack.site.settings.imap) as client:
            client.append(
                "INBOX",
                letter(bobs.sender, "Auto: Undeliverable?", "I am away. This user does not exist until May."),
            )
            client.append("INBOX", dsn(to=sent.sender))
            client.append(
                "INBOX",
                letter(
                    "pack@example.org", "Re: news", f"550 5.1.1 user unknown {bobs.message['Message-ID']}"
                ),
            )
            pack.cli("send")
            pack.cli("send")
            client.select_folder("INBOX")
            assert [SEEN in flags for flags in client.get_flags([1, 2, 3]).values()] == [False, True, False]
        assert pack.statuses() == {ANN: "bounced", BOB: "active"}
        pack.configure(imap={"ca_file": None})
        assert "certificate verify failed" in pack.cli("send", code=1).err
        assert "mailbox" in pack.problems()


@pytest.mark.slow
def test_an_old_mailbox_is_read_from_its_newest_mail_and_new_reports_go_first(pack, sent, monkeypatch):
    monkeypatch.setattr(bounce_mailbox, "_MOST_OLD_PER_POLL", 2)
    pack.subscribe(CAT)
    pack.announce("b")
    with Dovecot() as server:
        account = {"host": "127.0.0.1", "port": server.port, "username": "u", "password": "secret"}
        pack.configure(imap={**account, "ca_file": server.certificate})
        settings = pack.site.settings.imap

        def arrive(*mails):
            with bounce_mailbox.connect(settings) as client:
                for mail in mails:
                    client.append("INBOX", mail, msg_time=pack.clock.now)

        def readers_after_a_poll():
            bounce_mailbox.poll(pack.site, settings)
            return pack.readers()

        about = {one: dsn(to=pack.relay.to(one)[0].sender, recipient=one) for one in (ANN, BOB, CAT)}
        arrive(about[ANN], *[letter("pack@example.org", "Hello", "Thanks")] * 3, about[BOB])
        assert readers_after_a_poll() == [ANN, CAT]
        arrive(about[CAT])
        assert readers_after_a_poll() == [ANN]
        assert readers_after_a_poll() == []


@pytest.mark.slow
def test_a_mailbox_that_was_empty_at_the_first_poll_is_read_later(pack, sent):
    with Dovecot() as server:
        account = {"host": "127.0.0.1", "port": server.port, "username": "u", "password": "secret"}
        pack.configure(imap={**account, "ca_file": server.certificate})
        bounce_mailbox.poll(pack.site, pack.site.settings.imap)
        with bounce_mailbox.connect(pack.site.settings.imap) as client:
            client.append("INBOX", dsn(to=sent.sender))
        bounce_mailbox.poll(pack.site, pack.site.settings.imap)
    assert pack.readers() == [BOB]


@given(st.data())
def test_no_damage_to_a_report_crashes_the_reader(data):
    raw = data.draw(st.sampled_from([dsn(), arf("abuse", "<x@y>")]))
    at = data.draw(st.integers(0, len(raw)))
    junk = data.draw(
        st.binary(max_size=20)
        | st.sampled_from([b"=?x?b?\xff?=", "=?é?q?x?=".encode(), b"; charset=\0", b"\n\n", b"; boundary*=%"])
    )
    assert mailed_reports.parse(raw[:at] + junk + raw[at + data.draw(st.integers(0, 40)) :]).reports


def test_the_public_sample_of_real_reports_is_classified_well(corpus):
    folder = corpus / "bounces"
    expected = list(csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t"))
    found = run_cli("bounces", "explain", *(folder / row["file"] for row in expected), "--json").json()
    assert set(found[0]) == {"file", "kind", "recipient", "status", "certain"}
    pairs = [(row, result["kind"]) for row, result in zip(expected, found, strict=True)]
    hard = [kind == "dead" for row, kind in pairs if row["class"] == "hard"]
    others = [kind == "dead" for row, kind in pairs if row["class"] != "hard"]
    standard = [kind == "complaint" for row, kind in pairs if row["format"] == "arf"]
    print(
        f"dead: {sum(hard)} of {len(hard)} hard, {sum(others)} of {len(others)} others; "
        f"{sum(standard)} complaints"
    )
    assert sum(hard) >= 0.8 * len(hard)
    assert sum(others) <= 0.02 * len(others)
    assert all(standard)
    at_once = [
        row["class"] == "hard"
        for row, result in zip(expected, found, strict=True)
        if result["kind"] == "dead" and result["certain"]
    ]
    print(f"suppressed by one report: {at_once.count(True)} hard, {at_once.count(False)} others")
    assert at_once.count(False) <= 0.01 * len(others)
    assert {kind for row, kind in pairs if row["class"] == "autoreply"} == {"other"}
