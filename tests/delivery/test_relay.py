import dkim
import pytest
from aiosmtpd.smtp import AuthResult

from notifier.delivery.sending.dkim_keys import load_signer
from tests.support.certificates import make_certificate, server_context
from tests.support.pack import ANN, BOB
from tests.support.relay import DROP

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")


@pytest.fixture
def secured(new_pack, tmp_path):
    """A relay that wants the password "right", with or without TLS."""

    def make(offered, address="127.0.0.1", **smtp):
        certificate, passwords = make_certificate(tmp_path, address), []

        def check(server, session, envelope, mechanism, login):
            passwords.append(login.password)
            return AuthResult(success=login.password == b"right", handled=False)

        tls = {"tls": "tls", "starttls": "tls_context"}.get(offered)
        options = {tls: server_context(certificate)} if tls else {}
        pack = new_pack(authenticator=check, auth_required=True, auth_require_tls=False, **options).fill()
        pack.configure(
            smtp={"security": offered, "ca_file": certificate, "username": "me", "password": "right", **smtp}
        )
        pack.passwords = passwords
        return pack

    return make


@pytest.mark.parametrize("security", ["starttls", "tls"])
def test_mail_goes_over_tls_with_an_own_authority(secured, security):
    assert len(secured(security).announce()) == 1


@pytest.mark.parametrize(
    ("offered", "options", "why"),
    [
        ("none", {"security": "starttls"}, "STARTTLS"),
        ("starttls", {"ca_file": None}, "certificate verify failed"),
        ("tls", {"address": "127.0.0.2"}, "mismatch"),
    ],
)
def test_the_password_never_goes_to_an_unverified_relay(secured, offered, options, why):
    pack = secured(offered, **options)
    assert (pack.announce(), pack.passwords) == ([], [])
    assert why in pack.problems()["relay"]


def test_a_wrong_password_holds_the_queue_blames_nobody_and_clears_by_itself(secured):
    pack = secured("starttls", password="wrong")
    pack.crowd(20)
    pack.queue()
    assert "535" in pack.cli("send", code=1).err
    assert "535" in pack.cli("status").out
    assert {(row.state, row.attempts) for row in pack.deliveries()} == {("waiting", 0)}
    assert set(pack.statuses().values()) == {"active"}
    assert len(pack.passwords) <= 6, "every connection tried it"
    pack.configure(smtp={"password": "right"})
    pack.cli("send")
    assert (len(pack.relay.mails), pack.problems()) == (21, {})


@pytest.mark.parametrize(
    ("hook", "reply"),
    [
        ("on_mail", "530 5.7.0 Sign in first"),
        ("on_mail", "421 4.3.2 Closing"),
        ("on_mail", DROP),
    ],
)
@pytest.mark.slow
def test_the_relays_fault_burns_no_attempt_however_long_it_lasts(pack, hook, reply):
    pack.crowd(9)
    setattr(pack.relay, hook, lambda address: reply)
    pack.announce()
    pack.clock.advance(days=10)
    pack.send()
    assert {(row.state, row.attempts) for row in pack.deliveries()} == {("waiting", 0)}
    assert "Mail is held" in pack.cli("status").out
    setattr(pack.relay, hook, lambda address: None)
    assert len(pack.send()) == 10


@pytest.mark.parametrize("reply", ["554 5.7.1 Relay access denied", DROP])
def test_one_address_that_the_relay_chokes_on_holds_nobody_else(pack, reply):
    pack.crowd(9)
    pack.relay.on_rcpt = lambda address: reply if address == BOB else None
    pack.web.post("/subscribe", data={"email": BOB})
    assert len(pack.announce()) == 10
    assert pack.states()[BOB] == "waiting"


def test_connections_are_reused_and_reopened_when_the_relay_hangs_up(pack):
    pack.configure(smtp={"connections": 1})
    pack.crowd(29)
    calls = iter(range(100))
    pack.relay.on_mail = lambda address: "421 4.7.0 Enough" if next(calls) == 15 else None
    assert len(pack.announce()) == 30
    assert len(pack.relay.peers) == 2


@pytest.mark.parametrize(("supported", "state"), [(True, "sent"), (False, "failed")])
def test_an_address_beyond_ascii_needs_smtputf8_and_an_idn_domain_does_not(new_pack, supported, state):
    pack = new_pack(enable_SMTPUTF8=supported).fill()
    pack.subscribe("用户@example.org", "bob@faß.de")
    pack.announce()
    assert pack.states() == {ANN: "sent", "用户@example.org": state, "bob@xn--fa-hia.de": "sent"}
    assert set(pack.statuses().values()) == {"active"}


def test_a_loopback_base_url_refuses_a_remote_relay(pack):
    pack.configure(newsletter={"base_url": "http://localhost:8000"}, smtp={"host": "relay.invalid"})
    assert "nobody could unsubscribe" in pack.cli("send", code=2).err


def test_dkim_verifies_on_the_bytes_received_and_covers_both_unsubscribe_headers(pack):
    printed = pack.cli("dkim", "keygen").out
    assert "Kept the key" in pack.cli("dkim", "keygen").out
    pack.configure(
        dkim={"domain": "example.org", "selector": "pack", "key_file": "dkim.pem"},
        newsletter={"name": "Päck", "reply_to": "Rédaction <editors@example.org>"},
    )
    records = {b"pack._domainkey.example.org.": printed.split("Value: ")[1].split("\n")[0].encode()}
    assert load_signer(pack.site.settings.dkim).key.key_size == 2048
    assert (pack.folder / "dkim.pem").stat().st_mode & 0o777 == 0o600

    def verifies(raw):
        return dkim.verify(raw, dnsfunc=lambda name, timeout: records.get(name))

    pack.sign_up(BOB)
    [mail] = pack.announce("a", title="日本語  " * 20, summary=".Leading dot", reason="Trailing ")
    assert all(verifies(mail.raw) for mail in pack.relay.mails)
    for old, new in (
        (b"One-Click", b"Two-Click"),
        (b"List-Unsubscribe: <h", b"List-Unsubscribe: <x"),
        (b"Leading", b"Trailing"),
    ):
        assert not verifies(mail.raw.replace(old, new))
    assert not verifies(b"Subject: Another\r\n" + mail.raw)


def test_a_missing_dkim_key_stops_sending_with_the_fix(pack):
    pack.configure(dkim={"domain": "example.org", "selector": "pack", "key_file": "gone.pem"})
    assert "notifier dkim keygen" in pack.cli("send", code=2).err
